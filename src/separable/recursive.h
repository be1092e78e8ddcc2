/* The recursive Gaussian: what the plan tells the kernels, and the arithmetic of both back ends.
 *
 * Each side of its impulse response is the sum of two damped waves, each the real part of a power series in a
 * complex pole. A sweep along a line keeps one state for each wave. The states are driven by the steps
 * between neighbouring voxels, and not by their values. So a level line leaves them at 0, and float32 is
 * enough on any offset. */
#ifndef VOX_SEPARABLE_RECURSIVE_H
#define VOX_SEPARABLE_RECURSIVE_H

#include <float.h>

#include "separable/combination.h"
#include "separable/separable.h"

VOX_BEGIN_C

/* A state holds the real and the imaginary part of each wave in turn, and so do the factors that go with it.
 */
enum { VOX_STATE_SIZE = 4, VOX_MOST_CHANNELS = 4 };

/* Values are multiplied by this as they are loaded, so that no step or state overflows. */
#define VOX_RECURSIVE_HEADROOM 0x1p-6

/* result = level_gain x + weights . (the forward state + backward_sign times the backward one) */
typedef struct vox_response {
  double level_gain, weights[VOX_STATE_SIZE], backward_sign;
} vox_response;

/* The first pass reads the image as channel 0. That is what no term has been taken of. In a combination, each
 * pass takes its derivative, as a further channel or added to channel 1, and smooths all the channels that it
 * was given. */
typedef struct vox_recursive_pass {
  int axis;
  int channels;                  /* that it reads */
  double change[VOX_STATE_SIZE]; /* each pole minus 1, which keeps its digits where the pole is near 1 */
  int64_t margin;                /* the voxels that a sweep reads before its first result */
  bool closes; /* the margin is a period of the line and one voxel, and stands for all of them */
  double closure[VOX_STATE_SIZE]; /* by this factor */
  double edge_gain;               /* of a constant edge, in channel 0; in the others it is 0 */
  vox_response own, derivative;   /* a single term has only the first */
} vox_recursive_pass;

typedef struct vox_recursive_operation {
  vox_combination combination;
  /* A derivative does not depend on the image's level, which is taken out so that the passes lose no digits
   * to it. */
  bool drops_level;
  bool in_float;
  int pass_count;
  vox_recursive_pass passes[3];
  double gain;
} vox_recursive_operation;

/* The channel that gets a pass's derivative. */
VOX_INLINE int vox_derivative_channel(vox_combination combination, const vox_recursive_pass *pass) {
  return combination == VOX_SUM_OF_TERMS ? 1 : pass->channels;
}

/* From the voxels at the corner and at the centre of what is read. Where they differ much, the result's range
 * is wide too. The one nearer 0 is taken, so that a no-data value around the image costs no digits inside it.
 */
VOX_INLINE double vox_level_from(double corner, double centre) {
  const double level = fabs(corner) < fabs(centre) || centre != centre ? corner : centre;
  return fabs(level) <= DBL_MAX ? level : 0;
}

/* The images between the passes, which each pass overwrites. */
static inline int vox_channels_between(const vox_recursive_operation *operation) {
  return operation->pass_count > 1 ? operation->passes[operation->pass_count - 1].channels : 0;
}

/* The indices that a pass reads for a box of results: at least one more on each side. */
typedef struct vox_recursive_line {
  int64_t before, count, after;
} vox_recursive_line;

static inline vox_recursive_line vox_line_of(const vox_plan *plan, const vox_recursive_pass *pass,
                                             const vox_box *results) {
  const int64_t extent = plan->extent[pass->axis], start = results->start[pass->axis],
                count = results->size[pass->axis];
  const bool repeats = vox_period(extent, plan->window.boundary) > 0;
  const vox_recursive_line line = {repeats ? pass->margin : vox_min(pass->margin, start + 1), count,
                                   repeats ? pass->margin
                                           : vox_min(pass->margin, extent - start - count + 1)};
  return line;
}

extern const vox_cpu_method vox_cpu_recursive_float, vox_cpu_recursive_double;
extern const vox_cuda_method vox_cuda_recursive_float, vox_cuda_recursive_double;

VOX_END_C

#endif
