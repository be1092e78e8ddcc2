/* Local NCC and SSIM of a tile, by merging the moments of parts of windows: along x by doubling, and along y
 * and z as rows and slices pass. Nothing is subtracted, so a NaN or an outlier reaches only the windows that
 * hold it. */
#include <string.h>

#include "cpu/counting.h"
#include "similarity/cpu/kernels.h"
#include "similarity/window_score.h"

/* Rows arrive in runs of one less than the window. A window is then the end of one run and the start of the
 * next, and both are built up a row at a time: three merges a row, whatever the width. */
typedef struct slider {
  int64_t width;
  char *rows; /* for each line of rows: one for each place in the window, and the start of the current run */
} slider;

typedef struct workspace {
  vox_cpu_tile *tile;
  const vox_similarity_operation *operation;
  const vox_real_kernels *real;
  const vox_similarity_real_kernels *kernels;
  vox_job images[2]; /* each has one of the two as its first input */
  vox_row_map maps[2];
  char *lines[2];
  uint8_t *flags, *other_flags;
  vox_pair_row voxels, runs, windows;
  int64_t row_bytes;
  slider down, deep;
  int64_t rows_done;
} workspace;

/* A merge may pass the end by a cache line. An odd number of them keeps the fields out of each other's sets.
 */
static vox_pair_row take_row(vox_arena *arena, int64_t count, int64_t real_size) {
  const int64_t bytes = vox_round_up(count * real_size, VOX_CACHE_LINE) | VOX_CACHE_LINE;
  return (vox_pair_row){vox_arena_take(arena, VOX_PAIR_FIELDS, (size_t)bytes), bytes / real_size};
}

static slider take_slider(const workspace *w, vox_arena *arena, int64_t width, int64_t lines) {
  return (slider){width, vox_arena_take(arena, width > 1 ? lines * (width + 1) : 1, (size_t)w->row_bytes)};
}

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                    int64_t real_size) {
  const int64_t width = vox_window_width(&plan->window, 0), length = size[0] + width - 1;
  for (int i = 0; i < 2; ++i) {
    w->maps[i].margin_sources = vox_arena_take(arena, 2 * width, sizeof *w->maps[i].margin_sources);
    w->lines[i] = vox_arena_take(arena, length, (size_t)real_size);
  }
  w->flags = vox_arena_take(arena, length, sizeof *w->flags);
  w->other_flags = vox_arena_take(arena, size[0], sizeof *w->other_flags);
  w->voxels = take_row(arena, length + VOX_CACHE_LINE / real_size, real_size);
  w->runs = take_row(arena, length + VOX_CACHE_LINE / real_size, real_size);
  w->windows = take_row(arena, size[0], real_size);
  w->row_bytes = VOX_PAIR_FIELDS * w->windows.pitch * real_size;
  w->down = take_slider(w, arena, vox_window_width(&plan->window, 1), 1);
  w->deep = take_slider(w, arena, vox_window_width(&plan->window, 2), size[1]);
}

static vox_pair_row row_of(const workspace *w, const slider *s, int64_t line, int64_t slot) {
  return (vox_pair_row){s->rows + (s->width > 1 ? line * (s->width + 1) + slot : 0) * w->row_bytes,
                        w->windows.pitch};
}

static vox_pair_row room_for(const workspace *w, const slider *s, int64_t line, int64_t i) {
  return row_of(w, s, line, i % s->width);
}

/* Takes in row i, which is in its room. If that completes a window, it is written to `window`. */
static void slide(const workspace *w, const slider *s, int64_t line, int64_t i, vox_pair_row window) {
  const int64_t run = s->width - 1, place = i % run, count = w->tile->job.box.size[0];
  const vox_pair_row row = room_for(w, s, line, i), start = row_of(w, s, line, s->width);
  if (i >= run) {
    if (place > 0)
      w->kernels->merge(start, place == 1 ? room_for(w, s, line, i - 1) : start, row, count);
    w->kernels->merge(window, room_for(w, s, line, i - run), place > 0 ? start : row, count);
  }
  for (int64_t k = i - 1; place == run - 1 && k > i - run; --k)
    w->kernels->merge(room_for(w, s, line, k), room_for(w, s, line, k), room_for(w, s, line, k + 1), count);
}

/* Returns false if the row lies beyond a constant or a cropped edge. */
static bool load_line(const workspace *w, int image, int64_t y, int64_t z) {
  const vox_job *job = &w->images[image];
  const int64_t row = vox_locate_input(job, 1, y), slice = vox_locate_input(job, 2, z);
  const bool is_inside = row != VOX_OUTSIDE && slice != VOX_OUTSIDE;
  if (is_inside)
    vox_load_row(w->lines[image], job, w->real, &w->maps[image], row, slice);
  else
    vox_fill_row(w->lines[image], w->real, w->maps[image].count, job->plan->window.value);
  return is_inside;
}

static void leave_out_other(const workspace *w, uint8_t *flags, int64_t first, int64_t count) {
  const vox_counted *other = &w->operation->other;
  w->real->leave_out(flags, w->lines[1] + first * w->real->size, count, other->padding[0], other->padding[1],
                     other->omits_nan);
}

