// What the kernels of local NCC and SSIM share. They mark the windows that they cannot score, and one more
// kernel scores those from their voxels.
#ifndef VOX_CUDA_SIMILARITY_SCORES_CUH
#define VOX_CUDA_SIMILARITY_SCORES_CUH

#include "core/arena.h"
#include "cuda/runtime/sink.cuh"
#include "cuda/runtime/sweep.cuh"
#include "similarity/pair.h"

namespace vox {

// A bit for each voxel of the job's box.
class Doubts {
public:
  static constexpr int kBits = 32;
  Dense dense;
  int64_t word_count;
  unsigned *words;

  Doubts(const int64_t size[3], int64_t items, vox_arena &arena)
      : dense(size), word_count(vox_divide_up(vox_volume(size) * items, kBits)),
        words(static_cast<unsigned *>(vox_arena_take(&arena, word_count, sizeof(unsigned)))) {}

  // At most once for a voxel.
  __device__ __forceinline__ void mark(int64_t x, int64_t y, int64_t z) const {
    const auto bit = static_cast<uint64_t>(dense.at(x, y, z));
    atomicAdd(words + bit / kBits, 1U << bit % kBits);
  }

  void clear(const vox_cuda_launch &launch) const;
  void settle(const vox_cuda_launch &launch) const;
};

// The arithmetic of pair.h, by type.
template <typename Real>
struct Scorer;

template <>
struct Scorer<float> {
  using Pair = vox_pair_float;
  vox_scoring_float scoring;
  bool is_ssim;

  explicit Scorer(const vox_similarity_operation *operation)
      : scoring(vox_scoring_of_float(operation)), is_ssim(operation->is_ssim) {}
  float edge(double value) const { return vox_sample_float(static_cast<float>(value), scoring.scale); }
  // An integer that float32 may have rounded makes its windows doubtful.
  __device__ __forceinline__ float sample(float value, vox_type type) const {
    const bool is_rounded = (type == VOX_INT32 || type == VOX_UINT32) && fabsf(value) >= 0x1p24F;
    return is_rounded ? NAN : vox_sample_float(value, scoring.scale);
  }
  static __device__ __forceinline__ Pair level(float count, float a, float b) {
    return vox_level_pair_float(count, a, b);
  }
  // As vox_merge_pairs_float, but an exact division would cost more than all the rest.
  static __device__ __forceinline__ Pair merge(Pair first, Pair second) {
    const float count = first.count + second.count, share = __fdividef(second.count, fmaxf(count, 1));
    const float pivot_a = first.count > 0 ? first.pivot_a : second.pivot_a,
                pivot_b = first.count > 0 ? first.pivot_b : second.pivot_b;
    const float step_a = (second.pivot_a - pivot_a) + (second.offset_a - first.offset_a),
                step_b = (second.pivot_b - pivot_b) + (second.offset_b - first.offset_b);
    const float weight = share * first.count, weighted_a = weight * step_a;
    return {count,
            pivot_a,
            pivot_b,
            fmaf(step_a, share, first.offset_a),
            fmaf(step_b, share, first.offset_b),
            fmaf(weighted_a, step_a, first.spread_a + second.spread_a),
            fmaf(weight * step_b, step_b, first.spread_b + second.spread_b),
            fmaf(weighted_a, step_b, first.shared + second.shared)};
  }
  __device__ __forceinline__ float score(Pair pair) const {
    return is_ssim ? vox_structural_similarity_float(pair, scoring) : vox_correlation_float(pair);
  }
};

template <>
struct Scorer<double> {
  using Pair = vox_pair_double;
  vox_scoring_double scoring;
  bool is_ssim;

  explicit Scorer(const vox_similarity_operation *operation)
      : scoring(vox_scoring_of_double(operation)), is_ssim(operation->is_ssim) {}
  double edge(double value) const { return vox_sample_double(value, scoring.scale); }
  __device__ __forceinline__ double sample(double value, vox_type /*type*/) const {
    return vox_sample_double(value, scoring.scale);
  }
  static __device__ __forceinline__ Pair level(double count, double a, double b) {
    return vox_level_pair_double(count, a, b);
  }
  static __device__ __forceinline__ Pair merge(Pair first, Pair second) {
    return vox_merge_pairs_double(first, second);
  }
  __device__ __forceinline__ double score(Pair pair) const {
    return is_ssim ? vox_structural_similarity_double(pair, scoring) : vox_correlation_double(pair);
  }
};

} // namespace vox

#endif
