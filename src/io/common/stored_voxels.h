// Voxels that lie in one run in one file, as most NIfTI, NRRD, MetaImage and raw files have them.
#ifndef VOXFILT_IO_STORED_VOXELS_H
#define VOXFILT_IO_STORED_VOXELS_H

#include "image_source.h"
#include "input_bytes.h"

namespace voxfilt {

struct StoredVoxels {
  ByteSource bytes;
  // May differ from the image's only if that is a float type, and no narrower.
  vox_type type;
  // Of the first voxel, among those bytes.
  uint64_t offset = 0;
  bool swapped = false;
  // One channel after another.
  bool planar = false;
  Rescale rescale{};

  bool Rescaled() const { return rescale.slope != 1 || rescale.intercept != 0; }
};

// Makes them the voxels of a source that has its header. Throws if the file is too short to hold them.
void ReadFrom(const StoredVoxels &voxels, ImageSource &source);

ByteOrder NativeOrder();
void SwapBytes(std::byte *data, size_t bytes, size_t width);
// The strides count values of `width` bytes.
void CopyValues(const std::byte *from, size_t from_stride, std::byte *to, size_t to_stride, size_t count,
                size_t width);

} // namespace voxfilt

#endif
