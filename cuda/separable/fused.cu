// Separable convolution with short, odd kernels, all three axes in one kernel.
#include "cuda/runtime/march.cuh"
#include "cuda/separable/pass.cuh"

namespace vox {
namespace {

// With nothing to do along z there are registers for a longer kernel along x and y.
constexpr int kFusedSliceRadius = 16;

struct FusedSeparableParams {
  March march;
  Sink sink;
  float weights[3][2 * kFusedSliceRadius + 1];
  Gain<float> gain;
  float outside_slice;
  int64_t sink_step = 0;

  void set_output_steps() { sink_step = march.step_in(sink.stride); }
};

template <int Radius, int RadiusZ, typename TileShape>
class FusedSeparable {
public:
  using Params = FusedSeparableParams;
  using Tile = TileShape;
  static constexpr int kRadius = Radius, kChannels = 1, kRows = Tile::kRows;
  static constexpr bool kReusesSlices = true;

  __device__ __forceinline__ FusedSeparable(const Params &params, BlockPlace place, int column, int row)
      : params_(params), offset_(params.sink.offset(place.x + column, place.y + row, place.z)) {}

  __device__ __forceinline__ void inspect(float /*sample*/) const {}

  template <int R>
  __device__ __forceinline__ void along_x(const float (&values)[Tile::kSpan + 2 * R],
                                          float (&results)[1][Tile::kSpan], int /*column*/) const {
    convolve<R>(params_.weights[0], values, results[0]);
  }

  template <int R>
  __device__ __forceinline__ void along_y(const float *rows) {
    float values[kRows + 2 * R];
#pragma unroll
    for (int i = 0; i < kRows + 2 * R; ++i)
      values[i] = rows[i * MarchLayout<FusedSeparable>::kPitch];
    convolve<R>(params_.weights[1], values, slice_);
  }

  __device__ __forceinline__ void take_outside_slice() {
#pragma unroll
    for (int i = 0; i < kRows; ++i)
      slice_[i] = params_.outside_slice;
  }

  __device__ __forceinline__ void along_z(int /*z*/, int valid_rows) {
    float results[kRows];
    with_constant<RadiusZ>(params_.march.radius[2], [&](auto radius) {
#pragma unroll
      for (int i = 0; i < kRows; ++i)
        results[i] = advance<radius>(unfinished_[i], params_.weights[2], slice_[i]);
    });
    if (valid_rows <= 0)
      return;
#pragma unroll
    for (int i = 0; i < kRows; ++i)
      results[i] = params_.gain.times(results[i]);
    const Sink &sink = params_.sink;
    sink.report_nan(sink.store(offset_, sink.stride[1], results, valid_rows));
    offset_ += params_.sink_step;
  }

  __device__ __forceinline__ void finish(BlockPlace /*place*/, int /*column*/, int /*row*/, int /*depth*/,
                                         int /*rows*/) const {}

private:
  template <int R, int N>
  static __device__ __forceinline__ void convolve(const float *weights, const float (&values)[N + 2 * R],
                                                  float (&results)[N]) {
#pragma unroll
    for (int k = 0; k <= 2 * R; ++k)
#pragma unroll
      for (int i = 0; i < N; ++i)
        results[i] = k == 0 ? weights[0] * values[i] : fmaf(weights[k], values[i + k], results[i]);
  }

  const Params &params_;
  int64_t offset_;
  float slice_[kRows] = {}, unfinished_[kRows][RadiusZ ? 2 * RadiusZ : 1] = {};
};

// Tiles were chosen by measurement on an H100.
using Radius2 = FusedSeparable<2, 2, Tile<32, 16, 4, 4, 6>>;
using Radius4 = FusedSeparable<4, 4, Tile<32, 32, 8, 8, 4>>;
using Radius8 = FusedSeparable<VOX_SEPARABLE_FUSED_RADIUS, VOX_SEPARABLE_FUSED_RADIUS, Tile<64, 32, 8, 8, 1>>;
using Radius8Small = FusedSeparable<Radius8::kRadius, Radius8::kRadius, Tile<32, 32, 8, 8, 2>>;
using Slices8 = FusedSeparable<8, 0, Tile<64, 32, 8, 8, 3>>;
using Slices16 = FusedSeparable<kFusedSliceRadius, 0, Tile<64, 32, 8, 8, 2>>;

FusedSeparableParams make_params(const vox_cuda_launch &launch, const vox_view &input,
                                 const int64_t radius[3], double value) {
  const vox_job &job = launch.job;
  const vox_separable_operation &operation = separable_of(*job.plan);
  vox_box centres = job.box; // of the outputs' windows, in the input
  for (int axis = 0; axis < 3; ++axis)
    centres.start[axis] += radius[axis] ? job.plan->output_origin[axis] : 0;
  FusedSeparableParams params = {
      make_march(Source(input, job.plan->window.boundary), centres, radius, value),
      Sink(job.outputs[0], job.box, launch.saw_nan),
      {},
      Gain<float>(operation.gain),
      static_cast<float>(value * operation.weight_sum[0] * operation.weight_sum[1])};
  for (int axis = 0; axis < 3; ++axis)
    for (int64_t i = 0; i <= 2 * radius[axis]; ++i)
      params.weights[axis][i] = operation.float_weights[axis][i];
  return params;
}

int64_t radius_of(const vox_window &window, int axis) { return vox_window_width(&window, axis) / 2; }

void launch_fused(const vox_cuda_launch *launch) {
  const vox_window &window = launch->job.plan->window;
  const int64_t radius[3] = {radius_of(window, 0), radius_of(window, 1), radius_of(window, 2)};
  const int64_t largest = vox_max(radius[0], vox_max(radius[1], radius[2]));
  const FusedSeparableParams params = make_params(*launch, launch->job.inputs[0], radius, window.value);
  if (largest <= 2)
    start_march<Radius2>(*launch, params);
  else if (radius[2] == 0)
    start_march<Slices8>(*launch, params);
  else if (largest <= 4)
    start_march<Radius4>(*launch, params);
  else if (fits_better<Radius8Small::Tile, Radius8::Tile>(params.march.box))
    start_march<Radius8Small>(*launch, params);
  else
    start_march<Radius8>(*launch, params);
}

} // namespace

bool can_fuse_slices(const vox_cuda_launch &launch, const vox_view &input) {
  const vox_window &window = launch.job.plan->window;
  const int64_t radius = vox_max(radius_of(window, 0), radius_of(window, 1));
  const bool odd = vox_window_width(&window, 0) % 2 == 1 && vox_window_width(&window, 1) % 2 == 1;
  const bool fits = radius <= Slices8::kRadius ||
                    (radius <= Slices16::kRadius &&
                     MarchLayout<Slices16>::kSharedBytes <= static_cast<size_t>(launch.limits.shared_memory));
  return odd && fits && vox_slice_is_narrow(&input) && !vox_view_interleaves(&input);
}

void fuse_slices(const vox_cuda_launch &launch, const vox_view &input, double outside) {
  const vox_window &window = launch.job.plan->window;
  const int64_t radius[3] = {radius_of(window, 0), radius_of(window, 1), 0};
  const FusedSeparableParams params = make_params(launch, input, radius, outside);
  if (vox_max(radius[0], radius[1]) <= Slices8::kRadius)
    start_march<Slices8>(launch, params);
  else
    start_march<Slices16>(launch, params);
}

} // namespace vox

const vox_cuda_method vox_cuda_separable_fused = {
    "fused", VOX_TAKES_PLANAR_BATCH, vox::no_scratch, vox::launch_fused, &vox_cuda_separable_float, nullptr,
    nullptr};
