// Takes a box through a window's merges, a launch for each node. All nodes are laid out as the box that the
// windows cover, so a term is one offset, and a kernel needs no coordinates.
//
// A Merging has a Value for a voxel and a Word for as many as a thread takes at once, with `load` and `merge`
// for those.
#ifndef VOX_CUDA_RUNTIME_MERGER_CUH
#define VOX_CUDA_RUNTIME_MERGER_CUH

#include "core/arena.h"
#include "core/windows/merges.h"
#include "cuda/runtime/sweep.cuh"

namespace vox {

// Longer sums are taken in groups, which keeps their rounding small.
constexpr int kMergedGroup = 16, kTermsALaunch = 16 * kMergedGroup;

template <typename Merging>
struct MergeParams {
  typename Merging::Word *merged;
  int64_t words;
  int term_count;
  bool continues;
  const typename Merging::Value *terms[kTermsALaunch];
};

template <typename Merging>
constexpr int kWordsAThread = sizeof(typename Merging::Word) <= 8 ? 4 : 1;

template <typename Merging>
__global__ void __launch_bounds__(kSweepThreads)
    merge_terms(const __grid_constant__ MergeParams<Merging> params) {
  constexpr int kWords = kWordsAThread<Merging>;
  const int64_t first = int64_t{blockIdx.x} * kSweepThreads * kWords + thread_index();
  int64_t at[kWords];
  typename Merging::Word whole[kWords] = {}, group[kWords];
#pragma unroll
  for (int i = 0; i < kWords; ++i) {
    at[i] = vox_min(first + i * kSweepThreads, params.words - 1);
    if (params.continues && first + i * kSweepThreads < params.words)
      whole[i] = params.merged[at[i]];
  }
  for (int begin = 0; begin < params.term_count; begin += kMergedGroup) {
#pragma unroll
    for (int i = 0; i < kWords; ++i)
      group[i] = Merging::load(params.terms[begin], at[i]);
    for (int term = begin + 1; term < min(begin + kMergedGroup, params.term_count); ++term) {
#pragma unroll
      for (int i = 0; i < kWords; ++i)
        group[i] = Merging::merge(group[i], Merging::load(params.terms[term], at[i]));
    }
#pragma unroll
    for (int i = 0; i < kWords; ++i)
      whole[i] = Merging::merge(whole[i], group[i]);
  }
#pragma unroll
  for (int i = 0; i < kWords; ++i)
    if (first + i * kSweepThreads < params.words)
      params.merged[at[i]] = whole[i];
}

inline vox_box covered_by(const vox_plan &plan, const int64_t size[3]) {
  const vox_box box = {{0, 0, 0}, {size[0], size[1], size[2]}};
  return vox_covered_box(&plan.window, &box);
}

// In bytes. Sizes stop here, so that their products cannot overflow.
constexpr int64_t kPastAnyCard = int64_t{1} << 42;

// All zero must stand for nothing.
template <typename Merging>
class Merger {
public:
  using Value = typename Merging::Value;
  using Word = typename Merging::Word;

  // A shifted word reads into the next.
  Merger(const vox_merges &merges, const vox_box &covered, int64_t items, vox_arena &arena)
      : merges_(merges), dense_(covered.size), values_(dense_.item * items),
        pitch_(vox_round_up(vox_min(values_, kPastAnyCard / sizeof(Value)) * int64_t{sizeof(Value)} +
                                2 * int64_t{sizeof(Word)},
                            VOX_ARENA_ALIGNMENT)),
        first_(static_cast<char *>(vox_arena_take(&arena, pitch_, merges.node_count))) {}

  Value *input() const { return node(0); }

  // Each window's result lies at its corner.
  const Value *run(const vox_cuda_launch &launch) const {
    for (int index = 1; index < merges_.node_count; ++index) {
      const vox_merge_node &own = merges_.nodes[index];
      const vox_merge_term *terms = merges_.terms + own.first_term;
      // As far as the last output of the last image needs it.
      const int64_t *size = launch.job.box.size;
      const int64_t values = values_ - dense_.item + size[0] + own.margin[0] +
                             (size[1] + own.margin[1] - 1) * dense_.row +
                             (size[2] + own.margin[2] - 1) * dense_.slice;
      MergeParams<Merging> params = {reinterpret_cast<Word *>(node(index)),
                                     vox_divide_up(values * int64_t{sizeof(Value)}, sizeof(Word)),
                                     0,
                                     false,
                                     {}};
      for (int done = 0; done < own.term_count; done += params.term_count) {
        params.term_count = std::min(own.term_count - done, kTermsALaunch);
        params.continues = done > 0;
        for (int i = 0; i < params.term_count; ++i) {
          const vox_merge_term &term = terms[done + i];
          params.terms[i] =
              node(term.node) + term.at[0] + term.at[1] * dense_.row + term.at[2] * dense_.slice;
        }
        start(merge_terms<Merging>, launch,
              vox_divide_up(params.words, kSweepThreads * kWordsAThread<Merging>), kSweepThreads, 0, params);
      }
    }
    return node(merges_.node_count - 1);
  }

private:
  Value *node(int index) const { return reinterpret_cast<Value *>(first_ + index * pitch_); }

  const vox_merges &merges_;
  Dense dense_;
  int64_t values_, pitch_;
  char *first_;
};

} // namespace vox

#endif
