/* The filters that pick one of a window's values: the median, percentiles, and morphology. */
#ifndef VOXFILT_RANK_H
#define VOXFILT_RANK_H

#include "plan.h"
#include "window.h"

VOX_BEGIN_DECLARATIONS

/* The most voxels in the box around a window that is sorted: 1023 x 1023, or 101 x 101 x 101. The minimum and
 * the maximum sort only where a window may have nothing to count. */
#define VOX_MAX_MEDIAN_WINDOW 1048576

typedef enum vox_rank_filter {
  VOX_RANK_MEDIAN = 0, /* of an even count, the upper of the middle two */
  VOX_RANK_PERCENTILE = 1,
  VOX_RANK_MIN = 2,
  VOX_RANK_MAX = 3,
  VOX_RANK_OPEN = 4,     /* the minimum, and then the maximum with the window mirrored */
  VOX_RANK_CLOSE = 5,    /* the maximum, and then the minimum with the window mirrored */
  VOX_RANK_DESPECKLE = 6 /* the median where the voxel differs from it by more than the threshold */
} vox_rank_filter;

/* Which of n sorted values is the percentile P. */
typedef enum vox_percentile_form {
  VOX_PERCENTILE_SCIPY = 0, /* min(floor(n P / 100), n - 1) */
  VOX_PERCENTILE_ITK = 1    /* floor((n - 1) P / 100) in float32, as in RankImageFilter */
} vox_percentile_form;

typedef enum vox_specks { VOX_SPECKS_BOTH = 0, VOX_SPECKS_BRIGHT = 1, VOX_SPECKS_DARK = 2 } vox_specks;

typedef struct vox_rank_params {
  size_t struct_size;
  vox_rank_filter filter;
  vox_window_form window;
  vox_lengths radius;
  /* In place of the radius and the window: a whole image of odd size, in host memory, whose voxels above 0
   * make the window. The plan copies it. */
  const vox_view *footprint;
  vox_boundary boundary;
  double value; /* for VOX_BOUNDARY_CONSTANT; rounded to the input's type */
  vox_counting counting;
  double percent;   /* percentile: from 0 to 100 */
  double threshold; /* despeckle: 0 or more */
  vox_percentile_form form;
  vox_specks which;
  /* Open and close. Nonzero: the first pass is also taken beyond the image, as under ITK's SafeBorder, and
   * the edge rule serves it alone. Every voxel must count, and under crop so must the window's centre. */
  int32_t safe_border;
  /* Nonzero: as in ITK's binary filters, voxels that equal the foreground are filtered as 1, and the rest as
   * 0. A result of 1 gives the foreground. One of 0 gives the background, but only the median changes another
   * label. It takes integers, with an output of the same type, and no wrap. Every voxel must count, and under
   * crop so must the window's centre. Not for despeckle. */
  int32_t is_binary;
  double foreground, background;
} vox_rank_params;

VOX_API vox_status vox_plan_rank(vox_context *context, const vox_view *image, vox_type output_type,
                                 const vox_rank_params *params, vox_plan **plan);
VOX_API vox_status vox_rank(const vox_view *input, const vox_view *output, const vox_rank_params *params,
                            vox_report *report);

/* The commonest case: the median of a box, 2 radius + 1 voxels along each axis. */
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
