/* Masked NCC of a tile: a window at a time, or from sums over the overlap, by FFT. */
#include "cpu/fft_sums.h"
#include "cpu/scores.h"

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
enum { NO_SUM = -1, USUAL_TRANSFORMS = 4, TRANSFORMS = 6, CHEAP_OVERLAP = 64 };
static const int SUMS_OF[TRANSFORMS][2] = {{VOX_SUM_COUNT, VOX_SUM_VOXELS},
                                           {VOX_SUM_WEIGHTS, VOX_SUM_PRODUCTS},
                                           {VOX_SUM_VOXEL_SQUARES, VOX_SUM_NON_FINITE},
                                           {VOX_SUM_WEIGHT_SQUARES, NO_SUM},
                                           {VOX_SUM_VOXEL_HASHES, NO_SUM},
                                           {VOX_SUM_WEIGHT_HASHES, NO_SUM}};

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
  double *row;
};

static int64_t lay_out(workspace *w, vox_arena arena, const vox_plan *plan, const int64_t size[3]) {
  for (int i = 0; i < TRANSFORMS; ++i)
    vox_fft_lay_out(&w->transforms[i].sums, &arena, plan, size[2], sizeof(double));
  vox_slices_lay_out(&w->input, &arena, plan);
  w->row = vox_arena_take(&arena, vox_correlation_of(plan)->cpu_tiles.length[0], sizeof *w->row);
  return arena.used;
}

static int64_t fft_scratch(const vox_plan *plan, const int64_t size[3]) {
  return lay_out(&(workspace){0}, (vox_arena){NULL, 0}, plan, size);
}

/* Loads a row of what the tile covers. Returns false if it lies outside the image. */
static bool load_row(const workspace *w, double *row, int64_t y, int64_t z, int64_t *first_bit) {
  const int64_t *extent = w->input.job->plan->extent, *start = w->input.covered.start;
  if (y >= w->input.covered.size[1] || start[1] + y < 0 || start[1] + y >= extent[1] || start[2] + z < 0 ||
      start[2] + z >= extent[2])
    return false;
  vox_load_covered_row(&w->input, row, y, z);
  *first_bit = ((start[2] + z) * extent[1] + start[1] + y) * extent[0] + start[0];
  return true;
}

static vox_levels find_levels(const workspace *w) {
  const uint8_t *mask = vox_correlation_of(w->input.job->plan)->mask;
  const vox_row_map *map = &w->input.map;
  const int64_t *covered = w->input.covered.size;
  double lowest = INFINITY, highest = -INFINITY;
  for (int64_t row = 0, bit = 0; row < covered[1] * covered[2]; ++row) {
    if (!load_row(w, w->row, row % covered[1], row / covered[1], &bit))
      continue;
    for (int64_t x = map->inner_first; x < map->inner_first + map->inner_count; ++x)
      if (isfinite(w->row[x]) && (!mask || vox_mask_holds(mask, bit + x))) {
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
  const uint8_t *mask = vox_correlation_of(t->w->input.job->plan)->mask;
  double *row = values;
  int64_t bit = 0;
  if (t->parts[part] == NO_SUM || !load_row(t->w, row, y, z, &bit))
    return 0;
  const vox_term term = vox_term_of_voxels(t->parts[part]);
  const vox_levels levels = t->w->levels;
  const int64_t end = map->inner_first + map->inner_count;
  for (int64_t x = map->inner_first; x < end; ++x)
    row[x] = !mask || vox_mask_holds(mask, bit + x) ? vox_voxel_term(row[x], term, levels) : 0;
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

static bool finish_row(workspace *w, vox_cpu_tile *tile, int64_t y, int64_t z) {
  const vox_job *job = &tile->job;
  const vox_scorer scorer = vox_scorer_of(job->plan, &job->input);
  const double noise = vox_masked_noise(job->plan, &vox_correlation_of(job->plan)->cpu_tiles);
  for (int64_t x = 0; x < job->box.size[0]; ++x) {
    double sums[VOX_MASKED_SUMS];
    read_sums(sums, w, USUAL_TRANSFORMS, x, y);
    w->row[x] = vox_masked_score(sums, noise, scorer.least_overlap);
    if (w->row[x] != VOX_PERHAPS_FLAT)
      continue;
    const int64_t at[3] = {job->box.start[0] + x, job->box.start[1] + y, job->box.start[2] + z};
    const vox_box overlap = vox_overlap_box(&scorer, at);
    w->row[x] = VOX_DOUBTFUL;
    if (vox_volume(overlap.size) > CHEAP_OVERLAP) {
      move_to(w, TRANSFORMS, z);
      read_sums(sums, w, TRANSFORMS, x, y);
      w->row[x] = vox_overlap_is_flat(sums, noise, &scorer, at) ? 0 : VOX_DOUBTFUL;
    }
  }
  return vox_store_scores(tile, w->row, true, y, z);
}

static void run_fft(vox_cpu_tile *tile) {
  const vox_job *job = &tile->job;
  workspace w = {0};
  lay_out(&w, (vox_arena){tile->scratch, 0}, job->plan, tile->full_size);
  vox_slices_start(&w.input, job, &tile->kernels->doubles, &job->box);
  vox_slices_limit(&w.input, w.transforms[0].sums.shape.length);
  w.levels = find_levels(&w);
  for (int i = 0; i < TRANSFORMS; ++i) {
    transform *t = &w.transforms[i];
    t->w = &w;
    t->parts = SUMS_OF[i];
    t->sums.source = term_row;
    t->sums.user = t;
    vox_fft_start(&t->sums, tile, &tile->kernels->doubles, vox_term_of_weights(SUMS_OF[i][0]), job->box.size);
  }
  for (int64_t z = 0; z < job->box.size[2]; ++z) {
    move_to(&w, USUAL_TRANSFORMS, z);
    for (int64_t y = 0; y < job->box.size[1]; ++y)
      if (!finish_row(&w, tile, y, z))
        return;
  }
}

const vox_cpu_method vox_cpu_masked_direct = {
    .name = "masked-direct", .scratch = direct_scratch, .run = run_direct};
const vox_cpu_method vox_cpu_masked_fft = {"masked-fft",      fft_scratch,          run_fft,
                                           vox_fft_tile_size, vox_fft_double_bytes, vox_fft_keep_doubles};
