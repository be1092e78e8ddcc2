/* The last step of every NCC method. */
#ifndef VOX_CPU_SCORES_H
#define VOX_CPU_SCORES_H

#include "cpu/rows.h"
#include "ops/score.h"

/* Scores the doubtful windows of a row again, and stores it. y and z count from the tile's first. Returns
 * false once the run is cancelled. */
static inline bool vox_store_scores(vox_cpu_tile *tile, double *scores, bool any_doubtful, int64_t y,
                                    int64_t z) {
  const vox_box *box = &tile->job.box;
  int64_t at[3] = {0, box->start[1] + y, box->start[2] + z};
  if (any_doubtful) {
    const vox_scorer scorer = vox_scorer_of(tile->job.plan, &tile->job.input);
    for (int64_t x = 0; x < box->size[0]; ++x) {
      at[0] = box->start[0] + x;
      if (scores[x] == VOX_DOUBTFUL)
        scores[x] = vox_score_window(&scorer, at);
    }
  }
  vox_store_row(tile, 0, &tile->kernels->doubles, scores, 1, at[1], at[2]);
  return vox_count_rows(tile, 1);
}

#endif
