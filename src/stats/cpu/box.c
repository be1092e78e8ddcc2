/* Mean and std of a box. The window slides along z, straight from the input, then along y and along x. */
#include "stats/stats.h"

#include <string.h>

#include "stats/cpu/cropped.h"
#include "stats/cpu/rows.h"
#include "stats/cpu/slide.h"

typedef struct workspace {
  vox_cpu_tile *tile;
  vox_stats_rows ends; /* the input's rows and the results' */
  vox_box staged;      /* the input that the tile reads */
  vox_row_map line_map;
  vox_folded_window along_x;
  vox_slide along_y, along_z;
  vox_row_shape line_shape;
  int64_t row_size, slice_size; /* in doubles */
  double *slices, *rows, *line, *windows;
  double *outside[3];  /* what lies beyond the edge for each axis's slide */
  double counted_rows; /* the samples across y and z that the counts were made for */
  int64_t finished_rows;
  bool overflowed;
  /* What the row sources read. */
  int64_t source_y, source_z;
  const double *source_slice;
} workspace;

static double *take_doubles(vox_arena *arena, int64_t count) {
  return vox_arena_take(arena, count, sizeof(double));
}

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3]) {
  const vox_stats_operation *operation = plan->operation;
  const vox_window *window = &plan->window;
  const bool exact = operation->by_sums && operation->whole_numbers;
  w->along_x = vox_fold_window(plan, 0);
  const int64_t width = 2 * w->along_x.radius + 1;
  const int64_t items = plan->row_items, values = size[0] * items;
  const vox_row_shape shape =
      vox_stats_shape(plan, vox_padded(vox_staged_size(window, plan->extent, 0, size[0]) * items));
  const int channels = vox_all_channels(shape);
  w->row_size = channels * shape.pitch;
  w->slice_size = w->row_size * vox_staged_size(window, plan->extent, 1, size[1]) + VOX_STATS_SKEW;
  w->line_shape = vox_stats_shape(plan, vox_padded(values + width * items) + VOX_ROW_PADDING);

  w->along_z = (vox_slide){.shape = shape, .window = vox_fold_window(plan, 2), .exact = exact, .user = w};
  w->along_z.temporary = take_doubles(arena, VOX_SLIDE_TEMPORARY_ROWS * w->row_size);
  w->along_y = w->along_z;
  w->along_y.window = vox_fold_window(plan, 1);
  const bool slides_z = window->before[2] > 0;
  w->along_z.run = vox_slide_run(w->along_z.window.radius, exact, false);
  w->along_y.run = vox_slide_run(w->along_y.window.radius, exact, slides_z);

  w->slices = take_doubles(arena, slides_z ? vox_min(w->along_z.run, size[2]) * w->slice_size : 0);
  w->rows = take_doubles(arena, vox_min(w->along_y.run, size[1]) * w->row_size);
  w->line = take_doubles(arena, (vox_slide_rows(w->along_x) + 1) * w->line_shape.pitch * channels);
  w->windows = take_doubles(arena, w->line_shape.pitch * channels);
  for (int axis = 0; axis < 3; ++axis)
    w->outside[axis] = take_doubles(arena, w->row_size);
  vox_stats_lay_out(&w->ends, arena, plan, size);
  w->line_map.margin_sources = vox_arena_take(arena, width, sizeof(int64_t));
}

static const double *input_row(const workspace *w, int64_t y, int64_t z, double *row) {
  vox_stats_load(&w->ends, row, w->along_z.shape, y, z);
  return row;
}

static const double *input_row_along_z(const void *user, int64_t i, double *temporary) {
  const workspace *w = user;
  const int64_t z = vox_locate_input(&w->tile->job, 2, i);
  return z == VOX_OUTSIDE ? w->outside[2] : input_row(w, w->source_y, z, temporary);
}

