// Voxels that lie in one run in one file, as most NIfTI, NRRD, MetaImage and raw files have them.
#ifndef VOXFILT_IO_STORED_VOXELS_H
#define VOXFILT_IO_STORED_VOXELS_H

#include "image_source.h"
#include "input_bytes.h"

#include <cstring>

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
};

// Makes them the voxels of a source that has its header. Throws if the file is too short to hold them.
void ReadFrom(const StoredVoxels &voxels, ImageSource &source);

ByteOrder NativeOrder();
void SwapBytes(std::byte *data, size_t bytes, size_t width);
template <typename Value>
void SwapValue(Value &value) {
  SwapBytes(reinterpret_cast<std::byte *>(&value), sizeof value, sizeof value);
}
// Throws if the bytes end before it does.
template <typename Value>
Value ValueAt(std::string_view bytes, size_t position, ByteOrder order) {
  if (position > bytes.size() || bytes.size() - position < sizeof(Value))
    throw std::runtime_error("it is truncated or damaged: its header ends too soon");
  Value value;
  std::memcpy(&value, bytes.data() + position, sizeof value);
  if (order != NativeOrder())
    SwapValue(value);
  return value;
}
template <typename Value>
std::string BytesOfValue(Value value, ByteOrder order) {
  if (order != NativeOrder())
    SwapValue(value);
  return {reinterpret_cast<const char *>(&value), sizeof value};
}
// The strides count values of `width` bytes.
void CopyValues(const std::byte *from, size_t from_stride, std::byte *to, size_t to_stride, size_t count,
                size_t width);
// From values of up to 16 bits that are packed without gaps, highest bit first, to uint8 or, past 8, uint16.
void UnpackBits(const std::byte *from, unsigned bits, std::byte *to, size_t count);

} // namespace voxfilt

#endif
