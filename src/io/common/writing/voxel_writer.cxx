#include "voxel_writer.h"

#include "io/common/stored_voxels.h"

#include <algorithm>

namespace voxfilt {

VoxelWriter::VoxelWriter(OutputFile &file, const ImageHeader &header, bool planar, uint64_t start)
    : file_(file), width_(vox_type_size(header.type)),
      planes_(planar ? static_cast<size_t>(header.channels) : 1), plane_bytes_(header.ByteCount() / planes_),
      position_(start) {}

void VoxelWriter::Append(const std::byte *data, size_t bytes, const Workers &workers) {
  if (planes_ == 1)
    return file_.Append(data, bytes, workers);
  const size_t count = bytes / planes_ / width_, most = (size_t{4} << 20) / width_;
  std::vector<std::byte> apart(std::min(count, most) * width_);
  for (size_t plane = 0; plane < planes_; ++plane) {
    if (count * width_ < plane_bytes_)
      file_.Seek(position_ + plane * plane_bytes_);
    for (size_t done = 0; done < count; done += most) {
      const size_t step = std::min(most, count - done);
      CopyValues(data + (done * planes_ + plane) * width_, planes_, apart.data(), 1, step, width_);
      file_.Append(apart.data(), step * width_, {workers.threads});
      workers.Report(Fraction(plane * count + done + step, planes_ * count));
    }
  }
  position_ += count * width_;
}

} // namespace voxfilt
