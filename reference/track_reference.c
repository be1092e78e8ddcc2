#include "track_reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "block.h"
#include "gauss_newton.h"
#include "matrix3.h"

typedef struct job {
  const vox_view *reference, *frame;
  const vox_track_params *params;
  int dimensions;
  double position[3], guess[3];
  int64_t centre[3], radius[3];
} job;

/* constant + slope . x + x . curvature x / 2. In 2D, it falls away along z. */
typedef struct quadric {
  double constant, slope[3];
  ref_matrix3 curvature;
} quadric;

static vox_motion failure(vox_point_status status, double score) {
  return (vox_motion){{NAN, NAN, NAN}, score, status, 0};
}

/* Clamped far beyond any image, so that the conversion is defined. */
static int64_t nearest(double x) { return (int64_t)fmin(1e15, fmax(-1e15, floor(x + 0.5))); }

/* The NCC of a centred pattern with the window of `area` that starts at `first`, copied through `window`. */
static double correlation(const ref_block *pattern, double length, const ref_block *area,
                          const int64_t first[3], ref_block *window) {
  const int64_t *size = pattern->box.size;
  for (int64_t z = 0; z < size[2]; ++z)
    for (int64_t y = 0; y < size[1]; ++y)
      memcpy(window->values + (z * size[1] + y) * size[0],
             ref_block_at(area, first[0], first[1] + y, first[2] + z), (size_t)size[0] * sizeof(double));
  const double window_length = ref_block_centre(window);
  double sum = 0;
  for (int64_t i = 0, count = ref_box_volume(pattern->box); i < count; ++i)
    sum += pattern->values[i] * window->values[i];
  return window_length == 0 ? 0 : fmin(1, fmax(-1, sum / length / window_length));
}

/* Scores each window inside `area`, filed under its centre. The values are NULL if the pattern is constant.
 */
static ref_block score_windows(const vox_view *image, vox_box pattern_box, const ref_block *area) {
  ref_block pattern = ref_block_read(image, pattern_box), window = ref_block_new(pattern_box);
  const double length = ref_block_centre(&pattern);
  vox_box firsts = area->box, centres = area->box;
  for (int axis = 0; axis < 3; ++axis) {
    centres.size[axis] = firsts.size[axis] -= pattern_box.size[axis] - 1;
    centres.start[axis] += pattern_box.size[axis] / 2;
  }
  const ref_block scores = length == 0 ? (ref_block){centres, NULL} : ref_block_new(centres);
  for (int64_t i = 0; scores.values && i < ref_box_volume(firsts); ++i) {
    int64_t first[3];
    ref_box_place(firsts, i, first);
    scores.values[i] = correlation(&pattern, length, area, first, &window);
  }
  free(pattern.values);
  free(window.values);
  return scores;
}

static double find_peak(const ref_block *scores, int by_magnitude, int64_t peak[3]) {
  double best = -INFINITY;
  for (int64_t i = 0; i < ref_box_volume(scores->box); ++i) {
    const double score = by_magnitude ? fabs(scores->values[i]) : scores->values[i];
    if (score > best) {
      best = score;
      ref_box_place(scores->box, i, peak);
    }
  }
  return best;
}

static int is_on_rim(vox_box box, const int64_t at[3], int dimensions) {
  for (int axis = 0; axis < dimensions; ++axis)
    if (at[axis] == box.start[axis] || at[axis] == box.start[axis] + box.size[axis] - 1)
      return 1;
  return 0;
}

/* On this grid 1, x, xy and x^2 - 2/3 are orthogonal, so least squares is a projection on each. */
static quadric fit_quadric(const ref_block *scores, const int64_t peak[3], int dimensions) {
  const vox_box grid = ref_box_round((int64_t[]){0, 0, 0}, (int64_t[]){1, 1, dimensions == 3});
  const int64_t count = ref_box_volume(grid);
  quadric q = {0, {0}, {{{0}}}};
  for (int64_t i = 0; i < count; ++i) {
    int64_t x[3];
    ref_box_place(grid, i, x);
    const double share =
        *ref_block_at(scores, peak[0] + x[0], peak[1] + x[1], peak[2] + x[2]) / (double)count;
    q.constant += share;
    for (int a = 0; a < dimensions; ++a) {
      q.slope[a] += share * (double)x[a] * 3 / 2;
      for (int b = 0; b < dimensions; ++b)
        q.curvature.at[a][b] +=
            share * (a == b ? 9 * (double)(x[a] * x[a]) - 6 : (double)(x[a] * x[b]) * 9 / 4);
    }
  }
  for (int axis = 0; axis < dimensions; ++axis)
    q.constant -= q.curvature.at[axis][axis] / 3;
  if (dimensions == 2)
    q.curvature.at[2][2] = -1;
  return q;
}

