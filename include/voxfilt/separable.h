/* The Gaussian, its derivatives, and convolution with a vector of taps for each axis. */
#ifndef VOXFILT_SEPARABLE_H
#define VOXFILT_SEPARABLE_H

#include "plan.h"
#include "window.h"

VOX_BEGIN_DECLARATIONS

typedef enum vox_gaussian_form {
  VOX_GAUSSIAN_SAMPLED = 0,  /* the bell curve's values, as in SciPy and MATLAB */
  VOX_GAUSSIAN_ITK = 1,      /* the Bessel taps of ITK's DiscreteGaussianImageFilter; not for derivatives */
  VOX_GAUSSIAN_RECURSIVE = 2 /* ITK's RecursiveGaussianImageFilter, at a cost that does not grow with sigma */
} vox_gaussian_form;

/* Derivatives are per millimetre if sigma is in millimetres, and otherwise per voxel. With sampled taps and a
 * sigma of up to 0.1 voxels they are the central differences. Derivatives and the recursive form cannot leave
 * voxels out, so they take no mask, no missing voxels and not the boundary crop. */
typedef struct vox_gaussian_params {
  size_t struct_size;
  vox_lengths sigma;
  vox_gaussian_form form;
  vox_boundary boundary;
  double value;             /* for VOX_BOUNDARY_CONSTANT */
  double truncate;          /* sampled form: the radius in sigmas; 0 means 4 */
  double max_error[3];      /* ITK form: the weight that the taps may leave out; 0 means 0.01 */
  int32_t max_kernel_width; /* ITK form: as in ITK, a cap on the radius; 0 means 32 */
  int32_t use_radius;       /* nonzero: radius replaces the three fields above */
  vox_lengths radius;
  vox_counting counting;
  vox_lengths fwhm; /* in place of sigma: the full width at half maximum */
  /* Of the derivative along each axis: 0, 1 or 2. It needs a sigma there, unless the image is one voxel wide,
   * which is then left alone. All 0 for the gradient and the Laplacian. */
  int32_t order[3];
  int32_t scale_normalize; /* nonzero: each derivative is multiplied by its axis's sigma to its order */
} vox_gaussian_params;

/* Convolution with the product of one vector of taps per axis. */
typedef struct vox_separable_params {
  size_t struct_size;
  const double *taps[3]; /* copied by the plan */
  int64_t count[3];      /* 0 leaves that axis alone */
  vox_shape shape;
  int32_t normalize; /* nonzero: each vector is divided by its sum */
  vox_boundary boundary;
  double value; /* for VOX_BOUNDARY_CONSTANT */
} vox_separable_params;

VOX_API vox_status vox_plan_gaussian(vox_context *context, const vox_view *image, vox_type output_type,
                                     const vox_gaussian_params *params, vox_plan **plan);
/* The root of the summed squares of the first derivatives, and the sum of the second derivatives, along the
 * axes that have a sigma. */
VOX_API vox_status vox_plan_gradient_magnitude(vox_context *context, const vox_view *image,
                                               vox_type output_type, const vox_gaussian_params *params,
                                               vox_plan **plan);
VOX_API vox_status vox_plan_laplace(vox_context *context, const vox_view *image, vox_type output_type,
                                    const vox_gaussian_params *params, vox_plan **plan);
VOX_API vox_status vox_plan_convolve_separable(vox_context *context, const vox_view *image,
                                               vox_type output_type, const vox_separable_params *params,
                                               vox_plan **plan);

VOX_API vox_status vox_gaussian(const vox_view *input, const vox_view *output,
                                const vox_gaussian_params *params, vox_report *report);
VOX_API vox_status vox_gradient_magnitude(const vox_view *input, const vox_view *output,
                                          const vox_gaussian_params *params, vox_report *report);
VOX_API vox_status vox_laplace(const vox_view *input, const vox_view *output,
                               const vox_gaussian_params *params, vox_report *report);
VOX_API vox_status vox_convolve_separable(const vox_view *input, const vox_view *output,
                                          const vox_separable_params *params, vox_report *report);

VOX_END_DECLARATIONS

#endif
