/* Separable convolution of a tile. Rows filtered along x roll through one ring, and slices filtered along x
 * and y through another, so each input voxel is read once and z costs no more than x. Where
 * some voxels do not count, a row holds the sums of those that do, and after them the sums of their weights.
 */
#include "separable/separable.h"

#include "cpu/counting.h"

enum { NOTHING_TO_FILL = VOX_OUTSIDE, ROWS_AHEAD = 2 };

static const vox_upcoming NOTHING = {0};

/* The rows or slices that the window passes over, in order. Those that the edge rule repeats are filtered
 * once, so a window wider than the image takes no more slots than the image has. */
typedef struct ring {
  int64_t width, band; /* the window, and how many of them are summed at once */
  int64_t slots, slot_bytes;
  char *storage;
  int64_t *slot_keys;
  const void **item; /* where each position is found */
  int64_t *fill;     /* what to filter into it when the window reaches it: a place in the input's buffer */
  void *outside;     /* the item beyond a constant edge */
} ring;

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
  ring rows, slices;
} workspace;

static void lay_out_ring(ring *r, vox_arena *arena, const vox_plan *plan, const int64_t size[3], int axis,
                         int64_t slot_bytes) {
  r->width = vox_window_width(&plan->window, axis);
  /* Bands round differently, so the tile has no say in this. */
  r->band = r->width >= VOX_LOWEST_BAND && plan->output_extent[axis] > 1 ? VOX_BAND : 1;
  r->slots = vox_min(r->width + r->band - 1, plan->extent[axis]);
  r->slot_bytes = slot_bytes;
  r->storage = vox_arena_take(arena, r->slots, (size_t)slot_bytes);
  r->slot_keys = vox_arena_take(arena, r->slots, sizeof *r->slot_keys);
  r->item = vox_arena_take(arena, size[axis] + r->width + VOX_BAND, sizeof *r->item);
  r->fill = vox_arena_take(arena, size[axis] + r->width, sizeof *r->fill);
  r->outside = vox_arena_take(
      arena, plan->window.boundary == VOX_BOUNDARY_CONSTANT || plan->window.boundary == VOX_BOUNDARY_CROP,
      (size_t)slot_bytes);
}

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
  lay_out_ring(&w->rows, arena, plan, size, 1, w->row_bytes + VOX_CACHE_LINE);
  const bool filters_z = vox_window_width(&plan->window, 2) > 1;
  lay_out_ring(&w->slices, arena, plan, size, 2, filters_z ? size[1] * w->row_bytes + 5 * VOX_CACHE_LINE : 0);
}

static void schedule_ring(ring *r, const vox_job *job, int axis) {
  const vox_window *window = &job->plan->window;
  /* Within one band of windows the places in the buffer are consecutive, except where it wraps. */
  const bool keyed_by_position = window->boundary == VOX_BOUNDARY_WRAP && r->slots < job->plan->extent[axis];
  for (int64_t slot = 0; slot < r->slots; ++slot)
    r->slot_keys[slot] = -1;
  const int64_t count = job->box.size[axis] + r->width - 1;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t place = vox_locate_input(job, axis, job->box.start[axis] - window->before[axis] + i);
    r->item[i] = r->outside;
    r->fill[i] = NOTHING_TO_FILL;
    if (place == VOX_OUTSIDE)
      continue;
    const int64_t key = keyed_by_position ? i : place, slot = key % r->slots;
    r->item[i] = r->storage + slot * r->slot_bytes;
    if (r->slot_keys[slot] != key)
      r->fill[i] = place;
    r->slot_keys[slot] = key;
  }
  /* The last band may pass the tile's end, with sums that are not kept. */
  for (int64_t i = count; i < count + r->band - 1; ++i)
    r->item[i] = r->item[count - 1];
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

/* Neighbouring rows of the tile along one axis, y or z: no more than the ring's band. */
typedef struct row_group {
  int axis;
  int64_t place[3], count;
} row_group;

static void sum_group(const workspace *w, void *const *sums, const row_group *group,
                      const vox_upcoming *upcoming) {
  const ring *r = group->axis == 1 ? &w->rows : &w->slices;
  const void *const *items = r->item + group->place[group->axis], *weights = w->weights[group->axis];
  const vox_column column = {group->axis == 1 ? 0 : group->place[1] * w->row_length, 0};
  if (r->band > 1)
    w->real->sum_band(sums,
                      &(vox_band){.rows = items,
                                  .columns = &column,
                                  .weights = weights,
                                  .width = 1,
                                  .height = r->width,
                                  .column_count = 1,
                                  .weight_step = 1},
                      w->summed, upcoming);
  else
    w->real->weighted_sum(sums[0], items, column.offset, weights, r->width, w->summed, upcoming);
}

static int64_t index_in_image(const vox_job *job, const row_group *group, int axis, int i) {
  return job->box.start[axis] + group->place[axis] + (axis == group->axis ? i : 0);
}

/* This and the next two return false once the run is cancelled. */
static bool store_results(const workspace *w, vox_cpu_tile *tile, const row_group *group) {
  const vox_job *job = &tile->job;
  const vox_separable_operation *operation = job->plan->operation;
  for (int i = 0; i < group->count; ++i) {
    const int64_t y = index_in_image(job, group, 1, i), z = index_in_image(job, group, 2, i);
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

static bool finish_group(const workspace *w, vox_cpu_tile *tile, const row_group *group) {
  const vox_job *job = &tile->job;
  vox_upcoming upcoming;
  upcoming.count = 0;
  for (int i = 0; i < group->count && !tile->is_mixed; ++i)
    vox_expect_store(&upcoming, job, index_in_image(job, group, 1, i), index_in_image(job, group, 2, i));
  sum_group(w, w->results, group, &upcoming);
  return store_results(w, tile, group);
}

/* Filters along x and y the input slice that position z of the slice ring wants. With nothing to do along z,
 * the rows go straight to the output. */
static bool filter_slice(const workspace *w, vox_cpu_tile *tile, int64_t z) {
  const vox_job *job = &tile->job;
  const ring *rows = &w->rows;
  const bool is_result = w->slices.width == 1;
  for (int64_t y = 0, i = 0; y < job->box.size[1]; y += rows->band) {
    const row_group group = {1, {0, y, z}, vox_min(rows->band, job->box.size[1] - y)};
    void *filtered[VOX_BAND];
    for (int k = 0; k < VOX_BAND; ++k)
      filtered[k] =
          is_result || k >= group.count ? w->results[k] : (char *)w->slices.item[z] + (y + k) * w->row_bytes;
    for (; i < y + group.count + rows->width - 1; ++i)
      if (rows->width == 1 || rows->fill[i] != NOTHING_TO_FILL) {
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
static void fill_outside(const workspace *w, const ring *r, double value, double weight) {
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
  schedule_ring(&w->rows, job, 1);
  schedule_ring(&w->slices, job, 2);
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
  const ring *slices = &w.slices;
  for (int64_t z = 0, i = 0; z < size[2]; z += slices->band) {
    const int64_t count = vox_min(slices->band, size[2] - z);
    for (; i < z + count + slices->width - 1; ++i)
      if (slices->fill[i] != NOTHING_TO_FILL && !filter_slice(&w, tile, i))
        return;
    for (int64_t y = 0; y < size[1] && slices->width > 1; ++y)
      if (!finish_group(&w, tile, &(row_group){2, {0, y, z}, count}))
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
