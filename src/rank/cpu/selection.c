/* A small window's rank where some voxels do not count. A network takes a block as if all did, and the
 * windows that lose some are then selected from one by one. A block with too many of those goes to the ranks
 * method. */
#include <string.h>

#include "rank/cpu/kernels_order.h"
#include "rank/cpu/rows.h"

/* Nanoseconds: for a window that is selected from, for each of its voxels, and for an output of the ranks
 * method. */
static const double SELECTING = 25, GATHERING = 0.6, RANKING = 80;

enum { BLOCK_WIDTH = 512, BLOCK_HEIGHT = 32, BLOCK_DEPTH = 16 };

typedef struct workspace {
  vox_rank_rows rows;
  const vox_order_kernels *kernels;
  int64_t block[3];
  vox_box covered;
  char *pixels, *keys, *inner_scratch;
  uint8_t *flags, *eroded[2];
  const uint8_t *is_whole; /* for each window's corner: whether all of the box around it counts */
  vox_staged_run *runs;
  int32_t *ranks;
  vox_staged_windows windows;
  int64_t places[VOX_WINDOWS_AT_ONCE][3]; /* of those windows, in the block */
} workspace;

/* A network would mark the windows of a NaN that does not count, and knows no crop. */
static bool needs_clean_copy(const vox_plan *plan) {
  return plan->counted.omits_nan || plan->window.boundary == VOX_BOUNDARY_CROP;
}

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
  w->pixels = vox_arena_take(arena, needs_clean_copy(plan) ? staged : 0, (size_t)w->rows.key_size);
  w->keys = vox_arena_take(arena, staged + VOX_ORDER_BYTES, (size_t)w->rows.key_size);
  w->flags = vox_arena_take(arena, staged + VOX_ORDER_BYTES, sizeof *w->flags);
  for (int i = 0; i < 2; ++i)
    w->eroded[i] = vox_arena_take(arena, staged, sizeof *w->flags);
  w->runs = vox_arena_take(arena, vox_run_count(plan), sizeof *w->runs);
  const int64_t voxels = vox_window_voxels(plan),
                pitch = vox_round_up(voxels + VOX_ORDER_BYTES, VOX_CACHE_LINE);
  w->ranks = vox_arena_take(arena, voxels + 1, sizeof *w->ranks);
  w->windows = (vox_staged_windows){.keys = w->keys,
                                    .flags = w->flags,
                                    .runs = w->runs,
                                    .run_count = (int32_t)vox_run_count(plan),
                                    .voxels = (int32_t)voxels,
                                    .ranks = w->ranks,
                                    .pitch = (int32_t)pitch};
  w->windows.key_room = vox_arena_take(arena, VOX_WINDOWS_AT_ONCE * pitch, (size_t)w->rows.key_size);
  w->windows.flag_room = vox_arena_take(arena, VOX_WINDOWS_AT_ONCE * pitch, 1);
  const vox_cpu_method *for_whole = ((const vox_rank_operation *)plan->operation)->cpu_for_whole;
  w->inner_scratch = vox_arena_take(
      arena, vox_max(for_whole->scratch(plan, w->block), vox_cpu_ranks.scratch(plan, w->block)), 1);
}

static void stage_flags(const workspace *w) {
  const int64_t *start = w->covered.start, *size = w->covered.size;
  vox_cpu_tile into_block = *w->rows.tile;
  into_block.flags = w->flags;
  for (int64_t z = 0; z < size[2]; ++z)
    for (int64_t y = 0; y < size[1]; ++y, into_block.flags += size[0])
      vox_counted_row(&into_block, start[0], size[0], start[1] + y, start[2] + z);
}

