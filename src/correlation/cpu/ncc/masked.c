/* Masked NCC of a tile: a window at a time, or from sums over the overlap, by FFT. */
#include "correlation/cpu/fft_sums.h"
#include "correlation/cpu/ncc/doubts.h"
#include "correlation/cpu/ncc/scores.h"

static int64_t direct_scratch(const vox_plan *plan, const int64_t size[3]) {
  (void)plan;
  return vox_round_up(size[0] * (int64_t)sizeof(double), VOX_ARENA_ALIGNMENT);
}

static void run_direct(vox_cpu_tile *tile) {
  const int64_t *size = tile->job.box.size;
  for (int64_t row = 0; row < size[1] * size[2]; ++row) {
    vox_fill_row(tile->scratch, &tile->kernels->doubles, size[0], VOX_DOUBTFUL);
    if (!vox_store_scores(tile, (double *)tile->scratch, true, row % size[1], row / size[1]))
      return;
  }
}

/* Two sums with the same weights share a transform. Those of the hashes run only if a window needs them. */
enum { VALUE_TRANSFORM = 1, SQUARE_TRANSFORM = 3 }; /* those with these terms of the weights */
enum { NO_SUM = -1, USUAL_TRANSFORMS = 4, TRANSFORMS = 6, CHEAP_OVERLAP = 64 };
static const int SUMS_OF[TRANSFORMS][2] = {{VOX_SUM_COUNT, VOX_SUM_VOXELS},
                                           {VOX_SUM_WEIGHTS, VOX_SUM_PRODUCTS},
                                           {VOX_SUM_VOXEL_SQUARES, VOX_SUM_NON_FINITE},
                                           {VOX_SUM_WEIGHT_SQUARES, NO_SUM},
                                           {VOX_SUM_VOXEL_HASHES, NO_SUM},
                                           {VOX_SUM_WEIGHT_HASHES, NO_SUM}};

/* Nanoseconds for a tap of a window alone, of one in a run, and of one in a run over smooth tails, where most
 * products are left out. Last comes a pass's time over that of one transform. */
static const double WINDOW_TAP = 3, RUN_TAP = 0.09, TAIL_TAP = 0.01, PASS_OVER_SUMS = 5;

typedef struct workspace workspace;

typedef struct transform {
  vox_fft_sums sums;
  const workspace *w;
  const int *parts;
  int64_t next_slice;
} transform;

struct workspace {
  transform transforms[TRANSFORMS];
  vox_slices input;
  vox_levels levels;
  vox_doubts doubts;
  vox_faint_overlaps faint;
  double noise, *row;
  bool *counts; /* for each voxel of the row that was loaded last */
};

static int64_t lay_out(workspace *w, vox_arena arena, const vox_plan *plan, const int64_t size[3]) {
  vox_slices_lay_out(&w->input, &arena, plan);
  w->row = vox_arena_take(&arena, vox_correlation_of(plan)->cpu_tiles.length[0], sizeof *w->row);
  w->counts = vox_arena_take(&arena, vox_correlation_of(plan)->cpu_tiles.length[0], sizeof *w->counts);
  vox_arena between_passes = arena;
  vox_overlaps_lay_out(&w->faint, &between_passes, plan);
  for (int i = 0; i < TRANSFORMS; ++i)
    vox_fft_lay_out(&w->transforms[i].sums, &arena, plan, size[2], sizeof(double));
  return vox_max(arena.used, between_passes.used);
}

static int64_t fft_scratch(const vox_plan *plan, const int64_t size[3]) {
  return lay_out(&(workspace){0}, (vox_arena){NULL, 0}, plan, size);
}

/* Loads a row of what the tile covers. Returns false if it lies outside the image. */
static bool load_row(const workspace *w, double *row, int64_t y, int64_t z) {
  const int64_t *extent = w->input.job->plan->extent, *start = w->input.covered.start;
  if (y >= w->input.covered.size[1] || start[1] + y < 0 || start[1] + y >= extent[1] || start[2] + z < 0 ||
      start[2] + z >= extent[2])
    return false;
  vox_load_covered_row(&w->input, row, y, z);
  const vox_row_map *map = &w->input.map;
  for (int64_t x = map->inner_first; x < map->inner_first + map->inner_count; ++x)
    w->counts[x] = vox_mask_counts(&w->doubts.scorer.mask, start[0] + x, start[1] + y, start[2] + z);
  return true;
}

