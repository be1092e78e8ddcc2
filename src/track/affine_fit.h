/* Inverse-compositional Gauss-Newton, less the loops over voxels, which each back end has.
 *
 * The subset f and the warped frame g each have about mean 0 and std 1. Sums are of g - f, which is small, so
 * float32 is enough. The unknowns are the shift along each axis, then its change from the centre to the rim
 * along x, y and z; J holds the subset's derivatives by them. */
#ifndef VOX_TRACK_AFFINE_FIT_H
#define VOX_TRACK_AFFINE_FIT_H

#include "track/search.h"
#include "track/spline.h"

enum {
  VOX_PLAIN_STEPS = 5,
  VOX_MOST_STEPS = 30,
  VOX_MOST_UNKNOWNS = 12,
  VOX_MOST_SUBSET_SUMS = VOX_MOST_UNKNOWNS * (VOX_MOST_UNKNOWNS + 5) / 2
};

VOX_ALWAYS_INLINE int vox_unknowns(int axes) { return axes * (axes + 1); }
/* J, J f, then J J' */
VOX_ALWAYS_INLINE int vox_subset_sums(int axes) { return vox_unknowns(axes) * (vox_unknowns(axes) + 5) / 2; }
/* With d = g - f: J d, then d, d d and f d */
VOX_ALWAYS_INLINE int vox_residual_sums(int axes) { return vox_unknowns(axes) + 3; }

VOX_INLINE int vox_slack(const vox_match_rules *rules) {
  return 2 + (int)(vox_max(vox_max(rules->radius[0], rules->radius[1]), rules->radius[2]) + 3) / 4;
}

/* From a patch's centre to the last voxel that a sample can read, and to the patch's rim. */
VOX_INLINE int vox_patch_reach(const vox_match_rules *rules, int axis) {
  return axis < rules->axes ? rules->radius[axis] + vox_slack(rules) + vox_spline_taps(rules->axes) / 2 : 0;
}

VOX_INLINE int vox_patch_radius(const vox_match_rules *rules, int axis) {
  return axis < rules->axes ? vox_patch_reach(rules, axis) + vox_spline_margin(rules->axes) : 0;
}

typedef struct vox_subset_voxel {
  float value, gradient[3];
  float place[3]; /* from -1 to 1 */
} vox_subset_voxel;

VOX_ALWAYS_INLINE float vox_derivative(const vox_subset_voxel *voxel, int unknown, int axes) {
  return voxel->gradient[unknown % axes] * (unknown < axes ? 1 : voxel->place[unknown / axes - 1]);
}

/* The sums lie `stride` apart. */
VOX_ALWAYS_INLINE void vox_add_subset_voxel(float *sums, int stride, const vox_subset_voxel *voxel,
                                            int axes) {
  const int count = vox_unknowns(axes);
  VOX_UNROLLED
  for (int i = 0; i < count; ++i) {
    const float derivative = vox_derivative(voxel, i, axes);
    sums[i * stride] += derivative;
    sums[(count + i) * stride] = vox_multiply_add(derivative, voxel->value, sums[(count + i) * stride]);
    VOX_UNROLLED
    for (int j = 0; j <= i; ++j) {
      float *sum = &sums[(2 * count + vox_triangle(i, j)) * stride];
      *sum = vox_multiply_add(derivative, vox_derivative(voxel, j, axes), *sum);
    }
  }
}

VOX_ALWAYS_INLINE void vox_add_residual(float *sums, int stride, const vox_subset_voxel *voxel,
                                        float residual, int axes) {
  const int count = vox_unknowns(axes);
  VOX_UNROLLED
  for (int i = 0; i < count + 3; ++i) {
    const float factor = i < count        ? vox_derivative(voxel, i, axes)
                         : i == count     ? 1
                         : i == count + 1 ? residual
                                          : voxel->value;
    sums[i * stride] = vox_multiply_add(factor, residual, sums[i * stride]);
  }
}

typedef struct vox_affine_fit {
  int centre[3], patch_centre[3]; /* the subset's in the source, and the patch's in the frame */
  double fraction[3];             /* from the subset's centre to the point */
  /* The subset's voxel x, counted from its centre, lies at shift + slopes x from the patch's. */
  double shift[3];
  vox_matrix slopes;
  double subset_sums[VOX_MOST_SUBSET_SUMS];
  double last_step[VOX_MOST_UNKNOWNS], relaxation;
  double peak_score;
  vox_motion motion;
  bool finished;
} vox_affine_fit;

