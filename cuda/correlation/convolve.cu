// Convolution, direct or by FFT. Under the FFT, voxels that are not finite count as 0. If there were any,
// their places are then dilated by the window, an axis at a time, and the outputs there become NaN.
#include "cuda/correlation/correlation.cuh"
#include "cuda/separable/stencil.cuh"

namespace vox {
namespace {

template <typename Real>
int64_t direct_scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  return needs_totals<Real>(*plan, *limits) ? vox_volume(size) * int64_t{sizeof(double)} : 0;
}

template <typename Real>
void launch_direct(const vox_cuda_launch *launch) {
  sum_directly<Real>(*launch, Sink(launch->job.outputs[0], launch->job.box, launch->saw_nan),
                     static_cast<double *>(launch->scratch));
}

template <typename Real>
void launch_stencil(const vox_cuda_launch *launch) {
  const vox_correlation &kernel = *vox_correlation_of(launch->job.plan);
  apply_stencil<Real>(*launch, kernel.weights, kernel.gain);
}

constexpr int kThreads = 128, kShortestRun = 32;

// The first pass reads the source, and the last writes the sink.
struct Dilation {
  const int *is_needed;
  Source source;
  Sink sink;
  vox_box covered;
  bool outside_is_finite;
  Lines lines = {}; // of the result
  int64_t width = 0;
  const uint8_t *from = nullptr;
  uint8_t *to = nullptr;
  bool is_last = false;
};

__device__ bool is_non_finite(const Dilation &pass, const int64_t (&at)[3]) {
  int64_t offset = 0;
  for (int axis = 0; axis < 3; ++axis)
    offset = add_offsets(offset, offset_along(pass.source, axis, pass.covered.start[axis] + at[axis]));
  return offset == kOutsideOffset ? !pass.outside_is_finite
                                  : !isfinite(load_one<double>(pass.source, offset));
}

// A thread takes a run of a line's outputs.
__global__ void __launch_bounds__(kThreads) dilate(const __grid_constant__ Dilation pass) {
  if (!*pass.is_needed)
    return;
  const Lines &lines = pass.lines;
  const int axis = lines.axis;
  const int64_t *size = lines.box.size, run = vox_max(pass.width, kShortestRun),
                runs = vox_divide_up(size[axis], run);
  const int64_t read_height = axis == 1 ? pass.covered.size[1] : size[1];
  for (int64_t task = int64_t{blockIdx.x} * kThreads + thread_index(); task < runs * lines.count();
       task += int64_t{gridDim.x} * kThreads) {
    const Line line(lines, task % lines.count());
    const int64_t first = task / lines.count() * run, end = vox_min(first + run, size[axis]) + pass.width - 1;
    int64_t at[3], last = -1;
    at[lines.lower()] = line.lower, at[lines.upper()] = line.upper;
    for (int64_t i = first; i < end; ++i) {
      at[axis] = i;
      if (axis == 0 ? is_non_finite(pass, at)
                    : pass.from[(at[2] * read_height + at[1]) * size[0] + at[0]] != 0)
        last = i;
      at[axis] = i - pass.width + 1;
      if (at[axis] < first)
        continue;
      if (!pass.is_last)
        pass.to[(at[2] * size[1] + at[1]) * size[0] + at[0]] = last >= at[axis];
      else if (last >= at[axis])
        store_one(pass.sink, pass.sink.offset(at[0], at[1], at[2]), static_cast<double>(NAN));
    }
  }
}

bool may_be_non_finite(const vox_plan &plan) {
  return vox_type_is_float(plan.input_types[0]) || !std::isfinite(plan.window.value);
}

int64_t mark_bytes(const vox_plan &plan, const vox_box &box) {
  return may_be_non_finite(plan) ? vox_volume(after_pass(vox_covered_box(&plan.window, &box), box, 0).size)
                                 : 0;
}

void mark_non_finite(const vox_cuda_launch &launch, Room room, const FftSums &sums) {
  const vox_job &job = launch.job;
  const vox_window &window = job.plan->window;
  Dilation pass = {&sums.findings->saw_non_finite, Source(job.inputs[0], window.boundary), sums.sink,
                   vox_covered_box(&window, &job.box), std::isfinite(window.value)};
  pass.lines.box = pass.covered;
  for (int axis = 0; !pass.is_last; ++axis) {
    pass.lines = {after_pass(pass.lines.box, job.box, axis), axis};
    pass.width = vox_window_width(&window, axis);
    pass.is_last = axis == 2 || (axis == 1 && vox_window_width(&window, 2) == 1);
    pass.from = pass.to;
    pass.to = reinterpret_cast<uint8_t *>(room.block) + axis % 2 * mark_bytes(*job.plan, job.box);
    start(dilate, launch, int64_t{8} * launch.limits.multiprocessors, kThreads, 0, pass);
  }
}

template <typename Real>
int64_t fft_scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  return VOX_ARENA_ALIGNMENT +
         vox_max(fft_room<Real>(*plan, *limits, size), 2 * mark_bytes(*plan, box_of_size(size)));
}

template <typename Real>
void launch_fft(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const Room room(*launch, VOX_ARENA_ALIGNMENT);
  const FftSums sums = {Sink(job.outputs[0], job.box, launch->saw_nan),
                        static_cast<Findings *>(launch->scratch)};
  cudaMemsetAsync(sums.findings, 0, sizeof(Findings), static_cast<cudaStream_t>(launch->stream));
  sum_by_fft<Real>(*launch, room, sums);
  if (may_be_non_finite(*job.plan))
    mark_non_finite(*launch, room, sums);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_direct_float = {"direct",
                                               VOX_TAKES_PLANAR_BATCH,
                                               vox::direct_scratch<float>,
                                               vox::launch_direct<float>,
                                               nullptr,
                                               vox::direct_block_size,
                                               nullptr};
const vox_cuda_method vox_cuda_direct_double = {"direct-float64",
                                                VOX_TAKES_PLANAR_BATCH,
                                                vox::direct_scratch<double>,
                                                vox::launch_direct<double>,
                                                nullptr,
                                                vox::direct_block_size,
                                                nullptr};
const vox_cuda_method vox_cuda_fft_float = {
    "fft",   VOX_TAKES_ONE_IMAGE, vox::fft_scratch<float>,   vox::launch_fft<float>,
    nullptr, vox::fft_block_size, &vox::kPrepareFloatSpectra};
const vox_cuda_method vox_cuda_fft_double = {
    "fft-float64", VOX_TAKES_ONE_IMAGE, vox::fft_scratch<double>,   vox::launch_fft<double>,
    nullptr,       vox::fft_block_size, &vox::kPrepareDoubleSpectra};
const vox_cuda_method vox_cuda_stencil_float = {"direct",
                                                VOX_TAKES_ANY_BATCH,
                                                vox::no_scratch,
                                                vox::launch_stencil<float>,
                                                &vox_cuda_direct_float,
                                                nullptr,
                                                nullptr};
const vox_cuda_method vox_cuda_stencil_double = {"direct-float64",
                                                 VOX_TAKES_ANY_BATCH,
                                                 vox::no_scratch,
                                                 vox::launch_stencil<double>,
                                                 &vox_cuda_direct_double,
                                                 nullptr,
                                                 nullptr};
