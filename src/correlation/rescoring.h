/* What both back ends do with the windows whose scores are in doubt. Those are faint beside some voxel that
 * they do not hold, such as a hot pixel. So the FFT takes another pass, with levels that fit one of them, and
 * that settles all others of its kind. What too few share is scored from its own voxels. */
#ifndef VOX_CORRELATION_RESCORING_H
#define VOX_CORRELATION_RESCORING_H

#include <float.h>

#include "correlation/score.h"

/* Of the doubts that a pass leaves. The order in which they are added does not matter. */
typedef struct vox_tally {
  unsigned long long taps; /* of all their overlaps */
  unsigned long long pick; /* the largest of their lots */
} vox_tally;

enum { VOX_LOT_INDEX_BITS = 40 };

/* Large overlaps are the most worth settling. Chance keeps a pass from failing as the last one did. */
VOX_INLINE unsigned long long vox_draw_lot(int64_t index, int64_t taps, int pass) {
  const float weight = (float)((double)taps * (3 + vox_hash_of((double)index + 1.0 / (pass + 2))));
  uint32_t bits = 0;
  memcpy(&bits, &weight, sizeof bits);
  return (unsigned long long)(bits >> 7) << VOX_LOT_INDEX_BITS | (unsigned long long)index;
}

/* The output that an index in the box stands for. */
VOX_INLINE void vox_place_in_box(const vox_box *box, int64_t index, int64_t at[3]) {
  for (int axis = 0; axis < 3; index /= box->size[axis++])
    at[axis] = box->start[axis] + index % box->size[axis];
}

VOX_INLINE void vox_place_of_pick(const vox_tally *tally, const vox_box *box, int64_t at[3]) {
  vox_place_in_box(box, (int64_t)(tally->pick & ((1ULL << VOX_LOT_INDEX_BITS) - 1)), at);
}

/* The times are those of scoring the doubts from their voxels, at first and now, and of a pass. Passes that
 * settle nothing can add only a half to the first. */
VOX_INLINE bool vox_pass_repays(double first_time, double time_left, double pass_time, int passes_done) {
  return time_left > 2 * pass_time && passes_done * pass_time < first_time / 2;
}

/* The widest levels under which a window with this range of values is well clear of doubt. `doubtful_spread`
 * is for values from -1 to 1. */
VOX_INLINE vox_levels vox_narrowed_levels(vox_levels all, double lowest, double highest,
                                          double doubtful_spread) {
  const double margin = fmax(sqrt(0.5 / doubtful_spread) / 4 - 0.5, 0.0) * fmin(highest - lowest, DBL_MAX);
  return vox_levels_of(fmax(lowest - margin, all.lowest), fmin(highest + margin, all.highest));
}

/* In a later pass, NaN tells that the window holds something outside the levels. */
VOX_INLINE bool vox_is_settled(double score) { return score < VOX_DOUBTFUL; }

#endif
