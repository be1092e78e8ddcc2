/* Chooses how one rank of a window is found, and says what that costs. */
#include "rank/rank.h"

#include <math.h>
#include <stdlib.h>

#include "core/costs.h"
#include "core/cuda_method.h"
#include "cpu/row_kernels.h"
#include "cpu/turn.h"
#include "rank/networks/compiled.h"

/* The largest windows, in voxels, that a general network takes faster than ranks do, by bytes per pixel. A
 * network's cost is shared among the lanes of a vector or a register; that of ranks hardly is. Windows that
 * are long in x share few steps, so the CPU also counts those per output. */
static const struct {
  int64_t cpu, cpu_steps, cuda;
} crossovers[] = {[1] = {900, 1400, 45}, [2] = {600, 700, 45}, [4] = {350, 400, 35}, [8] = {250, 350, 0}};

/* Larger tiles share little more, and need more slots. */
enum { CPU_TILE = 32, CUDA_TILE = 4 };

/* A network stages the whole box around its window. */
enum { SPARSEST_NETWORK = 8 };
/* Ranks take twice as long for a footprint, but its networks share less, and take long to make. Past the
 * quick ones, a network is repaid by this many outputs for each of its voxels. */
enum { QUICK_FOOTPRINT = 125, OUTPUTS_THAT_REPAY = 130 };

static int find_compiled(const vox_network_shape *table, int count, const vox_window *window) {
  for (int i = 0; i < count; ++i)
    if (table[i].window[0] == vox_window_width(window, 0) &&
        table[i].window[1] == vox_window_width(window, 1) &&
        table[i].window[2] == vox_window_width(window, 2))
      return i;
  return VOX_NOT_COMPILED;
}

/* Returns false when out of memory. */
static bool make_general(vox_chosen_network *chosen, const vox_plan *plan, int64_t crossover, int tile) {
  const int64_t box_voxels = vox_box_voxels(&plan->window);
  if (chosen->compiled != VOX_NOT_COMPILED || vox_window_voxels(plan) > crossover ||
      box_voxels > SPARSEST_NETWORK * crossover)
    return true;
  const vox_network_shape shape = vox_tiled_shape((const int[]){(int)vox_window_width(&plan->window, 0),
                                                                (int)vox_window_width(&plan->window, 1),
                                                                (int)vox_window_width(&plan->window, 2)},
                                                  tile);
  uint8_t *members = calloc((size_t)box_voxels, 1);
  if (!members)
    return false;
  vox_draw_window(members, plan, (const int64_t[]){shape.window[0], shape.window[1], shape.window[2]});
  chosen->general = vox_network_create(&shape, plan->footprint ? members : NULL,
                                       ((const vox_rank_operation *)plan->operation)->rank);
  free(members);
  return chosen->general != NULL;
}

static bool is_3x3(const vox_window *window) {
  return find_compiled(&vox_strip_network, 1, window) != VOX_NOT_COMPILED;
}

static bool suits_strips(const vox_plan *draft, const vox_window *window) {
  return is_3x3(window) && !vox_type_is_half(draft->input_types[0]) &&
         draft->output_type == draft->input_types[0] && window->boundary != VOX_BOUNDARY_CONSTANT;
}

static bool is_median_of_box(const vox_plan *draft) {
  return !draft->footprint &&
         ((const vox_rank_operation *)draft->operation)->rank == vox_window_voxels(draft) / 2;
}

