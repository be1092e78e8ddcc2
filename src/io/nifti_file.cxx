// The geometry comes from itk::NiftiImageIO, and the voxels from the NIfTI library beneath it. The class's
// own Read holds the image twice, turns NaN into 0, pads a truncated file with zeros, and takes the voxels
// of a.nii.gz from a.nii where both exist.
#include "nifti_file.h"

#include "errors.h"

#include <nifti1_io.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <mutex>

namespace voxfilt {
namespace {

using NiftiHeader = std::shared_ptr<nifti_image>;

struct CloseStream {
  void operator()(znzFile file) const { Xznzclose(&file); }
};
using Stream = std::unique_ptr<znzptr, CloseStream>;

Stream OpenStream(const std::string &name) {
  Stream stream(znzopen(name.c_str(), "rb", nifti_is_gzfile(name.c_str())));
  if (!stream)
    throw std::runtime_error(Quoted(name) + " cannot be opened");
  return stream;
}

// A header starts with its own length, in the file's byte order.
void RefuseNifti2(const std::filesystem::path &path) {
  constexpr uint32_t length = 540, swapped_length = 0x1C020000;
  uint32_t first = 0;
  znzread(&first, 1, sizeof first, OpenStream(path.string()).get());
  if (first == length || first == swapped_length)
    throw std::runtime_error("it is NIfTI-2, which ITK does not read; save it as NIfTI-1");
}

vox_type StoredType(const nifti_image &nifti) {
  if (nifti.intent_code == NIFTI_INTENT_DISPVECT)
    RefusePixelType("displacement vector");
  switch (nifti.datatype) {
  case NIFTI_TYPE_RGB24:
  case NIFTI_TYPE_RGBA32:
  case NIFTI_TYPE_UINT8: return VOX_UINT8;
  case NIFTI_TYPE_INT8: return VOX_INT8;
  case NIFTI_TYPE_UINT16: return VOX_UINT16;
  case NIFTI_TYPE_INT16: return VOX_INT16;
  case NIFTI_TYPE_UINT32: return VOX_UINT32;
  case NIFTI_TYPE_INT32: return VOX_INT32;
  case NIFTI_TYPE_FLOAT32: return VOX_FLOAT32;
  case NIFTI_TYPE_FLOAT64: return VOX_FLOAT64;
  case NIFTI_TYPE_INT64: RefusePixelType("int64");
  case NIFTI_TYPE_UINT64: RefusePixelType("uint64");
  case NIFTI_TYPE_COMPLEX64:
  case NIFTI_TYPE_COMPLEX128: RefusePixelType("complex");
  default: RefusePixelType(nifti_datatype_string(nifti.datatype));
  }
}

Rescale RescaleOf(const nifti_image &nifti) {
  if (nifti.nifti_type == NIFTI_FTYPE_ANALYZE || nifti.scl_slope == 0)
    return {};
  return {nifti.scl_slope, nifti.scl_inter};
}

bool Changes(Rescale rescale) { return rescale.slope != 1 || rescale.intercept != 0; }

std::string VoxelFile(const nifti_image &nifti) {
  if (nifti.nifti_type == NIFTI_FTYPE_NIFTI1_1)
    return nifti.fname;
  const std::unique_ptr<char, void (*)(void *)> name(nifti_findimgname(nifti.iname, nifti.nifti_type),
                                                     std::free);
  if (!name)
    throw std::runtime_error("its voxel file, " + Quoted(nifti.iname) + ", is missing");
  return name.get();
}

class VoxelStream {
public:
  explicit VoxelStream(const nifti_image &nifti) : nifti_(nifti), stream_(OpenStream(VoxelFile(nifti))) {
    if (znzseek(stream_.get(), nifti.iname_offset, SEEK_SET) < 0)
      RefuseShortFile();
  }

