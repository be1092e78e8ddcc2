#include "rank/cpu/rows.h"

#include <math.h>
#include <string.h>

#include "cpu/prefetch.h"
#include "rank/cpu/kernels_order.h"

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

void vox_rank_lay_out(vox_rank_rows *rows, vox_arena *arena, const vox_plan *plan, const int64_t block[3]) {
  const int64_t width = vox_window_width(&plan->window, 0), floats = vox_type_is_float(plan->input_types[0]);
  rows->key_size = vox_voxel_bytes(plan->input_types[0]);
  /* A stage's box may itself pass the image's edges, by up to a radius. */
  rows->map.margin_sources = vox_arena_take(arena, 2 * width, sizeof *rows->map.margin_sources);
  const int64_t pixels = (block[0] + width) * plan->row_items;
  rows->line = vox_arena_take(arena, pixels + 4 * (VOX_ROW_PADDING + 2), (size_t)rows->key_size);
  rows->values = vox_arena_take(arena, pixels, sizeof *rows->values);
  rows->spoiled = vox_arena_take(arena, floats * vox_volume(block), sizeof *rows->spoiled);
}

/* Strides are between places, each of which holds a pixel of each of the job's images. */
static void copy_places(const vox_rank_rows *rows, char *to, int64_t to_stride, const char *from,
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

static void fill_outside(const vox_rank_rows *rows, int64_t first, int64_t places) {
  const int64_t items = rows->tile->job.items;
  vox_copy_row(rows->line + first * items * rows->key_size, 1, &rows->operation->outside, 0, places * items,
               (size_t)rows->key_size);
}

static inline void copy_margins(const vox_rank_rows *rows, const char *pixels, int64_t place) {
  const vox_row_map map = rows->map;
  const int64_t step = rows->tile->job.inputs[0].stride[0] * rows->key_size;
  char *line = rows->line;
  for (int64_t entry = 0; entry < map.count - map.inner_count; ++entry)
    memcpy(line + vox_margin_place(&map, entry) * place, pixels + map.margin_sources[entry] * step,
           (size_t)place);
}

void vox_rank_copy_pixels(const vox_rank_rows *rows, int64_t y, int64_t z) {
  const vox_job *job = &rows->tile->job;
  const vox_row_map *map = &rows->map;
  const int64_t size = rows->key_size, *before = job->plan->window.before, *stride = job->inputs[0].stride;
  const int64_t row = vox_locate_input(job, 1, job->box.start[1] - before[1] + y);
  const int64_t slice = vox_locate_input(job, 2, job->box.start[2] - before[2] + z);
  if (row == VOX_OUTSIDE || slice == VOX_OUTSIDE) {
    fill_outside(rows, 0, map->count);
    return;
  }
  const char *pixels = (const char *)job->inputs[0].data + (row * stride[1] + slice * stride[2]) * size;
  const int64_t place = job->items * size;
  if (row + ROWS_AHEAD < job->inputs[0].box.size[1])
    expect_row(&job->inputs[0], pixels + map->inner_source * stride[0] * size, map->inner_count, job->items);
  copy_places(rows, rows->line + map->inner_first * place, job->items,
              pixels + map->inner_source * stride[0] * size, stride[0], map->inner_count);
  if (job->plan->window.boundary == VOX_BOUNDARY_CONSTANT ||
      job->plan->window.boundary == VOX_BOUNDARY_CROP) {
    const int64_t end = map->inner_first + map->inner_count;
    fill_outside(rows, 0, map->inner_first);
    fill_outside(rows, end, map->count - end);
    return;
  }
  switch (place) { /* a constant size makes each copy one move */
  case 1: copy_margins(rows, pixels, 1); break;
  case 2: copy_margins(rows, pixels, 2); break;
  case 4: copy_margins(rows, pixels, 4); break;
  default: copy_margins(rows, pixels, place); break;
  }
}

void vox_rank_copy_line(vox_rank_rows *rows, int64_t y, int64_t z) {
  vox_rank_copy_pixels(rows, y, z);
  if (!rows->tile->is_mixed)
    return;
  const vox_box covered = vox_covered_box(&rows->tile->job.plan->window, &rows->tile->job.box);
  rows->flags = vox_counted_row(rows->tile, covered.start[0], covered.size[0], covered.start[1] + y,
                                covered.start[2] + z);
  vox_order_kernels_for(rows->tile->kernels->set)
      ->of_size[rows->key_size]
      ->clear(rows->line, rows->flags, covered.size[0]);
}

static bool line_holds_nan(const vox_rank_rows *rows) {
  const vox_type type = rows->tile->job.plan->input_types[0];
  const vox_cpu_kernels *kernels = rows->tile->kernels;
  const int64_t count = rows->map.count * rows->tile->job.items;
  if (vox_type_is_half(type))
    kernels->floats.load[type](rows->values, rows->line, count);
  return (type == VOX_FLOAT64 ? &kernels->doubles : &kernels->floats)
      ->holds_nan(vox_type_is_half(type) ? (char *)rows->values : rows->line, count);
}

void vox_rank_load_line(vox_rank_rows *rows, int64_t y, int64_t z) {
  vox_rank_copy_line(rows, y, z);
  if (rows->operation->infinity && !rows->holds_nan)
    rows->holds_nan = line_holds_nan(rows);
}

/* Whether the result at the line's i-th pixel is VOX_CROWDED_PIXEL or lower. */
static bool reaches_crowded_pixel(const vox_job *job, int64_t i, int64_t y, int64_t z) {
  const vox_view *input = &job->inputs[0];
  const int64_t *start = job->box.start;
  const vox_box centre = {{start[0] + i / job->items, start[1] + y, start[2] + z}, {1, 1, 1}};
  const vox_box window = vox_covered_box(&job->plan->window, &centre);
  const vox_rank_operation *operation = job->plan->operation;
  int64_t lower = 0;
  for (int64_t index = 0; index < vox_run_count(job->plan); ++index) {
    const vox_window_run run = vox_run_at(job->plan, index);
    for (int32_t x = run.x; x < run.x + run.length; ++x) {
      const int64_t at[3] = {x, run.y, run.z};
      int64_t offset = i % job->items;
      bool is_outside = false;
      for (int axis = 0; axis < 3; ++axis) {
        const int64_t place = vox_locate_input(job, axis, window.start[axis] + at[axis]);
        is_outside |= place == VOX_OUTSIDE;
        offset += place * input->stride[axis];
      }
      lower +=
          (is_outside ? operation->outside : ((const uint64_t *)input->data)[offset]) >= VOX_CROWDED_PIXEL;
    }
  }
  return lower > operation->rank;
}

void vox_rank_settle_doubts(const vox_rank_rows *rows, int64_t y, int64_t z) {
  const vox_job *job = &rows->tile->job;
  uint64_t *medians = (uint64_t *)rows->line;
  if (job->inputs[0].type != VOX_FLOAT64 ||
      !vox_rank_kernels_for(rows->tile->kernels->set)->holds_doubt(medians, vox_row_values(job)))
    return;
  for (int64_t i = 0; i < vox_row_values(job); ++i)
    medians[i] += medians[i] == VOX_CROWDED_PIXEL - 1 && reaches_crowded_pixel(job, i, y, z);
}

void vox_rank_store_line(vox_rank_rows *rows, int64_t y, int64_t z) {
  const vox_job *job = &rows->tile->job;
  const vox_view *output = &job->outputs[0];
  const int64_t *start = job->box.start;
  if (y + ROWS_AHEAD < job->box.size[1])
    expect_row(output, vox_view_at(output, start[0], start[1] + y, start[2] + z), job->box.size[0],
               job->items);
  if (output->type == job->inputs[0].type) {
    copy_places(rows, vox_view_at(output, start[0], start[1] + y, start[2] + z), output->stride[0],
                rows->line, job->items, job->box.size[0]);
    return;
  }
  const vox_real_kernels *doubles = &rows->tile->kernels->doubles;
  doubles->load[job->inputs[0].type](rows->values, rows->line, vox_row_values(job));
  vox_store_row(rows->tile, 0, doubles, rows->values, 1, start[1] + y, start[2] + z);
}

void vox_rank_store_pixel(vox_cpu_tile *tile, const void *pixel, int64_t x, int64_t y, int64_t z) {
  const vox_view *output = &tile->job.outputs[0];
  const vox_type type = tile->job.inputs[0].type;
  const int64_t *start = tile->job.box.start;
  char *to = vox_view_at(output, start[0] + x, start[1] + y, start[2] + z);
  if (output->type == type)
    vox_copy_row(to, 0, pixel, 0, 1, (size_t)vox_voxel_bytes(type));
  else
    tile->saw_nan |=
        tile->kernels->doubles.store[output->type](to, &(double){vox_value_at(pixel, type, 0)}, 1, 1);
}

/* Marks the outputs whose windows hold a part of this run of the block's input. */
static void spoil(const vox_rank_rows *rows, int64_t first, int64_t end, int64_t y, int64_t z) {
  const vox_job *job = &rows->tile->job;
  const int64_t *size = job->box.size;
  for (int64_t index = 0; index < vox_run_count(job->plan); ++index) {
    const vox_window_run run = vox_run_at(job->plan, index);
    const int64_t row = y - run.y, slice = z - run.z;
    const int64_t from = vox_max(first - run.x - run.length + 1, 0), to = vox_min(end - run.x, size[0]);
    if (row >= 0 && row < size[1] && slice >= 0 && slice < size[2] && from < to)
      memset(rows->spoiled + from + size[0] * (row + size[1] * slice), 1, (size_t)(to - from));
  }
}

/* No window fits between NaNs that lie closer than its runs are long, so those are taken together. */
static void spoil_from_line(const vox_rank_rows *rows, int64_t y, int64_t z) {
  const vox_plan *plan = rows->tile->job.plan;
  const int64_t shortest_run = plan->footprint ? 1 : vox_window_width(&plan->window, 0);
  rows->tile->kernels->doubles.load[plan->input_types[0]](rows->values, rows->line, rows->map.count);
  for (int64_t first = 0; first < rows->map.count; ++first) {
    if (!isnan(rows->values[first]))
      continue;
    int64_t end = first + 1;
    for (int64_t i = end; i < vox_min(end + shortest_run, rows->map.count); ++i)
      end = isnan(rows->values[i]) ? i + 1 : end;
    spoil(rows, first, end, y, z);
    first = end;
  }
}

static void mark_nan(vox_rank_rows *rows) {
  const vox_job *job = &rows->tile->job;
  const int64_t *size = job->box.size;
  const vox_box covered = vox_covered_box(&job->plan->window, &job->box);
  memset(rows->spoiled, 0, (size_t)vox_volume(size));
  for (int64_t z = 0; z < covered.size[2]; ++z)
    for (int64_t y = 0; y < covered.size[1]; ++y) {
      vox_rank_copy_line(rows, y, z);
      if (line_holds_nan(rows))
        spoil_from_line(rows, y, z);
    }
  const uint64_t nan_pixel = vox_nan_pixel(rows->operation);
  const uint8_t *spoiled = rows->spoiled;
  for (int64_t z = 0; z < size[2]; ++z)
    for (int64_t y = 0; y < size[1]; ++y)
      for (int64_t x = 0; x < size[0]; ++x)
        if (*spoiled++)
          vox_rank_store_pixel(rows->tile, &nan_pixel, x, y, z);
}

static void mark_nan_in_each_item(vox_rank_rows *rows) {
  const vox_job group = rows->tile->job;
  for (int64_t item = 0; item < group.items; ++item) {
    rows->tile->job = vox_job_items(&group, item, 1);
    mark_nan(rows);
  }
  rows->tile->job = group;
}

void vox_rank_begin(vox_rank_rows *rows, vox_cpu_tile *tile) {
  const vox_job *job = &tile->job;
  const vox_window *window = &job->plan->window;
  rows->tile = tile;
  rows->operation = job->plan->operation;
  rows->kernels = vox_rank_kernels_for(tile->kernels->set)->keys[rows->key_size];
  rows->flags = NULL;
  rows->holds_nan = false;
  vox_map_row(&rows->map, job->box.start[0] - window->before[0], job->box.size[0] + 2 * window->before[0],
              vox_box_axis(&job->inputs[0].box, job->inputs[0].extent, 0), window->boundary);
}

void vox_rank_run(vox_rank_rows *rows, vox_cpu_tile *tile, const int64_t block[3],
                  void (*filter_block)(void *method), void *method) {
  vox_job *job = &tile->job;
  const vox_tiling blocks = {.whole = job->box, .size = {block[0], block[1], block[2]}};
  for (int64_t i = 0; i < vox_tile_count(&blocks); ++i) {
    job->box = vox_tile(&blocks, i);
    vox_rank_begin(rows, tile);
    filter_block(method);
    if (rows->holds_nan)
      mark_nan_in_each_item(rows);
    if (!vox_count_rows(tile, job->box.size[1] * job->box.size[2]))
      break;
  }
  job->box = blocks.whole;
}