/* This and the next are for windows in which every voxel counts, and return false when out of memory. */
static bool choose_for_cpu(vox_plan *draft, vox_chosen_network *chosen) {
  const vox_plan turned = vox_turned_plan(draft);
  const size_t size = vox_type_size(draft->input_types[0]);
  chosen->compiled = is_median_of_box(draft)
                         ? find_compiled(vox_cpu_networks, VOX_CPU_NETWORKS, &turned.window)
                         : VOX_NOT_COMPILED;
  int64_t most_voxels = crossovers[size].cpu, most_steps = crossovers[size].cpu_steps;
  if (draft->footprint) {
    most_voxels = vox_min(draft->window.before[2] ? most_voxels / 2 : most_voxels,
                          vox_max(QUICK_FOOTPRINT, vox_volume(draft->extent) / OUTPUTS_THAT_REPAY));
    most_steps *= 2;
  }
  if (!make_general(chosen, &turned, most_voxels, CPU_TILE))
    return false;
  const vox_network *general = chosen->general;
  if (chosen->compiled != VOX_NOT_COMPILED)
    draft->cpu = suits_strips(draft, &turned.window) ? &vox_cpu_median_strips : &vox_cpu_rank_network;
  else if (general && general->step_count <= most_steps * vox_network_outputs(&general->shape))
    draft->cpu = &vox_cpu_rank_general_network;
  else
    draft->cpu = &vox_cpu_ranks;
  return true;
}

static const vox_cuda_method *general_for_gpu(const vox_plan *draft) {
  return VOX_IF_CUDA(vox_window_voxels(draft) <= VOX_CUDA_GATHERED_WINDOW ? &vox_cuda_rank_gather
                                                                          : &vox_cuda_rank_tally);
}

static bool choose_for_gpu(vox_plan *draft, vox_chosen_network *chosen) {
  const vox_window *window = &draft->window;
  const size_t size = vox_type_size(draft->input_types[0]);
  const bool is_compilable =
      is_median_of_box(draft) && (size <= 4 || vox_box_voxels(window) <= VOX_CUDA_WIDE_WINDOW);
  chosen->compiled =
      is_compilable ? find_compiled(vox_cuda_networks, VOX_CUDA_NETWORKS, window) : VOX_NOT_COMPILED;
  if (vox_box_voxels(window) <= VOX_CUDA_FOLLOWED_BOX &&
      !make_general(chosen, draft, crossovers[size].cuda, CUDA_TILE))
    return false;
  const vox_network *general = chosen->general;
  if (chosen->compiled != VOX_NOT_COMPILED)
    draft->cuda = VOX_IF_CUDA(is_3x3(window) ? &vox_cuda_median_3x3
                              : size == 8    ? &vox_cuda_median_wide_network
                                             : &vox_cuda_median_network);
  else if (general && general->step_count <= VOX_CUDA_NETWORK_STEPS &&
           general->slots <= VOX_CUDA_NETWORK_SLOTS)
    draft->cuda = VOX_IF_CUDA(&vox_cuda_rank_general_network);
  else if (draft->footprint || vox_window_voxels(draft) <= VOX_CUDA_GATHERED_WINDOW)
    draft->cuda = general_for_gpu(draft);
  else
    draft->cuda = VOX_IF_CUDA(&vox_cuda_ranks);
  return true;
}

/* Nanoseconds for an output. */
static double gpu_network_time(const vox_plan *draft) {
  const double bytes = fmax((double)vox_type_size(draft->input_types[0]), 2);
  const double voxel = 6e-5 * (draft->footprint ? 1.25 : 1) * (draft->window.before[2] ? 1.5 : 1);
  return bytes * (4e-4 + voxel * (double)vox_window_voxels(draft));
}

static double gpu_time(const vox_plan *draft, const vox_chosen_network *chosen) {
  const double bytes = fmax((double)vox_type_size(draft->input_types[0]), 2);
  double sorted = 1; /* voxels for each output */
  for (int axis = 0; axis < 3; ++axis)
    sorted *= 1 + (vox_taps_along(draft, axis) - 1) / (axis == 0 || draft->extent[2] == 1 ? 32 : 6);
  if (chosen->compiled != VOX_NOT_COMPILED)
    return gpu_network_time(draft);
  if (draft->cuda == VOX_IF_CUDA(&vox_cuda_rank_general_network))
    return 5 * gpu_network_time(draft);
  if (draft->cuda == VOX_IF_CUDA(&vox_cuda_rank_gather))
    return 0.04;
  return draft->cuda == VOX_IF_CUDA(&vox_cuda_ranks) ? 0.03 + 0.01 * bytes : 0.03 + 0.008 * bytes * sorted;
}

