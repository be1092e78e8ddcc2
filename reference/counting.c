/* The filters whose windows may be round, and may leave voxels out. */
#include <float.h>
#include <stdlib.h>

#include "window.h"

typedef struct neighbourhood {
  const vox_view *image, *mask, *footprint;
  vox_counting counting;
  vox_boundary boundary;
  double value;
  int is_ball;
  int64_t radius[3];
} neighbourhood;

static neighbourhood neighbourhood_of(const vox_view *image, const vox_view *mask,
                                      const vox_stats_params *params) {
  neighbourhood n = {image,
                     mask,
                     params->footprint,
                     params->counting,
                     params->boundary ? params->boundary : VOX_BOUNDARY_NEAREST,
                     params->value,
                     params->window == VOX_WINDOW_BALL,
                     {0}};
  for (int axis = 0; axis < 3; ++axis)
    n.radius[axis] = n.footprint ? n.footprint->extent[axis] / 2 : (int64_t)params->radius.along[axis];
  return n;
}

static window box_of(const neighbourhood *n) {
  return (window){.size = {2 * n->radius[0] + 1, 2 * n->radius[1] + 1, 2 * n->radius[2] + 1}};
}

static int is_in_window(const neighbourhood *n, const int64_t position[3]) {
  if (n->footprint)
    return ref_voxel(n->footprint, position[0], position[1], position[2]) > 0;
  double distance = 0;
  for (int axis = 0; axis < 3 && n->is_ball; ++axis)
    distance += pow((double)(position[axis] - n->radius[axis]) / ((double)n->radius[axis] + 0.5), 2);
  return distance <= 1;
}

static double voxel_at(const vox_view *image, const int64_t at[3]) {
  return ref_voxel(image, at[0], at[1], at[2]);
}

static int is_missing(const neighbourhood *n, double value) {
  const vox_counting *counting = &n->counting;
  const int in_float = ref_holds_fractions(n->image->type) && n->image->type != VOX_FLOAT64;
  const double low = in_float ? (float)counting->padding[0] : counting->padding[0],
               high = in_float ? (float)counting->padding[1] : counting->padding[1];
  return isnan(value) ? counting->nan == VOX_NAN_OMIT
                      : counting->has_padding && value >= low && value <= high;
}

/* Of a voxel inside the image. */
static int counts(const neighbourhood *n, const int64_t at[3]) {
  return (!n->mask || voxel_at(n->mask, at) > 0) && !is_missing(n, voxel_at(n->image, at));
}

/* Finds the voxel that stands at an offset of either direction. Returns 0 if none does. */
static int find(const neighbourhood *n, const int64_t at[3], const int64_t position[3], int direction,
                int64_t found[3]) {
  int is_there = 1;
  for (int axis = 0; axis < 3; ++axis) {
    found[axis] = inside(at[axis] + direction * (position[axis] - n->radius[axis]), n->image->extent[axis],
                         n->boundary);
    is_there &= found[axis] >= 0;
  }
  return is_there;
}

/* Returns 0 if the voxel at that position does not count. */
static int counted_sample(const neighbourhood *n, const int64_t at[3], const int64_t position[3],
                          double *value) {
  int64_t found[3];
  if (!is_in_window(n, position))
    return 0;
  if (!find(n, at, position, 1, found)) {
    *value = n->value;
    return n->boundary == VOX_BOUNDARY_CONSTANT;
  }
  *value = voxel_at(n->image, found);
  return counts(n, found);
}

static ref_result exactly(double value) {
  return (ref_result){.value = value, .holds_nan = isnan(value) != 0, .exact = 1};
}

static int is_filtered(const neighbourhood *n, const int64_t at[3]) {
  return n->counting.outside == VOX_OUTSIDE_FILL || counts(n, at);
}

/* For a voxel that is not filtered, or that is and has nothing to count. */
static ref_result unfiltered(const neighbourhood *n, const int64_t at[3], int is_spread) {
  const vox_outside rule = is_filtered(n, at) ? VOX_OUTSIDE_DEFAULT : n->counting.outside;
  const double own = voxel_at(n->image, at);
  if (rule == VOX_OUTSIDE_VALUE)
    return exactly(n->counting.outside_value);
  return exactly(is_spread && rule == VOX_OUTSIDE_DEFAULT && !is_missing(n, own) ? 0 : own);
}

