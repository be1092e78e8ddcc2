#include "reference.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static const double range[][2] = {[VOX_UINT8] = {0, UINT8_MAX},        [VOX_INT8] = {INT8_MIN, INT8_MAX},
                                  [VOX_UINT16] = {0, UINT16_MAX},      [VOX_INT16] = {INT16_MIN, INT16_MAX},
                                  [VOX_UINT32] = {0, UINT32_MAX},      [VOX_INT32] = {INT32_MIN, INT32_MAX},
                                  [VOX_FLOAT32] = {-FLT_MAX, FLT_MAX}, [VOX_FLOAT64] = {-DBL_MAX, DBL_MAX}};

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
  default: return ((const double *)image->data)[at];
  }
}

/* Walks an index back into the image one bounce at a time. -1: there is no voxel there. */
static int64_t inside(int64_t i, int64_t n, vox_boundary boundary) {
  while (i < 0 || i >= n) {
    switch (boundary) {
    case VOX_BOUNDARY_NEAREST: return i < 0 ? 0 : n - 1;
    case VOX_BOUNDARY_REFLECT: i = i < 0 ? -1 - i : 2 * n - 1 - i; break;
    case VOX_BOUNDARY_MIRROR: i = n == 1 ? 0 : i < 0 ? -i : 2 * n - 2 - i; break;
    case VOX_BOUNDARY_WRAP: i += i < 0 ? n : -n; break;
    default: return -1;
    }
  }
  return i;
}

typedef struct window {
  const vox_view *image;
  vox_boundary boundary;
  double value;
  int64_t first[3], size[3];
} window;

static window window_round(const vox_view *image, vox_boundary boundary, double value,
                           const vox_lengths *radius, const int64_t at[3]) {
  window w = {image, boundary, value, {0}, {0}};
  for (int axis = 0; axis < 3; ++axis) {
    w.first[axis] = at[axis] - (int64_t)radius->along[axis];
    w.size[axis] = 2 * (int64_t)radius->along[axis] + 1;
  }
  return w;
}

static int64_t sample_count(const window *w) { return w->size[0] * w->size[1] * w->size[2]; }

/* Steps through a window, x fastest. Returns 0 past its last sample. */
static int advance(const window *w, int64_t position[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    if (++position[axis] < w->size[axis])
      return 1;
    position[axis] = 0;
  }
  return 0;
}

/* The sample at a position in the window. Returns 0 where crop leaves it out. */
static int sample(const window *w, const int64_t position[3], double *value) {
  int64_t at[3];
  for (int axis = 0; axis < 3; ++axis)
    at[axis] = inside(w->first[axis] + position[axis], w->image->extent[axis], w->boundary);
  const int outside = at[0] < 0 || at[1] < 0 || at[2] < 0;
  *value = outside ? w->value : ref_voxel(w->image, at[0], at[1], at[2]);
  return !outside || w->boundary != VOX_BOUNDARY_CROP;
}

/* Compensated, so that a million samples still give a float64 answer. */
typedef struct sum {
  double total, lost;
} sum;

static void add(sum *s, double term) {
  const double total = s->total + term;
  s->lost += fabs(s->total) >= fabs(term) ? (s->total - total) + term : (term - total) + s->total;
  s->total = total;
}

typedef struct survey {
  double largest, count, unit;
  int holds_nan, finite;
} survey;

/* Sums are taken in units of a power of two near the largest sample, so that they cannot overflow. */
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
  if (found.finite && found.largest > 0)
    found.unit = ldexp(1, ilogb(found.largest));
  return found;
}

void ref_stats(const vox_view *image, const vox_stats_params *params, const int64_t at[3], ref_result *mean,
               ref_result *std) {
  const window w = window_round(image, params->boundary, params->value, &params->radius, at);
  const survey found = survey_window(&w);
  *mean = *std = (ref_result){NAN, 0, found.holds_nan, 0};
  if (!found.finite)
    return;

  int64_t position[3] = {0};
  double value;
  sum values = {0, 0}, squares = {0, 0};
  do {
    if (sample(&w, position, &value))
      add(&values, value / found.unit);
  } while (advance(&w, position));
  const double centre = (values.total + values.lost) / found.count;
  do {
    if (sample(&w, position, &value))
      add(&squares, (value / found.unit - centre) * (value / found.unit - centre));
  } while (advance(&w, position));
  const double divisor = found.count - (params->std_form == VOX_STD_SAMPLE);

  mean->value = centre * found.unit;
  mean->tolerance = 2e-6 * found.largest;
  std->value = divisor > 0 ? fmin(sqrt((squares.total + squares.lost) / divisor) * found.unit, DBL_MAX) : 0;
  std->tolerance = 1e-5 * std->value + 1e-7 * found.largest;
}

