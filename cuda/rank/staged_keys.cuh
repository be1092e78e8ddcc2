// What the general rank kernels share: the keys of the box that the windows cover, and finding the highest of
// them.
#ifndef VOX_CUDA_RANK_STAGED_KEYS_CUH
#define VOX_CUDA_RANK_STAGED_KEYS_CUH

#include "cuda/rank/median.cuh"
#include "cuda/runtime/counted.cuh"
#include "cuda/runtime/merger.cuh"

namespace vox {

// A word holds as many keys as fit in 32 bits.
template <typename Key>
struct Highest {
  using Value = Key;
  using Word = std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t>;

  static __device__ __forceinline__ Word load(const Key *keys, int64_t i) {
    const auto skew = static_cast<unsigned>(reinterpret_cast<uintptr_t>(keys) % sizeof(Word));
    const Word *words = reinterpret_cast<const Word *>(keys - skew / sizeof(Key)) + i;
    if constexpr (sizeof(Key) < sizeof(Word))
      if (skew)
        return __funnelshift_r(words[0], words[1], 8 * skew);
    return *words;
  }

  static __device__ __forceinline__ Word merge(Word a, Word b) {
    if constexpr (sizeof(Key) == 1)
      return __vmaxu4(a, b);
    else if constexpr (sizeof(Key) == 2)
      return __vmaxu2(a, b);
    else
      return a > b ? a : b;
  }
};

// A NaN has the highest key, also when the order is reversed.
template <typename Key>
struct KeyedJob {
  static constexpr Key kHighest = static_cast<Key>(~Key{0});

  MedianJob job;
  Counter counter;
  Dense dense;
  Key reversal;

  KeyedJob(const vox_cuda_launch &launch, bool is_reversed)
      : job(launch, {1, 1, 1}), counter(launch.job),
        dense(covered_by(*launch.job.plan, launch.job.box.size).size), reversal(is_reversed ? kHighest : 0) {}

  __device__ __forceinline__ Key key_at(int64_t offset) const {
    const Key pixel =
        offset == kOutsideOffset ? static_cast<Key>(job.outside) : counter.image.voxels<Key>()[offset];
    return job.is_nan(pixel) ? kHighest : static_cast<Key>(job.key_of(pixel) ^ reversal);
  }

  // In floats the lowest key is no pixel's, and only stands where the result is not wanted.
  __device__ __forceinline__ void store(int64_t x, int64_t y, int64_t z, Key key) const {
    const Key pixel = !job.infinity || (key != 0 && key != kHighest)
                          ? job.pixel_of(static_cast<Key>(key ^ reversal))
                          : static_cast<Key>(key ? job.nan : 0);
    if (job.sink.type == job.source.type)
      static_cast<Key *>(job.sink.data)[job.sink.offset(x, y, z)] = pixel;
    else
      job.store(job.sink.offset(x, y, z), pixel);
  }
};

template <typename Key>
struct StagingParams {
  Sweep sweep;
  KeyedJob<Key> keyed;
  Key *keys;
  Key uncounted;
  uint8_t *is_lost; // may be null
};

template <typename Key>
__global__ void __launch_bounds__(kSweepThreads)
    stage_keys(const __grid_constant__ StagingParams<Key> params) {
  const int64_t *start = params.sweep.box.start;
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    const Counter::Voxel voxel = params.keyed.counter.find(start[0] + x, start[1] + y, start[2] + z);
    const int64_t at = params.keyed.dense.at(x, y, z);
    params.keys[at] = voxel.counts ? params.keyed.key_at(voxel.offset) : params.uncounted;
    if (params.is_lost)
      params.is_lost[at] = !voxel.counts;
  });
}

// Calls body with a key of the plan's size.
template <typename Body>
void with_key(const vox_plan &plan, Body body) {
  switch (vox_type_size(plan.input_types[0])) {
  case 1: return body(uint8_t{});
  case 2: return body(uint16_t{});
  case 4: return body(uint32_t{});
  default: return body(uint64_t{});
  }
}

} // namespace vox

#endif
