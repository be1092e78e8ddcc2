/* The last step of every NCC method. */
#ifndef VOX_CORRELATION_CPU_NCC_SCORES_H
#define VOX_CORRELATION_CPU_NCC_SCORES_H

#include "correlation/score.h"
#include "cpu/rows.h"

/* Scores the doubtful windows of a row from their voxels. y and z count from the tile's first. */
static inline void vox_score_doubtful(const vox_cpu_tile *tile, double *scores, int64_t y, int64_t z) {
  const vox_box *box = &tile->job.box;
  const vox_scorer scorer = vox_scorer_of(&tile->job);
  for (int64_t x = 0; x < box->size[0]; ++x)
    if (scores[x] == VOX_DOUBTFUL && vox_progress_poll(tile->progress))
      scores[x] =
          vox_score_window(&scorer, (int64_t[]){box->start[0] + x, box->start[1] + y, box->start[2] + z});
}

/* Also stores the row. Returns false once the run is cancelled. */
static inline bool vox_store_scores(vox_cpu_tile *tile, double *scores, bool any_doubtful, int64_t y,
                                    int64_t z) {
  const vox_box *box = &tile->job.box;
  if (any_doubtful)
    vox_score_doubtful(tile, scores, y, z);
  vox_store_row(tile, 0, &tile->kernels->doubles, scores, 1, box->start[1] + y, box->start[2] + z);
  return vox_count_rows(tile, 1);
}

#endif
