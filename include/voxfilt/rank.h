/* The median. */
#ifndef VOXFILT_RANK_H
#define VOXFILT_RANK_H

#include "plan.h"
#include "window.h"

VOX_BEGIN_DECLARATIONS

/* The most voxels in a median's window: 1023 x 1023, or 101 x 101 x 101. */
#define VOX_MAX_MEDIAN_WINDOW 1048576

/* The window is 2 radius + 1 voxels along each axis. */
typedef struct vox_median_params {
  size_t struct_size;
  vox_lengths radius;
  vox_boundary boundary;
  double value; /* for VOX_BOUNDARY_CONSTANT; rounded to the input's type */
} vox_median_params;

VOX_API vox_status vox_plan_median(vox_context *context, const vox_view *image, vox_type output_type,
                                   const vox_median_params *params, vox_plan **plan);
VOX_API vox_status vox_median(const vox_view *input, const vox_view *output, const vox_median_params *params,
                              vox_report *report);

VOX_END_DECLARATIONS

#endif
