/* A count, a mean and a sum of squared deviations, merged pairwise in float64. Nothing cancels, so this
 * serves every pixel type and any window. Both back ends use it. */
#ifndef VOX_STATS_MOMENTS_H
#define VOX_STATS_MOMENTS_H

#include <math.h>

#include "core/portable.h"

/* Samples are divided by this, so that no difference overflows, and results are multiplied by it. */
#define VOX_MOMENTS_GAIN 4.0

/* Squares of float64 differences span twice its range. So all differences are scaled up, and for when that
 * overflows, the large ones are also summed at a small scale. The rest then count for nothing. */
#define VOX_MOMENTS_SCALE 0x1p400
#define VOX_MOMENTS_LARGE 0x1p60
#define VOX_MOMENTS_LARGE_SCALE 0x1p-540

/* All zero stands for no samples. */
typedef struct vox_moments {
  double count, mean, deviations, large_deviations;
} vox_moments;

VOX_INLINE vox_moments vox_moments_of(double sample, double count) {
  const vox_moments moments = {count, sample / VOX_MOMENTS_GAIN, sample * 0, 0}; /* NaN unless finite */
  return moments;
}

VOX_INLINE vox_moments vox_moments_merge(vox_moments a, vox_moments b) {
  const double count = a.count + b.count;
  const double share = b.count / (count < 1 ? 1 : count), weight = a.count * share;
  const double step = b.mean - a.mean;
  const double large_step = (fabs(step) > VOX_MOMENTS_LARGE ? step : 0) * VOX_MOMENTS_LARGE_SCALE;
  const double scaled_weight = weight * (VOX_MOMENTS_SCALE * VOX_MOMENTS_SCALE);
  const vox_moments merged = {count, a.mean + step * share,
                              a.deviations + b.deviations + step * (step * scaled_weight),
                              a.large_deviations + b.large_deviations + large_step * (large_step * weight)};
  return merged;
}

VOX_INLINE double vox_moments_std(vox_moments moments, double ddof) {
  const bool overflowed = moments.deviations == (double)INFINITY;
  const double divisor = moments.count - ddof;
  const double root =
      sqrt((overflowed ? moments.large_deviations : moments.deviations) / (divisor < 1 ? 1 : divisor));
  return root * (overflowed ? 1 / VOX_MOMENTS_LARGE_SCALE : 1 / VOX_MOMENTS_SCALE);
}

#endif
