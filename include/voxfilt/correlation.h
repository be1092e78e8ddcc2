/* Convolution with any kernel, normalized cross-correlation, and its best matches. */
#ifndef VOXFILT_CORRELATION_H
#define VOXFILT_CORRELATION_H

#include "plan.h"
#include "window.h"

VOX_BEGIN_DECLARATIONS

/* The most voxels in a kernel or a template: 512 x 512 x 512. Along one axis, 2 VOX_MAX_RADIUS + 1. */
#define VOX_MAX_KERNEL_VOXELS 134217728
#define VOX_MAX_PEAKS 1000000

typedef enum vox_method {
  VOX_METHOD_AUTO = 0,
  VOX_METHOD_DIRECT = 1,
  VOX_METHOD_FFT = 2,      /* on the GPU it needs cuFFT */
  VOX_METHOD_SEPARABLE = 3 /* convolution only, with a kernel of rank one */
} vox_method;

/* "auto", "direct", "fft" or "separable"; NULL for any other value. */
VOX_API const char *vox_method_name(vox_method method);

/* In the shape same, out[i] = sum over m of kernel[m] in[i + K / 2 - m]. */
typedef struct vox_convolve_params {
  size_t struct_size;
  const vox_view *kernel; /* a whole image of any type, in host memory; copied by the plan */
  vox_shape shape;
  vox_method method;
  int32_t normalize; /* nonzero: the kernel is divided by its sum */
  vox_boundary boundary;
  double value; /* for VOX_BOUNDARY_CONSTANT */
} vox_convolve_params;

/* Zero-mean normalized cross-correlation, from -1 to 1, and 0 on a flat window. In the shape same, the
 * template's voxel m lies on in[i - K / 2 + m]. The views are whole images of any type, in host memory, and
 * are copied by the plan.
 *
 * The masked form has the boundary crop. It normalises over the overlap: the voxels inside the image where
 * both masks are above 0. A score is 0 where the overlap is too small, or flat in either image. */
typedef struct vox_ncc_params {
  size_t struct_size;
  const vox_view *template_image;
  vox_shape shape;
  vox_method method;
  vox_boundary boundary;
  double value;                  /* for VOX_BOUNDARY_CONSTANT */
  const vox_view *mask;          /* of the image's extent; may be NULL */
  const vox_view *template_mask; /* of the template's extent; may be NULL */
  /* The least overlap: a fraction of the largest at any position, rounded down, and a count, capped at that
   * largest. The greater holds. Like a mask, either asks for the masked form. */
  double min_overlap;
  int64_t min_overlap_voxels;
  /* In place of `mask`: the type of a mask that each run is given as its second input. Like the image, that
   * may come in parts, or lie on the GPU. */
  vox_type mask_type;
  /* That mask's largest overlap, from vox_ncc_overlap. A least overlap and peaks need it; otherwise it may be
   * 0. */
  int64_t max_overlap;
} vox_ncc_params;

VOX_API vox_status vox_plan_convolve(vox_context *context, const vox_view *image, vox_type output_type,
                                     const vox_convolve_params *params, vox_plan **plan);
VOX_API vox_status vox_plan_ncc(vox_context *context, const vox_view *image, vox_type output_type,
                                const vox_ncc_params *params, vox_plan **plan);

/* The most voxels that a masked plan's template shares with a part of a mask in host memory, or 0 if that is
 * empty. The whole mask's is the greatest of its parts', if those are the input boxes of parts of the output.
 */
VOX_API vox_status vox_ncc_overlap(const vox_plan *plan, const vox_view *mask, int64_t *overlap);

VOX_API vox_status vox_convolve(const vox_view *input, const vox_view *output,
                                const vox_convolve_params *params, vox_report *report);
VOX_API vox_status vox_ncc(const vox_view *input, const vox_view *output, const vox_ncc_params *params,
                           vox_report *report);

/* The position is an index into the scores. In the image, that is the place of the template's first voxel
 * for the shape valid, of its voxel K / 2 for same, and of its last for full. */
typedef struct vox_peak {
  double position[3];
  int64_t index[3]; /* the whole position that scores best, within a voxel of that */
  double score;     /* at the index */
} vox_peak;

typedef struct vox_peak_params {
  size_t struct_size;
  int64_t max_count; /* 1 to VOX_MAX_PEAKS */
  double min_score;  /* only scores above it are listed */
  /* Two matches are this far apart along some axis, or more. 0 means half the template, rounded up. */
  int64_t separation[3];
  const vox_run_options *options; /* for their progress callback; may be NULL */
  const vox_view *mask;           /* the whole mask, for a plan that takes one as an input */
} vox_peak_params;

/* Lists the best separate matches, best first, given an NCC plan, its whole input, and the whole float output
 * of its run, both in host memory. `peaks` has room for max_count; `count` gets the number found. If the
 * plan is masked and has no least overlap, matches that overlap by under 0.3 of the largest are left out. */
VOX_API vox_status vox_find_peaks(const vox_plan *plan, const vox_view *input, const vox_view *scores,
                                  const vox_peak_params *params, vox_peak *peaks, int64_t *count);

VOX_END_DECLARATIONS

#endif
