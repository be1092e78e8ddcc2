/* Separable convolution of a tile. Rows filtered along x roll through one ring, and slices filtered along x
 * and y through another, so each input voxel is read once and z costs no more than x. Where
 * some voxels do not count, a row holds the sums of those that do, and after them the sums of their weights.
 */
#include "separable/separable.h"

#include "cpu/counting.h"
#include "separable/cpu/ring.h"

enum { ROWS_AHEAD = 2 };

static const vox_upcoming NOTHING = {0};

typedef struct workspace {
  const vox_cpu_tile *tile;
  const vox_real_kernels *real;
  const void *weights[3];
  int64_t row_length, row_bytes;
  int64_t first_weight, summed; /* in a row: where the weights start, and where all that is summed ends */
  uint8_t *is_empty;
  vox_row_map map;
  char *line;
  int64_t line_length;
  void *results[VOX_BAND];
  const void **shifted_lines;
  vox_ring rows, slices;
} workspace;

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                    int64_t real_size) {
  const int64_t width = vox_window_width(&plan->window, 0);
  const int64_t padded = vox_padded(size[0] * plan->row_items), parts = plan->counted.is_on ? 2 : 1;
  w->row_length = parts * padded;
  w->line_length = padded + width * plan->row_items;
  w->row_bytes = w->row_length * real_size;
  w->map.margin_sources = vox_arena_take(arena, 2 * width, sizeof *w->map.margin_sources);
  w->line = vox_arena_take(arena, parts * w->line_length, (size_t)real_size);
  w->is_empty = vox_arena_take(arena, (parts - 1) * size[0], sizeof *w->is_empty);
  for (int i = 0; i < VOX_BAND; ++i)
    w->results[i] = vox_arena_take(arena, 1, (size_t)w->row_bytes);
  w->shifted_lines = vox_arena_take(arena, width, sizeof *w->shifted_lines);
  /* The odd lines keep neighbouring rows and slices out of each other's cache sets. */
  vox_lay_out_ring(&w->rows, arena, plan, size, 1, w->row_bytes + VOX_CACHE_LINE);
  const bool filters_z = vox_window_width(&plan->window, 2) > 1;
  vox_lay_out_ring(&w->slices, arena, plan, size, 2,
                   filters_z ? size[1] * w->row_bytes + 5 * VOX_CACHE_LINE : 0);
}

/* Filters along x the input row that position i of the row ring wants. */
static void filter_row(const workspace *w, const vox_job *job, void *row, int64_t i, int64_t z) {
  const int64_t width = vox_window_width(&job->plan->window, 0);
  const int64_t size = w->real->size;
  char *line = width > 1 ? w->line : row, *row_weights = (char *)row + w->first_weight * size;
  vox_load_row(line, job, w->real, &w->map, w->rows.fill[i], w->slices.fill[z]);
  if (w->tile->is_mixed)
    w->real->weigh(line, width > 1 ? line + w->line_length * size : row_weights,
                   vox_counted_places(w->tile, &w->map, w->rows.fill[i], w->slices.fill[z]), w->map.count);
  if (width == 1)
    return;
  vox_upcoming upcoming;
  upcoming.count = 0;
  if (i + ROWS_AHEAD < job->box.size[1] + w->rows.width - 1)
    vox_expect_load(&upcoming, job, w->rows.fill[i + ROWS_AHEAD], w->slices.fill[z]);
  w->real->weighted_sum(row, w->shifted_lines, 0, w->weights[0], width, vox_row_values(job), &upcoming);
  if (w->tile->is_mixed)
    w->real->weighted_sum(row_weights, w->shifted_lines, w->line_length, w->weights[0], width,
                          vox_row_values(job), &NOTHING);
}

static void sum_group(const workspace *w, void *const *sums, const vox_row_group *group,
                      const vox_upcoming *upcoming) {
  const vox_ring *r = group->axis == 1 ? &w->rows : &w->slices;
  vox_sum_ring(r, w->real, sums, group->place[group->axis],
               group->axis == 1 ? 0 : group->place[1] * w->row_length, w->weights[group->axis], w->summed,
               upcoming);
}

/* This and the next two return false once the run is cancelled. */
static bool store_results(const workspace *w, vox_cpu_tile *tile, const vox_row_group *group) {
  const vox_job *job = &tile->job;
  const vox_separable_operation *operation = job->plan->operation;
  for (int i = 0; i < group->count; ++i) {
    const int64_t y = vox_index_in_image(job, group, 1, i), z = vox_index_in_image(job, group, 2, i);
    const bool has_empty =
        tile->is_mixed &&
        w->real->normalize(w->results[i], (char *)w->results[i] + w->first_weight * w->real->size,
                           w->is_empty, job->box.size[0], operation->gain);
    vox_store_row(tile, 0, w->real, w->results[i], operation->gain, y, z);
    if (has_empty)
      vox_put_flagged(tile, VOX_OUTSIDE_DEFAULT, w->is_empty, 1, y, z);
  }
  return vox_count_rows(tile, group->count);
}

static bool finish_group(const workspace *w, vox_cpu_tile *tile, const vox_row_group *group) {
  const vox_job *job = &tile->job;
  vox_upcoming upcoming;
  upcoming.count = 0;
  for (int i = 0; i < group->count && !tile->is_mixed; ++i)
    vox_expect_store(&upcoming, job, vox_index_in_image(job, group, 1, i),
                     vox_index_in_image(job, group, 2, i));
  sum_group(w, w->results, group, &upcoming);
  return store_results(w, tile, group);
}