typedef struct census {
  double count, largest;
  int holds_nan, finite;
} census;

static census take_census(const neighbourhood *n, const int64_t at[3]) {
  const window box = box_of(n);
  census found = {0, 0, 0, 1};
  int64_t position[3] = {0};
  do {
    double value;
    if (!counted_sample(n, at, position, &value))
      continue;
    found.count += 1;
    found.holds_nan |= isnan(value) != 0;
    found.finite &= isfinite(value) != 0;
    found.largest = fmax(found.largest, fabs(value));
  } while (advance(&box, position));
  return found;
}

void ref_masked_stats(const vox_view *image, const vox_view *mask, const vox_stats_params *params,
                      const int64_t at[3], ref_result *mean, ref_result *std) {
  const neighbourhood n = neighbourhood_of(image, mask, params);
  const census found = take_census(&n, at);
  if (!is_filtered(&n, at) || found.count == 0) {
    *mean = unfiltered(&n, at, 0);
    *std = unfiltered(&n, at, 1);
    return;
  }
  *mean = *std = (ref_result){.value = NAN, .holds_nan = found.holds_nan};
  if (!found.finite)
    return;

  const window box = box_of(&n);
  const double unit = unit_for(found.largest);
  int64_t position[3] = {0};
  double value;
  sum values = {0, 0}, squares = {0, 0};
  do {
    if (counted_sample(&n, at, position, &value))
      add(&values, value / unit);
  } while (advance(&box, position));
  const double centre = total_of(values) / found.count;
  do {
    if (counted_sample(&n, at, position, &value))
      add(&squares, (value / unit - centre) * (value / unit - centre));
  } while (advance(&box, position));
  const double divisor = found.count - (params->std_form == VOX_STD_SAMPLE);

  mean->value = centre * unit;
  mean->tolerance = 2e-6 * found.largest;
  std->value = divisor > 0 ? fmin(sqrt(total_of(squares) / divisor) * unit, DBL_MAX) : 0;
  std->tolerance = 1e-5 * std->value + 1e-7 * found.largest;
}

void ref_stats(const vox_view *image, const vox_stats_params *params, const int64_t at[3], ref_result *mean,
               ref_result *std) {
  ref_masked_stats(image, NULL, params, at, mean, std);
}

ref_result ref_weighted_mean(const vox_view *image, const vox_view *mask, const vox_separable_params *params,
                             const vox_counting *counting, const int64_t at[3]) {
  neighbourhood n = neighbourhood_of(
      image, mask,
      &(vox_stats_params){.boundary = params->boundary, .value = params->value, .counting = *counting});
  for (int axis = 0; axis < 3; ++axis)
    n.radius[axis] = params->count[axis] / 2;
  const census found = take_census(&n, at);
  if (!is_filtered(&n, at) || found.count == 0)
    return unfiltered(&n, at, 0);
  if (!found.finite)
    return (ref_result){.value = NAN, .holds_nan = found.holds_nan};

  const window box = box_of(&n);
  const double unit = unit_for(found.largest);
  sum products = {0, 0}, weights = {0, 0};
  int64_t position[3] = {0};
  do {
    double value, weight = 1;
    if (!counted_sample(&n, at, position, &value))
      continue;
    for (int axis = 0; axis < 3; ++axis)
      weight *= params->count[axis] ? params->taps[axis][box.size[axis] - 1 - position[axis]] : 1;
    add(&products, weight * (value / unit));
    add(&weights, weight);
  } while (advance(&box, position));
  return (ref_result){.value = total_of(products) / total_of(weights) * unit,
                      .tolerance = 2e-6 * found.largest};
}

static int ascending(const void *first, const void *second) {
  const double a = *(const double *)first, b = *(const double *)second;
  return a != b ? (a > b) - (a < b) : (signbit(b) != 0) - (signbit(a) != 0);
}

static double percentile_of(double *values, int64_t count, double percent, vox_percentile_form form) {
  for (int64_t i = 0; i < count; ++i)
    if (isnan(values[i]))
      return NAN;
  qsort(values, (size_t)count, sizeof *values, ascending);
  if (form == VOX_PERCENTILE_ITK)
    return values[(int64_t)((float)(percent / 100) * (float)(count - 1))];
  return values[(int64_t)fmin(floor((double)count * percent / 100), (double)(count - 1))];
}

