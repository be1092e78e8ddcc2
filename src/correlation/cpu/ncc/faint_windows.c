#include "correlation/cpu/ncc/faint_windows.h"

#include "correlation/score.h"

void vox_faint_lay_out(vox_faint_windows *faint, vox_arena *arena, const vox_plan *plan, int64_t width) {
  vox_slices_lay_out(&faint->input, arena, plan);
  faint->row =
      vox_arena_take(arena, width + VOX_STEP_LANES + vox_window_width(&plan->window, 0), sizeof(double));
  faint->runs = vox_arena_take(arena, vox_divide_up(width, VOX_STEP_LANES), sizeof *faint->runs);
}

/* Lists the runs that hold a doubt, with the middle voxels of their windows. */
static int64_t start_runs(const vox_faint_windows *faint, const double *scores, int64_t width) {
  const int64_t *covered = faint->input.covered.size;
  vox_load_covered_row(&faint->input, faint->row, covered[1] / 2, covered[2] / 2);
  int64_t count = 0;
  for (int64_t x = 0; x < width; ++x)
    if (scores[x] == VOX_DOUBTFUL) {
      vox_step_sums *run = &faint->runs[count++];
      *run = (vox_step_sums){.first = x};
      for (int i = 0; i < VOX_STEP_LANES && x + i < width; ++i)
        run->pivots[i] = faint->row[x + i + (covered[0] - width) / 2];
      x += VOX_STEP_LANES - 1;
    }
  return count;
}

void vox_score_faint(vox_faint_windows *faint, const vox_cpu_tile *tile, double *scores, int64_t y,
                     int64_t z) {
  const vox_correlation *pattern = vox_correlation_of(tile->job.plan);
  const int64_t *start = tile->job.box.start, width = tile->job.box.size[0];
  const vox_box row = {{start[0], start[1] + y, start[2] + z}, {width, 1, 1}};
  vox_slices_start(&faint->input, &tile->job, &tile->kernels->doubles, &row);
  const int64_t *covered = faint->input.covered.size, taps = covered[0] - width + 1;
  vox_step_sums *const end = faint->runs + start_runs(faint, scores, width);
  for (int64_t line = 0; line < covered[1] * covered[2]; ++line) {
    vox_load_covered_row(&faint->input, faint->row, line % covered[1], line / covered[1]);
    for (vox_step_sums *run = faint->runs; run < end; ++run)
      vox_ncc_kernels_for(tile->kernels->set)
          ->add_steps(run, faint->row + run->first, pattern->weights + line * taps, taps);
  }
  const double count = (double)pattern->count;
  for (const vox_step_sums *run = faint->runs; run < end; ++run)
    for (int i = 0; i < VOX_STEP_LANES && run->first + i < width; ++i) {
      const double squares = run->squares[i], spread = vox_spread_of(run->sums[i], squares, count);
      const bool is_sound = squares > 1e-280 && squares < 1e290 && squares * count < 1e9 * spread;
      if (is_sound && scores[run->first + i] == VOX_DOUBTFUL)
        scores[run->first + i] = vox_clamp_score(run->products[i] / sqrt(spread));
    }
}
