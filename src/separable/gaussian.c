/* The Gaussian's taps. The rest is a separable convolution. */
#include <math.h>
#include <stdlib.h>

#include "core/sized.h"
#include "core/window.h"
#include "separable/separable.h"

/* From here the Bessel taps within the largest radius equal the bell curve's to 1e-11. */
static const double BESSEL_IS_BELL_SIGMA = 2e5;

/* A side is the centre tap and those after it. */
static void bell_side(double *side, int64_t radius, double sigma) {
  for (int64_t i = 0; i <= radius; ++i)
    side[i] = exp(-0.5 * pow((double)i / sigma, 2));
}

/* exp(-t) I_i(t) for the variance t. The ratios of neighbouring taps obey a recurrence that is stable
 * downwards and never overflows; the taps' sum of 1 then fixes the centre. */
static void bessel_side(double *side, int64_t radius, double sigma) {
  if (sigma >= BESSEL_IS_BELL_SIGMA) {
    bell_side(side, radius, sigma);
    for (int64_t i = 0; i <= radius; ++i)
      side[i] /= sigma * sqrt(2 * acos(-1));
    return;
  }
  const double variance = sigma * sigma;
  double ratio = 0, tail = 0;
  for (int64_t i = radius + (int64_t)(10 * sigma) + 30; i > 0; --i) {
    ratio = variance / (2 * (double)i + variance * ratio);
    tail = ratio * (1 + tail);
    if (i <= radius)
      side[i] = ratio;
  }
  side[0] = 1 / (1 + 2 * tail);
  for (int64_t i = 1; i <= radius; ++i)
    side[i] *= side[i - 1];
}

/* ITK's rule: at least one tap on each side, then more until at most max_error of the weight is left out. */
static int64_t itk_radius(const double *side, int64_t available, double max_error, bool *complete) {
  int64_t radius = 1;
  double sum = side[0] + 2 * side[1];
  while (sum < 1 - max_error && radius < available && side[radius] > 0)
    sum += 2 * side[++radius];
  *complete = sum >= 1 - max_error || side[radius] <= 1e-17 * side[0];
  return radius;
}

/* Mirrors the side that starts at `centre`, and makes the taps sum to 1. */
static void complete_taps(double *centre, int64_t radius) {
  double sum = 0;
  for (int64_t i = radius; i > 0; --i)
    sum += 2 * centre[i];
  sum += centre[0];
  for (int64_t i = 0; i <= radius; ++i)
    centre[-i] = centre[i] /= sum;
}

static vox_status check_params(vox_gaussian_params *params) {
  if (params->form != VOX_GAUSSIAN_SAMPLED && params->form != VOX_GAUSSIAN_ITK)
    return VOX_REFUSE("the form, %d, is not a vox_gaussian_form", (int)params->form);
  if (!isfinite(params->truncate) || params->truncate < 0)
    return VOX_REFUSE("truncate is %g; it must be a positive number of sigmas", params->truncate);
  if (params->max_kernel_width < 0)
    return VOX_REFUSE("the maximum kernel width, %d, is negative", params->max_kernel_width);
  for (int axis = 0; axis < 3; ++axis) {
    if (!(params->max_error[axis] >= 0 && params->max_error[axis] < 1))
      return VOX_REFUSE("the maximum error along %c is %g; it must lie between 0 and 1", vox_axis_name(axis),
                        params->max_error[axis]);
    if (params->max_error[axis] == 0)
      params->max_error[axis] = 0.01;
  }
  if (params->truncate == 0)
    params->truncate = 4;
  if (params->max_kernel_width == 0)
    params->max_kernel_width = 32;
  return VOX_OK;
}

static vox_status radius_too_large(double sigma, int axis) {
  return VOX_REFUSE("a sigma of %g voxels along %c needs a radius past the limit of %d", sigma,
                    vox_axis_name(axis), VOX_MAX_RADIUS);
}

