/* Separable convolution of a tile. Rows filtered along x roll through one ring, and slices filtered along x
 * and y through another, so each input voxel is read once and z costs no more than x. */
#include "ops/separable.h"

#include "cpu/rows.h"

/* Keeps neighbouring rows and slices out of each other's cache sets. */
enum { CACHE_LINE = 64, NOTHING_TO_FILL = -1 };

/* The rows or slices that the window passes over, in order. Those that the edge rule repeats are filtered
 * once, so a window wider than the image takes no more slots than the image has. */
typedef struct ring {
  int64_t width, slots, slot_bytes;
  char *storage;
  int64_t *slot_keys;
  const void **item; /* where each position is found */
  int64_t *fill;     /* what to filter into it when the window reaches it: a place in the input's buffer */
  void *outside;     /* the item beyond a constant edge */
} ring;

typedef struct workspace {
  const vox_real_kernels *real;
  const void *weights[3];
  int64_t row_bytes;
  vox_row_map map;
  char *line, *result;
  const void **shifted_lines;
  ring rows, slices;
} workspace;

static void lay_out_ring(ring *r, vox_arena *arena, const vox_plan *plan, const int64_t size[3], int axis,
                         int64_t slot_bytes) {
  r->width = vox_window_width(&plan->window, axis);
  r->slots = vox_min(r->width, plan->extent[axis]);
  r->slot_bytes = slot_bytes;
  r->storage = vox_arena_take(arena, r->slots, (size_t)slot_bytes);
  r->slot_keys = vox_arena_take(arena, r->slots, sizeof *r->slot_keys);
  r->item = vox_arena_take(arena, size[axis] + r->width, sizeof *r->item);
  r->fill = vox_arena_take(arena, size[axis] + r->width, sizeof *r->fill);
  r->outside = vox_arena_take(arena, plan->window.boundary == VOX_BOUNDARY_CONSTANT, (size_t)slot_bytes);
}

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                    int64_t real_size) {
  const int64_t width = vox_window_width(&plan->window, 0);
  w->row_bytes = vox_padded(size[0]) * real_size;
  w->map.margin_sources = vox_arena_take(arena, 2 * width, sizeof *w->map.margin_sources);
  w->line = vox_arena_take(arena, vox_padded(size[0]) + width, (size_t)real_size);
  w->result = vox_arena_take(arena, 1, (size_t)w->row_bytes);
  w->shifted_lines = vox_arena_take(arena, width, sizeof *w->shifted_lines);
  lay_out_ring(&w->rows, arena, plan, size, 1, w->row_bytes + CACHE_LINE);
  const bool filters_z = vox_window_width(&plan->window, 2) > 1;
  lay_out_ring(&w->slices, arena, plan, size, 2, filters_z ? size[1] * w->row_bytes + 5 * CACHE_LINE : 0);
}

