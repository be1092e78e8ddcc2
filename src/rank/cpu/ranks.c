/* Any rank of any window, with any voxels left out. A block's voxels are sorted once, and each output keeps a
 * pivot among their ranks, with a count of its window's voxels below it. Moving a row of windows on by one
 * voxel costs a face of the window, in vectors; the pivot then steps to the wanted rank 64 ranks at a time.
 */
#include <string.h>

#include "rank/cpu/rows.h"

enum { MOST_STAGED = 64 * INT16_MAX }; /* a word's number is 16 bits, and the last is for no word */

_Static_assert(VOX_MAX_MEDIAN_WINDOW <= MOST_STAGED, "a block holds at least one window");

/* By the number of filtered axes. Larger blocks sort fewer voxels per output, but have more masks. */
static const int64_t widest_blocks[] = {1, 256, 128, 32};

/* The voxels that leave a window as it moves on along y or z, and those that enter it. */
enum { LEAVING_Y, ENTERING_Y, LEAVING_Z, ENTERING_Z, WHOLE, PARTS };

typedef struct window_part {
  vox_staged_run *runs;
  int64_t count;
} window_part;

typedef struct workspace {
  vox_rank_rows rows;
  int64_t block[3];
  vox_ranked_block ranked;
  char *keys;
  uint32_t *order, *spare, *results;
  uint8_t *members;
  window_part parts[PARTS];
  /* Where some of a block's voxels do not count: their flags, and for each output along x how many do. */
  bool is_mixed;
  uint8_t *flags, *is_empty;
  int16_t *past_all_words;
  int32_t *counted;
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
  vox_rank_lay_out(&w->rows, arena, plan, w->block);
  const int64_t voxels = staged_voxels(&plan->window, w->block), words = vox_divide_up(voxels, 64);
  const int64_t lanes = vox_round_up(w->block[0], VOX_RANK_LANES);
  vox_ranked_block *ranked = &w->ranked;
  w->keys = vox_arena_take(arena, voxels, vox_type_size(plan->input_types[0]));
  w->order = vox_arena_take(arena, voxels, sizeof *w->order);
  w->results = vox_arena_take(arena, lanes, sizeof *w->results);
  w->members = vox_arena_take(arena, voxels, sizeof *w->members);
  /* Taking one row's runs from another's leaves at most as many as both have. */
  const int64_t runs =
      (plan->footprint ? 2 : vox_divide_up(vox_window_width(&plan->window, 0), VOX_LONGEST_STAGED_RUN)) *
      vox_run_count(plan);
  for (int part = 0; part < PARTS; ++part)
    w->parts[part].runs = vox_arena_take(arena, runs, sizeof(vox_staged_run));
  w->flags = vox_arena_take(arena, plan->counted.is_on ? voxels : 0, sizeof *w->flags);
  w->is_empty = vox_arena_take(arena, lanes, sizeof *w->is_empty);
  w->past_all_words = vox_arena_take(arena, lanes, sizeof *w->past_all_words);
  w->counted = vox_arena_take(arena, lanes, sizeof *w->counted);
  ranked->wanted = vox_arena_take(arena, lanes, sizeof *ranked->wanted);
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

/* The window's voxels that have no neighbour in it at this step, which may be none. */
static void trace_part(const workspace *w, window_part *part, int step_y, int step_z) {
  const vox_plan *plan = w->rows.tile->job.plan;
  const vox_ranked_block *b = &w->ranked;
  const int64_t staged[3] = {b->staged[0], b->staged[1], b->staged[2]},
                step = staged[0] * (step_y + staged[1] * step_z);
  part->count = 0;
  for (int64_t index = 0; index < vox_run_count(plan); ++index) {
    const vox_window_run run = vox_run_at(plan, index);
    const int32_t y = run.y + step_y, z = run.z + step_z, first = (int32_t)vox_run_offset(run, staged);
    const bool has_neighbours = step != 0 && y >= 0 && y < b->window[1] && z >= 0 && z < b->window[2];
    for (int32_t i = first, end = -1; i < first + run.length; ++i) {
      if (has_neighbours && w->members[i + step])
        continue;
      if (i != end || part->runs[part->count - 1].length == VOX_LONGEST_STAGED_RUN)
        part->runs[part->count++] = (vox_staged_run){i, 0};
      ++part->runs[part->count - 1].length;
      end = i + 1;
    }
  }
}

static void shape_block(workspace *w) {
  const vox_job *job = &w->rows.tile->job;
  const vox_box covered = vox_covered_box(&job->plan->window, &job->box);
  vox_ranked_block *b = &w->ranked;
  const bool has_same_rows = b->staged[0] == covered.size[0] && b->staged[1] == covered.size[1];
  for (int axis = 0; axis < 3; ++axis) {
    b->size[axis] = (int32_t)job->box.size[axis];
    b->window[axis] = (int32_t)vox_window_width(&job->plan->window, axis);
    b->staged[axis] = (int32_t)covered.size[axis];
  }
  b->voxels = (int32_t)vox_volume(covered.size);
  b->order = w->order;
  b->members = job->plan->footprint ? w->members : NULL;
  if (has_same_rows)
    return;
  memset(w->members, 0, (size_t)b->voxels);
  vox_draw_window(w->members, job->plan, covered.size);
  static const int steps[PARTS][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {0, 0}};
  for (int part = 0; part < PARTS; ++part)
    trace_part(w, &w->parts[part], steps[part][0], steps[part][1]);
}

static void load_block(workspace *w) {
  vox_rank_rows *rows = &w->rows;
  const vox_ranked_block *b = &w->ranked;
  for (int64_t z = 0, first = 0; z < b->staged[2]; ++z)
    for (int64_t y = 0; y < b->staged[1]; ++y, first += b->staged[0]) {
      vox_rank_load_line(rows, y, z);
      memcpy(w->keys + first * rows->key_size, rows->line, (size_t)(b->staged[0] * rows->key_size));
      if (rows->flags)
        memcpy(w->flags + first, rows->flags, (size_t)b->staged[0]);
    }
  w->is_mixed = rows->flags && memchr(w->flags, 0, (size_t)b->voxels);
}

static void rank_block(workspace *w) {
  vox_ranked_block *b = &w->ranked;
  w->rows.kernels->sort(w->order, w->spare, w->keys, (uint32_t)b->voxels, w->rows.operation->code);
  if (w->is_mixed) {
    const int32_t staged = b->voxels;
    b->voxels = 0;
    for (int32_t i = 0; i < staged; ++i) {
      b->words[i] = INT16_MAX;
      w->order[b->voxels] = w->order[i];
      b->voxels += w->flags[w->order[i]];
    }
  }
  for (int32_t rank = 0; rank < b->voxels; ++rank)
    b->words[w->order[rank]] = (int16_t)(rank >> 6);
  memset(b->has_masks, 0, (size_t)vox_divide_up(b->voxels, 64) * sizeof *b->has_masks);
}

/* Counts in or out a part of the windows that have their corner at (y, z). */
static void count_part(const workspace *w, int index, int32_t y, int32_t z, int32_t sign) {
  const vox_ranked_block *b = &w->ranked;
  const vox_rank_kernels *kernels = vox_rank_kernels_for(w->rows.tile->kernels->set);
  const window_part *part = &w->parts[index];
  const int16_t *words = b->words + b->staged[0] * (y + (int64_t)b->staged[1] * z);
  kernels->count_ranks(b->below, b->pivots, words, b->size[0], part->runs, part->count, sign);
  if (w->is_mixed)
    kernels->count_ranks(w->counted, w->past_all_words, words, b->size[0], part->runs, part->count, sign);
}

static const uint8_t *flags_of_outputs(const workspace *w, int64_t y, int64_t z) {
  const int32_t *staged = w->ranked.staged, *window = w->ranked.window;
  return w->flags + window[0] / 2 + staged[0] * (y + window[1] / 2 + staged[1] * (z + window[2] / 2));
}

static bool fills(const workspace *w) { return w->rows.tile->job.plan->counted.outside == VOX_OUTSIDE_FILL; }

static bool needs_results(const workspace *w) {
  const int32_t *size = w->ranked.size;
  bool needs = !w->is_mixed || fills(w);
  for (int64_t row = 0; row < (int64_t)size[1] * size[2] && !needs; ++row)
    needs = memchr(flags_of_outputs(w, row % size[1], row / size[1]), 1, (size_t)size[0]);
  return needs;
}

static void finish_row(workspace *w, int32_t y, int32_t z) {
  vox_rank_rows *rows = &w->rows;
  const vox_ranked_block *b = &w->ranked;
  const int64_t *start = rows->tile->job.box.start;
  for (int32_t x = 0; x < b->size[0] && w->is_mixed; ++x) {
    w->is_empty[x] = w->counted[x] == 0;
    const bool is_wanted = !w->is_empty[x] && (fills(w) || flags_of_outputs(w, y, z)[x]);
    b->wanted[x] = is_wanted ? vox_rank_among(rows->operation->percentile, w->counted[x]) : -1;
  }
  vox_rank_kernels_for(rows->tile->kernels->set)->select_ranks(w->results, b, y, z);
  rows->kernels->look_up(rows->line, w->keys, w->results, b->size[0], rows->operation->code);
  vox_rank_store_line(rows, y, z);
  if (w->is_mixed)
    vox_put_flagged(rows->tile, VOX_OUTSIDE_DEFAULT, w->is_empty, 1, start[1] + y, start[2] + z);
}

static void filter_block(void *method) {
  workspace *w = method;
  const vox_ranked_block *b = &w->ranked;
  shape_block(w);
  load_block(w);
  if (!needs_results(w))
    return;
  rank_block(w);
  const int64_t first_pivot =
      (int64_t)b->voxels * w->rows.operation->rank / vox_window_voxels(w->rows.tile->job.plan) / 64;
  for (int64_t x = 0; x < vox_round_up(b->size[0], VOX_RANK_LANES); ++x) {
    b->pivots[x] = (int16_t)first_pivot;
    b->wanted[x] = w->rows.operation->rank;
    w->past_all_words[x] = INT16_MAX;
    b->below[x] = w->counted[x] = 0;
  }
  count_part(w, WHOLE, 0, 0, 1);

  /* Rows are taken up one slice and down the next, so each is next to the one before. */
  for (int32_t z = 0, y = 0; z < b->size[2]; ++z) {
    if (z > 0) {
      count_part(w, LEAVING_Z, y, z - 1, -1);
      count_part(w, ENTERING_Z, y, z, 1);
    }
    for (int32_t taken = 0, step = z % 2 ? -1 : 1; taken < b->size[1]; ++taken) {
      if (taken > 0) {
        const int32_t lower = step > 0 ? y : y - 1;
        count_part(w, LEAVING_Y, lower, z, -step);
        count_part(w, ENTERING_Y, lower + 1, z, step);
        y += step;
      }
      finish_row(w, y, z);
    }
  }
}

static void run(vox_cpu_tile *tile) {
  workspace w = {0};
  lay_out(&w, &(vox_arena){tile->scratch, 0}, tile->job.plan, tile->full_size);
  vox_rank_run(&w.rows, tile, w.block, filter_block, &w);
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  workspace w;
  vox_arena arena = {NULL, 0};
  lay_out(&w, &arena, plan, size);
  return arena.used;
}

const vox_cpu_method vox_cpu_ranks = {.name = "ranks", .scratch = scratch, .run = run};
