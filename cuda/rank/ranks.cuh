// One block of the ranks method. Its voxels are sorted once. For each output position along each axis, a mask
// says which ranks its windows span, so the AND of three masks is a window, and counting its bits finds the
// wanted rank, 32 ranks at a time.
#ifndef VOX_CUDA_RANK_RANKS_CUH
#define VOX_CUDA_RANK_RANKS_CUH

#include "cuda/rank/sorted_block.cuh"

namespace vox {

constexpr int kOutputsPerThread = 4; // along y
constexpr int kMostMasks = 128;
constexpr int kChunkGroups = 8, kChunkWords = 4 * kChunkGroups;

struct RanksShared {
  union {
    SortCounters counters;
    uint4 masks[kMostMasks][kChunkGroups + 1]; // the spare group spreads rows over the banks
  };
  KeyRange range;
};

struct RanksParams {
  MedianJob job;
  int window[3];
  int block[3]; // powers of two
  char *scratch;
  int64_t capacity; // voxels that a block has room for
  int rank;
};

// A block one slice deep needs no mask along z.
constexpr __host__ __device__ int mask_count(const int *block) {
  return block[0] + block[1] + (block[2] > 1 ? block[2] : 0);
}

template <typename Key, typename Index>
class RankedBlock : SortedBlock<Key, Index> {
  using Sorted = SortedBlock<Key, Index>;
  using Sorted::corner_, Sorted::count_, Sorted::keys_, Sorted::order_, Sorted::place_of, Sorted::staged_;

public:
  __device__ __forceinline__ RankedBlock(const RanksParams &params, int64_t index, char *buffers)
      : Sorted(params.job, shared_memory<RanksShared>()->range, buffers, params.capacity), params_(params),
        shared_(*shared_memory<RanksShared>()) {
    int place = thread_index();
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      corner_[axis] = index % params.job.blocks[axis] * params.block[axis];
      index /= params.job.blocks[axis];
      size_[axis] = static_cast<int>(vox_min(params.job.box.size[axis] - corner_[axis], params.block[axis]));
      staged_[axis] = size_[axis] + params.window[axis] - 1;
      const int step = axis == 1 ? kOutputsPerThread : 1, threads = params.block[axis] / step;
      mine_[axis] = place % threads * step;
      place /= threads;
    }
  }

  __device__ __forceinline__ void run() {
    const MedianJob &job = params_.job;
    if (!job.wanted.are_in(corner_, size_))
      return;
    unsigned holds_nan = 0;
    for (bool lowest = this->sort(params_.window, shared_.counters, params_.capacity);; lowest = false) {
      int ranks[kOutputsPerThread];
      select(lowest ? 0 : params_.rank, ranks);
#pragma unroll
      for (int i = 0; i < kOutputsPerThread; ++i) {
        if (!is_wanted(i))
          continue;
        const Key key = keys_[order_[ranks[i]]];
        if (lowest)
          holds_nan |= unsigned{key == 0} << i;
        else
          store(i, holds_nan >> i & 1 ? static_cast<Key>(job.nan) : job.pixel_of(key));
      }
      if (!lowest)
        return;
    }
  }

private:
  __device__ __forceinline__ bool is_wanted(int i) const {
    return mine_[0] < size_[0] && mine_[1] + i < size_[1] && mine_[2] < size_[2];
  }

  // The bits from `place` up, for any place.
  static __device__ __forceinline__ unsigned bits_from(int place) {
    return __funnelshift_lc(0, ~0U, max(place, 0));
  }

  // Each lane notes the positions whose windows span one rank, and the warp turns that into a word per
  // position.
  __device__ __forceinline__ void make_masks(int first_rank) const {
    const int lane = thread_index() % kWarp, *block = params_.block;
    for (int word = thread_index() / kWarp; word < kChunkWords; word += thread_count() / kWarp) {
      const int rank = first_rank + word * kWarp + lane;
      int at[3], begin[3], end[3];
      place_of(rank < count_ ? order_[rank] : 0, at);
#pragma unroll
      for (int axis = 0, first = 0; axis < 3; first += block[axis++]) {
        begin[axis] = first + max(at[axis] - params_.window[axis] + 1, 0);
        end[axis] = first + min(at[axis] + 1, block[axis]);
      }
      for (int first = 0; first < mask_count(block); first += kWarp) {
        unsigned spanned = 0;
#pragma unroll
        for (int axis = 0; axis < 3; ++axis)
          spanned |= bits_from(begin[axis] - first) & ~bits_from(end[axis] - first);
        reinterpret_cast<unsigned *>(shared_.masks[first + lane])[word] =
            transposed(rank < count_ ? spanned : 0);
      }
    }
  }

