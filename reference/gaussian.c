/* The Gaussian's derivatives and its recursive form, both as plain sums of taps times voxels. */
#include <stdlib.h>
#include <string.h>

#include "window.h"

/* Taps of a convolution, from -radius to radius. */
typedef struct kernel {
  int64_t radius;
  double *taps;
} kernel;

static kernel new_kernel(int64_t radius) {
  const kernel k = {radius, calloc((size_t)(2 * radius + 1), sizeof(double))};
  if (!k.taps)
    abort();
  return k;
}

static double *tap(kernel k, int64_t offset) { return &k.taps[k.radius + offset]; }

/* What it gives for x to that power, over its factorial, at 0. */
static double response(kernel k, int power) {
  sum total = {0, 0};
  for (int64_t i = -k.radius; i <= k.radius; ++i)
    add(&total, *tap(k, i) * pow((double)-i, power));
  return total_of(total) / (power == 2 ? 2 : 1);
}

static void multiply(kernel k, double factor) {
  for (int64_t i = -k.radius; i <= k.radius; ++i)
    *tap(k, i) *= factor;
}

/* Makes a second derivative sum to 0 by taking in some of the bell, and then gives any order its unit
 * response. */
static kernel normalized(kernel k, int order, kernel bell) {
  const double share = order == 2 ? response(k, 0) / response(bell, 0) : 0;
  *tap(k, 0) = order ? 0 : *tap(k, 0);
  for (int64_t i = 1; i <= k.radius && order; ++i) {
    *tap(k, i) -= share * *tap(bell, i);
    *tap(k, -i) -= share * *tap(bell, -i);
    *tap(k, 0) -= *tap(k, i) + *tap(k, -i);
  }
  multiply(k, 1 / response(k, order));
  free(bell.taps);
  return k;
}

static kernel endless_samples(double sigma, int order, int64_t least_radius) {
  const kernel k = new_kernel(least_radius + 2 + (int64_t)(12 * sigma));
  for (int64_t i = -k.radius; i <= k.radius; ++i)
    *tap(k, i) = pow((double)i, order) * exp(-0.5 * pow((double)i / sigma, 2));
  return k;
}

/* Along an axis that has a derivative, the window is at least three voxels wide. */
static kernel sampled_kernel(double sigma, int order, int64_t radius, int derives) {
  const kernel k = new_kernel(derives && radius == 0 ? 1 : radius);
  if (order == 0) {
    ref_sampled_gaussian_taps(sigma, radius, tap(k, -radius));
    return k;
  }
  sigma = fmax(sigma, 0.05);
  const kernel endless =
      normalized(endless_samples(sigma, order, radius), order, endless_samples(sigma, 0, radius));
  /* Each tap that is cut off goes to the last one, with its moment, and the centre makes up the sum. */
  for (int64_t i = 1; i <= endless.radius; ++i) {
    const int64_t place = i < k.radius ? i : k.radius;
    const double growth = pow((double)i / (double)place, order);
    *tap(k, place) += *tap(endless, i) * growth;
    *tap(k, -place) += *tap(endless, -i) * growth;
  }
  *tap(k, 0) = order == 2 ? -response(k, 0) : 0;
  free(endless.taps);
  return k;
}

static kernel deriche_fit(double sigma, int order) {
  static const double a1[] = {1.3530, -0.6724, -1.3563}, b1[] = {1.8151, -3.4327, 5.2318},
                      a2[] = {-0.3531, 0.6724, 0.3446}, b2[] = {0.0902, 0.6100, -2.2355};
  const kernel k = new_kernel(2 + (int64_t)(22 * sigma));
  for (int64_t i = 0; i <= k.radius; ++i) {
    const double t = (double)i / sigma;
    *tap(k, i) = (a1[order] * cos(0.6681 * t) + b1[order] * sin(0.6681 * t)) * exp(-1.3932 * t) +
                 (a2[order] * cos(2.0787 * t) + b2[order] * sin(2.0787 * t)) * exp(-1.3732 * t);
    *tap(k, -i) = order == 1 ? -*tap(k, i) : *tap(k, i);
  }
  return k;
}

static kernel kernel_along(const vox_view *image, const vox_gaussian_params *params, ref_gaussian_kind kind,
                           int term, int axis) {
  const int order = kind == REF_GAUSSIAN   ? params->order[axis]
                    : axis != term         ? 0
                    : kind == REF_GRADIENT ? 1
                                           : 2;
  const double spacing = params->sigma.units == VOX_UNITS_MM ? image->spacing[axis] : 1;
  const double sigma = params->sigma.along[axis] / spacing,
               truncate = params->truncate > 0 ? params->truncate : 4;
  if (sigma == 0) {
    const kernel alone = new_kernel(0);
    *alone.taps = 1;
    return alone;
  }
  const kernel k = params->form == VOX_GAUSSIAN_RECURSIVE
                       ? normalized(deriche_fit(sigma, order), order, deriche_fit(sigma, 0))
                       : sampled_kernel(sigma, order,
                                        (int64_t)(params->use_radius ? params->radius.along[axis]
                                                                     : floor(truncate * sigma + 0.5)),
                                        order || kind != REF_GAUSSIAN);
  multiply(k, pow((params->scale_normalize ? params->sigma.along[axis] : 1) / spacing, order));
  return k;
}