static void stage_keys(workspace *w) {
  const vox_plan *plan = w->rows.tile->job.plan;
  const int64_t *size = w->covered.size, bytes = w->rows.key_size;
  const vox_ordered_kernels *kernels = w->kernels->of_size[bytes];
  for (int64_t z = 0, first = 0; z < size[2]; ++z)
    for (int64_t y = 0; y < size[1]; ++y, first += size[0]) {
      vox_rank_copy_pixels(&w->rows, y, z);
      kernels->encode(w->keys + first * bytes, w->rows.line, w->flags + first, size[0],
                      vox_ordering_of(w->rows.operation, false));
      if (needs_clean_copy(plan))
        kernels->clear(memcpy(w->pixels + first * bytes, w->rows.line, (size_t)(size[0] * bytes)),
                       w->flags + first, size[0]);
    }
  for (int64_t index = 0; index < vox_run_count(plan); ++index) {
    const vox_window_run run = vox_run_at(plan, index);
    w->runs[index] = (vox_staged_run){(int32_t)vox_run_offset(run, size), run.length};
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

static void select_from_listed(workspace *w) {
  vox_cpu_tile *tile = w->rows.tile;
  const int64_t *start = tile->job.box.start;
  uint64_t pixels[VOX_WINDOWS_AT_ONCE];
  const uint32_t empty = w->kernels->of_size[w->rows.key_size]->select(
      pixels, &w->windows, vox_ordering_of(w->rows.operation, false));
  for (int32_t i = 0; i < w->windows.count; ++i) {
    const int64_t *at = w->places[i];
    if (empty >> i & 1)
      vox_put_outside(tile, VOX_OUTSIDE_DEFAULT, start[0] + at[0], 1, start[1] + at[1], start[2] + at[2]);
    else
      vox_rank_store_pixel(tile, &pixels[i], at[0], at[1], at[2]);
  }
  w->windows.count = 0;
}

static void list_window(workspace *w, int64_t corner, int64_t x, int64_t y, int64_t z) {
  int64_t *at = w->places[w->windows.count];
  at[0] = x, at[1] = y, at[2] = z;
  w->windows.corners[w->windows.count++] = (int32_t)corner;
  if (w->windows.count == VOX_WINDOWS_AT_ONCE)
    select_from_listed(w);
}

typedef struct census {
  int64_t incomplete;
  bool wants_any;
} census;

/* Goes through the windows that are wanted and not whole. */
static census visit_incomplete(workspace *w, bool selects) {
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
          list_window(w, corner + x, x, y, z);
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
  stage_flags(w);
  if (!memchr(w->flags, 0, (size_t)vox_volume(w->covered.size))) {
    run_inner(w, w->rows.operation->cpu_for_whole, false, &job->inputs[0]);
    return;
  }
  find_whole_windows(w);
  const census found = visit_incomplete(w, false);
  if (!found.wants_any)
    return;
  if ((double)found.incomplete * (SELECTING + GATHERING * (double)vox_window_voxels(job->plan)) >
      RANKING * (double)vox_volume(job->box.size)) {
    run_inner(w, &vox_cpu_ranks, true, &job->inputs[0]);
    return;
  }
  stage_keys(w);
  vox_view clean = job->inputs[0];
  clean.data = w->pixels;
  vox_view_make_dense(&clean, w->covered);
  run_inner(w, w->rows.operation->cpu_for_whole, false,
            needs_clean_copy(job->plan) ? &clean : &job->inputs[0]);
  visit_incomplete(w, true);
  select_from_listed(w);
}

static void run(vox_cpu_tile *tile) {
  if (!tile->is_mixed) {
    ((const vox_rank_operation *)tile->job.plan->operation)->cpu_for_whole->run(tile);
    return;
  }
  workspace w = {.kernels = vox_order_kernels_for(tile->kernels->set)};
  lay_out(&w, &(vox_arena){tile->scratch, 0}, tile->job.plan, tile->full_size);
  for (int32_t count = 0; count <= w.windows.voxels; ++count)
    w.ranks[count] =
        vox_rank_among(((const vox_rank_operation *)tile->job.plan->operation)->percentile, count);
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
