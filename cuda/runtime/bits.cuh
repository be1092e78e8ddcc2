// A bit for each voxel of a box, for each image of a launch.
#ifndef VOX_CUDA_RUNTIME_BITS_CUH
#define VOX_CUDA_RUNTIME_BITS_CUH

#include "core/view.h"
#include "cuda/runtime/launch.cuh"

namespace vox {

// Calls body with an unsigned integer of the type's size.
template <typename Body>
void with_bits_of(vox_type type, Body body) {
  switch (vox_type_size(type)) {
  case 1: return body(uint8_t{});
  case 2: return body(uint16_t{});
  case 4: return body(uint32_t{});
  default: return body(uint64_t{});
  }
}

// The lowest `count` bits, for any count.
__device__ __forceinline__ uint32_t lowest_bits(int64_t count) {
  return count >= kWarp ? ~0U : count <= 0 ? 0 : (1U << count) - 1;
}

// Lane i gets bit i of every lane.
__device__ __forceinline__ unsigned transposed(unsigned bits) {
  constexpr unsigned kLowerHalves[] = {0x55555555, 0x33333333, 0x0F0F0F0F, 0x00FF00FF, 0x0000FFFF};
#pragma unroll
  for (int level = 0; level < 5; ++level) {
    const int step = 1 << level;
    const bool is_upper = thread_index() & step;
    const unsigned kept = is_upper ? ~kLowerHalves[level] : kLowerHalves[level];
    const unsigned theirs = __shfl_xor_sync(kWholeWarp, bits, step);
    bits = (bits & kept) | (__funnelshift_l(theirs, theirs, is_upper ? kWarp - step : step) & ~kept);
  }
  return bits;
}

// The place of the set bit that has `lower` set bits under it.
__device__ __forceinline__ int find_set_bit(uint32_t bits, int lower) {
  int bit = 0;
#pragma unroll
  for (int step = kWarp / 2; step > 0; step /= 2)
    bit += __popc(bits << (kWarp - bit - step)) <= lower ? step : 0;
  return bit;
}

// Rows are whole words, and a spare word follows the last.
struct BitVolume {
  uint32_t *words = nullptr;
  int64_t row = 0, slice = 0, item = 0; // in words

  BitVolume() = default;
  BitVolume(uint32_t *first, const int64_t size[3])
      : words(first), row(vox_divide_up(size[0], kWarp)), slice(row * size[1]), item(slice * size[2]) {}

  __device__ __forceinline__ uint32_t *word(int64_t x, int64_t y, int64_t z) const {
    return words + (x >> 5) + y * row + z * slice + item_of_block() * item;
  }

  // The bits of this voxel and of the 31 after it.
  __device__ __forceinline__ uint32_t from(int64_t x, int64_t y, int64_t z) const {
    const uint32_t *first = word(x, y, z);
    return __funnelshift_r(__ldg(first), __ldg(first + 1), static_cast<unsigned>(x));
  }

  // Whether a box holds that bit. The whole block asks together.
  __device__ __forceinline__ bool holds(bool bit, const int64_t (&first)[3], const int (&size)[3]) const {
    const int across = (size[0] + kWarp - 1) / kWarp;
    uint32_t found = 0;
    for (int i = thread_index(); i < across * size[1] * size[2]; i += thread_count()) {
      const int x = i % across * kWarp, y = i / across % size[1], z = i / across / size[1];
      found |= (from(first[0] + x, first[1] + y, first[2] + z) ^ (bit ? 0 : ~0U)) & lowest_bits(size[0] - x);
    }
    return __syncthreads_or(found != 0);
  }
};

// Which voxels count, in the box that the launch's windows cover. It has no words if all do.
inline BitVolume counted_bits(const vox_cuda_launch &launch) {
  return {launch.counted_bits, vox_covered_box(&launch.job.plan->window, &launch.job.box).size};
}

// The outputs that a method must compute. The executor fills the others.
struct WantedOutputs {
  BitVolume bits; // it has no words if all are wanted
  int64_t centre[3];

  explicit WantedOutputs(const vox_cuda_launch &launch)
      : centre{launch.job.plan->window.before[0], launch.job.plan->window.before[1],
               launch.job.plan->window.before[2]} {
    if (vox_puts_outside(&launch.job.plan->counted))
      bits = counted_bits(launch);
  }

  __device__ __forceinline__ uint32_t from(int64_t x, int64_t y, int64_t z) const {
    return bits.words ? bits.from(x + centre[0], y + centre[1], z + centre[2]) : ~0U;
  }

  // Of a part of the job's box. The whole block asks together.
  __device__ __forceinline__ bool are_in(const int64_t (&corner)[3], const int (&size)[3]) const {
    return !bits.words ||
           bits.holds(true, {corner[0] + centre[0], corner[1] + centre[1], corner[2] + centre[2]}, size);
  }
};

} // namespace vox

#endif
