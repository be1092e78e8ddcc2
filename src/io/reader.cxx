#include "reader.h"

#include "io/common/errors.h"
#include "io/common/itk_file.h"
#include "io/dicom/series.h"
#include "io/metaimage/meta_file.h"
#include "io/nifti/nifti_file.h"
#include "io/nrrd/nrrd_file.h"
#include "io/text/text_file.h"
#include "io/tiff/tiff_file.h"

#include <cerrno>
#include <fstream>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

ImageSource Open(const fs::path &path, Format format, const ReadOptions &options) {
  switch (format) {
  case Format::Dicom: return OpenDicom(path, options);
  case Format::Nifti: return OpenNifti(path);
  case Format::Nrrd: return OpenNrrd(path);
  case Format::MetaImage: return OpenMetaImage(path);
  case Format::Tiff: return OpenTiff(path);
  case Format::Raw: return OpenRaw(path, options.raw);
  case Format::Text: return OpenText(path);
  default: return OpenWithItk(path, format);
  }
}

} // namespace

void CheckReadable(const fs::path &path) {
  if (!fs::exists(path))
    throw std::runtime_error("there is no such file or folder");
  if (fs::is_directory(path))
    return;
  if (!fs::is_regular_file(path))
    throw std::runtime_error("it is a pipe or a device; save it to a file");
  if (!std::ifstream(path))
    throw std::runtime_error(std::generic_category().message(errno));
  if (fs::file_size(path) == 0)
    throw std::runtime_error("the file is empty");
}

Format InputFormat(const fs::path &path, const RawLayout &raw) {
  if (std::error_code ignored; fs::is_directory(path, ignored))
    return Format::Dicom;
  if (const Extension *extension = FindExtension(path))
    return extension->format;
  return raw.size.empty() ? Format::Dicom : Format::Raw;
}

ImageReader::ImageReader(const fs::path &path, const ReadOptions &options)
    : ImageReader(path, InputFormat(path, options.raw), options) {}

ImageReader ImageReader::ImageOrText(const fs::path &path) {
  const Format format = InputFormat(path, {});
  if (format == Format::Raw)
    throw UsageError(Quoted(path) + " is raw, which only IN may be; name an .mhd or .nhdr header for it");
  std::error_code ignored;
  const bool text = format == Format::Dicom && fs::is_regular_file(path, ignored) && !HasDicomMark(path);
  return {path, text ? Format::Text : format, {}};
}

ImageReader::ImageReader(fs::path path, Format format, const ReadOptions &options)
    : path_(std::move(path)), format_(format) {
  Explained("cannot read " + Quoted(path_), [&] {
    CheckReadable(path_);
    source_ = Open(path_, format_, options);
  });
  if (!options.series.empty() && format_ != Format::Dicom)
    source_.warnings.push_back(Text("it is ", FormatName(format_), ", not DICOM, so --series has no effect"));
  for (std::string &warning : source_.warnings)
    warning.insert(0, Quoted(path_) + ": ");
}

Image ImageReader::Read(const Effort &effort) const {
  return Explained("cannot read " + Quoted(path_), [&] {
    Image image(source_.header, source_.lead);
    source_.read(image.Data(), effort);
    return image;
  });
}

RowReader ImageReader::OpenRows() const {
  const std::string context = "cannot read " + Quoted(path_);
  return
      [context, read = Explained(context, source_.open_rows)](int64_t first, int64_t count, std::byte *to) {
        Explained(context, [&] { read(first, count, to); });
      };
}

} // namespace voxfilt
