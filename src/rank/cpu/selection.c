/* A small window's rank where some voxels do not count. A network takes a block as if all did, and the
 * windows that lose some are then selected from one by one. A block with too many of those goes to the ranks
 * method. */
#include <string.h>

#include "rank/cpu/kernels_order.h"
#include "rank/cpu/rows.h"

/* Nanoseconds: for a window that is selected from, for each of its voxels, and for an output of the ranks
 * method. */
static const double SELECTING = 60, GATHERING = 1.5, RANKING = 80;

enum { BLOCK_WIDTH = 512, BLOCK_HEIGHT = 32, BLOCK_DEPTH = 16 };

typedef struct workspace {
  vox_rank_rows rows;
  const vox_order_kernels *kernels;
  int64_t block[3];
  vox_box covered;
  char *pixels, *keys, *inner_scratch;
  uint8_t *flags, *eroded[2];
  const uint8_t *is_whole; /* for each window's corner: whether all of the box around it counts */
  int32_t *offsets;
  void *room;
} workspace;

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3]) {
  const int64_t *radius = plan->window.before;
  const int64_t most[3] = {BLOCK_WIDTH, vox_max(radius[2] ? BLOCK_HEIGHT : 4 * BLOCK_HEIGHT, 4 * radius[1]),
                           radius[2] ? vox_max(BLOCK_DEPTH, 4 * radius[2]) : 1};
  int64_t staged = 1;
  for (int axis = 0; axis < 3; ++axis) {
    w->block[axis] = vox_even_block(size[axis], most[axis]);
    staged *= w->block[axis] + 2 * radius[axis];
  }
  vox_rank_lay_out(&w->rows, arena, plan, (const int64_t[]){w->block[0], 1, 1});
  w->pixels = vox_arena_take(arena, staged, (size_t)w->rows.key_size);
  w->keys = vox_arena_take(arena, staged, (size_t)w->rows.key_size);
  w->flags = vox_arena_take(arena, staged, sizeof *w->flags);
  for (int i = 0; i < 2; ++i)
    w->eroded[i] = vox_arena_take(arena, staged, sizeof *w->flags);
  w->offsets = vox_arena_take(arena, vox_window_voxels(plan), sizeof *w->offsets);
  w->room = vox_arena_take(arena, vox_window_voxels(plan) + VOX_ORDER_BYTES, (size_t)w->rows.key_size);
  const vox_cpu_method *for_whole = ((const vox_rank_operation *)plan->operation)->cpu_for_whole;
  w->inner_scratch = vox_arena_take(
      arena, vox_max(for_whole->scratch(plan, w->block), vox_cpu_ranks.scratch(plan, w->block)), 1);
}

static void stage(workspace *w) {
  const int64_t *size = w->covered.size, bytes = w->rows.key_size;
  for (int64_t z = 0, first = 0; z < size[2]; ++z)
    for (int64_t y = 0; y < size[1]; ++y, first += size[0]) {
      vox_rank_copy_line(&w->rows, y, z);
      memcpy(w->pixels + first * bytes, w->rows.line, (size_t)(size[0] * bytes));
      memcpy(w->flags + first, w->rows.flags, (size_t)size[0]);
    }
}

static void find_whole_windows(workspace *w) {
  const vox_window *window = &w->rows.tile->job.plan->window;
  int64_t count = vox_volume(w->covered.size);
  w->is_whole = w->flags;
  for (int64_t axis = 0, stride = 1; axis < 3; stride *= w->covered.size[axis++])
    for (int64_t spanned = 1, step; spanned < vox_window_width(window, (int)axis); spanned += step) {
      uint8_t *eroded = w->eroded[w->is_whole == w->eroded[0]];
      step = vox_min(spanned, vox_window_width(window, (int)axis) - spanned);
      count -= step * stride;
      w->kernels->erode_flags(eroded, w->is_whole, step * stride, count);
      w->is_whole = eroded;
    }
}

static void select_window(const workspace *w, int64_t corner, int64_t x, int64_t y, int64_t z) {
  vox_cpu_tile *tile = w->rows.tile;
  const vox_rank_operation *operation = w->rows.operation;
  const vox_staged_window window = {
      w->keys + corner * w->rows.key_size,        w->flags + corner,     w->offsets,
      (int32_t)vox_window_voxels(tile->job.plan), operation->percentile, w->room};
  const int64_t *start = tile->job.box.start;
  uint64_t pixel = 0;
  if (w->kernels->of_size[w->rows.key_size]->select(&pixel, &window, vox_ordering_of(operation, false)))
    vox_rank_store_pixel(tile, &pixel, x, y, z);
  else
    vox_put_outside(tile, VOX_OUTSIDE_DEFAULT, start[0] + x, 1, start[1] + y, start[2] + z);
}

