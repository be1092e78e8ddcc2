/* Times are in nanoseconds, fitted to bench/auto_sweep.c. Convolution's and NCC's are in correlation_costs.c.
 */
#include "ops/costs.h"

#include <math.h>

#include "cuda/method.h"
#include "ops/median.h"
#include "ops/separable.h"
#include "ops/stats.h"

static double width_of(const vox_plan *plan, int axis) {
  return (double)vox_window_width(&plan->window, axis);
}
static double summed_widths(const vox_plan *plan) {
  return width_of(plan, 0) + width_of(plan, 1) + width_of(plan, 2);
}

double vox_padded_outputs(const vox_plan *draft, double narrowing, int64_t rows) {
  const int64_t *box = draft->output_extent, lanes = 64 / (int64_t)narrowing;
  return (double)vox_round_up(box[0], lanes) * (double)vox_round_up(box[1], rows) * (double)box[2];
}

vox_cost vox_separable_cost(const vox_plan *draft) {
  static const vox_rate CPU = {0.9, 0.05}, FUSED = {3.4e-3, 3e-5}, FUSED_SLICE = {5.4e-3, 4.5e-5};
  static const vox_rate PASSES = {8e-3, 3.7e-5}, DOUBLE_PASSES = {0.016, 1.7e-4};
  const double precision = draft->cpu == &vox_cpu_separable_float ? 1 : 2, taps = summed_widths(draft);
  const vox_rate fused = draft->output_extent[2] > 1 ? FUSED : FUSED_SLICE;
  const vox_rate gpu = precision > 1                                           ? DOUBLE_PASSES
                       : draft->cuda == VOX_IF_CUDA(&vox_cuda_separable_fused) ? fused
                                                                               : PASSES;
  return (vox_cost){vox_padded_outputs(draft, precision, 1) * precision * vox_time_of(CPU, taps),
                    vox_padded_outputs(draft, precision, VOX_GPU_ROWS) * vox_time_of(gpu, taps)};
}

/* Starting a row costs as much as a few voxels. */
static double outputs_and_rows(const vox_plan *draft) {
  return (double)(draft->output_extent[0] + 8) * (double)(draft->output_extent[1] * draft->output_extent[2]);
}

vox_cost vox_stats_cost(const vox_plan *draft) {
  const vox_stats_operation *stats = draft->operation;
  const double outputs = outputs_and_rows(draft), depth = width_of(draft, 2);
  const bool has_std = stats->std_output != VOX_NO_OUTPUT;
  if (draft->cpu != &vox_cpu_stats_sums)
    return (vox_cost){outputs * (depth > 1 ? 30 : 22), outputs * 0.1 + 4e4};
  /* Only exact sums can be updated by subtraction. */
  const double float_sums = stats->whole_numbers ? 0 : 0.5 + 0.16 * (width_of(draft, 1) + depth);
  return (vox_cost){outputs * ((depth > 1 ? 2.6 : 1.8) + float_sums + (has_std ? 3.4 : 0)),
                    outputs * 0.012 + (has_std ? 2e4 : 0)};
}

vox_cost vox_median_cost(const vox_plan *draft) {
  const double bytes = (double)vox_type_size(draft->input_type);
  const double outputs = fmax(outputs_and_rows(draft), vox_padded_outputs(draft, bytes, 1));
  const double window = width_of(draft, 0) * width_of(draft, 1) * width_of(draft, 2);
  const bool is_flat = width_of(draft, 2) == 1;
  const double network = draft->cpu == &vox_cpu_median_strips            ? 0.015
                         : is_flat                                       ? 0.029
                         : draft->cpu == &vox_cpu_median_general_network ? 0.06
                                                                         : 0.047;
  const double ranks = (is_flat && bytes <= 2 ? 36 : 58) + 0.002 * window;
  const bool gpu_ranks = draft->cuda == VOX_IF_CUDA(&vox_cuda_median_ranks);
  return (vox_cost){outputs * (draft->cpu == &vox_cpu_median_ranks ? ranks : network * bytes * window),
                    gpu_ranks ? outputs * 0.06 + 5e4 : outputs * 1e-4 * bytes * window};
}
