// A radix sort by all threads of a block. It orders indices, and takes only as many passes as the spread of
// the keys needs.
#ifndef VOX_CUDA_RANK_BLOCK_SORT_CUH
#define VOX_CUDA_RANK_BLOCK_SORT_CUH

#include "cuda/runtime/launch.cuh"

namespace vox {

constexpr int kFirstDigitBits = 12;

struct SortCounters {
  uint32_t next[1 << kFirstDigitBits];
  uint32_t warp_totals[kWarp];
};

template <typename Key, typename Index>
class BlockSort {
public:
  __device__ __forceinline__ BlockSort(const Key *keys, int count, Key least, SortCounters &counters)
      : keys_(keys), count_(count), least_(least), counters_(counters) {}

  // Returns whichever of the two buffers ends up with the order. Threads have met before and after.
  __device__ __forceinline__ Index *run(Key most, Index *order, Index *spare) const {
    const int bits = 64 - __clzll(static_cast<int64_t>(most - least_) | 1);
    int done = min(bits, kFirstDigitBits);
    first_pass(order, done);
    const int widest = kFirstDigitBits - (__ffs(warps()) - 1);
    for (int passes = (bits - done + widest - 1) / widest; passes > 0; --passes) {
      const int width = (bits - done) / passes;
      stable_pass(spare, order, done, width);
      done += width;
      Index *const sorted = spare;
      spare = order;
      order = sorted;
    }
    return order;
  }

private:
  static __device__ __forceinline__ int warps() { return thread_count() / kWarp; }

  __device__ __forceinline__ int digit_of(int index, int shift, int width) const {
    return static_cast<int>(static_cast<Key>(keys_[index] - least_) >> shift & ((1U << width) - 1));
  }

  __device__ __forceinline__ void clear(int counters) const {
    for (int i = thread_index(); i < counters; i += thread_count())
      counters_.next[i] = 0;
    __syncthreads();
  }

  static __device__ __forceinline__ uint32_t sum_of_lower_lanes(uint32_t value) {
    uint32_t sum = value;
#pragma unroll
    for (int step = 1; step < kWarp; step *= 2) {
      const uint32_t lower = __shfl_up_sync(kWholeWarp, sum, step);
      sum += thread_index() % kWarp >= step ? lower : 0;
    }
    return sum - value;
  }

  // Turns counts into starts.
  __device__ __forceinline__ void scan(int counters) const {
    __syncthreads();
    const int each = max(counters / thread_count(), 1), first = thread_index() * each;
    const int end = min(first + each, counters), lane = thread_index() % kWarp, warp = thread_index() / kWarp;
    uint32_t total = 0;
    for (int i = first; i < end; ++i)
      total += counters_.next[banked(i)];
    uint32_t start = sum_of_lower_lanes(total);
    if (lane == kWarp - 1)
      counters_.warp_totals[warp] = start + total;
    __syncthreads();
    start +=
        __shfl_sync(kWholeWarp, sum_of_lower_lanes(lane < warps() ? counters_.warp_totals[lane] : 0), warp);
    for (int i = first; i < end; ++i) {
      const uint32_t count = counters_.next[banked(i)];
      counters_.next[banked(i)] = start;
      start += count;
    }
    __syncthreads();
  }

  // Spreads the counters that one thread scans over the banks.
  static __device__ __forceinline__ int banked(int i) { return i ^ (i >> 5 & 31); }

  // The first pass need not be stable, so threads take their places in any order.
  __device__ __forceinline__ void first_pass(Index *to, int width) const {
    clear(1 << width);
#pragma unroll 4
    for (int i = thread_index(); i < count_; i += thread_count())
      atomicAdd(&counters_.next[banked(digit_of(i, 0, width))], 1);
    scan(1 << width);
#pragma unroll 4
    for (int i = thread_index(); i < count_; i += thread_count())
      to[atomicAdd(&counters_.next[banked(digit_of(i, 0, width))], 1)] = static_cast<Index>(i);
    __syncthreads();
  }

  // Each warp takes a stretch of the list in order, with counters of its own.
  __device__ __forceinline__ void stable_pass(Index *to, const Index *from, int shift, int width) const {
    const int lane = thread_index() % kWarp, warp = thread_index() / kWarp;
    const int stretch = (count_ + thread_count() - 1) / thread_count() * kWarp;
    const int begin = warp * stretch, end = min(begin + stretch, count_);
    const auto counter = [&](int digit) { return &counters_.next[banked(digit * warps() + warp)]; };
    clear(warps() << width);
#pragma unroll 4
    for (int i = begin + lane; i < end; i += kWarp)
      atomicAdd(counter(digit_of(from[i], shift, width)), 1);
    scan(warps() << width);
    for (int first = begin; first < end; first += kWarp) {
      const bool active = first + lane < end;
      const Index index = active ? from[first + lane] : 0;
      const int digit = digit_of(index, shift, width);
      unsigned peers = __ballot_sync(kWholeWarp, active);
      for (int bit = 1; bit < 1 << width; bit *= 2) {
        const unsigned set = __ballot_sync(kWholeWarp, digit & bit);
        peers &= digit & bit ? set : ~set;
      }
      const uint32_t place = *counter(digit) + __popc(peers & ((1U << lane) - 1));
      __syncwarp();
      if (active) {
        to[place] = index;
        if (peers >> lane == 1)
          *counter(digit) = place + 1;
      }
      __syncwarp();
    }
    __syncthreads();
  }

  const Key *keys_;
  int count_;
  Key least_;
  SortCounters &counters_;
};

} // namespace vox

#endif