typedef struct census {
  int64_t incomplete;
  bool wants_any;
} census;

/* Goes through the windows that are wanted and not whole. */
static census visit_incomplete(const workspace *w, bool selects) {
  const vox_job *job = &w->rows.tile->job;
  const int64_t *size = job->box.size, *staged = w->covered.size, *radius = job->plan->window.before;
  const bool fills = job->plan->counted.outside == VOX_OUTSIDE_FILL;
  census found = {0, fills};
  for (int64_t z = 0; z < size[2]; ++z)
    for (int64_t y = 0; y < size[1]; ++y) {
      const int64_t corner = staged[0] * (y + staged[1] * z);
      const uint8_t *is_whole = w->is_whole + corner,
                    *counts = w->flags + corner + radius[0] + staged[0] * (radius[1] + staged[1] * radius[2]);
      for (int64_t x = 0; x < size[0];) {
        const uint8_t *next = is_whole[x]            ? memchr(is_whole + x, 0, (size_t)(size[0] - x))
                              : !fills && !counts[x] ? memchr(counts + x, 1, (size_t)(size[0] - x))
                                                     : is_whole + x;
        found.wants_any |= counts[x];
        if (next != is_whole + x) {
          x = next ? next - (is_whole[x] ? is_whole : counts) : size[0];
          continue;
        }
        ++found.incomplete;
        if (selects)
          select_window(w, corner + x, x, y, z);
        ++x;
      }
    }
  return found;
}

static void run_inner(const workspace *w, const vox_cpu_method *method, bool is_mixed,
                      const vox_view *input) {
  vox_cpu_tile inner = *w->rows.tile;
  inner.job.inputs[0] = *input;
  inner.full_size = w->block;
  inner.scratch = w->inner_scratch;
  inner.is_mixed = is_mixed;
  method->run(&inner);
  w->rows.tile->saw_nan |= inner.saw_nan;
}

static void filter_block(void *method) {
  workspace *w = method;
  const vox_job *job = &w->rows.tile->job;
  w->covered = vox_covered_box(&job->plan->window, &job->box);
  stage(w);
  find_whole_windows(w);
  const census found = visit_incomplete(w, false);
  if (!found.wants_any)
    return;
  if ((double)found.incomplete * (SELECTING + GATHERING * (double)vox_window_voxels(job->plan)) >
      RANKING * (double)vox_volume(job->box.size)) {
    run_inner(w, &vox_cpu_ranks, true, &job->inputs[0]);
    return;
  }
  vox_view staged = job->inputs[0];
  staged.data = w->pixels;
  vox_view_make_dense(&staged, w->covered);
  run_inner(w, w->rows.operation->cpu_for_whole, false, &staged);
  if (found.incomplete == 0)
    return;
  w->kernels->of_size[w->rows.key_size]->encode(w->keys, w->pixels, NULL, vox_volume(w->covered.size),
                                                vox_ordering_of(w->rows.operation, false));
  for (int64_t index = 0, listed = 0; index < vox_run_count(job->plan); ++index) {
    const vox_window_run run = vox_run_at(job->plan, index);
    for (int32_t x = 0; x < run.length; ++x)
      w->offsets[listed++] = (int32_t)vox_run_offset(run, w->covered.size) + x;
  }
  visit_incomplete(w, true);
}

static void run(vox_cpu_tile *tile) {
  if (!tile->is_mixed) {
    ((const vox_rank_operation *)tile->job.plan->operation)->cpu_for_whole->run(tile);
    return;
  }
  workspace w = {.kernels = vox_order_kernels_for(tile->kernels->set)};
  lay_out(&w, &(vox_arena){tile->scratch, 0}, tile->job.plan, tile->full_size);
  vox_rank_run(&w.rows, tile, w.block, filter_block, &w);
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  workspace w;
  vox_arena arena = {NULL, 0};
  lay_out(&w, &arena, plan, size);
  return vox_max(arena.used,
                 ((const vox_rank_operation *)plan->operation)->cpu_for_whole->scratch(plan, size));
}

const vox_cpu_method vox_cpu_rank_selection = {.name = "selection", .scratch = scratch, .run = run};
