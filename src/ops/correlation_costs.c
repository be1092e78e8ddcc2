/* Picks a convolution's or an NCC's method, by the time that each should take. */
#include "core/context.h"
#include "cuda/method.h"
#include "ops/fft_tiles.h"

typedef struct cost {
  double output, tap;
} cost;

static const cost CPU_DIRECT = {0.8, 0.037}, CPU_SEPARABLE = {0.9, 0.05}, CPU_MASKED = {100, 5.5};
static const cost GPU_DIRECT = {1.8e-3, 4.3e-5}, GPU_MASKED = {0.055, 6.2e-3};
static const cost GPU_FUSED = {3.4e-3, 3e-5}, GPU_FUSED_SLICE = {5.4e-3, 4.5e-5};
static const cost GPU_SEPARABLE = {8e-3, 3.7e-5}, GPU_SEPARABLE_DOUBLE = {0.016, 1.7e-4};
static const double GPU_COPY = 3.4e-3;
/* Fewer outputs leave multiprocessors idle. */
static const double GPU_FILLING_OUTPUTS = 2e5, GPU_FILLING_MASKED_OUTPUTS = 6e4;
/* Direct sums take a larger kernel in parts, and each part reads and writes the totals. */
static const double GPU_PART_SIZE[3] = {16, 48, 9}, GPU_PART_TAPS = 392, GPU_PART = 6e-3;
/* Separable sums are the most exact, and need no cuFFT, so they win a near tie. */
static const double SEPARABLE_FAVOUR = 1.2;

/* Sums take this many outputs at once, however few are wanted. */
enum { LANES = 64, GPU_ROWS = 32 };

static double width_of(const vox_plan *plan, int axis) {
  return (double)vox_window_width(&plan->window, axis);
}

static double time_of(cost each, double taps) { return each.output + each.tap * taps; }

static double padded_outputs(const vox_plan *plan, int64_t rows) {
  const int64_t *box = plan->output_extent, lanes = LANES / (int64_t)vox_precision_of(plan);
  return (double)vox_round_up(box[0], lanes) * (double)vox_round_up(box[1], rows) * (double)box[2];
}

static double separable_time(const vox_plan *plan, cost each, int64_t rows) {
  return padded_outputs(plan, rows) *
         time_of(each, width_of(plan, 0) + width_of(plan, 1) + width_of(plan, 2)) / SEPARABLE_FAVOUR;
}

/* On one core. */
static double cpu_summing_time(const vox_plan *plan) {
  const vox_correlation *correlation = vox_correlation_of(plan);
  if (correlation->separable_block)
    return separable_time(plan, CPU_SEPARABLE, 1) * (plan->cpu == &vox_cpu_separable_float ? 1 : 2);
  if (correlation->masked)
    return (double)vox_volume(plan->output_extent) * time_of(CPU_MASKED, (double)correlation->count);
  return padded_outputs(plan, 1) * (vox_precision_of(plan) * time_of(CPU_DIRECT, (double)correlation->count) +
                                    (plan->is_ncc ? VOX_CPU_SPREAD_TIME : 0));
}

static double gpu_separable_time(const vox_plan *plan) {
  if (!vox_correlation_of(plan)->separable_block)
    return INFINITY;
  const cost fused = plan->output_extent[2] > 1 ? GPU_FUSED : GPU_FUSED_SLICE;
  const cost each = plan->cuda == VOX_IF_CUDA(&vox_cuda_separable_fused)   ? fused
                    : plan->cuda == VOX_IF_CUDA(&vox_cuda_separable_float) ? GPU_SEPARABLE
                                                                           : GPU_SEPARABLE_DOUBLE;
  return separable_time(plan, each, GPU_ROWS);
}

static double gpu_direct_time(const vox_plan *plan) {
  const double taps = (double)vox_correlation_of(plan)->count, precision = vox_precision_of(plan);
  if (vox_correlation_of(plan)->masked)
    return fmax((double)vox_volume(plan->output_extent), GPU_FILLING_MASKED_OUTPUTS) *
           time_of(GPU_MASKED, taps);
  const double strips = ceil(width_of(plan, 0) * precision / GPU_PART_SIZE[0]);
  const double parts =
      strips * fmax(ceil(taps / strips / GPU_PART_TAPS),
                    ceil(width_of(plan, 1) / GPU_PART_SIZE[1]) * ceil(width_of(plan, 2) / GPU_PART_SIZE[2]));
  const double output =
      precision * fmax(time_of(GPU_DIRECT, taps), GPU_COPY) + (parts > 1 ? parts * GPU_PART : 0);
  return parts * VOX_GPU_LAUNCH_TIME + fmax(padded_outputs(plan, GPU_ROWS), GPU_FILLING_OUTPUTS) * output;
}

static vox_method fastest_on_cpu(const vox_plan *plan, double by_fft) {
  if (by_fft * vox_context_threads(plan->context) < cpu_summing_time(plan))
    return VOX_METHOD_FFT;
  return vox_correlation_of(plan)->separable_block ? VOX_METHOD_SEPARABLE : VOX_METHOD_DIRECT;
}

static vox_method fastest_on_gpu(const vox_plan *plan, double by_fft) {
  const double separable = gpu_separable_time(plan), direct = gpu_direct_time(plan);
  if (by_fft < fmin(separable, direct))
    return VOX_METHOD_FFT;
  return direct < separable ? VOX_METHOD_DIRECT : VOX_METHOD_SEPARABLE;
}

vox_chosen_methods vox_choose_correlation(vox_plan *draft, vox_method asked, const vox_cpu_method *by_fft) {
  vox_correlation *correlation = draft->operation;
  const vox_timed_tiles cpu = vox_best_cpu_tiles(draft, by_fft), gpu = vox_best_gpu_tiles(draft);
  correlation->cpu_tiles = cpu.tiles;
  correlation->cuda_tiles = gpu.tiles;
  if (asked != VOX_METHOD_AUTO)
    return (vox_chosen_methods){asked, asked};
  return (vox_chosen_methods){fastest_on_cpu(draft, cpu.time), fastest_on_gpu(draft, gpu.time)};
}