static void offer_network(const vox_plan *draft, vox_rank_operation *rank) {
  const int64_t width = vox_window_width(&draft->window, 0), height = vox_window_width(&draft->window, 1);
  if (vox_box_voxels(&draft->window) > VOX_CUDA_MADE_BOX)
    return;
  for (int64_t i = 0; i < vox_run_count(draft); ++i) {
    const vox_window_run run = vox_run_at(draft, i);
    const int64_t first = run.x + width * (run.y + height * run.z);
    for (int64_t voxel = first; voxel < first + run.length; ++voxel)
      rank->made.members[voxel / 32] |= 1U << voxel % 32;
  }
  if (vox_type_size(draft->input_types[0]) <= 4 && vox_window_voxels(draft) > 1 &&
      vox_window_voxels(draft) <= VOX_CUDA_MADE_WINDOW)
    rank->made.saving = fmax(gpu_time(draft, &rank->cuda) - gpu_network_time(draft), 0);
}

static double rank_outputs(const vox_plan *draft, double bytes) {
  return fmax(vox_outputs_and_rows(draft), vox_padded_outputs(draft, bytes, 1));
}

static vox_cost cost_of_sorting(const vox_plan *draft) {
  const double bytes = (double)vox_type_size(draft->input_types[0]);
  const vox_plan turned = vox_turned_plan(draft);
  const double outputs = rank_outputs(draft, bytes), on_cpu = rank_outputs(&turned, bytes);
  const double window = (double)vox_window_voxels(draft), roundness = draft->footprint ? 1.5 : 1;
  const bool is_flat = vox_taps_along(draft, 2) == 1;
  const double network = draft->cpu == &vox_cpu_median_strips          ? 0.015
                         : is_flat                                     ? 0.029
                         : draft->cpu == &vox_cpu_rank_general_network ? 0.06
                                                                       : 0.047;
  const double ranks = (is_flat && bytes <= 2 ? 36 : 58) + 0.002 * window;
  const vox_chosen_network *chosen = &((const vox_rank_operation *)draft->operation)->cuda;
  const double on_gpu = outputs * gpu_time(draft, chosen) +
                        (chosen->compiled == VOX_NOT_COMPILED && !chosen->general ? 5e4 : 0);
  return (vox_cost){on_cpu * roundness * (draft->cpu == &vox_cpu_ranks ? ranks : network * bytes * window) +
                        vox_turning_time(draft),
                    on_gpu};
}

static vox_cost cost_of_merging(const vox_plan *draft, const vox_merges *merges, double bytes) {
  const double outputs = vox_outputs_and_rows(draft), nodes = merges->node_count + 1,
               terms = merges->term_count;
  return (vox_cost){outputs * bytes * (0.06 * nodes + 0.008 * terms),
                    outputs * (nodes * VOX_GPU_SWEEP + terms * VOX_GPU_TERM) + 4e3 * nodes};
}

static vox_key_code key_code(vox_type type) {
  const uint64_t sign = UINT64_C(1) << (8 * vox_type_size(type) - 1);
  const bool is_unsigned = type == VOX_UINT8 || type == VOX_UINT16 || type == VOX_UINT32;
  return (vox_key_code){is_unsigned ? 0 : sign, vox_type_is_float(type) ? sign - 1 : 0};
}

/* A result is one of its window's pixels, so the value beyond the edge must be a pixel too. */
static void round_edge_value(vox_plan *draft, vox_rank_operation *rank) {
  const vox_real_kernels *doubles = &vox_cpu_kernels_for(VOX_INSTRUCTIONS_BASELINE)->doubles;
  const vox_type type = draft->input_types[0];
  doubles->store[type](&rank->outside, &draft->window.value, 1, 1);
  doubles->load[type](&draft->window.value, &rank->outside, 1);
  if (vox_type_is_float(type))
    doubles->store[type](&rank->infinity, &(double){INFINITY}, 1, 1);
}

