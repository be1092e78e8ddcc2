/* The gradient's magnitude or the Laplacian of a tile, through the rings of a separable convolution. A row
 * has parts side by side: what has only been smoothed so far, and then the terms of the axes that it has
 * passed. */
#include "separable/derivatives.h"

#include "separable/cpu/kernels.h"
#include "separable/cpu/ring.h"

enum { MOST_PARTS = 3, ROWS_AHEAD = 2 };

static const vox_upcoming NOTHING = {0};

typedef struct workspace {
  vox_cpu_tile *tile;
  const vox_derivatives_operation *operation;
  const vox_real_kernels *real;
  const vox_gaussian_real_kernels *kernels;
  const void *weights[2][3];
  int64_t part, part_bytes;
  int row_terms, slice_terms;
  vox_row_map map;
  char *line;
  const void **shifted_lines;
  char *results[VOX_BAND];
  vox_ring rows, slices;
} workspace;

static int64_t slice_row_bytes(const workspace *w) { return (1 + w->slice_terms) * w->part_bytes; }

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                    int64_t real_size) {
  const int64_t width = vox_window_width(&plan->window, 0);
  w->operation = plan->operation;
  w->part = vox_padded(size[0] * plan->row_items);
  w->part_bytes = w->part * real_size;
  w->row_terms = vox_has_term(plan, 0);
  w->slice_terms = w->row_terms + vox_has_term(plan, 1);
  if (w->operation->combination == VOX_SUM_OF_TERMS)
    w->slice_terms = w->slice_terms > 0;
  w->map.margin_sources = vox_arena_take(arena, 2 * width, sizeof *w->map.margin_sources);
  w->line = vox_arena_take(arena, w->part + width * plan->row_items, (size_t)real_size);
  w->shifted_lines = vox_arena_take(arena, width, sizeof *w->shifted_lines);
  for (int i = 0; i < VOX_BAND; ++i)
    w->results[i] = vox_arena_take(arena, MOST_PARTS, (size_t)w->part_bytes);
  /* The odd lines keep neighbouring rows and slices out of each other's cache sets. */
  vox_lay_out_ring(&w->rows, arena, plan, size, 1, (1 + w->row_terms) * w->part_bytes + VOX_CACHE_LINE);
  vox_lay_out_ring(&w->slices, arena, plan, size, 2,
                   vox_has_term(plan, 2) ? size[1] * slice_row_bytes(w) + 5 * VOX_CACHE_LINE : 0);
}

/* Filters along x the input row that position i of the row ring wants. */
static void filter_row(const workspace *w, char *row, int64_t i, int64_t z) {
  const vox_job *job = &w->tile->job;
  vox_load_row(w->row_terms ? w->line : row, job, w->real, &w->map, w->rows.fill[i], w->slices.fill[z]);
  if (!w->row_terms)
    return;
  vox_upcoming upcoming;
  upcoming.count = 0;
  if (i + ROWS_AHEAD < job->box.size[1] + w->rows.width - 1)
    vox_expect_load(&upcoming, job, w->rows.fill[i + ROWS_AHEAD], w->slices.fill[z]);
  for (int kind = 0; kind < 2; ++kind)
    w->real->weighted_sum(row + kind * w->part_bytes, w->shifted_lines, 0, w->weights[kind][0],
                          vox_window_width(&job->plan->window, 0), vox_row_values(job),
                          kind == 0 ? &upcoming : &NOTHING);
}

/* Sums one part of the group's windows into a part of these rows. */
static void sum_part(const workspace *w, const vox_row_group *group, int kind, int from, char *const *rows,
                     int to, const vox_upcoming *upcoming) {
  void *sums[VOX_BAND];
  for (int i = 0; i < VOX_BAND; ++i)
    sums[i] = rows[i] + to * w->part_bytes;
  const int64_t first_part = group->axis == 1 ? 0 : group->place[1] * (1 + w->slice_terms);
  vox_sum_ring(group->axis == 1 ? &w->rows : &w->slices, w->real, sums, group->place[group->axis],
               (first_part + from) * w->part, w->weights[kind][group->axis], vox_row_values(&w->tile->job),
               upcoming);
}

static void sum_along_y(const workspace *w, const vox_row_group *group, char *const *rows) {
  const bool goes_on = w->slices.width > 1, merges = goes_on && w->row_terms == w->slice_terms;
  for (int part = !goes_on; part <= w->row_terms; ++part)
    sum_part(w, group, VOX_SMOOTHING, part, rows, part, &NOTHING);
  sum_part(w, group, VOX_DERIVATIVE, 0, merges ? w->results : rows, 1 + w->row_terms, &NOTHING);
  for (int i = 0; merges && i < group->count; ++i) {
    void *const terms[2] = {rows[i] + w->part_bytes, w->results[i] + 2 * w->part_bytes};
    w->kernels->combine(terms[0], terms, 2, vox_row_values(&w->tile->job), VOX_SUM_OF_TERMS);
  }
}

/* Of the terms in these parts of the results. This and the next two return false once the run is cancelled.
 */
static bool store_results(const workspace *w, const vox_row_group *group, int first, int count) {
  const vox_job *job = &w->tile->job;
  for (int i = 0; i < group->count; ++i) {
    void *terms[MOST_PARTS] = {NULL};
    for (int k = 0; k < count; ++k)
      terms[k] = w->results[i] + (first + k) * w->part_bytes;
    w->kernels->combine(terms[0], terms, count, vox_row_values(job), w->operation->combination);
    vox_store_row(w->tile, 0, w->real, terms[0], w->operation->gain, vox_index_in_image(job, group, 1, i),
                  vox_index_in_image(job, group, 2, i));
  }
  return vox_count_rows(w->tile, group->count);
}