/* The radius of each axis, or under ITK's rule the most that it can be. */
static vox_status largest_radii(int64_t radius[3], const vox_gaussian_params *params, const double sigma[3],
                                const vox_view *image) {
  if (params->use_radius)
    VOX_TRY(vox_read_radius(radius, &params->radius, image));
  for (int axis = 0; axis < 3; ++axis) {
    if (!isfinite(sigma[axis]))
      return radius_too_large(sigma[axis], axis);
    if (sigma[axis] == 0) {
      radius[axis] = 0;
    } else if (params->use_radius) {
      continue;
    } else if (params->form == VOX_GAUSSIAN_ITK) {
      const int64_t cap = vox_min(vox_max(params->max_kernel_width, 2), VOX_MAX_RADIUS);
      radius[axis] = (int64_t)fmin((double)cap, 10 * sigma[axis] + 30);
    } else {
      const double truncated = floor(params->truncate * sigma[axis] + 0.5);
      if (truncated > VOX_MAX_RADIUS)
        return radius_too_large(sigma[axis], axis);
      radius[axis] = (int64_t)truncated;
    }
  }
  return VOX_OK;
}

static vox_status plan_in_buffer(vox_plan *draft, const vox_gaussian_params *params, const double sigma[3],
                                 const int64_t largest[3], double *buffer, vox_plan **plan) {
  const double *taps[3] = {NULL, NULL, NULL};
  int64_t count[3] = {0, 0, 0};
  for (int axis = 0; axis < 3; ++axis) {
    int64_t radius = largest[axis];
    if (radius == 0)
      continue;
    double *centre = buffer + radius;
    buffer += 2 * radius + 1;
    (params->form == VOX_GAUSSIAN_ITK ? bessel_side : bell_side)(centre, radius, sigma[axis]);
    if (params->form == VOX_GAUSSIAN_ITK && !params->use_radius) {
      bool complete = false;
      radius = itk_radius(centre, radius, params->max_error[axis], &complete);
      if (!complete && radius < params->max_kernel_width)
        return radius_too_large(sigma[axis], axis);
      if (!complete)
        draft->warnings |= VOX_WARNING_KERNEL_CAPPED;
    }
    complete_taps(centre, radius);
    taps[axis] = centre - radius;
    count[axis] = 2 * radius + 1;
    draft->window.before[axis] = draft->window.after[axis] = radius;
  }
  return vox_plan_with_taps(draft, taps, count, 1, plan);
}

vox_status vox_plan_gaussian(vox_context *context, const vox_view *image, vox_type output_type,
                             const vox_gaussian_params *params, vox_plan **plan) {
  vox_plan draft;
  vox_view format;
  vox_gaussian_params ours;
  double sigma[3];
  int64_t largest[3];
  VOX_TRY(vox_plan_begin(&draft, &format, context, image, output_type, plan));
  VOX_TRY(vox_sized_read(&ours, sizeof ours, params, "the parameter struct"));
  VOX_TRY(check_params(&ours));
  VOX_TRY(vox_read_boundary(&draft.window, ours.boundary, ours.value, true));
  VOX_TRY(vox_read_counting(&draft, &ours.counting));
  VOX_TRY(vox_read_lengths(sigma, &ours.sigma, &format, "sigma"));
  VOX_TRY(largest_radii(largest, &ours, sigma, &format));

  double *buffer = calloc((size_t)(2 * (largest[0] + largest[1] + largest[2]) + 3), sizeof *buffer);
  if (!buffer)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a plan");
  const vox_status status = plan_in_buffer(&draft, &ours, sigma, largest, buffer, plan);
  free(buffer);
  return status;
}

vox_status vox_gaussian(const vox_view *input, const vox_view *output, const vox_gaussian_params *params,
                        vox_report *report) {
  vox_plan *plan = NULL;
  VOX_TRY(vox_plan_gaussian(NULL, input, vox_type_asked_for(output), params, &plan));
  return vox_run_once(plan, input, &output, report);
}

vox_status vox_plan_gradient_magnitude(vox_context *context, const vox_view *image, vox_type output_type,
                                       const vox_gaussian_params *params, vox_plan **plan) {
  (void)context, (void)image, (void)output_type, (void)params, (void)plan;
  return VOX_FAIL(VOX_ERROR_UNAVAILABLE, "not built yet");
}
vox_status vox_plan_laplace(vox_context *context, const vox_view *image, vox_type output_type,
                            const vox_gaussian_params *params, vox_plan **plan) {
  return vox_plan_gradient_magnitude(context, image, output_type, params, plan);
}