static int has_term(const vox_gaussian_params *params, ref_gaussian_kind kind, int term) {
  return kind == REF_GAUSSIAN ? term == 0 : params->sigma.along[term] > 0;
}

static double with_term(ref_gaussian_kind kind, double so_far, double term) {
  return kind == REF_GRADIENT && !isnan(so_far + term) ? hypot(so_far, term) : so_far + term;
}

ref_result ref_sampled_gaussian(const vox_view *image, const vox_gaussian_params *params,
                                ref_gaussian_kind kind, const int64_t at[3]) {
  ref_result result = {0};
  for (int term = 0; term < 3; ++term) {
    if (!has_term(params, kind, term))
      continue;
    vox_separable_params sums = VOX_INIT(vox_separable_params);
    kernel kernels[3];
    sums.boundary = params->boundary ? params->boundary : VOX_BOUNDARY_NEAREST;
    sums.value = params->value;
    for (int axis = 0; axis < 3; ++axis) {
      kernels[axis] = kernel_along(image, params, kind, term, axis);
      sums.taps[axis] = kernels[axis].taps;
      sums.count[axis] = 2 * kernels[axis].radius + 1;
    }
    const ref_result own = ref_separable(image, &sums, at);
    result.value = with_term(kind, result.value, own.value);
    result.tolerance += own.tolerance;
    result.holds_nan |= own.holds_nan;
    for (int axis = 0; axis < 3; ++axis)
      free(kernels[axis].taps);
  }
  return result;
}

/* In place, on a dense image. */
static void convolve_along(double *values, const int64_t extent[3], int axis, kernel k, vox_boundary boundary,
                           double beyond) {
  const int64_t length = extent[axis], step = axis == 0 ? 1 : axis == 1 ? extent[0] : extent[0] * extent[1];
  const kernel line = new_kernel(k.radius + length);
  for (int64_t i = 0; i < extent[0] * extent[1] * extent[2] / length; ++i) {
    double *first = values + i % step + i / step * step * length;
    for (int64_t x = -k.radius; x < length + k.radius; ++x) {
      const int64_t source = inside(x, length, boundary);
      *tap(line, x) = source < 0 ? beyond : first[source * step];
    }
    for (int64_t x = 0; x < length; ++x) {
      double total = 0;
      for (int64_t m = -k.radius; m <= k.radius; ++m)
        total += k.taps[k.radius + m] * line.taps[line.radius + x - m];
      first[x * step] = total;
    }
  }
  free(line.taps);
}

static double magnitude_of(kernel k) {
  double total = 0;
  for (int64_t i = -k.radius; i <= k.radius; ++i)
    total += fabs(*tap(k, i));
  return total;
}

void ref_recursive_gaussian(const vox_view *image, const vox_gaussian_params *params, ref_gaussian_kind kind,
                            ref_result *results) {
  const int64_t *extent = image->extent, count = extent[0] * extent[1] * extent[2];
  const vox_boundary boundary = params->boundary ? params->boundary : VOX_BOUNDARY_NEAREST;
  const int derives = kind != REF_GAUSSIAN || params->order[0] || params->order[1] || params->order[2];
  const double level = derives ? ref_voxel(image, 0, 0, 0) : 0; /* which would only cost digits */
  const double edge = boundary == VOX_BOUNDARY_CONSTANT ? params->value - level : 0;
  const kernel values = new_kernel(count);
  double largest = fabs(edge), magnitudes = 0, low = INFINITY, high = -INFINITY;
  memset(results, 0, (size_t)count * sizeof *results);
  for (int term = 0; term < 3; ++term) {
    if (!has_term(params, kind, term))
      continue;
    for (int64_t i = 0; i < count; ++i) {
      values.taps[i] =
          ref_voxel(image, i % extent[0], i / extent[0] % extent[1], i / extent[0] / extent[1]) - level;
      largest = fmax(largest, fabs(values.taps[i]));
    }
    double beyond = edge, magnitude = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const kernel k = kernel_along(image, params, kind, term, axis);
      convolve_along(values.taps, extent, axis, k, boundary, beyond);
      beyond *= response(k, 0);
      magnitude *= magnitude_of(k);
      free(k.taps);
    }
    magnitudes += magnitude;
    for (int64_t i = 0; i < count; ++i)
      results[i].value = with_term(kind, results[i].value, values.taps[i]);
  }
  for (int64_t i = 0; i < count; ++i)
    low = fmin(low, results[i].value), high = fmax(high, results[i].value);
  for (int64_t i = 0; i < count; ++i) {
    results[i].tolerance = fmax(1e-4 * (high - low), 5e-7 * largest * magnitudes);
    results[i].same_for_float64 = 1;
  }
  free(values.taps);
}