static double quadric_at(const quadric *q, const double x[3]) {
  double value = q->constant;
  for (int a = 0; a < 3; ++a) {
    value += q->slope[a] * x[a];
    for (int b = 0; b < 3; ++b)
      value += q->curvature.at[a][b] * x[a] * x[b] / 2;
  }
  return value;
}

static int has_maximum(const quadric *q) {
  return q->curvature.at[0][0] < 0 && ref_cofactor(&q->curvature, 2, 2) > 0 &&
         ref_determinant(&q->curvature) < 0;
}

/* Returns 0, and leaves the offset alone, unless the stationary point is within a voxel. */
static int find_stationary_point(const quadric *q, double offset[3]) {
  const ref_matrix3 inverse = ref_inverse(&q->curvature);
  double x[3] = {0, 0, 0};
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b)
      x[a] -= inverse.at[a][b] * q->slope[b];
    if (!(fabs(x[a]) <= 1))
      return 0;
  }
  memcpy(offset, x, sizeof x);
  return 1;
}

/* The scores are filed under places in the reference, at which the template around `moved` was tried. */
static vox_motion cpcorr_motion(const job *j, const ref_block *scores, const int64_t moved[3]) {
  int64_t peak[3] = {0, 0, 0};
  double offset[3] = {0, 0, 0};
  vox_motion motion = {{0, 0, 0}, find_peak(scores, 1, peak), VOX_POINT_OK, 0};
  if (!is_on_rim(scores->box, peak, j->dimensions)) {
    const quadric q = fit_quadric(scores, peak, j->dimensions);
    if (find_stationary_point(&q, offset)) {
      for (int axis = 0; axis < 3; ++axis)
        offset[axis] = round(offset[axis] / j->params->round_step) * j->params->round_step;
      motion.score = fabs(quadric_at(&q, offset));
    }
  }
  if (motion.score < j->params->min_score)
    return failure(VOX_POINT_WEAK, motion.score);
  for (int axis = 0; axis < j->dimensions; ++axis) {
    if (fabs((double)(peak[axis] - j->centre[axis]) + offset[axis]) > (double)(j->radius[axis] - 1))
      return failure(VOX_POINT_EDGE_OF_SEARCH, motion.score);
    motion.displacement[axis] = (double)(moved[axis] - peak[axis]) - offset[axis];
  }
  return motion;
}

static vox_motion track_as_cpcorr(const job *j) {
  int64_t moved[3], twice[3], padded[3];
  for (int axis = 0; axis < 3; ++axis) {
    moved[axis] = nearest(j->position[axis] + j->guess[axis]);
    twice[axis] = 2 * j->radius[axis];
    padded[axis] = 4 * j->radius[axis];
  }
  const vox_box pattern = ref_box_round(moved, j->radius), searched = ref_box_round(j->centre, twice);
  if (!ref_box_is_inside(pattern, j->frame) || !ref_box_is_inside(searched, j->reference))
    return failure(VOX_POINT_OUTSIDE, NAN);
  if (!ref_box_is_finite(pattern, j->frame) || !ref_box_is_finite(searched, j->reference))
    return failure(VOX_POINT_NON_FINITE, NAN);

  /* normxcorr2 pads the search area with zeros, as far as the template can overlap it. */
  const ref_block cut = ref_block_read(j->reference, searched);
  const ref_block area = ref_block_new(ref_box_round(j->centre, padded));
  for (int64_t i = 0; i < ref_box_volume(searched); ++i) {
    int64_t at[3];
    ref_box_place(searched, i, at);
    *ref_block_at(&area, at[0], at[1], at[2]) = cut.values[i];
  }
  const ref_block scores = score_windows(j->frame, pattern, &area);
  const vox_motion motion = scores.values ? cpcorr_motion(j, &scores, moved) : failure(VOX_POINT_FLAT, NAN);
  free(cut.values);
  free(area.values);
  free(scores.values);
  return motion;
}

