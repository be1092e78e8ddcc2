// One block of the tally method, for any window, rank and mask. The block's voxels are sorted once. A table
// gives, for a voxel and a column of outputs, the 32 of those whose windows hold it. A warp adds up those
// words for a stretch of ranks, bit by bit, which counts for 1,024 windows at once. Each window then looks
// for its result in the one stretch where its count passes the wanted rank.
#ifndef VOX_CUDA_RANK_TALLY_CUH
#define VOX_CUDA_RANK_TALLY_CUH

#include "cuda/rank/sorted_block.cuh"
#include "cuda/rank/whole_windows.cuh"

namespace vox {

constexpr int kStretchBits = 6, kStretch = 1 << kStretchBits;
// A word of counts has a byte for each of four outputs.
constexpr int kCountWords = 8, kTallyWarps = kCountWords;

struct TallyShared {
  union {
    SortCounters counters;
    uint32_t counts[kTallyWarps][kCountWords][kWarp];
  };
  KeyRange range;
};

// A lane is a column along x, and bit b of its word is the output in row b % rows and slice b / rows.
struct TallyShape {
  int window[3], block[3], staged[3];

  __host__ __device__ int voxels() const { return staged[0] * staged[1] * staged[2]; }
  // Voxel i is in the windows of lane x that word i - x + kWarp gives. The voxel after the last 32 is in
  // none.
  __host__ __device__ int nowhere() const { return voxels() + kWarp; }
  __host__ __device__ int table_words() const { return (nowhere() + kWarp + 4) / 4 * 4; }
  __host__ __device__ int capacity() const { return (voxels() + kStretch - 1) / kStretch * kStretch; }
};

struct TallyParams {
  MedianJob job;
  Counter counter;
  BitVolume counted;
  bool skips_whole;
  TallyShape shape;
  vox_percentile percentile;
  int voxels, rank; // of a whole window
  const uint32_t *table;
  char *scratch;
};

template <typename Key, typename Index>
class TalliedBlock : SortedBlock<Key, Index> {
  using Sorted = SortedBlock<Key, Index>;
  using Sorted::corner_, Sorted::count_, Sorted::job_, Sorted::keys_, Sorted::order_, Sorted::staged_;
  static constexpr int kOutputs = kWarp / kTallyWarps; // of a thread

public:
  __device__ __forceinline__ TalliedBlock(const TallyParams &params, int64_t index, char *buffers,
                                          const uint32_t *table)
      : Sorted(params.job, shared_memory<TallyShared>()->range, buffers, params.shape.capacity()),
        params_(params), shape_(params.shape), shared_(*shared_memory<TallyShared>()),
        column_(table + kWarp - lane()) {
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      corner_[axis] = index % job_.blocks[axis] * shape_.block[axis];
      index /= job_.blocks[axis];
      size_[axis] = static_cast<int>(vox_min(job_.box.size[axis] - corner_[axis], shape_.block[axis]));
      staged_[axis] = shape_.staged[axis];
    }
  }

  __device__ __forceinline__ void run() {
    const int covered[3] = {size_[0] + shape_.window[0] - 1, size_[1] + shape_.window[1] - 1,
                            size_[2] + shape_.window[2] - 1};
    if (!job_.wanted.are_in(corner_, size_))
      return;
    const bool has_lost = params_.counted.words && params_.counted.holds(false, corner_, covered);
    if (params_.skips_whole && !has_lost)
      return;
    const bool may_hold_nan = this->sort(shape_.window, shared_.counters, shape_.capacity());
    strike_out(has_lost, covered);

    int ranks[kOutputs]; // negative for an output that needs no search
#pragma unroll
    for (int i = 0; i < kOutputs; ++i)
      ranks[i] = is_wanted(i) ? params_.rank : -1;
    unsigned holds_nan = 0;
#pragma unroll 1
    for (int task = has_lost ? kCount : kFindNans; task <= kFindResults; ++task) {
      if (task == kFindNans && !may_hold_nan)
        continue;
      Search searches[kOutputs];
#pragma unroll
      for (int i = 0; i < kOutputs; ++i)
        searches[i].lower = ranks[i] < 0 || task == kFindResults ? ranks[i]
                            : task == kCount                     ? params_.voxels
                                                                 : 0;
      count_down(searches);
      // The outputs take turns in the first place, so that this is compiled once.
#pragma unroll 1
      for (int i = 0; i < kOutputs; ++i) {
        const int rank = ranks[0] < 0 ? -1 : conclude(task, i, searches[0], ranks[0], holds_nan);
#pragma unroll
        for (int k = 1; k < kOutputs; ++k)
          ranks[k - 1] = ranks[k], searches[k - 1] = searches[k];
        ranks[kOutputs - 1] = rank;
      }
    }
  }

private:
  enum Task : uint8_t { kCount, kFindNans, kFindResults };