static bool finish_along_z(const workspace *w, const vox_row_group *group) {
  const vox_job *job = &w->tile->job;
  vox_upcoming upcoming;
  upcoming.count = 0;
  for (int i = 0; i < group->count; ++i)
    vox_expect_store(&upcoming, job, vox_index_in_image(job, group, 1, i),
                     vox_index_in_image(job, group, 2, i));
  sum_part(w, group, VOX_DERIVATIVE, 0, w->results, 0, &upcoming);
  for (int part = 1; part <= w->slice_terms; ++part)
    sum_part(w, group, VOX_SMOOTHING, part, w->results, part, &NOTHING);
  return store_results(w, group, 0, 1 + w->slice_terms);
}

/* Filters along x and y the input slice that position z of the slice ring wants. With nothing to do along z,
 * the rows go straight to the output. */
static bool filter_slice(const workspace *w, int64_t z) {
  const vox_ring *rows = &w->rows;
  const int64_t height = w->tile->job.box.size[1];
  const bool is_result = w->slices.width == 1;
  for (int64_t y = 0, i = 0; y < height; y += rows->band) {
    const vox_row_group group = {1, {0, y, z}, vox_min(rows->band, height - y)};
    char *filtered[VOX_BAND];
    for (int k = 0; k < VOX_BAND; ++k)
      filtered[k] = is_result || k >= group.count ? w->results[k]
                                                  : (char *)w->slices.item[z] + (y + k) * slice_row_bytes(w);
    for (; i < y + group.count + rows->width - 1; ++i)
      if (rows->width == 1 || rows->fill[i] != VOX_NOTHING_TO_FILL) {
        if (i % VOX_BAND == 0 && !vox_progress_poll(w->tile->progress))
          return false;
        filter_row(w, rows->width > 1 ? (char *)rows->item[i] : filtered[0], i, z);
      }
    if (rows->width > 1)
      sum_along_y(w, &group, filtered);
    if (is_result && !store_results(w, &group, 1, w->row_terms + (rows->width > 1)))
      return false;
  }
  return true;
}

/* Its terms stay as zeros. */
static void fill_outside(const workspace *w, const vox_ring *r, int64_t row_bytes, double value) {
  for (int64_t row = 0; row + row_bytes <= r->slot_bytes; row += row_bytes)
    vox_fill_row((char *)r->outside + row, w->real, w->part, value);
}

static void prepare(workspace *w) {
  const vox_job *job = &w->tile->job;
  const vox_window *window = &job->plan->window;
  const int64_t real_size = w->real->size, width = vox_window_width(window, 0);
  vox_arena arena = {w->tile->scratch, 0};
  lay_out(w, &arena, job->plan, w->tile->full_size, real_size);
  for (int kind = 0; kind < 2; ++kind)
    for (int axis = 0; axis < 3; ++axis) {
      const int given = vox_turned_axis(axis, w->tile->row_axis);
      w->weights[kind][axis] = real_size == sizeof(float)
                                   ? (const void *)w->operation->float_weights[kind][given]
                                   : (const void *)w->operation->weights[kind][given];
    }
  vox_map_row(&w->map, job->box.start[0] - window->before[0], job->box.size[0] + width - 1,
              vox_box_axis(&job->inputs[0].box, job->inputs[0].extent, 0), window->boundary);
  for (int64_t k = 0; k < width; ++k)
    w->shifted_lines[k] = w->line + k * job->items * real_size;
  vox_schedule_ring(&w->rows, job, 1);
  vox_schedule_ring(&w->slices, job, 2);
  if (window->boundary == VOX_BOUNDARY_CONSTANT) {
    const double after_x = window->value / (1 + w->row_terms);
    fill_outside(w, &w->rows, (1 + w->row_terms) * w->part_bytes, after_x);
    fill_outside(w, &w->slices, slice_row_bytes(w), after_x / (1 + vox_has_term(job->plan, 1)));
  }
}

static void run(vox_cpu_tile *tile, const vox_real_kernels *real) {
  workspace w = {.tile = tile, .real = real, .kernels = vox_gaussian_kernels_like(real)};
  prepare(&w);
  const int64_t *size = tile->job.box.size;
  const vox_ring *slices = &w.slices;
  for (int64_t z = 0, i = 0; z < size[2]; z += slices->band) {
    const int64_t count = vox_min(slices->band, size[2] - z);
    for (; i < z + count + slices->width - 1; ++i)
      if (slices->fill[i] != VOX_NOTHING_TO_FILL && !filter_slice(&w, i))
        return;
    for (int64_t y = 0; y < size[1] && slices->width > 1; ++y)
      if (!finish_along_z(&w, &(vox_row_group){2, {0, y, z}, count}))
        return;
  }
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  workspace w;
  vox_arena arena = {NULL, 0};
  lay_out(&w, &arena, plan, size, plan->cpu == &vox_cpu_derivatives_float ? sizeof(float) : sizeof(double));
  return arena.used;
}

static void run_float(vox_cpu_tile *tile) { run(tile, &tile->kernels->floats); }
static void run_double(vox_cpu_tile *tile) { run(tile, &tile->kernels->doubles); }

const vox_cpu_method vox_cpu_derivatives_float = {
    .name = "fused", .scratch = scratch, .run = run_float, .takes_items = vox_takes_any_items};
const vox_cpu_method vox_cpu_derivatives_double = {
    .name = "fused-float64", .scratch = scratch, .run = run_double, .takes_items = vox_takes_any_items};
