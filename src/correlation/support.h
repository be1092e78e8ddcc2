/* Where a kernel's weights are not 0. An FFT spreads its rounding over a whole tile, so both back ends use
 * this to find the outputs that no voxel but 0 reaches, and set them to 0. */
#ifndef VOX_CORRELATION_SUPPORT_H
#define VOX_CORRELATION_SUPPORT_H

#include <math.h>

#include "core/region.h"

VOX_BEGIN_C

/* Weights that are not 0, in a row along x. */
typedef struct vox_weight_run {
  int32_t start[3], length;
} vox_weight_run;

typedef struct vox_support {
  /* The shortest come first. Among equals the outermost do, as they leave few outputs unreached at an edge.
   */
  vox_weight_run *runs;
  int64_t count;
  bool is_whole;       /* no weight is 0 */
  double least_weight; /* of those that are not 0 */
} vox_support;

/* `steps` lie between neighbouring weights along each axis of the window. The caller frees the runs. */
vox_status vox_find_support(vox_support *support, const double *weights, const vox_window *window,
                            const int64_t steps[3]);

/* A bound on a sum that has a term other than 0, from the least voxel and weight that are not 0. It keeps
 * rounding from taking a sum of positive terms to 0 or below. */
VOX_INLINE double vox_least_sum(double least_voxel, double least_weight) {
  const double term = least_voxel * least_weight;
  return least_voxel > 0 && least_weight > 0 && isfinite(term) ? term : -(double)INFINITY;
}

VOX_END_C

#endif