  struct Search {
    int lower; // how many more of the window's voxels lie under the one sought; negative once it is passed
    int stretch = 0, in_stretch = 0; // the first rank of the stretch that holds it, and `lower` there
  };

  struct alignas(16) Indices {
    static constexpr int kSize = 16 / sizeof(Index);
    uint32_t words[4];

    __device__ __forceinline__ uint32_t operator[](int i) const {
      return sizeof(Index) == 4 ? words[i % 4] : i % 2 ? words[i / 2] >> 16 : words[i / 2] & 0xFFFF;
    }
  };

  static __device__ __forceinline__ int lane() { return thread_index() % kWarp; }
  static __device__ __forceinline__ int warp() { return thread_index() / kWarp; }
  static __device__ __forceinline__ int bit_of(int i) { return warp() + kCountWords * i; }
  __device__ __forceinline__ int row_of(int i) const { return bit_of(i) & (shape_.block[1] - 1); }
  __device__ __forceinline__ int slice_of(int i) const { return bit_of(i) >> (__ffs(shape_.block[1]) - 1); }

  // Moves the voxels that do not count, and the last stretch's spare places, out of every window.
  __device__ __forceinline__ void strike_out(bool has_lost, const int (&covered)[3]) const {
    for (int rank = (has_lost ? 0 : count_) + thread_index(); rank < shape_.capacity();
         rank += thread_count()) {
      int at[3] = {};
      if (rank < count_)
        this->place_of(order_[rank], at);
      if (rank >= count_ || at[0] >= covered[0] || at[1] >= covered[1] || at[2] >= covered[2] ||
          !(*params_.counted.word(corner_[0] + at[0], corner_[1] + at[1], corner_[2] + at[2]) >>
                at[0] % kWarp &
            1))
        order_[rank] = static_cast<Index>(shape_.nowhere());
    }
    __syncthreads();
  }

  __device__ __forceinline__ bool is_wanted(int i) const {
    return lane() < size_[0] && row_of(i) < size_[1] && slice_of(i) < size_[2] &&
           job_.wanted.from(corner_[0], corner_[1] + row_of(i), corner_[2] + slice_of(i)) >> lane() & 1;
  }

  // Returns the rank that output i wants from now on.
  __device__ __forceinline__ int conclude(int task, int i, Search search, int rank,
                                          unsigned &holds_nan) const {
    const int64_t x = corner_[0] + lane(), y = corner_[1] + row_of(i), z = corner_[2] + slice_of(i);
    if (task == kCount) {
      if (search.lower < params_.voxels)
        return vox_rank_among(params_.percentile, params_.voxels - search.lower);
      store_unfiltered(job_, params_.counter, x, y, z);
      return -1;
    }
    const Key key = keys_[order_[find(bit_of(i), search.stretch, search.in_stretch)]];
    if (task == kFindNans)
      holds_nan |= unsigned{key == 0} << i;
    else
      job_.put(job_.sink.offset(x, y, z),
               holds_nan >> i & 1 ? static_cast<Key>(job_.nan) : job_.pixel_of(key));
    return rank;
  }

  // Adds 2^Level words to the lower planes of the counts, and returns the carry.
  template <int Level, int First>
  __device__ __forceinline__ uint32_t add_words(uint32_t *planes, const Indices *voxels,
                                                Indices &loaded) const {
    if constexpr (Level == 0) {
      if (First % Indices::kSize == 0)
        loaded = voxels[First / Indices::kSize];
      return column_[loaded[First % Indices::kSize]];
    } else {
      const uint32_t a = add_words<Level - 1, First>(planes, voxels, loaded);
      const uint32_t b = add_words<Level - 1, First + (1 << (Level - 1))>(planes, voxels, loaded);
      const uint32_t before = planes[Level - 1];
      planes[Level - 1] = before ^ a ^ b;
      return (a & b) | (before & (a | b));
    }
  }

