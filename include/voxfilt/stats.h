/* Local mean and standard deviation. */
#ifndef VOXFILT_STATS_H
#define VOXFILT_STATS_H

#include "plan.h"
#include "window.h"

VOX_BEGIN_DECLARATIONS

typedef enum vox_std_form {
  VOX_STD_SAMPLE = 0,    /* divides by n - 1 */
  VOX_STD_POPULATION = 1 /* divides by n */
} vox_std_form;

/* For mean, std and stats. */
typedef struct vox_stats_params {
  size_t struct_size;
  vox_lengths radius;
  vox_boundary boundary;
  vox_std_form std_form;
  double value; /* for VOX_BOUNDARY_CONSTANT */
  vox_counting counting;
  /* In place of the radius and the window: a whole image of odd size, in host memory, whose voxels above 0
   * make the window. The plan copies it. */
  const vox_view *footprint;
  vox_window_form window;
} vox_stats_params;

VOX_API vox_status vox_plan_mean(vox_context *context, const vox_view *image, vox_type output_type,
                                 const vox_stats_params *params, vox_plan **plan);
VOX_API vox_status vox_plan_std(vox_context *context, const vox_view *image, vox_type output_type,
                                const vox_stats_params *params, vox_plan **plan);
/* Two outputs from one pass: the mean, then the std. */
VOX_API vox_status vox_plan_stats(vox_context *context, const vox_view *image, vox_type output_type,
                                  const vox_stats_params *params, vox_plan **plan);

VOX_API vox_status vox_mean(const vox_view *input, const vox_view *output, const vox_stats_params *params,
                            vox_report *report);
VOX_API vox_status vox_std(const vox_view *input, const vox_view *output, const vox_stats_params *params,
                           vox_report *report);
VOX_API vox_status vox_stats(const vox_view *input, const vox_view *mean, const vox_view *std,
                             const vox_stats_params *params, vox_report *report);

VOX_END_DECLARATIONS

#endif
