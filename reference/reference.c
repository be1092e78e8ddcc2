#include "reference.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "window.h"

static const double range[][2] = {
    [VOX_UINT8] = {0, UINT8_MAX},        [VOX_INT8] = {INT8_MIN, INT8_MAX},
    [VOX_UINT16] = {0, UINT16_MAX},      [VOX_INT16] = {INT16_MIN, INT16_MAX},
    [VOX_UINT32] = {0, UINT32_MAX},      [VOX_INT32] = {INT32_MIN, INT32_MAX},
    [VOX_FLOAT32] = {-FLT_MAX, FLT_MAX}, [VOX_FLOAT64] = {-DBL_MAX, DBL_MAX},
    [VOX_FLOAT16] = {-65504, 65504},     [VOX_BFLOAT16] = {-0x1.FEp127, 0x1.FEp127}};

int ref_holds_fractions(vox_type type) {
  return type == VOX_FLOAT32 || type == VOX_FLOAT64 || type == VOX_FLOAT16 || type == VOX_BFLOAT16;
}

/* A half is a sign, an exponent and a fraction. The lowest exponent is that of the least normal number. */
typedef struct half_format {
  int fraction_bits, lowest_exponent;
} half_format;

static int is_half(vox_type type) { return type == VOX_FLOAT16 || type == VOX_BFLOAT16; }

static half_format format_of(vox_type half) {
  return half == VOX_FLOAT16 ? (half_format){10, -14} : (half_format){7, -126};
}

static double half_value(int bits, half_format format) {
  const int one = 1 << format.fraction_bits, fraction = bits % one, exponent = bits % 32768 / one;
  const int last_place = format.lowest_exponent - format.fraction_bits;
  const double size = exponent == 32767 / one ? (fraction ? NAN : INFINITY)
                      : exponent == 0         ? ldexp(fraction, last_place)
                                              : ldexp(one + fraction, last_place + exponent - 1);
  return bits < 32768 ? size : -size;
}

/* Of a value within the format's range. Ties go to even. */
static double nearest_half(double value, half_format format) {
  const double size = fmax(fabs(value), ldexp(1, format.lowest_exponent));
  const double step = ldexp(1, ilogb(size) - format.fraction_bits);
  return rint(value / step) * step;
}

double ref_voxel(const vox_view *image, int64_t x, int64_t y, int64_t z) {
  const int64_t at = x * image->stride[0] + y * image->stride[1] + z * image->stride[2];
  switch (image->type) {
  case VOX_UINT8: return ((const uint8_t *)image->data)[at];
  case VOX_INT8: return ((const int8_t *)image->data)[at];
  case VOX_UINT16: return ((const uint16_t *)image->data)[at];
  case VOX_INT16: return ((const int16_t *)image->data)[at];
  case VOX_UINT32: return ((const uint32_t *)image->data)[at];
  case VOX_INT32: return ((const int32_t *)image->data)[at];
  case VOX_FLOAT32: return ((const float *)image->data)[at];
  case VOX_FLOAT64: return ((const double *)image->data)[at];
  default: return half_value(((const uint16_t *)image->data)[at], format_of(image->type));
  }
}

typedef struct survey {
  double largest, count, unit;
  int holds_nan, finite;
} survey;

static survey survey_window(const window *w) {
  survey found = {0, 0, 1, 0, 1};
  int64_t position[3] = {0};
  do {
    double value;
    if (!sample(w, position, &value))
      continue;
    found.count += 1;
    found.holds_nan |= isnan(value) != 0;
    found.finite &= isfinite(value) != 0;
    found.largest = fmax(found.largest, fabs(value));
  } while (advance(w, position));
  if (found.finite)
    found.unit = unit_for(found.largest);
  return found;
}

int64_t ref_output_extent(int64_t image, int64_t kernel, vox_shape shape) {
  return shape == VOX_SHAPE_FULL ? image + kernel - 1 : shape == VOX_SHAPE_VALID ? image - kernel + 1 : image;
}

/* The voxels under a kernel or a template. A flipped kernel of even size lies one voxel further on. */
static window window_under(const vox_view *image, vox_boundary boundary, double value, const int64_t size[3],
                           vox_shape shape, int flipped, const int64_t at[3]) {
  window w = {image, boundary ? boundary : VOX_BOUNDARY_CONSTANT, value, {0}, {0}};
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t last = size[axis] - 1, centre = flipped ? last - size[axis] / 2 : size[axis] / 2;
    w.size[axis] = size[axis];
    w.first[axis] = at[axis] - (shape == VOX_SHAPE_FULL ? last : shape == VOX_SHAPE_VALID ? 0 : centre);
  }
  return w;
}

