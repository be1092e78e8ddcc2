// The gradient's magnitude or the Laplacian with short kernels, in one march. The terms share their
// smoothing.
#include "cuda/runtime/march.cuh"
#include "separable/derivatives.h"

namespace vox {
namespace {

// The centre's weight and those after it. Those before it are the same, or for a first derivative their
// negatives.
struct Side {
  float weights[VOX_SEPARABLE_FUSED_RADIUS + 1];
};

struct DerivativesParams {
  March march;
  Sink sink;
  Side smoothing[3], derivative[3];
  float gain, outside_slice;
  int64_t sink_step = 0;

  void set_output_steps() { sink_step = march.step_in(sink.stride); }
};

template <vox_combination Combination, int Radius, int RadiusZ, typename TileShape>
class FusedDerivatives {
public:
  using Real = float;
  using Params = DerivativesParams;
  using Tile = TileShape;
  static constexpr int kRadius = Radius, kChannels = 2, kRows = Tile::kRows;
  // The gradient's longest queues leave no registers to keep a slice in.
  static constexpr bool kReusesSlices =
      Combination == VOX_SUM_OF_TERMS || RadiusZ < VOX_SEPARABLE_FUSED_RADIUS;

  __device__ __forceinline__ FusedDerivatives(const Params &params, BlockPlace place, int column, int row)
      : params_(params), offset_(params.sink.offset(place.x + column, place.y + row, place.z)) {}

  __device__ __forceinline__ void inspect(float /*sample*/) const {}

  template <int R>
  __device__ __forceinline__ void along_x(const float (&values)[Tile::kSpan + 2 * R],
                                          float (&results)[2][Tile::kSpan], int /*column*/) const {
    convolve<R, false, false>(params_.smoothing[0], values, results[0]);
    convolve<R, kIsGradient, false>(params_.derivative[0], values, results[1]);
  }

  template <int R>
  __device__ __forceinline__ void along_y(const float *rows) {
    using Layout = MarchLayout<FusedDerivatives>;
    float values[kRows + 2 * R];
#pragma unroll
    for (int i = 0; i < kRows + 2 * R; ++i)
      values[i] = rows[Layout::kChannelCells + i * Layout::kPitch];
    convolve<R, false, false>(params_.smoothing[1], values, terms_[0]);
#pragma unroll
    for (int i = 0; i < kRows + 2 * R; ++i)
      values[i] = rows[i * Layout::kPitch];
    convolve<R, kIsGradient, !kIsGradient>(params_.derivative[1], values, terms_[kTerms - 1]);
    if constexpr (RadiusZ > 0)
      convolve<R, false, false>(params_.smoothing[1], values, smooth_);
  }

  __device__ __forceinline__ void take_outside_slice() {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      smooth_[i] = params_.outside_slice;
      terms_[0][i] = 0;
      terms_[kTerms - 1][i] = 0;
    }
  }

  __device__ __forceinline__ void along_z(int /*z*/, int valid_rows) {
    float finished[kQueues][kRows];
    with_constant<RadiusZ>(params_.march.radius[2],
                           [&](auto radius) { this->template advance<radius>(finished); });
    if (valid_rows <= 0)
      return;
    float results[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if constexpr (kIsGradient)
        results[i] = vox_magnitude_float(finished[0][i], finished[1][i], finished[2][i]);
      else
        results[i] = finished[0][i];
      results[i] = scaled(results[i], params_.gain);
    }
    const Sink &sink = params_.sink;
    sink.report_nan(sink.store(offset_, sink.stride[1], results, valid_rows));
    offset_ += params_.sink_step;
  }

  __device__ __forceinline__ void finish(BlockPlace /*place*/, int /*column*/, int /*row*/, int /*depth*/,
                                         int /*rows*/) const {}

private:
  // The Laplacian's terms are added as soon as they meet, so they share one queue of unfinished outputs.
  static constexpr bool kIsGradient = Combination == VOX_MAGNITUDE_OF_TERMS;
  static constexpr int kTerms = kIsGradient ? 2 : 1, kQueues = kIsGradient ? 3 : 1;

  template <bool IsOdd>
  static __device__ __forceinline__ float weight_at(const Side &side, int offset) {
    return offset >= 0 ? side.weights[offset] : IsOdd ? -side.weights[-offset] : side.weights[-offset];
  }

