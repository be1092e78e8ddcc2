#include "rank/cpu/median.h"

#include <math.h>
#include <string.h>

#include "cpu/prefetch.h"

/* A block's rows are too short for the processor to foresee them. */
enum { ROWS_AHEAD = 3 };

static void expect_row(const vox_view *view, const char *row, int64_t places, int64_t items) {
  if (!vox_row_is_dense(view, items))
    return;
  const int64_t size = vox_voxel_bytes(view->type);
  row += ROWS_AHEAD * view->stride[1] * size;
  for (int64_t byte = 0; byte < places * items * size; byte += VOX_CACHE_LINE)
    prefetch(row + byte);
}

void vox_median_lay_out(vox_median_rows *rows, vox_arena *arena, const vox_plan *plan,
                        const int64_t block[3]) {
  const int64_t width = vox_window_width(&plan->window, 0), floats = vox_type_is_float(plan->input_types[0]);
  rows->key_size = vox_voxel_bytes(plan->input_types[0]);
  rows->map.margin_sources = vox_arena_take(arena, width, sizeof *rows->map.margin_sources);
  const int64_t pixels = (block[0] + width) * plan->row_items;
  rows->line = vox_arena_take(arena, pixels + 4 * (VOX_ROW_PADDING + 2), (size_t)rows->key_size);
  rows->values = vox_arena_take(arena, pixels, sizeof *rows->values);
  rows->last_nan_row = vox_arena_take(arena, floats * block[0], sizeof *rows->last_nan_row);
  rows->last_nan_slice = vox_arena_take(arena, floats * block[0] * block[1], sizeof *rows->last_nan_slice);
}

/* Strides are between places, each of which holds a pixel of each of the job's images. */
static void copy_places(const vox_median_rows *rows, char *to, int64_t to_stride, const char *from,
                        int64_t from_stride, int64_t count) {
  const int64_t items = rows->tile->job.items, size = rows->key_size;
  if (items == 1)
    vox_copy_row(to, to_stride, from, from_stride, count, (size_t)size);
  else if (to_stride == items && from_stride == items)
    memcpy(to, from, (size_t)(count * items * size));
  else
    for (int64_t x = 0; x < count; ++x)
      memcpy(to + x * to_stride * size, from + x * from_stride * size, (size_t)(items * size));
}

static void copy_line(const vox_median_rows *rows, int64_t y, int64_t z) {
  const vox_job *job = &rows->tile->job;
  const vox_row_map *map = &rows->map;
  const int64_t size = rows->key_size, *before = job->plan->window.before, *stride = job->inputs[0].stride;
  const int64_t row = vox_locate_input(job, 1, job->box.start[1] - before[1] + y);
  const int64_t slice = vox_locate_input(job, 2, job->box.start[2] - before[2] + z);
  if (row == VOX_OUTSIDE || slice == VOX_OUTSIDE) {
    vox_copy_row(rows->line, 1, &rows->operation->outside, 0, map->count * job->items, (size_t)size);
    return;
  }
  const char *pixels = (const char *)job->inputs[0].data + (row * stride[1] + slice * stride[2]) * size;
  const int64_t place = job->items * size;
  if (row + ROWS_AHEAD < job->inputs[0].box.size[1])
    expect_row(&job->inputs[0], pixels + map->inner_source * stride[0] * size, map->inner_count, job->items);
  copy_places(rows, rows->line + map->inner_first * place, job->items,
              pixels + map->inner_source * stride[0] * size, stride[0], map->inner_count);
  for (int64_t entry = 0; entry < map->count - map->inner_count; ++entry) {
    const int64_t source = map->margin_sources[entry];
    char *margin = rows->line + vox_margin_place(map, entry) * place;
    if (source == VOX_OUTSIDE)
      vox_copy_row(margin, 1, &rows->operation->outside, 0, job->items, (size_t)size);
    else
      memcpy(margin, pixels + source * stride[0] * size, (size_t)place);
  }
}