ref_result ref_separable(const vox_view *image, const vox_separable_params *params, const int64_t at[3]) {
  int64_t size[3];
  for (int axis = 0; axis < 3; ++axis)
    size[axis] = params->count[axis] ? params->count[axis] : 1;
  const window w = window_under(image, params->boundary, params->value, size, params->shape, 1, at);
  const survey found = survey_window(&w);
  if (!found.finite)
    return (ref_result){.value = NAN, .holds_nan = found.holds_nan};

  sum products = {0, 0}, weights = {0, 0};
  double kernel_magnitude = 0;
  int64_t position[3] = {0};
  do {
    double value, weight = 1;
    sample(&w, position, &value);
    for (int axis = 0; axis < 3; ++axis)
      if (params->count[axis])
        weight *= params->taps[axis][w.size[axis] - 1 - position[axis]];
    add(&products, weight * (value / found.unit));
    add(&weights, weight);
    kernel_magnitude += fabs(weight);
  } while (advance(&w, position));
  const double divisor = params->normalize ? total_of(weights) : 1;
  return (ref_result){.value = total_of(products) / divisor * found.unit,
                      .tolerance = 2e-6 * found.largest * (kernel_magnitude / fabs(divisor))};
}

static double finite_magnitude(double value) { return isfinite(value) ? fabs(value) : 0; }

double ref_largest_magnitude(const vox_view *image, const vox_convolve_params *params) {
  const int constant = params->boundary == VOX_BOUNDARY_DEFAULT || params->boundary == VOX_BOUNDARY_CONSTANT;
  double largest = constant && params->shape != VOX_SHAPE_VALID ? finite_magnitude(params->value) : 0;
  for (int64_t z = 0; z < image->extent[2]; ++z)
    for (int64_t y = 0; y < image->extent[1]; ++y)
      for (int64_t x = 0; x < image->extent[0]; ++x) {
        const double magnitude = finite_magnitude(ref_voxel(image, x, y, z));
        largest = magnitude > largest ? magnitude : largest;
      }
  return largest;
}

ref_result ref_convolve(const vox_view *image, const vox_convolve_params *params, double largest_magnitude,
                        const int64_t at[3]) {
  const window w =
      window_under(image, params->boundary, params->value, params->kernel->extent, params->shape, 1, at);
  const double unit = unit_for(largest_magnitude);
  ref_result result = {.value = NAN};
  sum products = {0, 0}, weights = {0, 0};
  double kernel_magnitude = 0;
  int finite = 1;
  int64_t position[3] = {0};
  do {
    double value;
    sample(&w, position, &value);
    result.holds_nan |= isnan(value) != 0;
    finite &= isfinite(value) != 0;
    const double weight = ref_voxel(params->kernel, w.size[0] - 1 - position[0], w.size[1] - 1 - position[1],
                                    w.size[2] - 1 - position[2]);
    add(&products, weight * (value / unit));
    add(&weights, weight);
    kernel_magnitude += fabs(weight);
  } while (advance(&w, position));
  if (finite) {
    const double divisor = params->normalize ? total_of(weights) : 1;
    result.value = total_of(products) / divisor * unit;
    result.tolerance = 1e-5 * largest_magnitude * (kernel_magnitude / fabs(divisor));
  }
  return result;
}

static window template_window(const vox_view *image, const vox_ncc_params *params, vox_shape shape,
                              const int64_t at[3]) {
  const int masked =
      params->mask || params->template_mask || params->min_overlap > 0 || params->min_overlap_voxels > 0;
  return window_under(image, masked ? VOX_BOUNDARY_CROP : params->boundary, params->value,
                      params->template_image->extent, shape, 0, at);
}

/* The image's voxel and the template's at a position in the window. Returns 0 outside the overlap. */
static int sample_pair(const window *w, const vox_ncc_params *params, const int64_t position[3],
                       double pair[2]) {
  const int64_t x = position[0], y = position[1], z = position[2];
  pair[1] = ref_voxel(params->template_image, x, y, z);
  return sample(w, position, &pair[0]) &&
         (!params->template_mask || ref_voxel(params->template_mask, x, y, z) > 0) &&
         (!params->mask || ref_voxel(params->mask, w->first[0] + x, w->first[1] + y, w->first[2] + z) > 0);
}

int64_t ref_max_overlap(const vox_view *image, const vox_ncc_params *params) {
  window positions = {0};
  for (int axis = 0; axis < 3; ++axis)
    positions.size[axis] =
        ref_output_extent(image->extent[axis], params->template_image->extent[axis], VOX_SHAPE_FULL);
  int64_t most = 0, at[3] = {0};
  do {
    const window w = template_window(image, params, VOX_SHAPE_FULL, at);
    int64_t count = 0, position[3] = {0};
    double pair[2];
    do
      count += sample_pair(&w, params, position, pair);
    while (advance(&w, position));
    most = count > most ? count : most;
  } while (advance(&positions, at));
  return most;
}

int64_t ref_least_overlap(const vox_view *image, const vox_ncc_params *params) {
  if (params->min_overlap == 0 && params->min_overlap_voxels == 0)
    return 0;
  const double most = (double)ref_max_overlap(image, params);
  return (int64_t)fmax(floor(params->min_overlap * most), fmin((double)params->min_overlap_voxels, most));
}

