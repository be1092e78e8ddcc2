#include "gauss_newton.h"

#include <math.h>
#include <stdlib.h>

#include "matrix3.h"
#include "reference.h"
#include "spline.h"

enum { MAX_TERMS = 12, MAX_STEPS = 30, CREEPING_STEPS = 20, PLAIN_STEPS = 5 };
/* A sample this far away weighs under 1e-11 in the spline. */
enum { SPLINE_MARGIN_2D = 32, SPLINE_MARGIN_3D = 20 };
static const double settled_step = 1e-4;
/* Cholesky pivots, over the translations' mean diagonal. */
static const double held_pivot = 2e-3, no_gradient_pivot = 1e-12;

/* A voxel at `offset` from the subset's centre moves by shift + gradient offset. */
typedef struct warp {
  double shift[3];
  ref_matrix3 gradient;
} warp;

/* The terms are the translations, then their slopes along x, y and z, per radius. */
typedef struct fit {
  const vox_view *reference;
  int dimensions, terms;
  const int64_t *centre, *radius;
  ref_block subset, warped, spline;
  double subset_length;
  double factor[MAX_TERMS][MAX_TERMS]; /* Cholesky's; a held term's column is 0 */
  int relaxes;
  double relaxation, last_terms[MAX_TERMS];
} fit;

static double moved_by(const warp *w, int axis, const double offset[3]) {
  const double *slopes = w->gradient.at[axis];
  return w->shift[axis] + slopes[0] * offset[0] + slopes[1] * offset[1] + slopes[2] * offset[2];
}

static double moved_corner(const fit *f, const warp *w, int axis, int corner) {
  double offset[3];
  for (int along = 0; along < 3; ++along)
    offset[along] = (double)(corner >> along & 1 ? f->radius[along] : -f->radius[along]);
  return moved_by(w, axis, offset);
}

/* Whether every corner moves by `from`, give or take `reach`, along each axis. */
static int corners_stay_within(const fit *f, const warp *w, const double from[3], double reach) {
  for (int corner = 0; corner < 8; ++corner)
    for (int axis = 0; axis < 3; ++axis)
      if (!(fabs(moved_corner(f, w, axis, corner) - from[axis]) <= reach))
        return 0;
  return 1;
}

static int corners_stay_inside(const fit *f, const warp *w, const vox_view *frame) {
  for (int corner = 0; corner < 8; ++corner)
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t from = f->centre[axis] + (corner >> axis & 1 ? f->radius[axis] : -f->radius[axis]);
      const double to = (double)from + moved_corner(f, w, axis, corner);
      if (to < 0 || to > (double)(frame->extent[axis] - 1))
        return 0;
    }
  return 1;
}

static int slope_term(const fit *f, int axis, int along) { return f->dimensions * (1 + along) + axis; }

static void steepest_descent(const fit *f, int64_t voxel, double row[MAX_TERMS]) {
  int64_t at[3];
  ref_box_place(f->subset.box, voxel, at);
  for (int axis = 0; axis < f->dimensions; ++axis) {
    const int x = axis == 0, y = axis == 1, z = axis == 2;
    row[axis] = (ref_voxel(f->reference, at[0] + x, at[1] + y, at[2] + z) -
                 ref_voxel(f->reference, at[0] - x, at[1] - y, at[2] - z)) /
                2;
    for (int along = 0; along < f->dimensions; ++along)
      row[slope_term(f, axis, along)] =
          row[axis] * (double)(at[along] - f->centre[along]) / (double)f->radius[along];
  }
}

/* The textbook takes the subset's mean and length for constants. This is the part of each term's derivative
 * that they absorb: its components along the constant image and along the subset. */
static void absorbed_parts(const fit *f, double by_mean[MAX_TERMS], double by_gain[MAX_TERMS]) {
  const int64_t count = ref_box_volume(f->subset.box);
  double row[MAX_TERMS] = {0};
  for (int64_t voxel = 0; voxel < count; ++voxel) {
    steepest_descent(f, voxel, row);
    for (int i = 0; i < f->terms; ++i) {
      by_mean[i] += row[i] / sqrt((double)count);
      by_gain[i] += row[i] * f->subset.values[voxel] / f->subset_length;
    }
  }
}