/* The scores are filed under places in the frame, all within `range`. */
static vox_motion searched_motion(const job *j, const ref_block *scores, vox_box range) {
  const int refined = j->params->method == VOX_TRACK_REFINED;
  const double least = j->params->min_score;
  int64_t peak[3] = {0, 0, 0};
  const double score = find_peak(scores, 0, peak);
  if (score < least && !(refined && score >= least / 2))
    return failure(VOX_POINT_WEAK, score);
  if (is_on_rim(range, peak, j->dimensions))
    return failure(score < least ? VOX_POINT_WEAK : VOX_POINT_EDGE_OF_SEARCH, score);
  if (is_on_rim(scores->box, peak, j->dimensions))
    return failure(score < least ? VOX_POINT_WEAK : VOX_POINT_OUTSIDE, score);

  const quadric q = fit_quadric(scores, peak, j->dimensions);
  vox_motion motion = {{0, 0, 0}, score, VOX_POINT_OK, 0};
  const int fitted = has_maximum(&q) && find_stationary_point(&q, motion.displacement);
  for (int axis = 0; axis < 3; ++axis)
    motion.displacement[axis] += (double)(peak[axis] - j->centre[axis]);
  if (!refined)
    return fitted ? motion : failure(VOX_POINT_NOT_CONVERGED, score);

  motion = ref_gauss_newton(j->reference, j->frame, j->centre, j->radius, j->position, motion);
  if (motion.score < least)
    motion.status = VOX_POINT_WEAK;
  if (motion.status != VOX_POINT_OK)
    motion.displacement[0] = motion.displacement[1] = motion.displacement[2] = NAN;
  return motion;
}

static vox_motion track_by_search(const job *j) {
  int64_t guessed[3], search[3], covered[3], rimmed[3];
  for (int axis = 0; axis < 3; ++axis) {
    guessed[axis] = j->centre[axis] + nearest(j->guess[axis]);
    search[axis] = (int64_t)j->params->search.along[axis];
    covered[axis] = j->radius[axis] + search[axis];
    rimmed[axis] = j->radius[axis] + (j->params->method == VOX_TRACK_REFINED && axis < j->dimensions);
  }
  const vox_box subset = ref_box_round(j->centre, j->radius);
  const vox_box searched = ref_box_clipped(ref_box_round(guessed, covered), j->frame);
  if (!ref_box_is_inside(ref_box_round(j->centre, rimmed), j->reference) ||
      searched.size[0] < subset.size[0] || searched.size[1] < subset.size[1] ||
      searched.size[2] < subset.size[2])
    return failure(VOX_POINT_OUTSIDE, NAN);
  if (!ref_box_is_finite(subset, j->reference) || !ref_box_is_finite(searched, j->frame))
    return failure(VOX_POINT_NON_FINITE, NAN);

  const ref_block area = ref_block_read(j->frame, searched);
  const ref_block scores = score_windows(j->reference, subset, &area);
  vox_motion motion = scores.values ? searched_motion(j, &scores, ref_box_round(guessed, search))
                                    : failure(VOX_POINT_FLAT, NAN);
  if (motion.status == VOX_POINT_WEAK && !ref_box_is_inside(ref_box_round(guessed, j->radius), j->frame))
    motion.status = VOX_POINT_OUTSIDE;
  free(area.values);
  free(scores.values);
  return motion;
}

vox_motion ref_track(const vox_view *reference, const vox_view *frame, const vox_point *point,
                     const vox_track_params *resolved) {
  job j = {reference, frame, resolved, reference->extent[2] == 1 ? 2 : 3, {0}, {0}, {0}, {0}};
  for (int axis = 0; axis < j.dimensions; ++axis) {
    if (!isfinite(point->position[axis]) || !isfinite(point->guess[axis]))
      return failure(VOX_POINT_NON_FINITE, NAN);
    j.position[axis] = point->position[axis];
    j.guess[axis] = point->guess[axis];
    j.centre[axis] = nearest(point->position[axis]);
    j.radius[axis] = (int64_t)resolved->radius.along[axis];
  }
  return resolved->method == VOX_TRACK_CPCORR ? track_as_cpcorr(&j) : track_by_search(&j);
}

vox_motion ref_fit(const vox_view *reference, const vox_view *frame, const vox_point *point,
                   const vox_track_params *resolved, vox_motion start) {
  int64_t centre[3], radius[3];
  for (int axis = 0; axis < 3; ++axis) {
    centre[axis] = nearest(point->position[axis]);
    radius[axis] = (int64_t)resolved->radius.along[axis];
  }
  return ref_gauss_newton(reference, frame, centre, radius, point->position, start);
}