/* Of two lists of finite numbers, neither of them flat. It leaves their deviations in their place. */
static double correlation(double (*pairs)[2], int64_t count) {
  for (int side = 0; side < 2; ++side) {
    double largest = 0;
    for (int64_t i = 0; i < count; ++i)
      largest = fmax(largest, fabs(pairs[i][side]));
    /* Differences from one of the values are exact on a bright offset, as those from the mean are not. */
    const double unit = unit_for(largest), pivot = pairs[0][side] / unit;
    sum values = {0, 0};
    for (int64_t i = 0; i < count; ++i) {
      pairs[i][side] = pairs[i][side] / unit - pivot;
      add(&values, pairs[i][side]);
    }
    for (int64_t i = 0; i < count; ++i)
      pairs[i][side] -= total_of(values) / (double)count;
  }
  double products = 0, image_squares = 0, template_squares = 0;
  for (int64_t i = 0; i < count; ++i) {
    products += pairs[i][0] * pairs[i][1];
    image_squares += pairs[i][0] * pairs[i][0];
    template_squares += pairs[i][1] * pairs[i][1];
  }
  return products / sqrt(image_squares * template_squares);
}

ref_result ref_ncc(const vox_view *image, const vox_ncc_params *params, int64_t least_overlap,
                   const int64_t at[3]) {
  const window w = template_window(image, params, params->shape ? params->shape : VOX_SHAPE_VALID, at);
  double(*pairs)[2] = malloc((size_t)sample_count(&w) * sizeof *pairs);
  if (!pairs)
    abort();
  int64_t count = 0, position[3] = {0};
  int finite = 1, image_varies = 0, template_varies = 0;
  do {
    if (!sample_pair(&w, params, position, pairs[count]))
      continue;
    finite &= isfinite(pairs[count][0]) != 0;
    image_varies |= pairs[count][0] != pairs[0][0];
    template_varies |= pairs[count][1] != pairs[0][1];
    ++count;
  } while (advance(&w, position));

  ref_result score = {.value = finite ? 0 : NAN, .holds_nan = !finite, .same_for_float64 = 1};
  if (finite && image_varies && template_varies && count >= least_overlap) {
    score.value = correlation(pairs, count);
    score.tolerance = 1e-5;
  }
  free(pairs);
  return score;
}

double ref_nearest_of_type(double value, vox_type type) {
  const double clamped = fmin(fmax(value, range[type][0]), range[type][1]);
  if (!ref_holds_fractions(type))
    return isnan(value) ? 0 : rint(clamped) + 0.0;
  if (!isfinite(value) || type == VOX_FLOAT64)
    return value;
  return is_half(type) ? nearest_half(clamped, format_of(type)) : (float)clamped;
}

static void normalise(double *taps, int64_t count) {
  sum all = {0, 0};
  for (int64_t i = 0; i < count; ++i)
    add(&all, taps[i]);
  for (int64_t i = 0; i < count; ++i)
    taps[i] /= total_of(all);
}

void ref_sampled_gaussian_taps(double sigma, int64_t radius, double *taps) {
  for (int64_t i = -radius; i <= radius; ++i)
    taps[i + radius] = i == 0 ? 1 : exp(-(double)(i * i) / (2 * sigma * sigma));
  normalise(taps, 2 * radius + 1);
}

/* exp(-t) I_n(t) is the mean of exp(t (cos a - 1)) cos(n a) around the circle. */
void ref_bessel_gaussian_taps(double sigma, int64_t radius, double *taps) {
  const int64_t steps = 2 * radius + 20 * (int64_t)sigma + 100;
  for (int64_t n = 0; n <= radius; ++n) {
    sum circle = {0, 0};
    for (int64_t step = -steps; step < steps; ++step) {
      const double angle = acos(-1) * (double)step / (double)steps;
      add(&circle, exp(-2 * pow(sigma * sin(angle / 2), 2)) * cos((double)n * angle));
    }
    taps[radius - n] = taps[radius + n] = total_of(circle);
  }
  normalise(taps, 2 * radius + 1);
}

int ref_accepts(ref_result expected, vox_type type, double actual) {
  const double low = range[type][0], high = range[type][1];
  const int integer = !ref_holds_fractions(type);
  if (isnan(expected.value)) {
    if (integer)
      return actual == 0 || (!expected.holds_nan && (actual == low || actual == high));
    return expected.holds_nan ? isnan(actual) : !isfinite(actual);
  }
  if (expected.exact) {
    const double nearest = ref_nearest_of_type(expected.value, type);
    return actual == nearest && !signbit(actual) == !signbit(nearest);
  }
  if (is_half(type)) {
    const double held = fmin(fmax(expected.value, low), high);
    return isfinite(actual) && actual >= ref_nearest_of_type(held - expected.tolerance, type) &&
           actual <= ref_nearest_of_type(held + expected.tolerance, type);
  }
  const double tolerance =
      expected.tolerance * (type == VOX_FLOAT64 && !expected.same_for_float64 ? 1e-6 : 1) +
      (integer ? 0.5 : 0);
  return isfinite(actual) && fabs(actual - fmin(fmax(expected.value, low), high)) <= tolerance;
}