void vox_median_load_line(vox_median_rows *rows, int64_t y, int64_t z) {
  copy_line(rows, y, z);
  const vox_type type = rows->tile->job.plan->input_types[0];
  if (!vox_type_is_float(type) || rows->holds_nan)
    return;
  const vox_cpu_kernels *kernels = rows->tile->kernels;
  const int64_t count = rows->map.count * rows->tile->job.items;
  if (vox_type_is_half(type))
    kernels->floats.load[type](rows->values, rows->line, count);
  rows->holds_nan = (type == VOX_FLOAT64 ? &kernels->doubles : &kernels->floats)
                        ->holds_nan(vox_type_is_half(type) ? (char *)rows->values : rows->line, count);
}

/* Whether the median at the line's i-th pixel is VOX_CROWDED_PIXEL or lower. */
static bool reaches_crowded_pixel(const vox_job *job, int64_t i, int64_t y, int64_t z) {
  const vox_view *input = &job->inputs[0];
  const int64_t *start = job->box.start;
  const vox_box centre = {{start[0] + i / job->items, start[1] + y, start[2] + z}, {1, 1, 1}};
  const vox_box window = vox_covered_box(&job->plan->window, &centre);
  int64_t lower = 0;
  for (int64_t voxel = 0; voxel < vox_volume(window.size); ++voxel) {
    int64_t offset = i % job->items, rest = voxel;
    bool is_outside = false;
    for (int axis = 0; axis < 3; rest /= window.size[axis++]) {
      const int64_t place = vox_locate_input(job, axis, window.start[axis] + rest % window.size[axis]);
      is_outside |= place == VOX_OUTSIDE;
      offset += place * input->stride[axis];
    }
    const vox_median_operation *operation = job->plan->operation;
    lower += (is_outside ? operation->outside : ((const uint64_t *)input->data)[offset]) >= VOX_CROWDED_PIXEL;
  }
  return lower > vox_volume(window.size) / 2;
}

static void settle_doubts(const vox_median_rows *rows, int64_t y, int64_t z) {
  const vox_job *job = &rows->tile->job;
  uint64_t *medians = (uint64_t *)rows->line;
  if (!vox_median_kernels_for(rows->tile->kernels->set)->holds_doubt(medians, vox_row_values(job)))
    return;
  for (int64_t i = 0; i < vox_row_values(job); ++i)
    medians[i] += medians[i] == VOX_CROWDED_PIXEL - 1 && reaches_crowded_pixel(job, i, y, z);
}

void vox_median_store_line(vox_median_rows *rows, int64_t y, int64_t z) {
  const vox_job *job = &rows->tile->job;
  const vox_view *output = &job->outputs[0];
  const int64_t *start = job->box.start;
  if (y + ROWS_AHEAD < job->box.size[1])
    expect_row(output, vox_view_at(output, start[0], start[1] + y, start[2] + z), job->box.size[0],
               job->items);
  if (job->inputs[0].type == VOX_FLOAT64)
    settle_doubts(rows, y, z);
  if (output->type == job->inputs[0].type) {
    copy_places(rows, vox_view_at(output, start[0], start[1] + y, start[2] + z), output->stride[0],
                rows->line, job->items, job->box.size[0]);
    return;
  }
  const vox_real_kernels *doubles = &rows->tile->kernels->doubles;
  doubles->load[job->inputs[0].type](rows->values, rows->line, vox_row_values(job));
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

static void mark_nan_in_each_item(vox_median_rows *rows) {
  const vox_job group = rows->tile->job;
  for (int64_t item = 0; item < group.items; ++item) {
    rows->tile->job = vox_job_items(&group, item, 1);
    mark_nan(rows);
  }
  rows->tile->job = group;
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
      mark_nan_in_each_item(rows);
    if (!vox_progress_add(tile->progress, vox_volume(job->box.size) * job->items))
      return;
  }
}
