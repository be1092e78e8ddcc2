/* NCC of a tile: sums of products, direct or by FFT, over the roots of the windows' spreads. */
#include "cpu/direct_sums.h"
#include "cpu/faint_windows.h"
#include "cpu/fft_sums.h"
#include "cpu/scores.h"
#include "cpu/spread.h"

/* `largest` is the largest magnitude that went into the sums. Returns false once the run is cancelled. */
static bool finish_row(vox_cpu_tile *tile, vox_faint_windows *faint, double *products, double gain,
                       const double *spreads, double largest, int64_t y, int64_t z) {
  const int64_t width = tile->job.box.size[0];
  bool in_doubt = !vox_squares_are_safe(largest);
  if (in_doubt)
    vox_fill_row(products, &tile->kernels->doubles, width, VOX_DOUBTFUL);
  else
    in_doubt = tile->kernels->score(products, spreads, width, gain, largest,
                                    vox_correlation_of(tile->job.plan)->count);
  if (in_doubt)
    vox_score_faint(faint, tile, products, y, z);
  return vox_store_scores(tile, products, in_doubt, y, z);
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
      if (!finish_row(tile, &w.faint, products, 1, spreads + y * w.spreads.pitch, w.sums.largest, y, z))
        return;
    }
  }
}

typedef struct fft_workspace {
  vox_fft_pair pair;
  vox_window_spreads spreads[2];
  vox_faint_windows faint;
} fft_workspace;

static int64_t lay_out_fft(fft_workspace *w, vox_arena arena, const vox_plan *plan, const int64_t size[3]) {
  int64_t half[3];
  vox_fft_pair_lay_out(&w->pair, &arena, plan, size, sizeof(double), half);
  for (int part = 0; part < 2; ++part)
    vox_spreads_lay_out(&w->spreads[part], &arena, plan, half);
  vox_faint_lay_out(&w->faint, &arena, plan, half[0]);
  return arena.used;
}

static int64_t fft_scratch(const vox_plan *plan, const int64_t size[3]) {
  return lay_out_fft(&(fft_workspace){0}, (vox_arena){NULL, 0}, plan, size);
}

static void run_fft(vox_cpu_tile *tile) {
  fft_workspace w = {0};
  const vox_fft_sums *sums = &w.pair.sums;
  lay_out_fft(&w, (vox_arena){tile->scratch, 0}, tile->job.plan, tile->full_size);
  vox_fft_pair_start(&w.pair, tile, &tile->kernels->doubles);
  for (int64_t z = 0; z < w.pair.halves[0].size[2]; ++z) {
    vox_fft_move_to(&w.pair.sums, z);
    for (int part = 0; part < 2 && vox_half_has_slice(&w.pair.halves[part], z); ++part) {
      tile->job.box = w.pair.halves[part];
      if (z == 0)
        vox_spreads_start(&w.spreads[part], tile, &tile->job.box);
      const double *spreads = vox_spreads_of_slice(&w.spreads[part], z);
      for (int64_t y = 0; y < tile->job.box.size[1]; ++y)
        if (!finish_row(tile, &w.faint, vox_fft_row(sums, part, y), 1 / VOX_FFT_HEADROOM,
                        spreads + y * w.spreads[part].pitch, sums->survey.largest, y, z))
          return;
    }
  }
}

const vox_cpu_method vox_cpu_ncc_direct = {.name = "direct", .scratch = direct_scratch, .run = run_direct};
const vox_cpu_method vox_cpu_ncc_fft = {
    "fft", fft_scratch, run_fft, vox_fft_tile_size, vox_fft_double_bytes, vox_fft_keep_doubles};
