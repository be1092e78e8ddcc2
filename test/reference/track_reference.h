/* The naive float64 reference for tracking, straight from docs/tracking.md. It calls nothing in the library.
 */
#ifndef VOXFILT_TEST_TRACK_REFERENCE_H
#define VOXFILT_TEST_TRACK_REFERENCE_H

#include "voxfilt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One point, in one pass. The views hold whole images in host memory. The parameters have no defaults left,
 * and their lengths are in voxels, with 0 along z in 2D. */
vox_motion ref_track(const vox_view *reference, const vox_view *frame, const vox_point *point,
                     const vox_track_params *resolved);

#ifdef __cplusplus
}
#endif

#endif