static void start_row(const workspace *w, vox_pair_row row, int64_t y, int64_t z) {
  const vox_job *job = &w->tile->job;
  const vox_window *window = &job->plan->window;
  const int64_t first = job->box.start[0] - window->before[0], length = w->maps[0].count;
  load_line(w, 0, y, z);
  const bool is_inside = load_line(w, 1, y, z);
  if (w->tile->is_mixed)
    memcpy(w->flags, vox_counted_row(w->tile, first, length, y, z), (size_t)length);
  else
    memset(w->flags, 1, (size_t)length);
  if (w->operation->other.is_on && is_inside) {
    const bool is_constant = window->boundary == VOX_BOUNDARY_CONSTANT; /* such an edge always counts */
    const int64_t begin = is_constant ? vox_max(-first, 0) : 0,
                  end = is_constant ? vox_min(job->plan->extent[0] - first, length) : length;
    leave_out_other(w, w->flags + begin, begin, end - begin);
  }
  w->kernels->start(row, w->lines[0], w->lines[1], w->flags, length, w->operation->scale);
}

static vox_pair_row shifted(const workspace *w, vox_pair_row row, int64_t places) {
  return (vox_pair_row){row.fields + places * w->real->size, row.pitch};
}

/* Runs double in length, and take one more voxel for each further bit of the width, which is odd. */
static void merge_along_x(const workspace *w, vox_pair_row result, int64_t y, int64_t z) {
  const int64_t width = vox_window_width(&w->tile->job.plan->window, 0), length = w->maps[0].count;
  start_row(w, width > 1 ? w->voxels : result, y, z);
  int bit = 0;
  while (width >> (bit + 1))
    ++bit;
  for (int64_t run = 1; bit-- > 0;) {
    const vox_pair_row halves = run == 1 ? w->voxels : w->runs;
    w->kernels->merge(w->runs, halves, shifted(w, halves, run), length - 2 * run + 1);
    run *= 2;
    if (width >> bit & 1) {
      w->kernels->merge(bit ? w->runs : result, w->runs, shifted(w, w->voxels, run), length - run);
      ++run;
    }
  }
}

static double real_at(const workspace *w, const char *row, int64_t x) {
  return w->real->size == sizeof(float) ? ((const float *)row)[x] : ((const double *)row)[x];
}

/* Float64 holds the squares of every other type, so there the cause is a NaN or an infinity. */
static void settle_doubts(const workspace *w, double *scores, int64_t y, int64_t z) {
  const vox_job *job = &w->tile->job;
  const vox_pair_source source = vox_pair_source_of(job);
  const bool may_be_finite = job->inputs[0].type == VOX_FLOAT64 || job->inputs[1].type == VOX_FLOAT64 ||
                             (float)source.window.value != source.window.value;
  for (int64_t x = 0; x < job->box.size[0] && vox_progress_poll(w->tile->progress); ++x)
    if (scores[x] == VOX_DOUBTFUL)
      scores[x] =
          may_be_finite ? vox_score_window(&source, (const int64_t[]){job->box.start[0] + x, y, z}, 0) : NAN;
}

/* The executor deals with the voxels that the mask or the first image leaves out. */
static void put_missing_in_other(const workspace *w, vox_pair_row windows, int64_t y, int64_t z) {
  vox_cpu_tile *tile = w->tile;
  const vox_job *job = &tile->job;
  const int64_t first = job->box.start[0], count = job->box.size[0], radius = job->plan->window.before[0];
  load_line(w, 1, y, z);
  leave_out_other(w, memset(w->other_flags, 1, (size_t)count), radius, count);
  if (!memchr(w->other_flags, 0, (size_t)count))
    return;
  const uint8_t *counts = tile->is_mixed ? vox_counted_row(tile, first, count, y, z) : NULL;
  for (int64_t x = 0; x < count; ++x) {
    const bool is_filled =
        job->plan->counted.outside == VOX_OUTSIDE_FILL && real_at(w, windows.fields, x) > 0;
    if (w->other_flags[x] || (counts && !counts[x]) || is_filled)
      continue;
    const double value = vox_value_at(vox_view_at(&job->inputs[0], first + x, y, z), job->inputs[0].type, 0),
                 result = vox_result_without_other(&job->plan->counted, value,
                                                   real_at(w, w->lines[1], radius + x));
    tile->saw_nan |= tile->kernels->doubles.store[job->outputs[0].type](
        vox_view_at(&job->outputs[0], first + x, y, z), &result, 1, 1);
  }
}