/* Filters along x and y the input slice that position z of the slice ring wants. With nothing to do along z,
 * the rows go straight to the output. */
static bool filter_slice(const workspace *w, vox_cpu_tile *tile, int64_t z) {
  const vox_job *job = &tile->job;
  const vox_ring *rows = &w->rows;
  const bool is_result = w->slices.width == 1;
  for (int64_t y = 0, i = 0; y < job->box.size[1]; y += rows->band) {
    const vox_row_group group = {1, {0, y, z}, vox_min(rows->band, job->box.size[1] - y)};
    void *filtered[VOX_BAND];
    for (int k = 0; k < VOX_BAND; ++k)
      filtered[k] =
          is_result || k >= group.count ? w->results[k] : (char *)w->slices.item[z] + (y + k) * w->row_bytes;
    for (; i < y + group.count + rows->width - 1; ++i)
      if (rows->width == 1 || rows->fill[i] != VOX_NOTHING_TO_FILL) {
        /* A wide window takes in much before it finishes anything. */
        if (i % VOX_BAND == 0 && !vox_progress_poll(tile->progress))
          return false;
        filter_row(w, job, rows->width > 1 ? (void *)rows->item[i] : filtered[0], i, z);
      }
    if (is_result && !(rows->width > 1 ? finish_group : store_results)(w, tile, &group))
      return false;
    if (!is_result && rows->width > 1)
      sum_group(w, filtered, &group, &NOTHING);
  }
  return true;
}

/* Under crop it stays as zeros. */
static void fill_outside(const workspace *w, const vox_ring *r, double value, double weight) {
  for (int64_t row = 0; row + w->row_bytes <= r->slot_bytes; row += w->row_bytes) {
    vox_fill_row((char *)r->outside + row, w->real, w->row_length, value);
    vox_fill_row((char *)r->outside + row + w->first_weight * w->real->size, w->real, w->first_weight,
                 weight);
  }
}

static void prepare(workspace *w, const vox_cpu_tile *tile) {
  const vox_job *job = &tile->job;
  const vox_window *window = &job->plan->window;
  const vox_separable_operation *operation = job->plan->operation;
  const int64_t real_size = w->real->size, width = vox_window_width(window, 0);
  vox_arena arena = {tile->scratch, 0};
  lay_out(w, &arena, job->plan, tile->full_size, real_size);
  double weight_sum[3];
  for (int axis = 0; axis < 3; ++axis) {
    const int given = vox_turned_axis(axis, tile->row_axis);
    w->weights[axis] = real_size == sizeof(float) ? (const void *)operation->float_weights[given]
                                                  : (const void *)operation->weights[given];
    weight_sum[axis] = operation->weight_sum[given];
  }
  vox_map_row(&w->map, job->box.start[0] - window->before[0], job->box.size[0] + width - 1,
              vox_box_axis(&job->inputs[0].box, job->inputs[0].extent, 0), window->boundary);
  for (int64_t k = 0; k < width; ++k)
    w->shifted_lines[k] = w->line + k * job->items * real_size;
  vox_schedule_ring(&w->rows, job, 1);
  vox_schedule_ring(&w->slices, job, 2);
  w->first_weight = tile->is_mixed ? vox_padded(vox_row_values(job)) : 0;
  w->summed = w->first_weight + vox_row_values(job);
  if (window->boundary == VOX_BOUNDARY_CONSTANT) {
    fill_outside(w, &w->rows, window->value * weight_sum[0], weight_sum[0]);
    fill_outside(w, &w->slices, window->value * weight_sum[0] * weight_sum[1], weight_sum[0] * weight_sum[1]);
  }
}

static void run(vox_cpu_tile *tile, const vox_real_kernels *real) {
  workspace w = {.tile = tile, .real = real};
  prepare(&w, tile);
  const int64_t *size = tile->job.box.size;
  const vox_ring *slices = &w.slices;
  for (int64_t z = 0, i = 0; z < size[2]; z += slices->band) {
    const int64_t count = vox_min(slices->band, size[2] - z);
    for (; i < z + count + slices->width - 1; ++i)
      if (slices->fill[i] != VOX_NOTHING_TO_FILL && !filter_slice(&w, tile, i))
        return;
    for (int64_t y = 0; y < size[1] && slices->width > 1; ++y)
      if (!finish_group(&w, tile, &(vox_row_group){2, {0, y, z}, count}))
        return;
  }
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3], int64_t real_size) {
  workspace w;
  vox_arena arena = {NULL, 0};
  lay_out(&w, &arena, plan, size, real_size);
  return arena.used;
}

static int64_t float_scratch(const vox_plan *plan, const int64_t size[3]) {
  return scratch(plan, size, sizeof(float));
}
static int64_t double_scratch(const vox_plan *plan, const int64_t size[3]) {
  return scratch(plan, size, sizeof(double));
}
static void run_float(vox_cpu_tile *tile) { run(tile, &tile->kernels->floats); }
static void run_double(vox_cpu_tile *tile) { run(tile, &tile->kernels->doubles); }

const vox_cpu_method vox_cpu_separable_float = {
    .name = "separable", .scratch = float_scratch, .run = run_float, .takes_items = vox_takes_any_items};
const vox_cpu_method vox_cpu_separable_double = {.name = "separable-float64",
                                                 .scratch = double_scratch,
                                                 .run = run_double,
                                                 .takes_items = vox_takes_any_items};