/* Returns 0 if the subset has no gradient along some direction. */
static int factor_hessian(fit *f, int textbook) {
  double hessian[MAX_TERMS][MAX_TERMS] = {{0}}, row[MAX_TERMS] = {0}, scale = 0;
  double by_mean[MAX_TERMS] = {0}, by_gain[MAX_TERMS] = {0};
  if (!textbook)
    absorbed_parts(f, by_mean, by_gain);
  for (int i = 0; i < f->terms; ++i)
    for (int j = 0; j <= i; ++j) {
      hessian[i][j] = -by_mean[i] * by_mean[j] - by_gain[i] * by_gain[j];
      f->factor[i][j] = 0;
    }
  for (int64_t voxel = 0; voxel < ref_box_volume(f->subset.box); ++voxel) {
    steepest_descent(f, voxel, row);
    for (int i = 0; i < f->terms; ++i)
      for (int j = 0; j <= i; ++j)
        hessian[i][j] += row[i] * row[j];
  }
  for (int axis = 0; axis < f->dimensions; ++axis)
    scale += hessian[axis][axis] / f->dimensions;
  for (int j = 0; j < f->terms; ++j) {
    for (int i = j; i < f->terms; ++i)
      for (int k = 0; k < j; ++k)
        hessian[i][j] -= f->factor[i][k] * f->factor[j][k];
    if (j < f->dimensions && hessian[j][j] <= no_gradient_pivot * scale)
      return 0;
    if (j < f->dimensions || hessian[j][j] >= held_pivot * scale)
      for (int i = j; i < f->terms; ++i)
        f->factor[i][j] = hessian[i][j] / sqrt(hessian[j][j]);
  }
  return 1;
}

static void solve_in_place(const fit *f, double x[MAX_TERMS]) {
  for (int i = 0; i < f->terms; ++i) {
    for (int k = 0; k < i; ++k)
      x[i] -= f->factor[i][k] * x[k];
    x[i] = f->factor[i][i] > 0 ? x[i] / f->factor[i][i] : 0;
  }
  for (int i = f->terms - 1; i >= 0; --i) {
    for (int k = i + 1; k < f->terms; ++k)
      x[i] -= f->factor[k][i] * x[k];
    x[i] = f->factor[i][i] > 0 ? x[i] / f->factor[i][i] : 0;
  }
}

/* Fills `warped`, less its mean, and returns its length. */
static double sample_frame(fit *f, const warp *w) {
  for (int64_t voxel = 0; voxel < ref_box_volume(f->subset.box); ++voxel) {
    int64_t at[3];
    double offset[3], to[3];
    ref_box_place(f->subset.box, voxel, at);
    for (int axis = 0; axis < 3; ++axis)
      offset[axis] = (double)(at[axis] - f->centre[axis]);
    for (int axis = 0; axis < 3; ++axis)
      to[axis] = (double)at[axis] + moved_by(w, axis, offset);
    f->warped.values[voxel] = ref_spline_value(&f->spline, to);
  }
  return ref_block_centre(&f->warped);
}

/* Aitken's factor for the terms of step `number`, counted from 1. */
static void relax(fit *f, const double terms[MAX_TERMS], int number) {
  double before = 0, across = 0, after = 0;
  for (int i = 0; i < f->terms; ++i) {
    before += f->last_terms[i] * f->last_terms[i];
    across += f->last_terms[i] * terms[i];
    after += terms[i] * terms[i];
    f->last_terms[i] = terms[i];
  }
  if (number == 1 || (number <= PLAIN_STEPS && f->relaxation == 1 && across >= -before / 2))
    return;
  const double factor = f->relaxation * (before - across) / (before - 2 * across + after);
  f->relaxation = factor > 0 ? fmin(fmax(factor, 0.3), 4) : 1;
}

static warp step_from(fit *f, const warp *w, int number) {
  const double gain = f->subset_length / sample_frame(f, w);
  double terms[MAX_TERMS] = {0}, row[MAX_TERMS] = {0};
  for (int64_t voxel = 0; voxel < ref_box_volume(f->subset.box); ++voxel) {
    steepest_descent(f, voxel, row);
    for (int i = 0; i < f->terms; ++i)
      terms[i] += row[i] * (gain * f->warped.values[voxel] - f->subset.values[voxel]);
  }
  solve_in_place(f, terms);
  if (f->relaxes)
    relax(f, terms, number);
  for (int i = 0; i < f->terms; ++i)
    terms[i] *= f->relaxation;
  warp step = {{0}, {{{0}}}};
  for (int axis = 0; axis < f->dimensions; ++axis) {
    step.shift[axis] = terms[axis];
    for (int along = 0; along < f->dimensions; ++along)
      step.gradient.at[axis][along] = terms[slope_term(f, axis, along)] / (double)f->radius[along];
  }
  return step;
}

/* The inverse of the step, and then the warp. */
static warp composed(const warp *w, warp step) {
  for (int axis = 0; axis < 3; ++axis)
    step.gradient.at[axis][axis] += 1;
  const ref_matrix3 undo = ref_inverse(&step.gradient);
  warp next = *w;
  for (int axis = 0; axis < 3; ++axis)
    for (int along = 0; along < 3; ++along) {
      double sum = 0;
      for (int k = 0; k < 3; ++k)
        sum += (w->gradient.at[axis][k] + (axis == k)) * undo.at[k][along];
      next.gradient.at[axis][along] = sum - (axis == along);
      next.shift[axis] -= sum * step.shift[along];
    }
  return next;
}

static double score_of(fit *f, const warp *w) {
  const double length = sample_frame(f, w);
  double sum = 0;
  for (int64_t voxel = 0; voxel < ref_box_volume(f->subset.box); ++voxel)
    sum += f->warped.values[voxel] * f->subset.values[voxel];
  return fmin(1, fmax(-1, sum / length / f->subset_length));
}