static vox_levels find_levels(const workspace *w) {
  const vox_row_map *map = &w->input.map;
  const int64_t *covered = w->input.covered.size;
  double lowest = INFINITY, highest = -INFINITY;
  for (int64_t row = 0; row < covered[1] * covered[2]; ++row) {
    if (!load_row(w, w->row, row % covered[1], row / covered[1]))
      continue;
    for (int64_t x = map->inner_first; x < map->inner_first + map->inner_count; ++x)
      if (isfinite(w->row[x]) && w->counts[x]) {
        lowest = w->row[x] < lowest ? w->row[x] : lowest;
        highest = w->row[x] > highest ? w->row[x] : highest;
      }
  }
  return vox_levels_of(lowest, highest);
}

/* Under crop, the map's margins lie outside the image and are loaded as 0. */
static int64_t term_row(const void *user, int part, void *values, int64_t y, int64_t z) {
  const transform *t = user;
  const vox_row_map *map = &t->w->input.map;
  double *row = values;
  if (t->parts[part] == NO_SUM || !load_row(t->w, row, y, z))
    return 0;
  const vox_term term = vox_term_of_voxels(t->parts[part]);
  const vox_levels levels = t->w->levels;
  const int64_t end = map->inner_first + map->inner_count;
  for (int64_t x = map->inner_first; x < end; ++x)
    row[x] = t->w->counts[x] ? vox_voxel_term(row[x], term, levels) : 0;
  return end;
}

/* Moves the first `count` transforms on to a slice. */
static void move_to(workspace *w, int count, int64_t z) {
  for (transform *t = w->transforms; t < w->transforms + count; ++t)
    while (t->next_slice <= z)
      vox_fft_move_to(&t->sums, t->next_slice++);
}

static inline void read_sums(double sums[VOX_MASKED_SUMS], const workspace *w, int count, int64_t x,
                             int64_t y) {
  const int64_t place = y * w->transforms[0].sums.shape.pitch + x;
  for (int i = 0; i < count; ++i)
    for (int part = 0; part < 2 && SUMS_OF[i][part] != NO_SUM; ++part)
      sums[SUMS_OF[i][part]] = ((const double *)w->transforms[i].sums.parts[part])[place] / VOX_FFT_HEADROOM;
}

/* Only the first pass looks for flat overlaps, so the later ones may use the hashes' scratch. */
static bool is_flat(workspace *w, const vox_box *box, int64_t x, int64_t y, int64_t z) {
  const int64_t at[3] = {box->start[0] + x, box->start[1] + y, box->start[2] + z};
  const vox_box overlap = vox_overlap_box(&w->doubts.scorer, at);
  if (w->doubts.pass > 0 || vox_volume(overlap.size) <= CHEAP_OVERLAP)
    return false;
  double sums[VOX_MASKED_SUMS];
  move_to(w, TRANSFORMS, z);
  read_sums(sums, w, TRANSFORMS, x, y);
  return vox_overlap_is_flat(sums, w->noise, &w->doubts.scorer, at);
}

static bool finish_row(workspace *w, const vox_box *box, int64_t y, int64_t z) {
  const double *weights_left_out = vox_fft_row(&w->transforms[SQUARE_TRANSFORM].sums, 1, y);
  for (int64_t x = 0; x < box->size[0]; ++x) {
    double sums[VOX_MASKED_SUMS];
    read_sums(sums, w, USUAL_TRANSFORMS, x, y);
    sums[VOX_SUM_NON_FINITE] += weights_left_out[x] / VOX_FFT_HEADROOM;
    w->row[x] = vox_masked_score(sums, w->noise, w->doubts.scorer.least_overlap);
    if (w->row[x] == VOX_PERHAPS_FLAT)
      w->row[x] = is_flat(w, box, x, y, z) ? 0 : VOX_DOUBTFUL;
  }
  return vox_take_scores(&w->doubts, w->row, y, z);
}