  __device__ __forceinline__ void count_stretch(int first_rank) const {
    uint32_t planes[kCountWords] = {};
    if (first_rank < count_) {
      Indices loaded;
      planes[kStretchBits] =
          add_words<kStretchBits, 0>(planes, reinterpret_cast<const Indices *>(order_ + first_rank), loaded);
    }
    // Transposes each byte of the eight planes, which makes them counts.
#pragma unroll
    for (int step = 1; step < kCountWords; step *= 2) {
      const uint32_t kept = step == 1 ? 0x55555555 : step == 2 ? 0x33333333 : 0x0F0F0F0F;
#pragma unroll
      for (int low = 0; low < kCountWords; ++low) {
        if (low & step)
          continue;
        const uint32_t a = planes[low], b = planes[low + step];
        planes[low] = (a & kept) | (b << step & ~kept);
        planes[low + step] = (a >> step & kept) | (b & ~kept);
      }
    }
#pragma unroll
    for (int word = 0; word < kCountWords; ++word)
      shared_.counts[warp()][word][lane()] = planes[word];
  }

  __device__ __forceinline__ void take_counts(int first_rank, Search (&searches)[kOutputs]) const {
    uint32_t counts[kTallyWarps], totals[2] = {};
#pragma unroll
    for (int from = 0; from < kTallyWarps; ++from)
      counts[from] = shared_.counts[from][warp()][lane()];
#pragma unroll
    for (int from = 0; from < kTallyWarps; from += 2) {
      const uint32_t pair = counts[from] + counts[from + 1];
      totals[0] += pair & 0x00FF00FF;
      totals[1] += pair >> 8 & 0x00FF00FF;
    }
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) {
      const int total = static_cast<int>(totals[i % 2] >> i / 2 * 16 & 0xFFFF);
      Search &search = searches[i];
      if (search.lower >= 0 && search.lower < total) {
        int left = search.in_stretch = search.lower;
        search.stretch = first_rank;
#pragma unroll
        for (int from = 1; from < kTallyWarps; ++from) {
          left -= static_cast<int>(__byte_perm(counts[from - 1], 0, 0x4440 + i));
          if (left >= 0)
            search.stretch = first_rank + from * kStretch, search.in_stretch = left;
        }
      }
      search.lower -= total;
    }
  }

  // From the lowest rank up, until every search has passed its voxel.
  __device__ __forceinline__ void count_down(Search (&searches)[kOutputs]) const {
    bool goes_on = true;
#pragma unroll 1
    for (int first_rank = 0; first_rank < count_ && goes_on; first_rank += kTallyWarps * kStretch) {
      count_stretch(first_rank + warp() * kStretch);
      __syncthreads();
      take_counts(first_rank, searches);
      int most = -1;
#pragma unroll
      for (const Search &search : searches)
        most = max(most, search.lower);
      goes_on = __syncthreads_or(most >= 0);
    }
  }

  // The rank of the window's voxel that has `lower` of the stretch's under it.
  __device__ __forceinline__ int find(int bit, int first_rank, int lower) const {
#pragma unroll 1
    for (;; first_rank += kWarp) {
      const auto *voxels = reinterpret_cast<const Indices *>(order_ + first_rank);
      uint32_t held = 0;
#pragma unroll
      for (int group = 0; group < kWarp / Indices::kSize; ++group) {
        const Indices loaded = voxels[group];
#pragma unroll
        for (int i = 0; i < Indices::kSize; ++i)
          if (column_[loaded[i]] & 1U << bit)
            held |= 1U << (group * Indices::kSize + i);
      }
      if (lower < __popc(held))
        return first_rank + find_set_bit(held, lower);
      lower -= __popc(held);
    }
  }

  const TallyParams &params_;
  const TallyShape &shape_;
  TallyShared &shared_;
  const uint32_t *column_;
  int size_[3] = {};
};

} // namespace vox

#endif