static vox_box widened(vox_box box, int dimensions, int64_t margin) {
  for (int axis = 0; axis < dimensions; ++axis) {
    box.start[axis] -= margin;
    box.size[axis] += 2 * margin;
  }
  return box;
}

/* Of the frame less the match's mean, which keeps a bright offset from costing digits. */
static ref_block spline_round(const vox_view *frame, vox_box match, vox_box patch) {
  const ref_block matched = ref_block_read(frame, match);
  const double mean = ref_block_mean(&matched);
  free(matched.values);
  ref_block spline = ref_block_read(frame, ref_box_clipped(patch, frame));
  for (int64_t i = 0, count = ref_box_volume(spline.box); i < count; ++i)
    spline.values[i] = isfinite(spline.values[i]) ? spline.values[i] - mean : 0;
  ref_spline_fit(&spline);
  return spline;
}

static vox_point_status iterate(fit *f, warp *w, const double whole[3], double slack, int32_t *steps) {
  static const double still[3] = {0, 0, 0};
  for (*steps = 1;; ++*steps) {
    const warp step = step_from(f, w, *steps);
    *w = composed(w, step);
    if (!corners_stay_within(f, w, whole, slack))
      return VOX_POINT_NOT_CONVERGED;
    if (corners_stay_within(f, &step, still, settled_step))
      return VOX_POINT_OK;
    if (*steps == MAX_STEPS)
      return VOX_POINT_NOT_CONVERGED;
  }
}

/* Whether the weakest translation is both faint and within the match's noise. */
static int can_slide(fit *f, double score) {
  if (!factor_hessian(f, 0))
    return 1;
  double weakest = INFINITY, strongest = 0;
  for (int axis = 0; axis < f->dimensions; ++axis) {
    weakest = fmin(weakest, pow(f->factor[axis][axis], 2));
    strongest = fmax(strongest, pow(f->factor[axis][axis], 2));
  }
  return weakest < strongest / 50 && weakest < 4 * (1 - score) * pow(f->subset_length, 2);
}

vox_motion ref_gauss_newton(const vox_view *reference, const vox_view *frame, const int64_t centre[3],
                            const int64_t radius[3], const double position[3], vox_motion start) {
  const int dimensions = reference->extent[2] == 1 ? 2 : 3;
  const vox_box subset = ref_box_round(centre, radius);
  vox_box match = subset;
  warp w = {{0}, {{{0}}}};
  double whole[3], offset[3], slack = 0;
  for (int axis = 0; axis < 3; ++axis) {
    w.shift[axis] = start.displacement[axis];
    whole[axis] = floor(w.shift[axis] + 0.5);
    match.start[axis] += (int64_t)whole[axis];
    offset[axis] = position[axis] - (double)centre[axis];
    slack = fmax(slack, 2 + ceil((double)radius[axis] / 4));
  }
  const vox_box reached = widened(match, dimensions, (int64_t)slack + (dimensions == 2 ? 3 : 2));

  vox_motion motion = start;
  motion.status = VOX_POINT_NON_FINITE;
  if (!ref_box_is_finite(widened(subset, dimensions, 1), reference) || !ref_box_is_finite(reached, frame))
    return motion;

  const vox_box patch = widened(reached, dimensions, dimensions == 2 ? SPLINE_MARGIN_2D : SPLINE_MARGIN_3D);
  fit f = {.reference = reference,
           .dimensions = dimensions,
           .terms = dimensions * (dimensions + 1),
           .relaxation = 1,
           .centre = centre,
           .radius = radius,
           .subset = ref_block_read(reference, subset),
           .warped = ref_block_new(subset),
           .spline = spline_round(frame, match, patch)};
  f.subset_length = ref_block_centre(&f.subset);
  const warp first = w;
  motion.status = factor_hessian(&f, 1) ? iterate(&f, &w, whole, slack, &motion.steps) : VOX_POINT_FLAT;
  /* On tiny or smooth subsets the textbook's steps creep, and on fine speckle they swing. Relaxed steps with
   * the exact Hessian have the same fixed point. */
  if (motion.steps > CREEPING_STEPS || motion.status == VOX_POINT_NOT_CONVERGED) {
    f.relaxes = 1;
    w = first;
    motion.status = factor_hessian(&f, 0) ? iterate(&f, &w, whole, slack, &motion.steps) : VOX_POINT_FLAT;
  }
  if (motion.status == VOX_POINT_OK && !corners_stay_inside(&f, &w, frame))
    motion.status = VOX_POINT_OUTSIDE;
  if (motion.status == VOX_POINT_OK)
    motion.score = score_of(&f, &w);
  if (motion.status == VOX_POINT_OK && can_slide(&f, motion.score))
    motion.status = VOX_POINT_FLAT;
  for (int axis = 0; axis < 3; ++axis)
    motion.displacement[axis] = moved_by(&w, axis, offset);
  free(f.subset.values);
  free(f.warped.values);
  free(f.spline.values);
  return motion;
}
