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

double vox_padded_outputs(const vox_plan *draft, double precision, int64_t rows) {
  const int64_t *box = draft->output_extent, lanes = 64 / (int64_t)precision;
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

vox_cost vox_stats_cost(const vox_plan *draft) {
  const vox_stats_operation *stats = draft->operation;
  const double outputs = (double)vox_volume(draft->output_extent);
  const bool sums = draft->cpu == &vox_cpu_stats_sums;
  const double cpu = (sums ? 4 : 20) * (stats->std_output == VOX_NO_OUTPUT ? 0.6 : 1);
  return (vox_cost){outputs * cpu, outputs * (sums ? 0.012 : 0.1)};
}

vox_cost vox_median_cost(const vox_plan *draft) {
  const double outputs = (double)vox_volume(draft->output_extent);
  const double bytes = (double)vox_type_size(draft->input_type);
  const double window = width_of(draft, 0) * width_of(draft, 1) * width_of(draft, 2);
  const double cpu = draft->cpu == &vox_cpu_median_ranks             ? 30 + 0.05 * window
                     : draft->cpu == &vox_cpu_median_general_network ? bytes * 0.1 * window
                                                                     : bytes * 0.04 * window;
  const double gpu = draft->cuda == VOX_IF_CUDA(&vox_cuda_median_ranks) ? 0.06 : bytes * 1e-4 * window;
  return (vox_cost){outputs * cpu, outputs * gpu};
}