ref_result ref_separable(const vox_view *image, const vox_separable_params *params, const int64_t at[3]) {
  window w = {image, params->boundary, params->value, {0}, {0}};
  for (int axis = 0; axis < 3; ++axis) {
    w.size[axis] = params->count[axis] ? params->count[axis] : 1;
    w.first[axis] = at[axis] + w.size[axis] / 2 - (w.size[axis] - 1);
  }
  const survey found = survey_window(&w);
  if (!found.finite)
    return (ref_result){NAN, 0, found.holds_nan, 0};

  sum products = {0, 0};
  double kernel_magnitude = 0;
  int64_t position[3] = {0};
  do {
    double value, weight = 1;
    sample(&w, position, &value);
    for (int axis = 0; axis < 3; ++axis)
      if (params->count[axis])
        weight *= params->taps[axis][w.size[axis] - 1 - position[axis]];
    add(&products, weight * (value / found.unit));
    kernel_magnitude += fabs(weight);
  } while (advance(&w, position));
  return (ref_result){(products.total + products.lost) * found.unit, 2e-6 * found.largest * kernel_magnitude,
                      0, 0};
}

static double nearest_of_type(double value, vox_type type) {
  const double clamped = fmin(fmax(value, range[type][0]), range[type][1]);
  if (type != VOX_FLOAT32 && type != VOX_FLOAT64)
    return isnan(value) ? 0 : rint(clamped) + 0.0;
  return !isfinite(value) || type == VOX_FLOAT64 ? value : (float)clamped;
}

static int ascending(const void *first, const void *second) {
  const double a = *(const double *)first, b = *(const double *)second;
  return a != b ? (a > b) - (a < b) : (signbit(b) != 0) - (signbit(a) != 0);
}

ref_result ref_median(const vox_view *image, const vox_median_params *params, const int64_t at[3]) {
  const window w =
      window_round(image, params->boundary, nearest_of_type(params->value, image->type), &params->radius, at);
  ref_result median = {NAN, 0, survey_window(&w).holds_nan, 1};
  const int64_t count = sample_count(&w);
  double *values = malloc((size_t)count * sizeof *values);
  if (values && !median.holds_nan) {
    int64_t position[3] = {0};
    for (int64_t i = 0; i < count; ++i, advance(&w, position))
      sample(&w, position, &values[i]);
    qsort(values, (size_t)count, sizeof *values, ascending);
    median.value = values[count / 2];
  }
  free(values);
  return median;
}

static void normalise(double *taps, int64_t count) {
  sum all = {0, 0};
  for (int64_t i = 0; i < count; ++i)
    add(&all, taps[i]);
  for (int64_t i = 0; i < count; ++i)
    taps[i] /= all.total + all.lost;
}

void ref_sampled_gaussian_taps(double sigma, int64_t radius, double *taps) {
  for (int64_t i = -radius; i <= radius; ++i)
    taps[i + radius] = i == 0 ? 1 : exp(-(double)(i * i) / (2 * sigma * sigma));
  normalise(taps, 2 * radius + 1);
}

/* exp(-t) I_n(t) is the mean of exp(t (cos a - 1)) cos(n a) round the circle. */
void ref_bessel_gaussian_taps(double sigma, int64_t radius, double *taps) {
  const int64_t steps = 2 * radius + 20 * (int64_t)sigma + 100;
  for (int64_t n = 0; n <= radius; ++n) {
    sum circle = {0, 0};
    for (int64_t step = -steps; step < steps; ++step) {
      const double angle = acos(-1) * (double)step / (double)steps;
      add(&circle, exp(-2 * pow(sigma * sin(angle / 2), 2)) * cos((double)n * angle));
    }
    taps[radius - n] = taps[radius + n] = circle.total + circle.lost;
  }
  normalise(taps, 2 * radius + 1);
}

int ref_accepts(ref_result expected, vox_type type, double actual) {
  const double low = range[type][0], high = range[type][1];
  const int integer = type != VOX_FLOAT32 && type != VOX_FLOAT64;
  if (isnan(expected.value)) {
    if (integer)
      return actual == 0 || (!expected.holds_nan && (actual == low || actual == high));
    return expected.holds_nan ? isnan(actual) : !isfinite(actual);
  }
  if (expected.exact) {
    const double nearest = nearest_of_type(expected.value, type);
    return actual == nearest && !signbit(actual) == !signbit(nearest);
  }
  const double tolerance = expected.tolerance * (type == VOX_FLOAT64 ? 1e-6 : 1) + (integer ? 0.5 : 0);
  return isfinite(actual) && fabs(actual - fmin(fmax(expected.value, low), high)) <= tolerance;
}
