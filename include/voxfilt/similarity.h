/* How alike two images of one size are, window by window. */
#ifndef VOXFILT_SIMILARITY_H
#define VOXFILT_SIMILARITY_H

#include "plan.h"
#include "window.h"

VOX_BEGIN_DECLARATIONS

/* A run's inputs are the image, the other image and then any mask. The window is a box, within the limits of
 * a footprint's. A voxel counts only if it is missing in neither image. One that does not count gets 0 by
 * default; but the image's value where that is missing, and NaN where only a NaN in the other leaves it out.
 */
typedef struct vox_similarity_params {
  size_t struct_size;
  vox_type other_type; /* 0 means the image's */
  vox_lengths radius;
  vox_boundary boundary; /* by default nearest, but reflect for SSIM, as in scikit-image */
  double value;          /* of both images, for VOX_BOUNDARY_CONSTANT */
  double data_range;     /* SSIM only: the width of the range that the values can take */
  vox_counting counting; /* its padding is the image's */
  int32_t other_has_padding;
  double other_padding[2];
} vox_similarity_params;

/* The correlation coefficient of the two windows, from -1 to 1, and 0 where either is flat. */
VOX_API vox_status vox_plan_local_ncc(vox_context *context, const vox_view *image, vox_type output_type,
                                      const vox_similarity_params *params, vox_plan **plan);
/* The structural similarity, with a uniform window and the sample covariance. */
VOX_API vox_status vox_plan_ssim(vox_context *context, const vox_view *image, vox_type output_type,
                                 const vox_similarity_params *params, vox_plan **plan);

/* These take no mask, and read the other image's type from its view. */
VOX_API vox_status vox_local_ncc(const vox_view *input, const vox_view *other, const vox_view *output,
                                 const vox_similarity_params *params, vox_report *report);
VOX_API vox_status vox_ssim(const vox_view *input, const vox_view *other, const vox_view *output,
                            const vox_similarity_params *params, vox_report *report);

VOX_END_DECLARATIONS

#endif
