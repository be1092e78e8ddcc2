#include "rank/median.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/costs.h"
#include "core/cuda_method.h"
#include "core/sized.h"
#include "core/window.h"
#include "cpu/row_kernels.h"
#include "cpu/turn.h"
#include "rank/networks/compiled.h"

/* The largest windows, in voxels, that a general network takes faster than ranks do, by bytes per pixel. A
 * network's cost is shared among the lanes of a vector or a register; that of ranks hardly is. Windows that
 * are long in x share few steps, so the CPU also counts those per output. */
static const struct {
  int64_t cpu, cpu_steps, cuda;
} crossovers[] = {[1] = {900, 1400, 45}, [2] = {600, 700, 45}, [4] = {350, 400, 35}, [8] = {250, 350, 0}};

/* Larger tiles share little more, and need more slots. Rows are dealt into at most four planes. */
enum { CPU_TILE = 32, CUDA_TILE = 4, WIDEST_TILE = 4 };

static int64_t window_volume(const vox_window *window) {
  return vox_window_width(window, 0) * vox_window_width(window, 1) * vox_window_width(window, 2);
}

static int find_compiled(const vox_network_shape *table, int count, const vox_window *window) {
  for (int i = 0; i < count; ++i)
    if (table[i].window[0] == vox_window_width(window, 0) &&
        table[i].window[1] == vox_window_width(window, 1) &&
        table[i].window[2] == vox_window_width(window, 2))
      return i;
  return VOX_NOT_COMPILED;
}

/* Doubles the tile along the axis where its windows overlap most, while they overlap by more than half. */
static vox_network_shape general_shape(const vox_window *window, int largest_tile) {
  vox_network_shape shape = {.tile = {1, 1, 1}};
  for (int axis = 0; axis < 3; ++axis)
    shape.window[axis] = (int)vox_window_width(window, axis);
  while (vox_network_outputs(&shape) < largest_tile) {
    int best = -1;
    double best_ratio = 2.9;
    for (int axis = 2; axis >= 0; --axis) {
      const double ratio = (double)shape.window[axis] / shape.tile[axis];
      if (ratio > best_ratio && (axis > 0 || shape.tile[0] < WIDEST_TILE))
        best = axis, best_ratio = ratio;
    }
    if (best < 0)
      break;
    shape.tile[best] *= 2;
  }
  return shape;
}

/* Returns false when out of memory. */
static bool make_general(vox_chosen_network *chosen, const vox_window *window, int64_t crossover, int tile) {
  if (chosen->compiled != VOX_NOT_COMPILED || window_volume(window) > crossover)
    return true;
  const vox_network_shape shape = general_shape(window, tile);
  chosen->general = vox_network_create(&shape);
  return chosen->general != NULL;
}

static bool is_3x3(const vox_window *window) {
  return find_compiled(&vox_strip_network, 1, window) != VOX_NOT_COMPILED;
}

static bool suits_strips(const vox_plan *draft, const vox_window *window) {
  return is_3x3(window) && !vox_type_is_half(draft->input_types[0]) &&
         draft->output_type == draft->input_types[0] && window->boundary != VOX_BOUNDARY_CONSTANT;
}

static bool choose_methods(vox_plan *draft, vox_median_operation *median) {
  const vox_window *window = &draft->window, turned = vox_turned_plan(draft).window;
  const size_t size = vox_type_size(draft->input_types[0]);
  vox_chosen_network *cpu = &median->cpu, *cuda = &median->cuda;
  cpu->compiled = find_compiled(vox_cpu_networks, VOX_CPU_NETWORKS, &turned);
  cuda->compiled = size <= 4 || window_volume(window) <= VOX_CUDA_WIDE_WINDOW
                       ? find_compiled(vox_cuda_networks, VOX_CUDA_NETWORKS, window)
                       : VOX_NOT_COMPILED;
  if (!make_general(cpu, &turned, crossovers[size].cpu, CPU_TILE) ||
      !make_general(cuda, window, crossovers[size].cuda, CUDA_TILE))
    return false;
  const bool suits_cpu =
      cpu->general &&
      cpu->general->step_count <= crossovers[size].cpu_steps * vox_network_outputs(&cpu->general->shape);
  const bool fits_gpu = cuda->general && cuda->general->step_count <= VOX_CUDA_NETWORK_STEPS &&
                        cuda->general->slots <= VOX_CUDA_NETWORK_SLOTS;
  draft->cpu = suits_strips(draft, &turned)        ? &vox_cpu_median_strips
               : cpu->compiled != VOX_NOT_COMPILED ? &vox_cpu_median_network
               : suits_cpu                         ? &vox_cpu_median_general_network
                                                   : &vox_cpu_median_ranks;
  const vox_cuda_method *compiled =
      VOX_IF_CUDA(size == 8 ? &vox_cuda_median_wide_network : &vox_cuda_median_network);
  draft->cuda = VOX_IF_CUDA(is_3x3(window)                       ? &vox_cuda_median_3x3
                            : cuda->compiled != VOX_NOT_COMPILED ? compiled
                            : fits_gpu                           ? &vox_cuda_median_general_network
                                                                 : &vox_cuda_median_ranks);
  return true;
}

