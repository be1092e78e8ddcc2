/* The second half of the method refined: inverse-compositional Gauss-Newton on an affine subset. */
#ifndef VOXFILT_TEST_GAUSS_NEWTON_H
#define VOXFILT_TEST_GAUSS_NEWTON_H

#include "voxfilt.h"

/* Refines the motion of the subset around `centre`. The displacement is given at `position`, and is left for
 * the caller to blank on failure. The score is replaced only once the warp has settled inside the frame. */
vox_motion ref_gauss_newton(const vox_view *reference, const vox_view *frame, const int64_t centre[3],
                            const int64_t radius[3], const double position[3], vox_motion start);

#endif
