#include "rank/cpu/median.h"

#include <math.h>
#include <string.h>

void vox_median_lay_out(vox_median_rows *rows, vox_arena *arena, const vox_plan *plan,
                        const int64_t block[3]) {
  const int64_t width = vox_window_width(&plan->window, 0), floats = vox_type_is_float(plan->input_types[0]);
  rows->key_size = (int64_t)vox_type_size(plan->input_types[0]);
  rows->map.margin_sources = vox_arena_take(arena, width, sizeof *rows->map.margin_sources);
  rows->line = vox_arena_take(arena, block[0] + width + 4 * (VOX_ROW_PADDING + 2), (size_t)rows->key_size);
  rows->values = vox_arena_take(arena, block[0] + width, sizeof *rows->values);
  rows->last_nan_row = vox_arena_take(arena, floats * block[0], sizeof *rows->last_nan_row);
  rows->last_nan_slice = vox_arena_take(arena, floats * block[0] * block[1], sizeof *rows->last_nan_slice);
}

static void copy_line(const vox_median_rows *rows, int64_t y, int64_t z) {
  const vox_job *job = &rows->tile->job;
  const vox_row_map *map = &rows->map;
  const int64_t size = rows->key_size, *before = job->plan->window.before, *stride = job->inputs[0].stride;
  const int64_t row = vox_locate_input(job, 1, job->box.start[1] - before[1] + y);
  const int64_t slice = vox_locate_input(job, 2, job->box.start[2] - before[2] + z);
  if (row == VOX_OUTSIDE || slice == VOX_OUTSIDE) {
    vox_copy_row(rows->line, 1, &rows->operation->outside, 0, map->count, (size_t)size);
    return;
  }
  const char *pixels = (const char *)job->inputs[0].data + (row * stride[1] + slice * stride[2]) * size;
  vox_copy_row(rows->line + map->inner_first * size, 1, pixels + map->inner_source * stride[0] * size,
               stride[0], map->inner_count, (size_t)size);
  for (int64_t entry = 0; entry < map->count - map->inner_count; ++entry) {
    const int64_t source = map->margin_sources[entry];
    const void *pixel =
        source == VOX_OUTSIDE ? (const char *)&rows->operation->outside : pixels + source * stride[0] * size;
    vox_copy_row(rows->line + vox_margin_place(map, entry) * size, 1, pixel, 0, 1, (size_t)size);
  }
}

void vox_median_load_line(vox_median_rows *rows, int64_t y, int64_t z) {
  copy_line(rows, y, z);
  const vox_type type = rows->tile->job.plan->input_types[0];
  if (!vox_type_is_float(type) || rows->holds_nan)
    return;
  const vox_cpu_kernels *kernels = rows->tile->kernels;
  if (vox_type_is_half(type))
    kernels->floats.load[type](rows->values, rows->line, rows->map.count);
  rows->holds_nan =
      (type == VOX_FLOAT64 ? &kernels->doubles : &kernels->floats)
          ->holds_nan(vox_type_is_half(type) ? (char *)rows->values : rows->line, rows->map.count);
}

void vox_median_store_line(vox_median_rows *rows, int64_t y, int64_t z) {
  const vox_job *job = &rows->tile->job;
  const vox_view *output = &job->outputs[0];
  const int64_t *start = job->box.start;
  if (output->type == job->inputs[0].type) {
    vox_copy_row(vox_view_at(output, start[0], start[1] + y, start[2] + z), output->stride[0], rows->line, 1,
                 job->box.size[0], (size_t)rows->key_size);
    return;
  }
  const vox_real_kernels *doubles = &rows->tile->kernels->doubles;
  doubles->load[job->inputs[0].type](rows->values, rows->line, job->box.size[0]);
  vox_store_row(rows->tile, 0, doubles, rows->values, 1, start[1] + y, start[2] + z);
}

/* Spreads each NaN over the windows that hold it, an axis at a time, by noting where the last one was seen.
 */
static void mark_nan(vox_median_rows *rows) {
  const vox_job *job = &rows->tile->job;
  const vox_real_kernels *doubles = &rows->tile->kernels->doubles;
  const int64_t *size = job->box.size, *start = job->box.start, *radius = job->plan->window.before;
  uint64_t nan_pixel = 0;
  const bool becomes_zero = doubles->store[job->outputs[0].type](&nan_pixel, &(double){NAN}, 1, 1);
  memset(rows->last_nan_slice, -1, (size_t)(size[0] * size[1]) * sizeof *rows->last_nan_slice);
  for (int32_t z = 0; z < size[2] + 2 * radius[2]; ++z) {
    memset(rows->last_nan_row, -1, (size_t)size[0] * sizeof *rows->last_nan_row);
    for (int32_t y = 0; y < size[1] + 2 * radius[1]; ++y) {
      copy_line(rows, y, z);
      doubles->load[job->inputs[0].type](rows->values, rows->line, rows->map.count);
      for (int64_t i = 0, last_nan = -1; i < rows->map.count; ++i) {
        last_nan = isnan(rows->values[i]) ? i : last_nan;
        if (i >= 2 * radius[0] && last_nan >= i - 2 * radius[0])
          rows->last_nan_row[i - 2 * radius[0]] = y;
      }
      const int64_t row = y - 2 * radius[1], slice = z - 2 * radius[2];
      for (int64_t x = 0; x < size[0] && row >= 0; ++x) {
        int32_t *last_slice = &rows->last_nan_slice[row * size[0] + x];
        *last_slice = rows->last_nan_row[x] >= row ? z : *last_slice;
        if (slice < 0 || *last_slice < slice)
          continue;
        vox_copy_row(vox_view_at(&job->outputs[0], start[0] + x, start[1] + row, start[2] + slice), 1,
                     &nan_pixel, 0, 1, vox_type_size(job->outputs[0].type));
        rows->tile->saw_nan |= becomes_zero;
      }
    }
  }
}

void vox_median_run(vox_median_rows *rows, vox_cpu_tile *tile, const int64_t block[3],
                    void (*filter_block)(void *method), void *method) {
  vox_job *job = &tile->job;
  const vox_window *window = &job->plan->window;
  const vox_tiling blocks = {.whole = job->box, .size = {block[0], block[1], block[2]}};
  rows->tile = tile;
  rows->operation = job->plan->operation;
  rows->kernels = vox_median_kernels_for(tile->kernels->set)->keys[rows->key_size];
  for (int64_t i = 0; i < vox_tile_count(&blocks); ++i) {
    job->box = vox_tile(&blocks, i);
    vox_map_row(&rows->map, job->box.start[0] - window->before[0], job->box.size[0] + 2 * window->before[0],
                vox_box_axis(&job->inputs[0].box, job->inputs[0].extent, 0), window->boundary);
    rows->holds_nan = false;
    filter_block(method);
    if (rows->holds_nan)
      mark_nan(rows);
    if (!vox_progress_add(tile->progress, vox_volume(job->box.size)))
      return;
  }
}
