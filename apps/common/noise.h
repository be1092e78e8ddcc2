#ifndef VOXFILT_APPS_NOISE_H
#define VOXFILT_APPS_NOISE_H

#include <cstdint>

namespace voxfilt {

// 32 random-looking bits that depend on the index alone, so that any thread can make any part.
inline uint32_t NoiseAt(uint64_t index) {
  constexpr uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  uint64_t bits = (index + 1) * golden_ratio;
  bits = (bits ^ (bits >> 31)) * golden_ratio;
  return static_cast<uint32_t>(bits >> 32);
}

} // namespace voxfilt

#endif