  template <int R, bool IsOdd, bool Adds, int N>
  static __device__ __forceinline__ void convolve(const Side &side, const float (&values)[N + 2 * R],
                                                  float (&results)[N]) {
#pragma unroll
    for (int i = 0; i < N && !Adds; ++i)
      results[i] = 0;
#pragma unroll
    for (int k = R; k >= 0; --k) // a weight of 0 still passes on a NaN
#pragma unroll
      for (int i = 0; i < N; ++i) {
        const float before = values[i + R - k], after = values[i + R + k];
        results[i] = fmaf(weight_at<IsOdd>(side, k), after, results[i]);
        if (k > 0)
          results[i] = fmaf(weight_at<IsOdd>(side, -k), before, results[i]);
      }
  }

  // Adds this slice to each output that waits for it. Writing each sum one place down moves the queues for
  // free.
  template <int R>
  __device__ __forceinline__ void advance(float (&finished)[kQueues][kRows]) {
#pragma unroll
    for (int k = 0; k <= 2 * R; ++k)
#pragma unroll
      for (int queue = 0; queue < kQueues; ++queue)
#pragma unroll
        for (int i = 0; i < kRows; ++i) {
          float sum = k < 2 * R ? unfinished_[queue][i][k] : 0;
          if (queue < kTerms)
            sum = fmaf(weight_at<false>(params_.smoothing[2], R - k), terms_[queue % kTerms][i], sum);
          if (queue == kQueues - 1 && R > 0)
            sum = fmaf(weight_at<kIsGradient>(params_.derivative[2], R - k), smooth_[i], sum);
          (k == 0 ? finished[queue][i] : unfinished_[queue][i][k - 1]) = sum;
        }
  }

  const Params &params_;
  int64_t offset_;
  float smooth_[kRows] = {}, terms_[kTerms][kRows] = {};
  float unfinished_[kQueues][kRows][RadiusZ ? 2 * RadiusZ : 1] = {};
};

constexpr int kLongest = VOX_SEPARABLE_FUSED_RADIUS;

// A tile has as many rows a thread as the queues leave registers for.
using GradientSlices = FusedDerivatives<VOX_MAGNITUDE_OF_TERMS, kLongest, 0, Tile<32, 32, 8, 4, 4>>;
using Gradient4 = FusedDerivatives<VOX_MAGNITUDE_OF_TERMS, 4, 4, Tile<32, 16, 4, 4, 3>>;
using Gradient8 = FusedDerivatives<VOX_MAGNITUDE_OF_TERMS, kLongest, kLongest, Tile<32, 32, 4, 4, 1>>;
using LaplaceSlices = FusedDerivatives<VOX_SUM_OF_TERMS, kLongest, 0, Tile<32, 32, 8, 4, 4>>;
using Laplace4 = FusedDerivatives<VOX_SUM_OF_TERMS, 4, 4, Tile<32, 32, 8, 4, 3>>;
using Laplace8 = FusedDerivatives<VOX_SUM_OF_TERMS, kLongest, kLongest, Tile<32, 32, 8, 4, 2>>;

void launch_fused(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const vox_window &window = job.plan->window;
  const auto &operation = *static_cast<const vox_derivatives_operation *>(job.plan->operation);
  const int64_t *radius = window.before;
  DerivativesParams params = {
      make_march(Source(job.inputs[0], window.boundary), job.box, radius, window.value),
      Sink(job.outputs[0], job.box, launch->saw_nan),
      {},
      {},
      static_cast<float>(operation.gain),
      static_cast<float>(window.value / (1 + vox_has_term(job.plan, 0)) / (1 + vox_has_term(job.plan, 1)))};
  for (int axis = 0; axis < 3; ++axis) {
    std::copy_n(operation.float_weights[VOX_SMOOTHING][axis] + radius[axis], radius[axis] + 1,
                params.smoothing[axis].weights);
    std::copy_n(operation.float_weights[VOX_DERIVATIVE][axis] + radius[axis], radius[axis] + 1,
                params.derivative[axis].weights);
  }
  const bool is_short = vox_max(radius[0], vox_max(radius[1], radius[2])) <= 4;
  if (operation.combination == VOX_MAGNITUDE_OF_TERMS)
    (radius[2] == 0 ? start_march<GradientSlices>
     : is_short     ? start_march<Gradient4>
                    : start_march<Gradient8>)(*launch, params);
  else
    (radius[2] == 0 ? start_march<LaplaceSlices>
     : is_short     ? start_march<Laplace4>
                    : start_march<Laplace8>)(*launch, params);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_derivatives_fused = {
    "fused", VOX_TAKES_PLANAR_BATCH, vox::no_scratch, vox::launch_fused, &vox_cuda_derivatives_terms, nullptr,
    nullptr};
