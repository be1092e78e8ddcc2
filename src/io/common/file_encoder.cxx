#include "file_encoder.h"

#include "io/metaimage/meta_file.h"
#include "io/nifti/nifti_file.h"
#include "io/nifti/nifti_header.h"
#include "io/nrrd/nrrd_file.h"
#include "io/raw/raw_file.h"
#include "io/tiff/tiff_file.h"
#include "io/tiff/tiff_stack.h"
#include "itk_file.h"

namespace voxfilt {
namespace {

class PngEncoder : public FileEncoder {
public:
  PngEncoder(ImageHeader header, std::filesystem::path path)
      : header_(std::move(header)), path_(std::move(path)) {}

  void Append(const std::byte *data, size_t, const Effort &) override { WritePng(header_, data, path_); }
  void Finish() override {}

private:
  ImageHeader header_;
  std::filesystem::path path_;
};

} // namespace

bool EncodesInParts(const ImageHeader &header, const Extension &extension) {
  switch (extension.format) {
  case Format::Nifti: return !IsGzip(extension) || !IsPlanarInNifti(header);
  case Format::Tiff: return header.Size(2) > 1 || !HasChannelPages(header);
  case Format::Nrrd:
  case Format::MetaImage:
  case Format::Raw: return true;
  default: return false;
  }
}

std::unique_ptr<FileEncoder> NewEncoder(const ImageHeader &header, const std::filesystem::path &path,
                                        const Extension &extension, const WriteOptions &options) {
  switch (extension.format) {
  case Format::Nifti: return NewNiftiEncoder(header, path, IsGzip(extension));
  case Format::Nrrd: return NewNrrdEncoder(header, path, options.compress);
  case Format::MetaImage: return NewMetaImageEncoder(header, path, options.compress);
  case Format::Tiff: return NewTiffEncoder(header, path, options.compress);
  case Format::Png: return std::make_unique<PngEncoder>(header, path);
  default: return NewRawEncoder(header, path, options.raw);
  }
}

void EncodeFile(const Image &image, const std::filesystem::path &path, const Extension &extension,
                const WriteOptions &options, const Effort &effort) {
  const auto encoder = NewEncoder(image.Header(), path, extension, options);
  encoder->Append(image.Data(), image.Header().ByteCount(), effort);
  encoder->Finish();
  effort.Report(1);
}

} // namespace voxfilt
