// The keys of the voxels that a block's windows cover, and their order.
#ifndef VOX_CUDA_RANK_SORTED_BLOCK_CUH
#define VOX_CUDA_RANK_SORTED_BLOCK_CUH

#include "cuda/rank/block_sort.cuh"
#include "cuda/rank/median.cuh"

namespace vox {

struct KeyRange {
  unsigned long long least, most;
};

// A NaN has the lowest key, so a window holds one if its lowest key is one.
template <typename Key, typename Index>
class SortedBlock {
protected:
  // The buffers have room for two indices and a key of each of `capacity` voxels.
  __device__ __forceinline__ SortedBlock(const MedianJob &job, KeyRange &range, char *buffers,
                                         int64_t capacity)
      : job_(job), range_(range), order_(reinterpret_cast<Index *>(buffers)),
        keys_(reinterpret_cast<Key *>(order_ + 2 * capacity)) {}

  // Returns whether the block may hold a NaN.
  __device__ __forceinline__ bool sort(const int (&window)[3], SortCounters &counters, int64_t capacity) {
    count_ = staged_[0] * staged_[1] * staged_[2];
    stage(window);
    const auto least = static_cast<Key>(range_.least), most = static_cast<Key>(range_.most);
    order_ = BlockSort<Key, Index>(keys_, count_, least, counters).run(most, order_, order_ + capacity);
    return job_.infinity && least == 0;
  }

  __device__ __forceinline__ void place_of(unsigned index, int (&at)[3]) const {
    const unsigned row = index / static_cast<unsigned>(staged_[0]),
                   slice = row / static_cast<unsigned>(staged_[1]);
    at[0] = static_cast<int>(index - row * staged_[0]);
    at[1] = static_cast<int>(row - slice * staged_[1]);
    at[2] = static_cast<int>(slice);
  }

  const MedianJob &job_;
  KeyRange &range_;
  Index *order_;
  Key *keys_;
  int64_t corner_[3] = {}; // in the job's box
  int staged_[3] = {}, count_ = 0;

private:
  template <typename Load>
  __device__ __forceinline__ void stage_with(Load load, Key &least, Key &most) const {
#pragma unroll 4
    for (int i = thread_index(); i < count_; i += thread_count()) {
      int at[3];
      place_of(i, at);
      const Key pixel = load(at), key = job_.is_nan(pixel) ? 0 : job_.key_of(pixel);
      keys_[i] = key;
      least = key < least ? key : least;
      most = key > most ? key : most;
    }
  }

  __device__ __forceinline__ void stage(const int (&window)[3]) const {
    const Source &source = job_.source;
    const auto *pixels = source.voxels<Key>();
    int64_t first[3], inner = 0;
    bool is_held = true;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = job_.box.start[axis] + corner_[axis] - window[axis] / 2;
      const int64_t place = first[axis] - source.axis[axis].start;
      is_held &= place >= 0 && place + staged_[axis] <= source.axis[axis].size;
      inner += place * source.stride[axis];
    }
    const auto load_held = [&](const int(&at)[3]) {
      return __ldg(pixels + inner + at[0] * source.stride[0] + at[1] * source.stride[1] +
                   at[2] * source.stride[2]);
    };
    const auto load_near_edge = [&](const int(&at)[3]) {
      int64_t offset = 0;
      bool outside = false;
#pragma unroll
      for (int axis = 0; axis < 3; ++axis) {
        const int64_t place = source.locate(axis, first[axis] + at[axis]);
        outside |= place == VOX_OUTSIDE;
        offset += place * source.stride[axis];
      }
      return outside ? static_cast<Key>(job_.outside) : __ldg(pixels + offset);
    };

    Key least = ~Key{0}, most = 0;
    if (thread_index() == 0)
      range_.least = least, range_.most = most;
    __syncthreads();
    if (is_held)
      stage_with(load_held, least, most);
    else
      stage_with(load_near_edge, least, most);
    using Wide = std::conditional_t<sizeof(Key) == 8, unsigned long long, unsigned>;
    Wide low = least, high = most;
#pragma unroll
    for (int step = 1; step < kWarp; step *= 2) {
      low = min(low, __shfl_xor_sync(kWholeWarp, low, step));
      high = max(high, __shfl_xor_sync(kWholeWarp, high, step));
    }
    if (thread_index() % kWarp == 0) {
      atomicMin(reinterpret_cast<Wide *>(&range_.least), low);
      atomicMax(reinterpret_cast<Wide *>(&range_.most), high);
    }
    __syncthreads();
  }
};

} // namespace vox

#endif