static void schedule_ring(ring *r, const vox_job *job, int axis) {
  const vox_window *window = &job->plan->window;
  /* Within one window the places in the buffer are consecutive, except where it wraps. */
  const bool keyed_by_position = window->boundary == VOX_BOUNDARY_WRAP && r->width < job->plan->extent[axis];
  for (int64_t slot = 0; slot < r->slots; ++slot)
    r->slot_keys[slot] = -1;
  for (int64_t i = 0; i < job->box.size[axis] + r->width - 1; ++i) {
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
}

static void filter_row(const workspace *w, const vox_job *job, void *row, int64_t y, int64_t z) {
  const int64_t width = vox_window_width(&job->plan->window, 0);
  vox_load_row(width > 1 ? w->line : row, job, w->real, &w->map, y, z);
  if (width > 1)
    w->real->weighted_sum(row, w->shifted_lines, 0, w->weights[0], width, job->box.size[0]);
}

/* This and the next return false once the run is cancelled. */
static bool store_result(const workspace *w, vox_cpu_tile *tile, int64_t y, int64_t z) {
  const vox_separable_operation *operation = tile->job.plan->operation;
  const int64_t *start = tile->job.box.start;
  vox_store_row(tile, 0, w->real, w->result, operation->gain, start[1] + y, start[2] + z);
  return vox_count_rows(tile, 1);
}

/* Filters along x and y the input slice that position z of the slice ring wants. With nothing to do along z,
 * the rows go straight to the output. */
static bool filter_slice(const workspace *w, vox_cpu_tile *tile, int64_t z) {
  const vox_job *job = &tile->job;
  const ring *rows = &w->rows;
  const bool is_result = w->slices.width == 1;
  for (int64_t i = 0; i < job->box.size[1] + rows->width - 1; ++i) {
    const int64_t y = i - (rows->width - 1);
    if (rows->width > 1 && rows->fill[i] != NOTHING_TO_FILL)
      filter_row(w, job, (void *)rows->item[i], rows->fill[i], w->slices.fill[z]);
    if (y < 0)
      continue;
    void *filtered = is_result ? w->result : (char *)w->slices.item[z] + y * w->row_bytes;
    if (rows->width > 1)
      w->real->weighted_sum(filtered, rows->item + y, 0, w->weights[1], rows->width, job->box.size[0]);
    else
      filter_row(w, job, filtered, rows->fill[i], w->slices.fill[z]);
    if (is_result && !store_result(w, tile, y, z))
      return false;
  }
  return true;
}

static void prepare(workspace *w, const vox_cpu_tile *tile) {
  const vox_job *job = &tile->job;
  const vox_window *window = &job->plan->window;
  const vox_separable_operation *operation = job->plan->operation;
  const int64_t real_size = w->real->size, width = vox_window_width(window, 0);
  vox_arena arena = {tile->scratch, 0};
  lay_out(w, &arena, job->plan, tile->full_size, real_size);
  for (int axis = 0; axis < 3; ++axis)
    w->weights[axis] = real_size == sizeof(float) ? (const void *)operation->float_weights[axis]
                                                  : (const void *)operation->weights[axis];
  vox_map_row(&w->map, job->box.start[0] - window->before[0], job->box.size[0] + width - 1,
              vox_box_axis(&job->input.box, job->input.extent, 0), window->boundary);
  for (int64_t k = 0; k < width; ++k)
    w->shifted_lines[k] = w->line + k * real_size;
  schedule_ring(&w->rows, job, 1);
  schedule_ring(&w->slices, job, 2);
  if (window->boundary == VOX_BOUNDARY_CONSTANT) {
    const double after_x = window->value * operation->weight_sum[0];
    vox_fill_row(w->rows.outside, w->real, w->rows.slot_bytes / real_size, after_x);
    vox_fill_row(w->slices.outside, w->real, w->slices.slot_bytes / real_size,
                 after_x * operation->weight_sum[1]);
  }
}

static void run(vox_cpu_tile *tile, const vox_real_kernels *real) {
  workspace w = {.real = real};
  prepare(&w, tile);
  const int64_t *size = tile->job.box.size;
  const ring *slices = &w.slices;
  for (int64_t i = 0; i < size[2] + slices->width - 1; ++i) {
    const int64_t z = i - (slices->width - 1);
    if (slices->fill[i] != NOTHING_TO_FILL && !filter_slice(&w, tile, i))
      return;
    if (z < 0)
      continue;
    for (int64_t y = 0; y < size[1] && slices->width > 1; ++y) {
      real->weighted_sum(w.result, slices->item + z, y * w.row_bytes / real->size, w.weights[2],
                         slices->width, size[0]);
      if (!store_result(&w, tile, y, z))
        return;
    }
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
    .name = "separable", .scratch = float_scratch, .run = run_float};
const vox_cpu_method vox_cpu_separable_double = {
    .name = "separable-float64", .scratch = double_scratch, .run = run_double};