  static __device__ __forceinline__ uint4 both(uint4 a, uint4 b) {
    return {a.x & b.x, a.y & b.y, a.z & b.z, a.w & b.w};
  }

  // Adding three words bit by bit first spares one of the slow counts.
  static __device__ __forceinline__ int count_bits(uint4 bits) {
    return __popc(bits.x ^ bits.y ^ bits.z) + 2 * __popc((bits.x & bits.y) | (bits.z & (bits.x | bits.y))) +
           __popc(bits.w);
  }

  // The place of the set bit that has `lower` set bits under it.
  static __device__ __forceinline__ int find_bit(uint4 bits, int lower) {
    const int in_first_half = __popc(bits.x) + __popc(bits.y);
    int place = 0;
    if (lower >= in_first_half)
      bits.x = bits.z, bits.y = bits.w, lower -= in_first_half, place = 2 * kWarp;
    if (lower >= __popc(bits.x))
      lower -= __popc(bits.x), bits.x = bits.y, place += kWarp;
    return place + find_set_bit(bits.x, lower);
  }

  // `lower` is how many more of each window's voxels lie under the one sought; negative once it is found.
  __device__ __forceinline__ void search_chunk(int first_rank, int (&lower)[kOutputsPerThread],
                                               int (&ranks)[kOutputsPerThread]) const {
    const int *block = params_.block;
    const uint4 *x = shared_.masks[mine_[0]],
                *z = block[2] > 1 ? shared_.masks[block[0] + block[1] + mine_[2]] : x;
    const auto *y = &shared_.masks[block[0] + mine_[1]];
    int group[kOutputsPerThread] = {}, lower_in_group[kOutputsPerThread];
#pragma unroll
    for (int i = 0; i < kOutputsPerThread; ++i)
      lower_in_group[i] = lower[i];
#pragma unroll
    for (int g = 0; g < kChunkGroups; ++g) {
      const uint4 column = both(x[g], z[g]);
#pragma unroll
      for (int i = 0; i < kOutputsPerThread; ++i) {
        lower[i] -= count_bits(both(column, y[i][g]));
        if (lower[i] >= 0)
          group[i] = g + 1, lower_in_group[i] = lower[i];
      }
    }
#pragma unroll
    for (int i = 0; i < kOutputsPerThread; ++i) {
      const int g = group[i];
      if (lower[i] < 0 && lower_in_group[i] >= 0)
        ranks[i] = first_rank + 4 * kWarp * g + find_bit(both(both(x[g], z[g]), y[i][g]), lower_in_group[i]);
    }
  }

  // Finds the rank of the voxel that has `wanted` voxels of the window under it.
  __device__ __forceinline__ void select(int wanted, int (&ranks)[kOutputsPerThread]) const {
    int lower[kOutputsPerThread];
#pragma unroll
    for (int i = 0; i < kOutputsPerThread; ++i)
      lower[i] = is_wanted(i) ? wanted : -1, ranks[i] = 0;
    bool searching = is_wanted(0);
    for (int first_rank = 0; first_rank == 0 || __syncthreads_or(searching);
         first_rank += kChunkWords * kWarp) {
      make_masks(first_rank);
      __syncthreads();
      if (searching)
        search_chunk(first_rank, lower, ranks);
      searching = false;
#pragma unroll
      for (int i = 0; i < kOutputsPerThread; ++i)
        searching |= lower[i] >= 0;
    }
  }

  __device__ __forceinline__ void store(int i, Key pixel) const {
    const MedianJob &job = params_.job;
    job.put(job.sink.offset(corner_[0] + mine_[0], corner_[1] + mine_[1] + i, corner_[2] + mine_[2]), pixel);
  }

  const RanksParams &params_;
  RanksShared &shared_;
  int size_[3] = {};
  int mine_[3] = {}; // this thread's first output
};

} // namespace vox

#endif
