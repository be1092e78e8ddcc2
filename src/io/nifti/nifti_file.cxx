// The NIfTI library interprets the header. itk::NiftiImageIO above it refuses a sheared sform, writes one
// form over the other, holds the image twice, turns NaN into 0 and pads a truncated file with zeros.
#include "nifti_file.h"

#include "io/common/errors.h"
#include "io/common/output_file.h"
#include "io/common/stored_voxels.h"
#include "nifti_header.h"

#include <algorithm>
#include <cmath>

namespace voxfilt {
namespace {

// Returns whether the file has the other byte order. A header starts with its own length.
bool ReadFields(const ByteSource &file, nifti_1_header &fields) {
  constexpr int nifti2_length = 540;
  Explained("it is damaged, or not NIfTI", [&] {
    if (file.Capacity() < sizeof fields)
      throw std::runtime_error("it is too short for a header, so perhaps truncated");
    InputBytes(file).Read(0, reinterpret_cast<std::byte *>(&fields), sizeof fields);
  });
  const bool swapped = fields.sizeof_hdr != sizeof fields && fields.sizeof_hdr != nifti2_length;
  if (swapped)
    swap_nifti_header(&fields, NIFTI_VERSION(fields));
  if (fields.sizeof_hdr == nifti2_length)
    throw std::runtime_error("it is NIfTI-2, and only NIfTI-1 is read; convert it, for example with "
                             "nibabel's Nifti1Image.from_image");
  int width = 0;
  nifti_datatype_sizes(fields.datatype, &width, nullptr);
  if (fields.sizeof_hdr != sizeof fields || fields.dim[0] < 1 || fields.dim[0] > 7 || fields.dim[1] < 1 ||
      width == 0 || !(fields.vox_offset >= 0 && fields.vox_offset < 2e9F))
    throw std::runtime_error("it is damaged, or not NIfTI: it has no valid header");
  return swapped;
}

ByteSource ImgFileOf(std::filesystem::path header) {
  const std::filesystem::path plain =
      header.replace_extension(header.extension() == ".HDR" ? ".IMG" : ".img");
  const std::filesystem::path packed = plain.string() + ".gz";
  return !std::filesystem::exists(plain) && std::filesystem::exists(packed) ? ByteSource::MaybeGzip(packed)
                                                                            : ByteSource{plain};
}

class NiftiEncoder : public FileEncoder {
public:
  NiftiEncoder(const ImageHeader &header, const std::filesystem::path &path, bool compress)
      : file_(DataFileOf(path).empty() ? path : DataFileOf(path)), compress_(compress),
        width_(vox_type_size(header.type)),
        planes_(IsPlanarInNifti(header) ? static_cast<size_t>(header.channels) : 1),
        plane_bytes_(header.ByteCount() / planes_) {
    const bool one_file = DataFileOf(path).empty();
    const nifti_1_header fields = NiftiFromHeader(header, one_file);
    const std::string start = std::string(reinterpret_cast<const char *>(&fields), sizeof fields) +
                              std::string(one_file ? sizeof(nifti1_extender) : 0, '\0');
    file_.StartStream(compress ? Framing::Gzip : Framing::None);
    if (one_file) {
      file_.Append(start);
      position_ = start.size();
    } else {
      WriteWholeFile(path, start);
    }
  }

  void Append(const std::byte *data, size_t bytes, const Effort &effort) override {
    if (planes_ == 1)
      return file_.Append(data, bytes, effort);
    const size_t count = bytes / planes_ / width_, most = (size_t{4} << 20) / width_;
    std::vector<std::byte> apart(std::min(count, most) * width_);
    for (size_t plane = 0; plane < planes_; ++plane) {
      if (!compress_)
        file_.Seek(position_ + plane * plane_bytes_);
      for (size_t done = 0; done < count; done += most) {
        const size_t step = std::min(most, count - done);
        CopyValues(data + (done * planes_ + plane) * width_, planes_, apart.data(), 1, step, width_);
        file_.Append(apart.data(), step * width_, {effort.threads});
        effort.Report(Fraction(plane * count + done + step, planes_ * count));
      }
    }
    position_ += count * width_;
  }
  void Finish() override { file_.Close(); }

private:
  OutputFile file_;
  bool compress_;
  size_t width_, planes_, plane_bytes_;
  // Of the first plane's next voxel.
  uint64_t position_ = 0;
};

} // namespace

ImageSource OpenNifti(const std::filesystem::path &path) {
  const ByteSource file = ByteSource::MaybeGzip(path);
  nifti_1_header fields{};
  const bool swapped = ReadFields(file, fields);
  const std::unique_ptr<nifti_image, void (*)(nifti_image *)> nifti(nifti_convert_nhdr2nim(fields, nullptr),
                                                                    nifti_image_free);
  if (!nifti)
    throw std::bad_alloc();
  ImageSource source;
  source.header = HeaderFromNifti(fields, *nifti);

  const bool one_file = nifti->nifti_type == NIFTI_FTYPE_NIFTI1_1;
  StoredVoxels voxels{one_file ? file : ImgFileOf(path), source.header.type};
  voxels.offset = one_file ? std::max<uint64_t>(static_cast<uint64_t>(fields.vox_offset),
                                                sizeof fields + sizeof(nifti1_extender))
                           : static_cast<uint64_t>(fields.vox_offset);
  voxels.swapped = swapped;
  voxels.planar = IsPlanarInNifti(source.header);
  // The standard leaves colour unscaled.
  if (nifti->scl_slope != 0 && !source.header.colour)
    voxels.rescale = {nifti->scl_slope, nifti->scl_inter};
  if (voxels.Rescaled() && voxels.type != VOX_FLOAT64)
    source.header.type = VOX_FLOAT32;
  if (!source.header.nifti)
    source.warnings.emplace_back("it is Analyze 7.5, so it is read with no orientation, origin or scale");
  if (source.header.nifti && source.header.nifti->forms_differ)
    source.facts.emplace_back("qform", "differs from the sform, which is shown");
  ReadFrom(voxels, source);
  return source;
}

std::unique_ptr<FileEncoder> NewNiftiEncoder(const ImageHeader &header, const std::filesystem::path &path,
                                             bool compress) {
  return std::make_unique<NiftiEncoder>(header, path, compress);
}

} // namespace voxfilt
