// What BMP's reader and writer share.
#ifndef VOXFILT_IO_BMP_LAYOUT_H
#define VOXFILT_IO_BMP_LAYOUT_H

#include <cstdint>

namespace voxfilt {

enum BmpCompression : uint8_t { bmp_plain = 0, bmp_runs8 = 1, bmp_runs4 = 2, bmp_masks = 3 };
// The lengths of the file's header, and of the versions of the picture's that follows it.
constexpr uint32_t bmp_file_bytes = 14, bmp_core_bytes = 12, bmp_info_bytes = 40, bmp_alpha_bytes = 56,
                   bmp_v4_bytes = 108;

// Rows end on whole words of 32 bits.
inline uint64_t BmpRowBytes(int64_t width, unsigned bits) {
  return (static_cast<uint64_t>(width) * bits + 31) / 32 * 4;
}

} // namespace voxfilt

#endif