VOX_INLINE void vox_begin_fit(vox_affine_fit *fit, const vox_match_rules *rules, const vox_place *place,
                              const vox_motion *start) {
  for (int a = 0; a < 3; ++a) {
    const double position = a < rules->axes ? place->position[a] : 0;
    const int whole = vox_nearest_voxel(start->displacement[a]);
    fit->centre[a] = vox_nearest_voxel(position);
    fit->patch_centre[a] = fit->centre[a] + whole;
    fit->fraction[a] = position - fit->centre[a];
    fit->shift[a] = start->displacement[a] - whole;
    for (int j = 0; j < 3; ++j)
      fit->slopes.at[a][j] = a == j;
  }
  fit->relaxation = 1;
  fit->peak_score = start->score;
  fit->motion = *start;
  fit->finished = false;
}

VOX_INLINE void vox_fail_fit(vox_affine_fit *fit, const vox_match_rules *rules, vox_point_status status) {
  const int steps = fit->motion.steps;
  fit->motion = vox_failure(fit->peak_score < rules->min_score ? VOX_POINT_WEAK : status, fit->motion.score);
  fit->motion.steps = steps;
  fit->finished = true;
}

/* Once the subset's sums are in. Changes of g's mean and gain cost nothing, so the Hessian leaves them out.
 */
VOX_ALWAYS_INLINE void vox_factor_fit(vox_affine_fit *fit, const vox_match_rules *rules, int axes) {
  const int count = vox_unknowns(axes);
  const double *plain = fit->subset_sums, *weighted = plain + count, share = 1.0 / vox_subset_voxels(rules);
  double *hessian = fit->subset_sums + 2 * count, typical = 0;
  for (int a = 0; a < axes; ++a)
    typical += hessian[vox_triangle(a, a)] / axes;
  double remaining = 0;
  VOX_UNROLLED
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j <= i; ++j)
      hessian[vox_triangle(i, j)] -= (plain[i] * plain[j] + weighted[i] * weighted[j]) * share;
    remaining += i < axes ? hessian[vox_triangle(i, i)] / axes : 0;
    /* On speckle, the pivot of a slope is a third of a shift's. */
    if (!vox_factor_row(hessian, i, i < axes ? 1e-6 * typical : 2e-3 * remaining) && i < axes)
      vox_fail_fit(fit, rules, VOX_POINT_FLAT);
  }
}

/* Undoes a step. Returns how far that moves a corner of the subset, along the axis where it is most. */
VOX_ALWAYS_INLINE double vox_compose_inverse(vox_affine_fit *fit, const vox_match_rules *rules,
                                             const double *step, int axes) {
  vox_matrix forward = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, backward;
  double moved = 0;
  VOX_UNROLLED
  for (int a = 0; a < axes; ++a) {
    double corner = fabs(step[a]);
    VOX_UNROLLED
    for (int j = 0; j < axes; ++j) {
      forward.at[a][j] += step[(j + 1) * axes + a] / rules->radius[j];
      corner += fabs(step[(j + 1) * axes + a]);
    }
    moved = corner <= moved ? moved : corner;
  }
  vox_invert(&forward, &backward);
  VOX_UNROLLED
  for (int a = 0; a < axes; ++a) {
    const double row[3] = {fit->slopes.at[a][0], fit->slopes.at[a][1], fit->slopes.at[a][2]};
    VOX_UNROLLED
    for (int j = 0; j < axes; ++j) {
      fit->slopes.at[a][j] =
          row[0] * backward.at[0][j] + row[1] * backward.at[1][j] + row[2] * backward.at[2][j];
      fit->shift[a] -= fit->slopes.at[a][j] * step[j];
    }
  }
  return moved;
}

VOX_ALWAYS_INLINE vox_point_status vox_check_warp(const vox_affine_fit *fit, const vox_match_rules *rules,
                                                  int axes) {
  bool within_slack = true, inside = true;
  VOX_UNROLLED
  for (int a = 0; a < axes; ++a) {
    double stray = fabs(fit->shift[a]), reach = 0;
    VOX_UNROLLED
    for (int j = 0; j < axes; ++j) {
      stray += fabs(fit->slopes.at[a][j] - (a == j)) * rules->radius[j];
      reach += fabs(fit->slopes.at[a][j]) * rules->radius[j];
    }
    const double centre = fit->patch_centre[a] + fit->shift[a];
    within_slack = within_slack && stray <= vox_slack(rules);
    inside = inside && centre >= reach && centre + reach <= rules->extent[a] - 1;
  }
  return !within_slack ? VOX_POINT_NOT_CONVERGED : inside ? VOX_POINT_OK : VOX_POINT_OUTSIDE;
}

