#ifndef VOXFILT_IO_VOXEL_WRITER_H
#define VOXFILT_IO_VOXEL_WRITER_H

#include "io/common/image.h"
#include "output_file.h"

namespace voxfilt {

// Appends an image's voxels to a file, as they lie in memory or one channel after another.
class VoxelWriter {
public:
  // `start` is the first voxel's place in the file. Into a compressed stream, planes must come in one call.
  VoxelWriter(OutputFile &file, const ImageHeader &header, bool planar, uint64_t start);

  void Append(const std::byte *data, size_t bytes, const Workers &workers);

private:
  OutputFile &file_;
  size_t width_, planes_, plane_bytes_;
  // Of the first plane's next voxel.
  uint64_t position_;
};

} // namespace voxfilt

#endif