static double median_outputs(const vox_plan *draft, double bytes) {
  return fmax(vox_outputs_and_rows(draft), vox_padded_outputs(draft, bytes, 1));
}

static vox_cost cost_of(const vox_plan *draft) {
  const double bytes = (double)vox_type_size(draft->input_types[0]);
  const vox_plan turned = vox_turned_plan(draft);
  const double outputs = median_outputs(draft, bytes), on_cpu = median_outputs(&turned, bytes);
  const double window = vox_taps_along(draft, 0) * vox_taps_along(draft, 1) * vox_taps_along(draft, 2);
  const bool is_flat = vox_taps_along(draft, 2) == 1;
  const double network = draft->cpu == &vox_cpu_median_strips            ? 0.015
                         : is_flat                                       ? 0.029
                         : draft->cpu == &vox_cpu_median_general_network ? 0.06
                                                                         : 0.047;
  const double ranks = (is_flat && bytes <= 2 ? 36 : 58) + 0.002 * window;
  const bool gpu_ranks = draft->cuda == VOX_IF_CUDA(&vox_cuda_median_ranks);
  return (vox_cost){on_cpu * (draft->cpu == &vox_cpu_median_ranks ? ranks : network * bytes * window) +
                        vox_turning_time(draft),
                    gpu_ranks ? outputs * 0.06 + 5e4 : outputs * 1e-4 * bytes * window};
}

static vox_key_code key_code(vox_type type) {
  const uint64_t sign = UINT64_C(1) << (8 * vox_type_size(type) - 1);
  const bool is_unsigned = type == VOX_UINT8 || type == VOX_UINT16 || type == VOX_UINT32;
  return (vox_key_code){is_unsigned ? 0 : sign, vox_type_is_float(type) ? sign - 1 : 0};
}

/* A median is one of its window's pixels, so the value beyond the edge must be a pixel too. */
static void round_edge_value(vox_plan *draft, vox_median_operation *median) {
  const vox_real_kernels *doubles = &vox_cpu_kernels_for(VOX_INSTRUCTIONS_BASELINE)->doubles;
  doubles->store[draft->input_types[0]](&median->outside, &draft->window.value, 1, 1);
  doubles->load[draft->input_types[0]](&draft->window.value, &median->outside, 1);
}

static void free_operation(void *operation) {
  vox_median_operation *median = operation;
  free(median->cpu.general);
  free(median->cuda.general);
  free(median);
}

vox_status vox_plan_median(vox_context *context, const vox_view *their_image, vox_type output_type,
                           const vox_median_params *their_params, vox_plan **plan) {
  vox_plan draft;
  vox_view image;
  vox_median_params params;
  VOX_TRY(vox_plan_begin(&draft, &image, context, their_image, output_type, plan));
  if (output_type == VOX_TYPE_DEFAULT)
    draft.output_type = image.type;
  VOX_TRY(vox_sized_read(&params, sizeof params, their_params, "the parameter struct"));
  VOX_TRY(vox_read_boundary(&draft.window, params.boundary, params.value, false));
  if (isnan(draft.window.value) && !vox_type_is_float(image.type))
    return VOX_REFUSE(
        "the value beyond the edge is NaN, which a median of %s pixels cannot hold; give a number",
        vox_type_name(image.type));
  VOX_TRY(vox_read_radius(draft.window.before, &params.radius, &image));
  memcpy(draft.window.after, draft.window.before, sizeof draft.window.after);
  if (window_volume(&draft.window) > VOX_MAX_MEDIAN_WINDOW)
    return VOX_REFUSE("the median's window, %" PRId64 "x%" PRId64 "x%" PRId64
                      ", holds more than the limit of %d voxels; use a smaller radius",
                      vox_window_width(&draft.window, 0), vox_window_width(&draft.window, 1),
                      vox_window_width(&draft.window, 2), VOX_MAX_MEDIAN_WINDOW);

  vox_median_operation *median = calloc(1, sizeof *median);
  if (!median || !choose_methods(&draft, median)) {
    if (median)
      free_operation(median);
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a plan");
  }
  median->code = key_code(image.type);
  round_edge_value(&draft, median);
  draft.operation = median;
  draft.free_operation = free_operation;
  draft.cost = cost_of(&draft);
  return vox_plan_finish(&draft, plan);
}

vox_status vox_median(const vox_view *input, const vox_view *output, const vox_median_params *params,
                      vox_report *report) {
  vox_plan *plan = NULL;
  VOX_TRY(vox_plan_median(NULL, input, vox_type_asked_for(output), params, &plan));
  return vox_run_once(plan, input, &output, report);
}