static double as_filtered(const vox_rank_params *params, double value) {
  return params->is_binary ? value == params->foreground : value;
}

/* These two return 0 if nothing counts. */
static int one_pass(const neighbourhood *n, const vox_rank_params *params, double percent,
                    const int64_t at[3], double *result) {
  const window box = box_of(n);
  double *values = malloc((size_t)sample_count(&box) * sizeof *values), value;
  int64_t position[3] = {0}, count = 0;
  do {
    if (values && counted_sample(n, at, position, &value))
      values[count++] = as_filtered(params, value);
  } while (advance(&box, position));
  if (count > 0)
    *result = percentile_of(values, count, percent,
                            params->filter == VOX_RANK_PERCENTILE ? params->form : VOX_PERCENTILE_SCIPY);
  free(values);
  return count > 0;
}

static int two_passes(const neighbourhood *n, const vox_rank_params *params, const int64_t at[3],
                      double *result) {
  const window box = box_of(n);
  const double first_percent = params->filter == VOX_RANK_OPEN ? 0 : 100;
  double *values = malloc((size_t)sample_count(&box) * sizeof *values);
  int64_t position[3] = {0}, count = 0, found[3];
  do {
    if (!values || !is_in_window(n, position))
      continue;
    if (params->safe_border) {
      for (int axis = 0; axis < 3; ++axis)
        found[axis] = at[axis] + n->radius[axis] - position[axis];
      count += one_pass(n, params, first_percent, found, &values[count]);
    } else if (!find(n, at, position, -1, found)) {
      values[count] = as_filtered(params, n->value);
      count += n->boundary == VOX_BOUNDARY_CONSTANT;
    } else if (counts(n, found)) {
      values[count] = voxel_at(n->image, found);
      one_pass(n, params, first_percent, found, &values[count++]);
    }
  } while (advance(&box, position));
  if (count > 0)
    *result = percentile_of(values, count, 100 - first_percent, VOX_PERCENTILE_SCIPY);
  free(values);
  /* The second pass's input is the first's result. */
  return count > 0 || (counts(n, at) && one_pass(n, params, first_percent, at, result));
}

static double despeckled(const vox_rank_params *params, double median, double own) {
  const int is_bright = own - median > params->threshold, is_dark = median - own > params->threshold;
  const int is_speck = params->which == VOX_SPECKS_BRIGHT ? is_bright
                       : params->which == VOX_SPECKS_DARK ? is_dark
                                                          : is_bright || is_dark;
  return is_speck || isnan(own) || isnan(median) ? median : own;
}

ref_result ref_rank(const vox_view *image, const vox_view *mask, const vox_rank_params *params,
                    const int64_t at[3]) {
  const neighbourhood n =
      neighbourhood_of(image, mask,
                       &(vox_stats_params){.radius = params->radius,
                                           .boundary = params->boundary,
                                           .value = ref_nearest_of_type(params->value, image->type),
                                           .counting = params->counting,
                                           .footprint = params->footprint,
                                           .window = params->window});
  const vox_rank_filter filter = params->filter;
  const double percent = filter == VOX_RANK_PERCENTILE ? params->percent
                         : filter == VOX_RANK_MIN      ? 0
                         : filter == VOX_RANK_MAX      ? 100
                                                       : 50;
  const double own = voxel_at(image, at);
  double result = NAN;
  if (!is_filtered(&n, at) ||
      !(filter == VOX_RANK_OPEN || filter == VOX_RANK_CLOSE ? two_passes(&n, params, at, &result)
                                                            : one_pass(&n, params, percent, at, &result)))
    return unfiltered(&n, at, 0);
  if (params->is_binary)
    return exactly(result > 0                                               ? params->foreground
                   : own == params->foreground || filter == VOX_RANK_MEDIAN ? params->background
                                                                            : own);
  return exactly(filter == VOX_RANK_DESPECKLE && !is_missing(&n, own) ? despeckled(params, result, own)
                                                                      : result);
}

ref_result ref_median(const vox_view *image, const vox_median_params *params, const int64_t at[3]) {
  return ref_rank(
      image, NULL,
      &(vox_rank_params){.radius = params->radius, .boundary = params->boundary, .value = params->value}, at);
}
