// The kernels that convolution and NCC are put together from.
#ifndef VOX_CUDA_CORRELATION_CORRELATION_CUH
#define VOX_CUDA_CORRELATION_CORRELATION_CUH

#include "correlation/score.h"
#include "cuda/runtime/lines.cuh"

namespace vox {

// The part of a launch's scratch that a step may use.
struct Room {
  char *block;
  int64_t bytes;

  Room(const vox_cuda_launch &launch, int64_t taken)
      : block(static_cast<char *>(launch.scratch) + taken), bytes(launch.scratch_bytes - taken) {}
};

// Of one term of the weights.
inline int64_t spectrum_points(const vox_plan &plan) {
  const vox_fft_tiles &tiles = vox_correlation_of(&plan)->cuda_tiles;
  return vox_window_width(&plan.window, tiles.along) * tiles.length[0] * tiles.length[1];
}

// What a plan keeps on the GPU.
struct Prepared {
  double *weights;
  vox_weight_run *runs;
  char *spectra;
  int64_t bytes;

  // real_size is that of the spectra, or 0 for none.
  Prepared(const vox_plan &plan, void *block, int64_t real_size) {
    const vox_correlation &correlation = *vox_correlation_of(&plan);
    vox_arena arena = {static_cast<char *>(block), 0};
    weights = static_cast<double *>(vox_arena_take(&arena, correlation.count, sizeof(double)));
    runs = static_cast<vox_weight_run *>(
        vox_arena_take(&arena, real_size ? correlation.cuda_support.count : 0, sizeof *runs));
    spectra = static_cast<char *>(
        vox_arena_take(&arena, spectrum_points(plan) * vox_spectrum_count(&correlation), 2 * real_size));
    bytes = arena.used;
  }
};

inline void prepare_weights(const vox_cuda_launch *launch) {
  const vox_plan &plan = *launch->job.plan;
  const vox_correlation &correlation = *vox_correlation_of(&plan);
  const Prepared prepared(plan, launch->prepared, 0);
  auto *const stream = static_cast<cudaStream_t>(launch->stream);
  cudaMemcpyAsync(prepared.weights, correlation.weights, correlation.count * sizeof(double),
                  cudaMemcpyHostToDevice, stream);
}

extern const vox_cuda_preparation kPrepareWeights, kPrepareFloatSpectra, kPrepareDoubleSpectra;

// The lowest and the highest finite voxel that a box's windows hold, outside the mask. Zeros stand for none.
struct Range {
  unsigned long long keys[2]; // ordered as minus the lowest, and as the highest

  static __device__ __forceinline__ unsigned long long key_of(double value) {
    const auto bits = static_cast<unsigned long long>(__double_as_longlong(value));
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
  }
  __host__ __device__ double value(int i) const {
    const unsigned long long key = keys[i], bits = key >> 63 ? key & ~(1ULL << 63) : ~key;
    double result = 0;
    memcpy(&result, &bits, sizeof result);
    return key ? result : 0;
  }
  __device__ __forceinline__ double largest() const { return fmax(value(0), value(1)); }
  __host__ __device__ vox_levels levels() const { return vox_levels_of(-value(0), value(1)); }
};

void find_range(const vox_cuda_launch &launch, Range *range);

inline Sink dense_sink(const vox_job &job, double *values) {
  return {scratch_view(job, values, VOX_FLOAT64, job.box), job.box, nullptr};
}

// Offsets are in voxels.
template <typename Real, int N>
__device__ __forceinline__ void load_several(const Source &source, const int64_t (&offsets)[N], Real outside,
                                             Real (&values)[N]) {
  load_or_fill(source, 0, outside, values, [&](int i) { return offsets[i]; });
}

// The same for voxels that the source holds, `step` apart.
template <typename Real, int N>
__device__ __forceinline__ void load_run(const Source &source, int64_t offset, int64_t step,
                                         Real (&values)[N]) {
  load_voxels(source, offset, values, [&](int i) { return i * step; });
}

// ---- Weighted sums of the job's box, tap by tap ----

// A large kernel is taken in parts, which are added up in a float64 for each output.
template <typename Real>
bool needs_totals(const vox_plan &plan, const vox_device_limits &limits);
// The sink may be the totals.
template <typename Real>
void sum_directly(const vox_cuda_launch &launch, const Sink &sink, double *totals);
int64_t direct_block_size(const vox_plan *plan, const vox_device_limits *limits, int axis);

// ---- The same by FFT, with what is not finite as 0 ----

// What the tiles have held so far. It starts as zeros.
struct Findings {
  Range nonzero; // only its lowest
  int saw_non_finite;
  int unreached_batch; // the last, from 1, in which an output may have no term but 0
};

struct FftSums {
  Sink sink;
  // A convolution's.
  Findings *findings = nullptr;
  // The masked form's. Without a range, the levels are given.
  const Range *range = nullptr;
  vox_term voxels = VOX_TERM_VALUE, weights = VOX_TERM_VALUE;
  vox_levels levels = {};
  const void *spectra = nullptr; // in place of the weights' kept ones
};

template <typename Real>
int64_t fft_room(const vox_plan &plan, const vox_device_limits &limits, const int64_t size[3]);
template <typename Real>
void sum_by_fft(const vox_cuda_launch &launch, Room room, const FftSums &sums);
// The spectra of one term of the weights.
template <typename Real>
void transform_weights(const vox_cuda_launch &launch, Room room, vox_term term, vox_levels levels,
                       void *spectra);
int64_t fft_block_size(const vox_plan *plan, const vox_device_limits *limits, int axis);

// ---- NCC's scores, from its sums of products ----

inline vox_scorer device_scorer(const vox_cuda_launch &launch) {
  const Prepared prepared(*launch.job.plan, launch.prepared, 0);
  vox_scorer scorer = vox_scorer_of(&launch.job);
  scorer.weights = prepared.weights;
  return scorer;
}

// Rare, and long.
__device__ __noinline__ inline double score_again(const vox_scorer &scorer, int64_t x, int64_t y, int64_t z) {
  const int64_t at[3] = {x, y, z};
  return vox_score_window(&scorer, at);
}

int64_t scoring_room(const vox_plan &plan, const vox_device_limits &limits, const int64_t size[3]);
void score_windows(const vox_cuda_launch &launch, Room room, const double *products, const Range *range);

} // namespace vox

#endif