  void Read(std::byte *to, vox_type type, size_t count) {
    const vox_type stored_type = StoredType(nifti_);
    const size_t width = vox_type_size(stored_type);
    std::byte *stored = to;
    if (stored_type != type) {
      staging_.resize(count * width);
      stored = staging_.data();
    }
    if (znzread(stored, 1, count * width, stream_.get()) != count * width)
      RefuseShortFile();
    if (width > 1 && nifti_.byteorder != nifti_short_order())
      nifti_swap_Nbytes(count, static_cast<int>(width), stored);
    if (type == VOX_FLOAT32 || type == VOX_FLOAT64)
      if (stored_type != type || Changes(RescaleOf(nifti_)))
        ConvertToFloat(stored, stored_type, to, type, count, RescaleOf(nifti_));
  }

  // zlib compares the checksum only on reaching the end of the stream.
  void Finish() {
    std::byte next{};
    if (znzread(&next, 1, 1, stream_.get()) > 1)
      RefuseShortFile();
  }

private:
  const nifti_image &nifti_;
  Stream stream_;
  std::vector<std::byte> staging_;
};

// Colour is stored interleaved, but a vector image one channel after another.
void ReadVoxels(const nifti_image &nifti, const ImageHeader &header, std::byte *data) {
  constexpr size_t chunk = size_t{1} << 20;
  const size_t width = vox_type_size(header.type);
  const size_t planes = header.colour ? 1 : static_cast<size_t>(header.channels);
  const size_t plane_size = header.ValueCount() / planes;
  std::vector<std::byte> values(planes > 1 ? chunk * width : 0);
  VoxelStream stream(nifti);
  for (size_t plane = 0; plane < planes; ++plane)
    for (size_t first = 0; first < plane_size; first += chunk) {
      const size_t count = std::min(chunk, plane_size - first);
      stream.Read(planes > 1 ? values.data() : data + first * width, header.type, count);
      for (size_t i = 0; planes > 1 && i < count; ++i)
        std::memcpy(data + ((first + i) * planes + plane) * width, &values[i * width], width);
    }
  stream.Finish();
}

bool FormsDiffer(const nifti_image &nifti) {
  if (nifti.qform_code <= 0 || nifti.sform_code <= 0)
    return false;
  for (int row = 0; row < 3; ++row)
    for (int column = 0; column < 4; ++column)
      if (std::abs(nifti.qto_xyz.m[row][column] - nifti.sto_xyz.m[row][column]) > 5e-4F)
        return true;
  return false;
}

// NIfTI stores 0.4 as 0.40000001, which would round 1 mm to another radius than other formats do.
double ShortestDecimal(double stored) {
  std::array<char, 32> text{};
  const char *const end =
      std::to_chars(text.data(), text.data() + text.size(), static_cast<float>(stored)).ptr;
  std::from_chars(text.data(), end, stored);
  return stored;
}

} // namespace

ImageSource OpenNifti(const std::filesystem::path &path) {
  static std::once_flag silenced;
  std::call_once(silenced, nifti_set_debug_level, 0);
  RefuseNifti2(path);
  const bool recognised = is_nifti_file(path.string().c_str()) >= 0;
  const NiftiHeader nifti(recognised ? nifti_image_read(path.string().c_str(), 0) : nullptr,
                          nifti_image_free);
  if (!nifti)
    throw std::runtime_error("it is damaged, or not NIfTI: it has no valid header");
  const vox_type stored_type = StoredType(*nifti);

  ImageSource source = OpenWithItk(path, Format::Nifti);
  for (Axis &axis : source.header.axes)
    axis.spacing = ShortestDecimal(axis.spacing);
  // The standard leaves colour unscaled.
  if (source.header.colour)
    source.header.type = stored_type;
  else if (Changes(RescaleOf(*nifti)) && stored_type != VOX_FLOAT64)
    source.header.type = VOX_FLOAT32;
  if (FormsDiffer(*nifti))
    source.warnings.emplace_back("its sform and qform differ; only the one that ITK chooses is kept");
  source.read = [nifti, header = source.header](std::byte *data, const Effort &) {
    ReadVoxels(*nifti, header, data);
  };
  return source;
}

} // namespace voxfilt
