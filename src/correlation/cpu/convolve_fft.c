/* Convolution of a tile by FFT. Voxels that are not finite count as 0 there, and if there were any, the
 * outputs whose windows hold one become NaN afterwards. Those whose terms are all 0 become 0. */
#include <string.h>

#include "correlation/cpu/reach.h"

/* For one half of the tile. Places count from the first that is covered, plus 1, so that 0 is none. */
typedef struct marks {
  vox_slices input;
  int64_t scanned;     /* slices */
  int64_t *last_slice; /* for each output of a slice: the last slice that spoils it */
} marks;

typedef struct workspace {
  vox_fft_pair pair;
  vox_reach reach[2];
  marks marks[2];
  int64_t *last_row; /* for each column of outputs, within the slice being scanned */
  double *row;
} workspace;

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                    int64_t real_size) {
  int64_t half[3];
  vox_fft_pair_lay_out(&w->pair, arena, plan, size, real_size, half);
  for (int part = 0; part < 2; ++part) {
    vox_reach_lay_out(&w->reach[part], arena, plan, &w->pair.sums, half);
    vox_slices_lay_out(&w->marks[part].input, arena, plan);
    w->marks[part].last_slice = vox_arena_take(arena, half[0] * half[1], sizeof(int64_t));
  }
  w->last_row = vox_arena_take(arena, half[0], sizeof *w->last_row);
  w->row = vox_arena_take(arena, half[0] + vox_window_width(&plan->window, 0), sizeof *w->row);
}

static void scan_slice(const workspace *w, marks *m, const int64_t size[3], int64_t z) {
  const int64_t *covered = m->input.covered.size, reach[2] = {covered[0] - size[0], covered[1] - size[1]};
  memset(w->last_row, 0, (size_t)size[0] * sizeof *w->last_row);
  for (int64_t y = 0; y < covered[1]; ++y) {
    vox_load_covered_row(&m->input, w->row, y, z);
    for (int64_t x = 0, last = 0; x < covered[0]; ++x) {
      last = isfinite(w->row[x]) ? last : x + 1;
      if (x >= reach[0] && last > x - reach[0])
        w->last_row[x - reach[0]] = y + 1;
    }
    for (int64_t x = 0; x < size[0] && y >= reach[1]; ++x)
      if (w->last_row[x] > y - reach[1])
        m->last_slice[(y - reach[1]) * size[0] + x] = z + 1;
  }
}

static void mark_slice(workspace *w, const vox_cpu_tile *tile, int part, int64_t z) {
  const vox_fft_sums *sums = &w->pair.sums;
  const vox_box *half = &w->pair.halves[part];
  marks *m = &w->marks[part];
  if (m->scanned == 0) {
    vox_slices_start(&m->input, &tile->job, &tile->kernels->doubles, half);
    memset(m->last_slice, 0, (size_t)(half->size[0] * half->size[1]) * sizeof *m->last_slice);
  }
  for (m->scanned = vox_max(m->scanned, z); m->scanned < z + sums->taps; ++m->scanned)
    scan_slice(w, m, half->size, m->scanned);
  for (int64_t y = 0; y < half->size[1]; ++y)
    for (int64_t x = 0; x < half->size[0]; ++x)
      if (m->last_slice[y * half->size[0] + x] > z)
        vox_put(vox_fft_row(sums, part, y), sums->real, x, NAN);
}

static void add_reach(void *listener, int64_t z) {
  workspace *w = listener;
  for (int part = 0; part < 2 && vox_half_has_slice(&w->pair.halves[part], 0); ++part)
    vox_reach_add(&w->reach[part], &w->pair.sums, part, z);
}

static void run(vox_cpu_tile *tile, const vox_real_kernels *real) {
  const vox_plan *plan = tile->job.plan;
  workspace w = {0};
  lay_out(&w, &(vox_arena){tile->scratch, 0}, plan, tile->full_size, real->size);
  vox_fft_pair_start(&w.pair, tile, real);
  for (int part = 0; part < 2; ++part)
    vox_reach_start(&w.reach[part], tile, w.pair.halves[part].size);
  w.pair.sums.on_load = add_reach;
  w.pair.sums.listener = &w;
  const vox_correlation *kernel = vox_correlation_of(plan);
  const double gain = kernel->gain / VOX_FFT_HEADROOM;
  for (int64_t z = 0; z < w.pair.halves[0].size[2]; ++z) {
    vox_fft_move_to(&w.pair.sums, z);
    const double least =
        VOX_FFT_HEADROOM * vox_least_sum(w.pair.sums.survey.least_nonzero, kernel->cpu_support.least_weight);
    for (int part = 0; part < 2 && vox_half_has_slice(&w.pair.halves[part], z); ++part) {
      const vox_box *half = &tile->job.box;
      tile->job.box = w.pair.halves[part];
      vox_reach_apply(&w.reach[part], &w.pair.sums, part, z, least);
      if (w.pair.sums.survey.saw_non_finite)
        mark_slice(&w, tile, part, z);
      for (int64_t y = 0; y < half->size[1]; ++y)
        vox_store_row(tile, 0, real, vox_fft_row(&w.pair.sums, part, y), gain, half->start[1] + y,
                      half->start[2] + z);
      if (!vox_count_rows(tile, half->size[1]))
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

const vox_cpu_method vox_cpu_fft_float = {.name = "fft",
                                          .scratch = float_scratch,
                                          .run = run_float,
                                          .tile_size = vox_fft_tile_size,
                                          .prepared_bytes = vox_fft_float_bytes,
                                          .prepare = vox_fft_prepare_floats};
const vox_cpu_method vox_cpu_fft_double = {.name = "fft-float64",
                                           .scratch = double_scratch,
                                           .run = run_double,
                                           .tile_size = vox_fft_tile_size,
                                           .prepared_bytes = vox_fft_double_bytes,
                                           .prepare = vox_fft_prepare_doubles};
