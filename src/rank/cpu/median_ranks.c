/* The median of large windows. A block's voxels are sorted once, and each output keeps a pivot among their
 * ranks, with a count of its window's voxels below it. Moving a row of windows on by one voxel costs a face
 * of the window, in vectors; the pivot then steps to the median 64 ranks at a time. */
#include <string.h>

#include "rank/cpu/median.h"

enum { MOST_STAGED = 64 * (INT16_MAX + 1) }; /* a word's number is 16 bits */

_Static_assert(VOX_MAX_MEDIAN_WINDOW <= MOST_STAGED, "a block holds at least one window");

/* By the number of filtered axes. Larger blocks sort fewer voxels per output, but have more masks. */
static const int64_t widest_blocks[] = {1, 256, 128, 32};

typedef struct workspace {
  vox_median_rows rows;
  int64_t block[3];
  vox_ranked_block ranked;
  char *keys;
  uint32_t *order, *spare, *medians;
} workspace;

static int64_t staged_voxels(const vox_window *window, const int64_t block[3]) {
  int64_t voxels = 1;
  for (int axis = 0; axis < 3; ++axis)
    voxels *= block[axis] + vox_window_width(window, axis) - 1;
  return voxels;
}

static void choose_block(int64_t block[3], const vox_window *window, const int64_t size[3]) {
  const int64_t widest =
      widest_blocks[(window->before[0] > 0) + (window->before[1] > 0) + (window->before[2] > 0)];
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t wanted = vox_max(vox_min(6 * window->before[axis], widest), 1);
    block[axis] = axis == 0 ? vox_min(vox_round_up(wanted, VOX_RANK_LANES), size[0])
                            : vox_even_block(size[axis], wanted);
  }
  for (int axis = 2; staged_voxels(window, block) > MOST_STAGED; axis = (axis + 2) % 3)
    block[axis] = vox_divide_up(block[axis], 2);
}

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3]) {
  choose_block(w->block, &plan->window, size);
  vox_median_lay_out(&w->rows, arena, plan, w->block);
  const int64_t voxels = staged_voxels(&plan->window, w->block), words = vox_divide_up(voxels, 64);
  const int64_t lanes = vox_round_up(w->block[0], VOX_RANK_LANES);
  vox_ranked_block *ranked = &w->ranked;
  w->keys = vox_arena_take(arena, voxels, vox_type_size(plan->input_types[0]));
  w->order = vox_arena_take(arena, voxels, sizeof *w->order);
  w->medians = vox_arena_take(arena, lanes, sizeof *w->medians);
  ranked->pivots = vox_arena_take(arena, lanes, sizeof *ranked->pivots);
  ranked->below = vox_arena_take(arena, lanes, sizeof *ranked->below);
  ranked->has_masks = vox_arena_take(arena, words, sizeof *ranked->has_masks);

  /* The sort is done with its spare before the words and masks are written. */
  vox_arena sorting = *arena;
  w->spare = vox_arena_take(&sorting, voxels, sizeof *w->spare);
  ranked->words = vox_arena_take(arena, voxels + VOX_RANK_LANES, sizeof *ranked->words);
  ranked->masks =
      vox_arena_take(arena, words * (w->block[0] + w->block[1] + w->block[2] + 1), sizeof *ranked->masks);
  arena->used = vox_max(arena->used, sorting.used);
}

static void rank_block(workspace *w) {
  vox_median_rows *rows = &w->rows;
  vox_ranked_block *b = &w->ranked;
  for (int axis = 0; axis < 3; ++axis) {
    b->size[axis] = (int32_t)rows->tile->job.box.size[axis];
    b->window[axis] = (int32_t)vox_window_width(&rows->tile->job.plan->window, axis);
    b->staged[axis] = b->size[axis] + b->window[axis] - 1;
  }
  b->voxels = b->staged[0] * b->staged[1] * b->staged[2];
  b->median_rank = b->window[0] * b->window[1] * b->window[2] / 2;
  b->order = w->order;

  char *keys = w->keys;
  for (int32_t z = 0; z < b->staged[2]; ++z)
    for (int32_t y = 0; y < b->staged[1]; ++y, keys += b->staged[0] * rows->key_size) {
      vox_median_load_line(rows, y, z);
      memcpy(keys, rows->line, (size_t)(b->staged[0] * rows->key_size));
    }
  rows->kernels->sort(w->order, w->spare, w->keys, (uint32_t)b->voxels, rows->operation->code);
  for (int32_t rank = 0; rank < b->voxels; ++rank)
    b->words[w->order[rank]] = (int16_t)(rank >> 6);
  memset(b->has_masks, 0, (size_t)vox_divide_up(b->voxels, 64) * sizeof *b->has_masks);
}

/* Counts in or out the face of the windows that lies across `axis` and has its corner at (y, z). */
static void count_face(const workspace *w, int axis, int32_t y, int32_t z, int32_t sign) {
  const vox_ranked_block *b = &w->ranked;
  const int64_t row = b->staged[0], slice = row * b->staged[1];
  vox_median_kernels_for(w->rows.tile->kernels->set)
      ->count_ranks(b, y * row + z * slice, b->window[3 - axis], axis == 1 ? slice : row, sign);
}

static void filter_block(void *method) {
  workspace *w = method;
  const vox_ranked_block *b = &w->ranked;
  rank_block(w);
  for (int64_t x = 0; x < vox_round_up(b->size[0], VOX_RANK_LANES); ++x) {
    b->pivots[x] = (int16_t)(b->voxels / 128);
    b->below[x] = 0;
  }
  for (int32_t z = 0; z < b->window[2]; ++z)
    count_face(w, 2, 0, z, 1);

  /* Rows are taken up one slice and down the next, so each is next to the one before. */
  for (int32_t z = 0, y = 0; z < b->size[2]; ++z) {
    if (z > 0) {
      count_face(w, 2, y, z - 1, -1);
      count_face(w, 2, y, z - 1 + b->window[2], 1);
    }
    for (int32_t taken = 0, step = z % 2 ? -1 : 1; taken < b->size[1]; ++taken) {
      if (taken > 0) {
        const int32_t lower = step > 0 ? y : y - 1;
        count_face(w, 1, lower, z, -step);
        count_face(w, 1, lower + b->window[1], z, step);
        y += step;
      }
      vox_median_kernels_for(w->rows.tile->kernels->set)->select_ranks(w->medians, b, y, z);
      w->rows.kernels->look_up(w->rows.line, w->keys, w->medians, b->size[0], w->rows.operation->code);
      vox_median_store_line(&w->rows, y, z);
    }
  }
}

static void run(vox_cpu_tile *tile) {
  workspace w;
  lay_out(&w, &(vox_arena){tile->scratch, 0}, tile->job.plan, tile->full_size);
  vox_median_run(&w.rows, tile, w.block, filter_block, &w);
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  workspace w;
  vox_arena arena = {NULL, 0};
  lay_out(&w, &arena, plan, size);
  return arena.used;
}

const vox_cpu_method vox_cpu_median_ranks = {.name = "ranks", .scratch = scratch, .run = run};