static void free_operation(void *operation) {
  vox_rank_operation *rank = operation;
  free(rank->cpu.general);
  free(rank->cuda.general);
  free(rank->merges);
  free(rank);
}

/* A voxel that does not count then stands in as the least extreme value, so no window may be left with only
 * those. */
static bool suits_extremes(const vox_plan *draft, vox_percentile percentile) {
  const bool fills = vox_leaves_out(&draft->counted) && draft->counted.outside == VOX_OUTSIDE_FILL;
  const bool may_be_empty =
      draft->counted.is_on && (fills || (draft->footprint && !draft->footprint->holds_centre));
  return (percentile.percent == 0 || percentile.percent == 100) && !may_be_empty;
}

/* No window is empty, so a value that never wins does the same, and needs no flags. */
static void replace_crop(vox_plan *draft, vox_rank_operation *rank) {
  rank->edge_never_wins = true;
  draft->window.boundary = VOX_BOUNDARY_CONSTANT;
  draft->window.value = rank->percentile.percent == 0 ? INFINITY : -INFINITY;
  draft->counted.is_on = vox_leaves_out(&draft->counted);
}

static bool choose_extremes(vox_plan *draft, vox_rank_operation *rank) {
  draft->cpu = &vox_cpu_extremes;
  draft->cuda = VOX_IF_CUDA(&vox_cuda_extremes);
  draft->keeps_rows_along_x = true;
  if (!(rank->merges = vox_merges_create(draft, true)))
    return false;
  draft->cost = cost_of_merging(draft, rank->merges, (double)vox_type_size(draft->input_types[0]));
  return true;
}

static bool choose_sorting(vox_plan *draft, vox_rank_operation *rank) {
  rank->rank = vox_rank_among(rank->percentile, (int32_t)vox_window_voxels(draft));
  if (!choose_for_cpu(draft, &rank->cpu) || !choose_for_gpu(draft, &rank->cuda))
    return false;
  draft->cost = cost_of_sorting(draft);
  offer_network(draft, rank);
  if (!draft->counted.is_on)
    return true;
  rank->cpu_for_whole = draft->cpu;
  draft->cpu = draft->cpu == &vox_cpu_ranks ? draft->cpu : &vox_cpu_rank_selection;
  rank->cuda_for_whole = draft->cuda == general_for_gpu(draft) ? NULL : draft->cuda;
  draft->cuda = general_for_gpu(draft);
  draft->cost = (vox_cost){2 * draft->cost.cpu,
                           1.5 * draft->cost.gpu + VOX_GPU_SWEEP * vox_outputs_and_rows(draft) + 2e4};
  return true;
}

vox_status vox_choose_rank_methods(vox_plan *draft, vox_percentile percentile) {
  const vox_window *window = &draft->window;
  const bool is_extreme = suits_extremes(draft, percentile);
  if (!is_extreme && vox_box_voxels(window) > VOX_MAX_MEDIAN_WINDOW)
    return VOX_REFUSE("the window, %" PRId64 "x%" PRId64 "x%" PRId64
                      ", holds more than the limit of %d voxels; use a smaller radius",
                      vox_window_width(window, 0), vox_window_width(window, 1), vox_window_width(window, 2),
                      VOX_MAX_MEDIAN_WINDOW);
  vox_rank_operation *rank = calloc(1, sizeof *rank);
  if (rank) {
    rank->code = key_code(draft->input_types[0]);
    rank->percentile = percentile;
    if (is_extreme && window->boundary == VOX_BOUNDARY_CROP)
      replace_crop(draft, rank);
    round_edge_value(draft, rank);
    draft->operation = rank;
    draft->free_operation = free_operation;
  }
  if (!rank || !(is_extreme ? choose_extremes : choose_sorting)(draft, rank))
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a plan");
  return VOX_OK;
}