static const double *input_row_along_y(const void *user, int64_t i, double *temporary) {
  const workspace *w = user;
  const int64_t y = vox_locate_input(&w->tile->job, 1, i);
  return y == VOX_OUTSIDE ? w->outside[1] : input_row(w, y, w->source_z, temporary);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature of a row source
static const double *slice_row(const void *user, int64_t i, double *temporary) {
  (void)temporary;
  const workspace *w = user;
  const vox_plan *plan = w->tile->job.plan;
  const int64_t y = vox_locate(i, vox_box_axis(&w->staged, plan->extent, 1), plan->window.boundary);
  return y == VOX_OUTSIDE ? w->outside[1] : w->source_slice + y * w->row_size;
}

static double samples_along(const vox_plan *plan, int axis, int64_t i) {
  const vox_window *window = &plan->window;
  return (double)(window->boundary == VOX_BOUNDARY_CROP
                      ? vox_cropped_count(i, window->before[axis], plan->extent[axis])
                      : vox_window_width(window, axis));
}

static void count_samples(workspace *w, double rows) {
  const vox_job *job = &w->tile->job;
  if (rows == w->counted_rows || w->line_shape.counts)
    return;
  w->counted_rows = rows;
  for (int64_t first = 0, end = 1; first < job->box.size[0]; first = end++) {
    const double across = samples_along(job->plan, 0, job->box.start[0] + first);
    while (end < job->box.size[0] && samples_along(job->plan, 0, job->box.start[0] + end) == across)
      ++end;
    vox_stats_count(&w->ends, first * job->items, end * job->items, rows * across);
  }
}

static void pad_line(const workspace *w, const double *row) {
  const vox_row_map *map = &w->line_map;
  const int64_t items = w->line_shape.items;
  for (int channel = 0; channel < vox_all_channels(w->line_shape); ++channel) {
    const int64_t offset = channel * w->along_y.shape.pitch;
    double *line = w->line + channel * w->line_shape.pitch;
    memcpy(line + map->inner_first * items, row + offset + map->inner_source * items,
           (size_t)(map->inner_count * items) * sizeof *row);
    for (int64_t entry = 0; entry < map->count - map->inner_count; ++entry) {
      const int64_t source = map->margin_sources[entry];
      const double *from = (source == VOX_OUTSIDE ? w->outside[0] : row + source * items) + offset;
      double *to = line + vox_margin_place(map, entry) * items;
      if (items == 1)
        *to = *from;
      else
        memcpy(to, from, (size_t)items * sizeof *to);
    }
  }
}

/* Returns false if the row needs another channel. */
static bool finish_row(workspace *w, const double *row, int64_t y, int64_t z) {
  vox_cpu_tile *tile = w->tile;
  const vox_plan *plan = tile->job.plan;
  const vox_stats_operation *operation = plan->operation;
  const double samples = samples_along(plan, 1, y) * w->along_y.samples;
  pad_line(w, row);
  vox_slide_along(w->ends.kernels, w->line, samples, w->along_x, w->line_shape, w->windows);
  if (plan->window.boundary == VOX_BOUNDARY_CROP && !operation->by_sums && !w->line_shape.counts)
    vox_merge_cropped_windows((vox_cropped_row){{row, samples},
                                                w->windows,
                                                w->along_y.shape,
                                                w->line_shape,
                                                w->staged.start[0],
                                                tile->job.box.start[0],
                                                w->along_x.radius,
                                                plan->extent[0]});
  count_samples(w, samples);
  return vox_stats_store(&w->ends, w->windows, w->line_shape, y, z);
}

static int64_t end_of_run(const vox_slide *slide, const vox_box *box, int axis, int64_t first) {
  return vox_min(first - first % slide->run + slide->run, box->start[axis] + box->size[axis]);
}

/* This and the next return false once the run is cancelled, or a row has overflowed. */
static bool finish_slice(workspace *w, int64_t z) {
  const vox_box *box = &w->tile->job.box;
  w->along_y.samples = samples_along(w->tile->job.plan, 2, z);
  for (int64_t first = box->start[1], end; first < box->start[1] + box->size[1]; first = end) {
    end = end_of_run(&w->along_y, box, 1, first);
    vox_slide_across(&w->along_y, first, end, first > box->start[1], w->rows, w->row_size);
    for (int64_t y = first; y < end; ++y) {
      if ((z - box->start[2]) * box->size[1] + y - box->start[1] < w->finished_rows)
        continue;
      w->overflowed = !finish_row(w, w->rows + (y - first) * w->row_size, y, z);
      if (w->overflowed || !vox_count_rows(w->tile, 1))
        return false;
      ++w->finished_rows;
    }
  }
  return true;
}

/* Takes the tile from its first unfinished slice on. */
static bool finish_tile(workspace *w) {
  const vox_job *job = &w->tile->job;
  const vox_box *box = &job->box;
  for (int64_t first = box->start[2] + w->finished_rows / box->size[1], end;
       first < box->start[2] + box->size[2]; first = end) {
    end = end_of_run(&w->along_z, box, 2, first);
    for (int64_t y = 0; y < w->staged.size[1] && w->along_z.window.radius > 0; ++y) {
      if (!vox_progress_poll(w->tile->progress))
        return false;
      w->source_y = vox_locate_input(job, 1, w->staged.start[1] + y);
      vox_slide_across(&w->along_z, first, end, first > box->start[2], w->slices + y * w->row_size,
                       w->slice_size);
    }
    for (int64_t z = first; z < end; ++z) {
      w->source_z = vox_locate_input(job, 2, z);
      w->source_slice = w->slices + (z - first) * w->slice_size;
      if (!finish_slice(w, z))
        return false;
    }
  }
  return true;
}

static void prepare(workspace *w, vox_cpu_tile *tile) {
  const vox_job *job = &tile->job;
  const vox_plan *plan = job->plan;
  const vox_window *window = &plan->window;
  vox_arena arena = {tile->scratch, 0};
  lay_out(w, &arena, plan, tile->full_size);
  w->tile = tile;
  w->staged = vox_staged_box(window, plan->extent, &job->box);
  vox_stats_begin(&w->ends, tile, w->staged.start[0], w->staged.size[0]);
  w->along_y.stats = w->along_z.stats = w->ends.kernels;
  w->along_y.shape.counts = w->along_z.shape.counts = w->line_shape.counts = tile->is_mixed;
  w->along_y.shape.count = w->along_z.shape.count = w->staged.size[0] * job->items;
  w->along_y.shape.items = w->along_z.shape.items = w->line_shape.items = job->items;
  w->along_z.samples = 1;
  if (window->boundary == VOX_BOUNDARY_CROP) {
    w->along_y.cropped_extent = plan->extent[1];
    w->along_z.cropped_extent = plan->extent[2];
  }
  w->along_z.source = input_row_along_z;
  w->along_y.source = window->before[2] > 0 ? slice_row : input_row_along_y;
  w->line_shape.count = vox_row_values(job);
  vox_map_row(&w->line_map, job->box.start[0] - w->along_x.radius, job->box.size[0] + 2 * w->along_x.radius,
              vox_box_axis(&w->staged, plan->extent, 0), window->boundary);

  double samples = 1;
  for (int axis = 2; axis >= 0; --axis) {
    if (window->boundary == VOX_BOUNDARY_CONSTANT)
      vox_stats_load_constant(&w->ends, w->outside[axis], w->along_z.shape, samples);
    samples *= (double)vox_window_width(window, axis);
  }
}

static void keep_channels(workspace *w, int channels) {
  w->along_z.shape.channels = w->along_y.shape.channels = w->line_shape.channels = channels;
}

/* The third channel changes no result that had no need of it, so it does not matter where it starts. */
static void run(vox_cpu_tile *tile) {
  workspace w = {0};
  prepare(&w, tile);
  keep_channels(&w, (int)vox_min(w.line_shape.channels, VOX_STD_CHANNELS));
  if (finish_tile(&w) || !w.overflowed)
    return;
  keep_channels(&w, VOX_HUGE_STD_CHANNELS);
  finish_tile(&w);
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  workspace w;
  vox_arena arena = {NULL, 0};
  lay_out(&w, &arena, plan, size);
  return arena.used;
}

const vox_cpu_method vox_cpu_stats_sums = {
    .name = "sums", .scratch = scratch, .run = run, .takes_items = vox_takes_any_items};
const vox_cpu_method vox_cpu_stats_moments = {
    .name = "moments", .scratch = scratch, .run = run, .takes_items = vox_takes_any_items};
