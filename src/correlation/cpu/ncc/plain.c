/* NCC of a tile: sums of products, direct or by FFT, over the roots of the windows' spreads. */
#include "correlation/cpu/direct_sums.h"
#include "correlation/cpu/fft_sums.h"
#include "correlation/cpu/ncc/doubts.h"
#include "correlation/cpu/ncc/scores.h"
#include "correlation/cpu/ncc/spread.h"

/* Nanoseconds for a tap of a faint window, and a pass's time over that of its sums. */
static const double FAINT_TAP = 0.2, PASS_OVER_SUMS = 2;

/* `largest` is the largest magnitude that went into the sums. Returns whether any score is in doubt. */
static bool score_row(const vox_cpu_tile *tile, double *products, double gain, const double *spreads,
                      double largest) {
  const int64_t width = tile->job.box.size[0];
  if (vox_squares_are_safe(largest))
    return vox_ncc_kernels_for(tile->kernels->set)
        ->score(products, spreads, width, gain, largest, vox_correlation_of(tile->job.plan)->count);
  vox_fill_row(products, &tile->kernels->doubles, width, VOX_DOUBTFUL);
  return true;
}

typedef struct direct_workspace {
  vox_direct_sums sums;
  vox_window_spreads spreads;
  vox_faint_windows faint;
} direct_workspace;

static int64_t lay_out_direct(direct_workspace *w, vox_arena arena, const vox_plan *plan,
                              const int64_t size[3]) {
  vox_direct_lay_out(&w->sums, &arena, plan, size, sizeof(double));
  vox_spreads_lay_out(&w->spreads, &arena, plan, size);
  vox_faint_lay_out(&w->faint, &arena, plan, size[0]);
  return arena.used;
}

static int64_t direct_scratch(const vox_plan *plan, const int64_t size[3]) {
  return lay_out_direct(&(direct_workspace){0}, (vox_arena){NULL, 0}, plan, size);
}

static void run_direct(vox_cpu_tile *tile) {
  const vox_job *job = &tile->job;
  direct_workspace w = {.sums.tames = true};
  lay_out_direct(&w, (vox_arena){tile->scratch, 0}, job->plan, tile->full_size);
  vox_direct_start(&w.sums, tile, &tile->kernels->doubles, vox_correlation_of(job->plan)->weights);
  vox_spreads_start(&w.spreads, tile, &job->box);
  for (int64_t z = 0; z < job->box.size[2]; ++z) {
    vox_direct_move_to(&w.sums, z);
    const double *spreads = vox_spreads_of_slice(&w.spreads, z);
    for (int64_t y = 0; y < job->box.size[1]; ++y) {
      double *products = vox_direct_row(&w.sums, y);
      const bool in_doubt = score_row(tile, products, 1, spreads + y * w.spreads.pitch, w.sums.largest);
      if (in_doubt)
        vox_score_faint(&w.faint, tile, products, y, z);
      if (!vox_store_scores(tile, products, in_doubt, y, z))
        return;
    }
  }
}

typedef struct fft_workspace {
  vox_fft_pair pair;
  vox_window_spreads spreads[2];
  vox_faint_windows faint;
  vox_doubts doubts;
  double *row;
} fft_workspace;

static int64_t lay_out_fft(fft_workspace *w, vox_arena arena, const vox_plan *plan, const int64_t size[3]) {
  int64_t half[3];
  vox_fft_pair_lay_out(&w->pair, &arena, plan, size, sizeof(double), half);
  for (int part = 0; part < 2; ++part)
    vox_spreads_lay_out(&w->spreads[part], &arena, plan, half);
  vox_faint_lay_out(&w->faint, &arena, plan, size[0]);
  w->row = vox_arena_take(&arena, size[0], sizeof *w->row);
  return arena.used;
}

static int64_t fft_scratch(const vox_plan *plan, const int64_t size[3]) {
  return lay_out_fft(&(fft_workspace){0}, (vox_arena){NULL, 0}, plan, size);
}

/* Returns false once the run is cancelled. */
static bool score_half_slice(fft_workspace *w, vox_cpu_tile *tile, const vox_levels *levels, int part,
                             int64_t z) {
  const vox_fft_sums *sums = &w->pair.sums;
  tile->job.box = w->pair.halves[part];
  if (z == 0) {
    vox_spreads_start(&w->spreads[part], tile, &tile->job.box);
    w->spreads[part].input.levels = levels;
  }
  /* Levelling can round a faint window to a flat one. */
  const bool doubts_flat = levels && levels->lowest < levels->highest;
  const double *spreads = vox_spreads_of_slice(&w->spreads[part], z);
  for (int64_t y = 0; y < tile->job.box.size[1]; ++y, spreads += w->spreads[part].pitch) {
    double *scores = vox_fft_row(sums, part, y);
    const bool in_doubt = score_row(tile, scores, 1 / VOX_FFT_HEADROOM, spreads, sums->survey.largest);
    for (int64_t x = 0; doubts_flat && x < tile->job.box.size[0]; ++x)
      scores[x] = spreads[x] == 0 ? VOX_DOUBTFUL : scores[x];
    if (!(in_doubt || levels ? vox_take_scores(&w->doubts, scores, y, z)
                             : vox_store_scores(tile, scores, false, y, z)))
      return false;
  }
  return true;
}

/* The first pass has no levels. */
static void take_pass(fft_workspace *w, vox_cpu_tile *tile, const vox_levels *levels) {
  vox_fft_pair_start(&w->pair, tile, &tile->kernels->doubles);
  w->pair.inputs[0].levels = w->pair.inputs[1].levels = levels;
  for (int64_t z = 0; z < w->pair.halves[0].size[2]; ++z) {
    vox_fft_move_to(&w->pair.sums, z);
    for (int part = 0; part < 2 && vox_half_has_slice(&w->pair.halves[part], z); ++part)
      if (!score_half_slice(w, tile, levels, part, z))
        return;
  }
}

static void run_fft(vox_cpu_tile *tile) {
  const vox_plan *plan = tile->job.plan;
  fft_workspace w = {.doubts = vox_doubts_start(tile)};
  lay_out_fft(&w, (vox_arena){tile->scratch, 0}, plan, tile->full_size);
  take_pass(&w, tile, NULL);
  vox_window_sums picked;
  while (vox_start_pass(&w.doubts, PASS_OVER_SUMS * vox_fft_time(&w.pair.sums), FAINT_TAP, &picked)) {
    const vox_levels levels =
        vox_narrowed_levels(vox_levels_of(-DBL_MAX, DBL_MAX), picked.voxels.lowest, picked.voxels.highest,
                            vox_doubtful_spread(1, vox_correlation_of(plan)->count));
    take_pass(&w, tile, &levels);
  }
  vox_doubts_finish(&w.doubts, w.row, &w.faint);
}

const vox_cpu_method vox_cpu_ncc_direct = {.name = "direct", .scratch = direct_scratch, .run = run_direct};
const vox_cpu_method vox_cpu_ncc_fft = {.name = "fft",
                                        .scratch = fft_scratch,
                                        .run = run_fft,
                                        .tile_size = vox_fft_tile_size,
                                        .prepared_bytes = vox_fft_double_bytes,
                                        .prepare = vox_fft_prepare_doubles};
