#include "stats/cpu/rows.h"

static const vox_stats_operation *operation_of(const vox_stats_rows *rows) {
  return rows->tile->job.plan->operation;
}

vox_row_shape vox_stats_shape(const vox_plan *plan, int64_t pitch) {
  const vox_stats_operation *operation = plan->operation;
  const int channels = operation->std_output == VOX_NO_OUTPUT ? VOX_MEAN_CHANNELS
                       : operation->by_sums                   ? VOX_STD_CHANNELS
                                                              : VOX_HUGE_STD_CHANNELS;
  return (vox_row_shape){
      .pitch = pitch + VOX_STATS_SKEW, .channels = channels, .counts = plan->counted.is_on};
}

void vox_stats_lay_out(vox_stats_rows *rows, vox_arena *arena, const vox_plan *plan, const int64_t size[3]) {
  const int64_t values = size[0] * plan->row_items;
  rows->result = vox_arena_take(arena, values, sizeof(double));
  rows->counts.samples = vox_arena_take(arena, values, sizeof(double));
  rows->counts.mean_scale = vox_arena_take(arena, values, sizeof(double));
  rows->counts.variance_scale = vox_arena_take(arena, values, sizeof(double));
  rows->is_empty = vox_arena_take(arena, plan->counted.is_on ? values : 0, sizeof *rows->is_empty);
  rows->map.margin_sources = vox_arena_take(arena, vox_window_width(&plan->window, 0), sizeof(int64_t));
}

void vox_stats_begin(vox_stats_rows *rows, vox_cpu_tile *tile, int64_t first, int64_t count) {
  const vox_job *job = &tile->job;
  rows->tile = tile;
  rows->kernels =
      (operation_of(rows)->by_sums ? vox_sum_kernels_for : vox_moment_kernels_for)(tile->kernels->set);
  rows->counts.noise = operation_of(rows)->noise;
  vox_map_row(&rows->map, first, count, vox_box_axis(&job->inputs[0].box, job->plan->extent, 0),
              job->plan->window.boundary);
}

void vox_stats_load(const vox_stats_rows *rows, double *row, vox_row_shape shape, int64_t y, int64_t z) {
  const vox_real_kernels *doubles = &rows->tile->kernels->doubles;
  vox_load_row(row, &rows->tile->job, doubles, &rows->map, y, z);
  if (shape.counts)
    doubles->weigh(row, row + shape.pitch, vox_counted_places(rows->tile, &rows->map, y, z), shape.count);
  rows->kernels->lift(row, 1, shape);
}

void vox_stats_load_constant(const vox_stats_rows *rows, double *row, vox_row_shape shape, double samples) {
  const vox_real_kernels *doubles = &rows->tile->kernels->doubles;
  vox_fill_row(row, doubles, shape.count, rows->tile->job.plan->window.value);
  vox_fill_row(row + shape.pitch, doubles, shape.counts ? shape.count : 0, samples > 0);
  rows->kernels->lift(row, samples, shape);
}

void vox_stats_count(const vox_stats_rows *rows, int64_t first, int64_t end, double samples) {
  const double mean_scale = 1 / samples,
               variance_scale = samples > 1 ? mean_scale / (samples - operation_of(rows)->ddof) : 0;
  for (int64_t i = first; i < end; ++i) {
    rows->counts.samples[i] = samples;
    rows->counts.mean_scale[i] = mean_scale;
    rows->counts.variance_scale[i] = variance_scale;
  }
}

bool vox_stats_store(const vox_stats_rows *rows, const double *windows, vox_row_shape shape, int64_t y,
                     int64_t z) {
  vox_cpu_tile *tile = rows->tile;
  const vox_stats_operation *operation = operation_of(rows);
  const vox_stats_kernels *kernels = rows->kernels;
  const bool has_empty =
      shape.counts && kernels->count(&rows->counts, rows->is_empty, windows, shape, operation->ddof);
  if (operation->mean_output != VOX_NO_OUTPUT) {
    kernels->mean(rows->result, windows, &rows->counts, shape);
    vox_store_row(tile, operation->mean_output, &tile->kernels->doubles, rows->result, kernels->gain, y, z);
  }
  if (operation->std_output != VOX_NO_OUTPUT) {
    if (!kernels->std(rows->result, windows, &rows->counts, shape))
      return false;
    vox_store_row(tile, operation->std_output, &tile->kernels->doubles, rows->result, kernels->gain, y, z);
  }
  if (has_empty)
    vox_put_flagged(tile, VOX_OUTSIDE_DEFAULT, rows->is_empty, 1, y, z);
  return true;
}