static void start_transforms(workspace *w, const vox_cpu_tile *tile) {
  for (int i = 0; i < TRANSFORMS; ++i) {
    transform *t = &w->transforms[i];
    t->w = w;
    t->parts = SUMS_OF[i];
    t->next_slice = 0;
    t->sums.source = term_row;
    t->sums.user = t;
    vox_fft_start(&t->sums, tile, &tile->kernels->doubles, vox_term_of_weights(SUMS_OF[i][0]),
                  tile->job.box.size);
  }
}

static void narrow_weights(workspace *w, const vox_cpu_tile *tile, const vox_steps *picked) {
  const vox_levels all = vox_correlation_of(tile->job.plan)->levels;
  const vox_levels levels =
      vox_narrowed_levels(all, picked->lowest, picked->highest, vox_doubtful_masked_spread(w->noise));
  if (levels.lowest == all.lowest && levels.highest == all.highest)
    return;
  const int users[2] = {VALUE_TRANSFORM, SQUARE_TRANSFORM};
  for (int i = 0; i < 2; ++i) {
    const vox_fft_sums *spare = &w->transforms[USUAL_TRANSFORMS + i].sums;
    vox_fft_transform_weights(*spare, tile, vox_term_of_weights(SUMS_OF[users[i]][0]), levels, spare->ring);
    w->transforms[users[i]].sums.kernel = spare->ring;
  }
}

static void take_pass(workspace *w, const vox_box *box) {
  for (int64_t z = 0; z < box->size[2]; ++z) {
    move_to(w, USUAL_TRANSFORMS, z);
    for (int64_t y = 0; y < box->size[1]; ++y)
      if ((w->doubts.pass == 0 || vox_row_is_in_doubt(&w->doubts, y, z)) && !finish_row(w, box, y, z))
        return;
  }
}

/* Returns false if none repays. */
static bool take_another_pass(workspace *w, const vox_cpu_tile *tile, vox_levels all, double tap_time) {
  vox_window_sums picked;
  if (!vox_start_pass(&w->doubts, PASS_OVER_SUMS * vox_fft_time(&w->transforms[0].sums), tap_time, &picked))
    return false;
  w->levels = vox_narrowed_levels(all, picked.voxels.lowest, picked.voxels.highest,
                                  vox_doubtful_masked_spread(w->noise));
  start_transforms(w, tile);
  narrow_weights(w, tile, &picked.weights);
  take_pass(w, &w->doubts.box);
  return true;
}

/* Beside outliers a pass settles most doubts. In tails, which have every magnitude, it settles few. */
static void settle_boxes(workspace *w, const vox_cpu_tile *tile, vox_levels all) {
  double tap_time = RUN_TAP;
  for (unsigned long long taps = w->doubts.tally.taps; take_another_pass(w, tile, all, tap_time);
       taps = w->doubts.tally.taps)
    tap_time = w->doubts.tally.taps < taps / 2 ? RUN_TAP : TAIL_TAP;
  vox_overlaps_start(&w->faint, tile, &w->input);
  vox_settle_overlaps(&w->doubts, w->row, &w->faint);
}

static void run_fft(vox_cpu_tile *tile) {
  const vox_job *job = &tile->job;
  workspace w = {.doubts = vox_doubts_start(tile),
                 .noise = vox_masked_noise(job->plan, &vox_correlation_of(job->plan)->cpu_tiles)};
  lay_out(&w, (vox_arena){tile->scratch, 0}, job->plan, tile->full_size);
  vox_slices_start(&w.input, job, &tile->kernels->doubles, &job->box);
  vox_slices_limit(&w.input, w.transforms[0].sums.shape.length);
  const vox_levels all = w.levels = find_levels(&w);
  start_transforms(&w, tile);
  take_pass(&w, &w.doubts.box);
  if (w.doubts.marks && vox_overlaps_are_boxes(job->plan))
    settle_boxes(&w, tile, all);
  while (take_another_pass(&w, tile, all, WINDOW_TAP))
    continue;
  vox_doubts_finish(&w.doubts, w.row, NULL);
}

const vox_cpu_method vox_cpu_masked_direct = {
    .name = "masked-direct", .scratch = direct_scratch, .run = run_direct};
const vox_cpu_method vox_cpu_masked_fft = {.name = "masked-fft",
                                           .scratch = fft_scratch,
                                           .run = run_fft,
                                           .tile_size = vox_fft_tile_size,
                                           .prepared_bytes = vox_fft_double_bytes,
                                           .prepare = vox_fft_prepare_doubles};
