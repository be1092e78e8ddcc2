// So few taps cannot repay staging and barriers. A thread reads the windows of a column of outputs through
// the cache, and marches it along z if they have depth.
#include "cuda/separable/stencil.cuh"

#include "cuda/runtime/cells.cuh"
#include "cuda/runtime/sink.cuh"

namespace vox {
namespace {

template <typename Real>
struct Stencil {
  Source source;
  Sink sink;
  Cells cells;
  vox_box box;
  int64_t before[3];
  int depth; // of a cell
  Real outside;
  Gain<Real> gain;
  Real weights[kMostStencilTaps] = {};
};

template <typename Real, int Width, int Depth, int Rows>
__global__ void __launch_bounds__(Cells::kThreads) sum_windows(const __grid_constant__ Stencil<Real> job) {
  constexpr int kRowsRead = Rows + Width - 1;
  const Source &source = job.source;
  Cell cell;
  if (!job.cells.find(cell))
    return;
  const auto first_read = [&](int axis) { return job.box.start[axis] + cell.at[axis] - job.before[axis]; };
  int columns[Width], rows[kRowsRead];
  const unsigned outside_columns = locate_run(source, 0, first_read(0), columns);
  const unsigned outside_rows = locate_run(source, 1, first_read(1), rows);
  const int valid_rows = static_cast<int>(vox_min(job.box.size[1] - cell.at[1], Rows));
  const int steps =
      Depth == 1 ? 1 : static_cast<int>(vox_min(job.box.size[2] - cell.at[2], job.depth)) + Depth - 1;
  int64_t at = job.sink.offset(cell.at[0], cell.at[1], cell.at[2]) + cell.item * job.sink.item_stride;

  Real sums[Depth][Rows] = {};
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const int64_t slice = source.locate(2, first_read(2) + step);
    Real values[kRowsRead * Width];
    load_voxels(source, cell.item * source.item_stride + vox_max(slice, 0) * source.stride[2], values,
                [&](int i) { return rows[i / Width] + columns[i % Width]; });
    if (const unsigned whole_rows = slice == VOX_OUTSIDE ? ~0U : outside_rows; whole_rows | outside_columns) {
#pragma unroll
      for (int i = 0; i < kRowsRead * Width; ++i)
        values[i] = (whole_rows >> i / Width | outside_columns >> i % Width) & 1 ? job.outside : values[i];
    }
    // sums[z] has had z + 1 slices of its window, so each moves up one place.
#pragma unroll
    for (int z = Depth - 1; z >= 0; --z) {
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
        Real sum = z > 0 ? sums[max(z - 1, 0)][row] : 0;
#pragma unroll
        for (int k = 0; k < Width * Width; ++k)
          sum = fma(job.weights[z * Width * Width + k], values[row * Width + k], sum);
        sums[z][row] = sum;
      }
    }
    if (step < Depth - 1)
      continue;
    Real results[Rows];
#pragma unroll
    for (int row = 0; row < Rows; ++row)
      results[row] = job.gain.times(sums[Depth - 1][row]);
    job.sink.report_nan(job.sink.store(at, job.sink.stride[1], results, valid_rows));
    at += job.sink.stride[2];
  }
}

template <typename Real, int Width, int Depth, int Rows>
void start_stencil(const vox_cuda_launch &launch, const double *weights, double gain) {
  constexpr int64_t kDeepest = 16, kThreadsToFillSm = 4096;
  const vox_job &job = launch.job;
  const vox_window &window = job.plan->window;
  // Deep cells repeat fewer slices, but the GPU must be full.
  const int64_t filling =
      vox_volume(job.box.size) * job.items / (Rows * kThreadsToFillSm * launch.limits.multiprocessors);
  const int64_t deepest = Depth == 1 ? 1 : std::clamp<int64_t>(filling, 2, kDeepest);
  const int64_t depth = vox_divide_up(job.box.size[2], vox_divide_up(job.box.size[2], deepest));
  Stencil<Real> stencil = {Source(job.inputs[0], window.boundary),
                           Sink(job.outputs[0], job.box, launch.saw_nan),
                           Cells(job, 1, Rows, depth),
                           job.box,
                           {window.before[0], window.before[1], window.before[2]},
                           static_cast<int>(depth),
                           static_cast<Real>(window.value),
                           Gain<Real>(gain)};
  for (int i = 0; i < Width * Width * Depth; ++i)
    stencil.weights[i] = static_cast<Real>(weights[i]);
  start(sum_windows<Real, Width, Depth, Rows>, launch, stencil.cells.blocks(), Cells::kThreads, 0, stencil);
}

} // namespace

template <typename Real>
void apply_stencil(const vox_cuda_launch &launch, const double *weights, double gain) {
  const vox_window &window = launch.job.plan->window;
  if (vox_window_width(&window, 2) == 3)
    start_stencil<Real, 3, 3, 4>(launch, weights, gain);
  else if (vox_window_width(&window, 0) == 3)
    start_stencil<Real, 3, 1, sizeof(Real) == 4 ? 12 : 8>(launch, weights, gain);
  else
    start_stencil<Real, 5, 1, 32 / sizeof(Real)>(launch, weights, gain);
}

template void apply_stencil<float>(const vox_cuda_launch &, const double *, double);
template void apply_stencil<double>(const vox_cuda_launch &, const double *, double);

} // namespace vox