/* Central differences make the steps too long on fine speckle, and noise makes them too short. Where they
 * swing or have not soon settled, Aitken's rule scales them, which leaves their fixed point where it is. */
VOX_ALWAYS_INLINE void vox_relax_step(vox_affine_fit *fit, double *step, int axes) {
  double last_squared = 0, along = 0, change_squared = 0;
  VOX_UNROLLED
  for (int i = 0; i < vox_unknowns(axes); ++i) {
    const double last = fit->motion.steps ? fit->last_step[i] : 0;
    last_squared += last * last;
    along += last * step[i];
    change_squared += (step[i] - last) * (step[i] - last);
    fit->last_step[i] = step[i];
  }
  if (fit->motion.steps >= VOX_PLAIN_STEPS || fit->relaxation != 1 || along < -0.5 * last_squared) {
    const double estimate = fit->relaxation * (last_squared - along) / change_squared;
    fit->relaxation = estimate > 0 ? fmax(0.3, fmin(estimate, 4.0)) : 1;
  }
  VOX_UNROLLED
  for (int i = 0; i < vox_unknowns(axes); ++i)
    step[i] *= fit->relaxation;
}

/* Whether the gradient along some direction is both faint and no more than the match's own noise. The subset
 * could then slide along an edge or a stripe, and score as well. */
VOX_ALWAYS_INLINE bool vox_can_slide(const vox_affine_fit *fit, const vox_match_rules *rules, int axes) {
  const double *factors = fit->subset_sums + 2 * vox_unknowns(axes);
  double least = INFINITY, most = 0;
  for (int a = 0; a < axes; ++a) {
    least = fmin(least, 1 / factors[vox_triangle(a, a)]);
    most = fmax(most, 1 / factors[vox_triangle(a, a)]);
  }
  return least < 0.02 * most && least < 4 * (1 - fit->motion.score) * vox_subset_voxels(rules);
}

/* Takes one step, from the residual's sums. */
VOX_ALWAYS_INLINE void vox_step_fit(vox_affine_fit *fit, const vox_match_rules *rules, const double *sums,
                                    int axes) {
  const int count = vox_unknowns(axes);
  const double *plain = fit->subset_sums, *weighted = plain + count, share = 1.0 / vox_subset_voxels(rules);
  const double mean = sums[count] * share, along = sums[count + 2] * share;
  const double gain = 1 / sqrt(1 + 2 * along + sums[count + 1] * share - mean * mean);
  double step[VOX_MOST_UNKNOWNS];
  VOX_UNROLLED
  for (int i = 0; i < count; ++i)
    step[i] = gain * (weighted[i] + sums[i] - mean * plain[i]) - weighted[i];
  vox_solve_factored(weighted + count, count, step);
  vox_relax_step(fit, step, axes);
  const bool settled = vox_compose_inverse(fit, rules, step, axes) < 1e-4;
  if (vox_is_finite(gain * along))
    fit->motion.score = fmax(-1.0, fmin((1 + along) * gain, 1.0));
  ++fit->motion.steps;

  const vox_point_status status = vox_check_warp(fit, rules, axes);
  if (status == VOX_POINT_NOT_CONVERGED || (settled && status != VOX_POINT_OK))
    vox_fail_fit(fit, rules, status);
  else if (!settled && fit->motion.steps == VOX_MOST_STEPS)
    vox_fail_fit(fit, rules, VOX_POINT_NOT_CONVERGED);
  else if (settled && fit->motion.score < rules->min_score)
    vox_fail_fit(fit, rules, VOX_POINT_WEAK);
  else if (settled && vox_can_slide(fit, rules, axes))
    vox_fail_fit(fit, rules, VOX_POINT_FLAT);
  if (fit->finished || !settled)
    return;
  for (int a = 0; a < axes; ++a) {
    fit->motion.displacement[a] = fit->patch_centre[a] - fit->centre[a] + fit->shift[a];
    for (int j = 0; j < axes; ++j)
      fit->motion.displacement[a] += (fit->slopes.at[a][j] - (a == j)) * fit->fraction[j];
  }
  fit->finished = true;
}

#endif