/* Returns false, having stored nothing, if float32 left a doubt. */
static bool store_row(const workspace *w, vox_pair_row windows, int64_t y, int64_t z) {
  vox_cpu_tile *tile = w->tile;
  const int64_t count = tile->job.box.size[0];
  if (w->kernels->score(w->lines[0], windows, count, w->operation)) {
    if (w->real->size == sizeof(float))
      return false;
    settle_doubts(w, (double *)w->lines[0], y, z);
  }
  vox_store_row(tile, 0, w->real, w->lines[0], 1, y, z);
  if (tile->is_mixed && tile->job.plan->counted.outside == VOX_OUTSIDE_FILL) {
    w->real->leave_out(memset(w->flags, 1, (size_t)count), windows.fields, count, 0, 0, false);
    vox_put_flagged(tile, VOX_OUTSIDE_DEFAULT, w->flags, 0, y, z);
  }
  if (w->operation->other.is_on)
    put_missing_in_other(w, windows, y, z);
  return true;
}

/* Takes in slice k of those that the windows cover. Returns false on a doubt, or once the run is cancelled.
 */
static bool take_slice(workspace *w, int64_t k) {
  const vox_box *box = &w->tile->job.box;
  const int64_t *radius = w->tile->job.plan->window.before, z = box->start[2] + k - radius[2];
  for (int64_t i = 0; i < box->size[1] + 2 * radius[1]; ++i) {
    const int64_t line = i - 2 * radius[1];
    const vox_pair_row area = room_for(w, &w->deep, vox_max(line, 0), k);
    merge_along_x(w, radius[1] ? room_for(w, &w->down, 0, i) : area, box->start[1] + i - radius[1], z);
    if (radius[1])
      slide(w, &w->down, 0, i, area);
    if (line >= 0 && radius[2])
      slide(w, &w->deep, line, k, w->windows);
    const bool is_complete = line >= 0 && k >= 2 * radius[2];
    if (is_complete && !store_row(w, radius[2] ? w->windows : area, box->start[1] + line, z - radius[2]))
      return false;
    w->rows_done += is_complete;
    if (!vox_count_rows(w->tile, is_complete))
      return false;
  }
  return true;
}

/* Returns how many rows it has stored. */
static int64_t run_in(vox_cpu_tile *tile, const int64_t full_size[3], bool in_float) {
  const vox_job *job = &tile->job;
  const vox_window *window = &job->plan->window;
  const vox_similarity_kernels *kernels = vox_similarity_kernels_for(tile->kernels->set);
  workspace w = {.tile = tile,
                 .operation = vox_similarity_of(job->plan),
                 .real = in_float ? &tile->kernels->floats : &tile->kernels->doubles,
                 .kernels = in_float ? &kernels->floats : &kernels->doubles,
                 .images = {*job, *job}};
  lay_out(&w, &(vox_arena){tile->scratch, 0}, job->plan, full_size, w.real->size);
  for (int i = 0; i < 2; ++i) {
    const vox_view *image = &job->inputs[i];
    w.images[i].inputs[0] = *image;
    vox_map_row(&w.maps[i], job->box.start[0] - window->before[0], job->box.size[0] + 2 * window->before[0],
                vox_box_axis(&image->box, image->extent, 0), window->boundary);
  }
  for (int64_t k = 0; k < job->box.size[2] + 2 * window->before[2] && take_slice(&w, k);)
    ++k;
  return w.rows_done;
}

static int64_t bytes_for(const vox_plan *plan, const int64_t size[3], int64_t real_size) {
  workspace w;
  vox_arena arena = {NULL, 0};
  lay_out(&w, &arena, plan, size, real_size);
  return arena.used;
}

/* After a doubt, the slices that are left are taken in float64. Half their width at a time fits the same
 * scratch. */
static void run_float(vox_cpu_tile *tile) {
  const vox_box *box = &tile->job.box;
  const int64_t *full = tile->full_size, half[3] = {vox_divide_up(full[0], 2), full[1], full[2]};
  const int64_t rows = box->size[1] * box->size[2], done = run_in(tile, full, true);
  if (done == rows)
    return;
  vox_cpu_tile rest = *tile;
  rest.is_inner = true;
  rest.uncounted = 0;
  rest.job.box.start[2] += done / box->size[1];
  rest.job.box.size[2] -= done / box->size[1];
  for (int64_t x = 0; x < box->size[0] && !tile->progress->cancelled; x += half[0]) {
    rest.job.box.start[0] = box->start[0] + x;
    rest.job.box.size[0] = vox_min(half[0], box->size[0] - x);
    run_in(&rest, half, false);
  }
  tile->saw_nan |= rest.saw_nan;
  vox_count_rows(tile, rows - done);
}

static int64_t float_scratch(const vox_plan *plan, const int64_t size[3]) {
  return vox_max(
      bytes_for(plan, size, sizeof(float)),
      bytes_for(plan, (const int64_t[]){vox_divide_up(size[0], 2), size[1], size[2]}, sizeof(double)));
}

static void run_double(vox_cpu_tile *tile) { run_in(tile, tile->full_size, false); }

static int64_t double_scratch(const vox_plan *plan, const int64_t size[3]) {
  return bytes_for(plan, size, sizeof(double));
}

const vox_cpu_method vox_cpu_similarity_float = {
    .name = "merges", .scratch = float_scratch, .run = run_float};
const vox_cpu_method vox_cpu_similarity_double = {
    .name = "merges-float64", .scratch = double_scratch, .run = run_double};
