// One block of the ranks method. Its voxels are sorted once. For each output position along each axis, a mask
// says which ranks its windows span, so the AND of three masks is a window, and counting its bits finds the
// wanted rank, 32 ranks at a time.
#ifndef VOX_CUDA_RANK_RANKS_CUH
#define VOX_CUDA_RANK_RANKS_CUH

#include "cuda/rank/block_sort.cuh"
#include "cuda/rank/median.cuh"

namespace vox {

constexpr int kOutputsPerThread = 4; // along y
constexpr int kMostMasks = 128;
constexpr int kChunkGroups = 8, kChunkWords = 4 * kChunkGroups;

struct RanksShared {
  union {
    SortCounters counters;
    uint4 masks[kMostMasks][kChunkGroups + 1]; // the spare group spreads rows over the banks
  };
  unsigned long long least, most;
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
class RankedBlock {
public:
  __device__ __forceinline__ RankedBlock(const RanksParams &params, int64_t index, char *buffers)
      : params_(params), shared_(*shared_memory<RanksShared>()), order_(reinterpret_cast<Index *>(buffers)),
        keys_(reinterpret_cast<Key *>(order_ + 2 * params.capacity)) {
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
    count_ = staged_[0] * staged_[1] * staged_[2];
  }

  __device__ __forceinline__ void run() {
    const MedianJob &job = params_.job;
    stage();
    const auto least = static_cast<Key>(shared_.least), most = static_cast<Key>(shared_.most);
    order_ = BlockSort<Key, Index>(keys_, count_, least, shared_.counters)
                 .run(most, order_, order_ + params_.capacity);

    // A NaN has the lowest key, so a window holds one if its lowest key is one.
    unsigned holds_nan = 0;
    for (bool lowest = job.infinity && least == 0;; lowest = false) {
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

  __device__ __forceinline__ void place_of(unsigned index, int (&at)[3]) const {
    const unsigned row = index / static_cast<unsigned>(staged_[0]),
                   slice = row / static_cast<unsigned>(staged_[1]);
    at[0] = static_cast<int>(index - row * staged_[0]);
    at[1] = static_cast<int>(row - slice * staged_[1]);
    at[2] = static_cast<int>(slice);
  }

  template <typename Load>
  __device__ __forceinline__ void stage_with(Load load, Key &least, Key &most) const {
#pragma unroll 4
    for (int i = thread_index(); i < count_; i += thread_count()) {
      int at[3];
      place_of(i, at);
      const Key pixel = load(at), key = params_.job.is_nan(pixel) ? 0 : params_.job.key_of(pixel);
      keys_[i] = key;
      least = key < least ? key : least;
      most = key > most ? key : most;
    }
  }

  __device__ __forceinline__ void stage() const {
    const Source &source = params_.job.source;
    const auto *pixels = source.voxels<Key>();
    int64_t first[3], inner = 0;
    bool is_held = true;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = params_.job.box.start[axis] + corner_[axis] - params_.window[axis] / 2;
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
      return outside ? static_cast<Key>(params_.job.outside) : __ldg(pixels + offset);
    };

    Key least = ~Key{0}, most = 0;
    if (thread_index() == 0)
      shared_.least = least, shared_.most = most;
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
      atomicMin(reinterpret_cast<Wide *>(&shared_.least), low);
      atomicMax(reinterpret_cast<Wide *>(&shared_.most), high);
    }
    __syncthreads();
  }

  // The bits from `place` up, for any place.
  static __device__ __forceinline__ unsigned bits_from(int place) {
    return __funnelshift_lc(0, ~0U, max(place, 0));
  }

  // Lane i gets bit i of every lane.
  static __device__ __forceinline__ unsigned transposed(unsigned bits) {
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
    int bit = 0;
#pragma unroll
    for (int step = kWarp / 2; step > 0; step /= 2)
      bit += __popc(bits.x << (kWarp - bit - step)) <= lower ? step : 0;
    return place + bit;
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
    const int64_t offset =
        job.sink.offset(corner_[0] + mine_[0], corner_[1] + mine_[1] + i, corner_[2] + mine_[2]);
    if (job.sink.type == job.source.type)
      static_cast<Key *>(job.sink.data)[offset] = pixel;
    else
      job.store(offset, pixel);
  }

  const RanksParams &params_;
  RanksShared &shared_;
  Index *order_;
  Key *keys_;
  int64_t corner_[3] = {}; // in the job's box
  int size_[3] = {}, staged_[3] = {}, count_ = 0;
  int mine_[3] = {}; // this thread's first output
};

} // namespace vox

#endif
