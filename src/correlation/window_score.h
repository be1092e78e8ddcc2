/* One window's NCC score from its own voxels, for both back ends: slow, and right for any values. */
#ifndef VOX_CORRELATION_WINDOW_SCORE_H
#define VOX_CORRELATION_WINDOW_SCORE_H

#include "correlation/correlation.h"
#include "correlation/masks.h"

/* All that scoring one window needs. Its pointers are all on the host, or all on the GPU. */
typedef struct vox_scorer {
  vox_view input, mask;
  vox_window window;
  const double *weights;
  int64_t least_overlap;
} vox_scorer;

static inline vox_scorer vox_scorer_of(const vox_job *job) {
  const vox_correlation *pattern = vox_correlation_of(job->plan);
  const vox_scorer scorer = {job->inputs[0], vox_mask_of(job), job->plan->window, pattern->weights,
                             pattern->least_overlap};
  return scorer;
}

VOX_INLINE double vox_clamp_score(double score) {
  score = score > 1 ? 1 : score;
  return score < -1 ? -1 : score;
}

/* The part of the template that takes part at an output: all of it, unless the boundary is crop. */
VOX_INLINE vox_box vox_overlap_box(const vox_scorer *scorer, const int64_t at[3]) {
  const bool crops = scorer->window.boundary == VOX_BOUNDARY_CROP;
  vox_box box;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t first = at[axis] - scorer->window.before[axis];
    const int64_t width = vox_window_width(&scorer->window, axis);
    box.start[axis] = crops ? vox_max(-first, 0) : 0;
    box.size[axis] = (crops ? vox_min(width, scorer->input.extent[axis] - first) : width) - box.start[axis];
  }
  return box;
}

VOX_INLINE int64_t vox_scorer_locate(const vox_scorer *scorer, int axis, int64_t i) {
  return vox_locate(i, vox_box_axis(&scorer->input.box, scorer->input.extent, axis), scorer->window.boundary);
}

/* Of the voxels, or of the weights: their range, and sums of their steps from a pivot. Values are scaled by a
 * power of two before the pivot is taken from them. */
typedef struct vox_steps {
  double scale, pivot, lowest, highest, sum, squares;
} vox_steps;

typedef struct vox_window_sums {
  vox_steps voxels, weights;
  double count, products;
  double spoilt; /* NaN if a voxel is not finite */
} vox_window_sums;

VOX_INLINE vox_window_sums vox_no_window_sums(void) {
  const vox_steps none = {1, 0, HUGE_VAL, -HUGE_VAL, 0, 0};
  const vox_window_sums sums = {none, none, 0, 0, 0};
  return sums;
}

VOX_INLINE double vox_add_step(vox_steps *steps, double value) {
  const double step = value * steps->scale - steps->pivot;
  steps->lowest = value < steps->lowest ? value : steps->lowest;
  steps->highest = value > steps->highest ? value : steps->highest;
  steps->sum += step;
  steps->squares += step * step;
  return step;
}

/* Adds each pair that counts in a part of the overlap box, or only the first. */
VOX_INLINE vox_window_sums vox_add_window(vox_window_sums sums, const vox_scorer *scorer, const int64_t at[3],
                                          vox_box part, bool stops_at_first) {
  const vox_view *input = &scorer->input;
  const vox_window *window = &scorer->window;
  const vox_axis held = vox_box_axis(&input->box, input->extent, 0);
  const int64_t left = at[0] - window->before[0];
  for (int64_t k = part.start[2]; k < part.start[2] + part.size[2]; ++k)
    for (int64_t j = part.start[1]; j < part.start[1] + part.size[1]; ++j) {
      const int64_t y = at[1] - window->before[1] + j, z = at[2] - window->before[2] + k;
      const int64_t row = vox_scorer_locate(scorer, 1, y), slice = vox_scorer_locate(scorer, 2, z);
      const int64_t line = row * input->stride[1] + slice * input->stride[2];
      const double *weights =
          scorer->weights + (k * vox_window_width(window, 1) + j) * vox_window_width(window, 0);
      for (int64_t i = part.start[0]; i < part.start[0] + part.size[0]; ++i) {
        if (isnan(weights[i]) || !vox_mask_counts(&scorer->mask, left + i, y, z))
          continue;
        const int64_t column = vox_locate(left + i, held, window->boundary);
        const bool outside = column == VOX_OUTSIDE || row == VOX_OUTSIDE || slice == VOX_OUTSIDE;
        const double voxel = outside
                                 ? window->value
                                 : vox_value_at(input->data, input->type, line + column * input->stride[0]);
        sums.products += vox_add_step(&sums.voxels, voxel) * vox_add_step(&sums.weights, weights[i]);
        sums.spoilt += voxel * 0;
        sums.count += 1;
        if (stops_at_first)
          return sums;
      }
    }
  return sums;
}

/* The sums of one pair that counts, if any does. Masks are mostly round, so the search starts in the middle.
 */
VOX_INLINE vox_window_sums vox_find_a_pair(const vox_scorer *scorer, const int64_t at[3]) {
  const vox_box overlap = vox_overlap_box(scorer, at);
  vox_box part = overlap;
  for (int axis = 1; axis < 3; ++axis) {
    part.start[axis] += overlap.size[axis] / 2;
    part.size[axis] -= overlap.size[axis] / 2;
  }
  for (bool is_whole = false;; is_whole = true, part = overlap) {
    const vox_window_sums pair = vox_add_window(vox_no_window_sums(), scorer, at, part, true);
    if (is_whole || pair.count > 0)
      return pair;
  }
}

VOX_INLINE double vox_spread_of(double sum, double squares, double count) {
  return squares - sum * sum / count;
}

VOX_INLINE bool vox_squares_fit(vox_steps steps) {
  const double range = steps.highest * steps.scale - steps.lowest * steps.scale;
  return range > 1e-140 && range < 1e140;
}

/* Whether the squares are within float64's range, and little of them cancels. */
VOX_INLINE bool vox_steps_are_sound(vox_steps steps, double count) {
  return vox_squares_fit(steps) && 16 * vox_spread_of(steps.sum, steps.squares, count) > steps.squares;
}

/* Starts anew, with a scale that fits or else with the mean as the pivot. */
VOX_INLINE vox_steps vox_mended_steps(vox_steps steps, double count) {
  if (vox_squares_fit(steps)) {
    steps.pivot += steps.sum / count;
  } else {
    steps.scale = ldexp(1.0, -(int)vox_max(ilogb(fmax(-steps.lowest, steps.highest)), -1000));
    steps.pivot = steps.lowest * steps.scale;
  }
  steps.sum = steps.squares = 0;
  return steps;
}

VOX_INLINE double vox_score_window(const vox_scorer *scorer, const int64_t at[3]) {
  const vox_window_sums pair = vox_find_a_pair(scorer, at);
  vox_window_sums sums = vox_no_window_sums();
  sums.voxels.pivot = pair.voxels.sum;
  sums.weights.pivot = pair.weights.sum;
  for (int mended = 0;; ++mended) {
    sums = vox_add_window(sums, scorer, at, vox_overlap_box(scorer, at), false);
    if (sums.count < (double)scorer->least_overlap)
      return 0;
    if (isnan(sums.spoilt))
      return NAN;
    if (sums.voxels.lowest >= sums.voxels.highest || sums.weights.lowest >= sums.weights.highest)
      return 0;
    if (mended == 2 ||
        (vox_steps_are_sound(sums.voxels, sums.count) && vox_steps_are_sound(sums.weights, sums.count)))
      break;
    sums.voxels = vox_mended_steps(sums.voxels, sums.count);
    sums.weights = vox_mended_steps(sums.weights, sums.count);
    sums.count = sums.products = 0;
  }
  return vox_clamp_score((sums.products - sums.voxels.sum * sums.weights.sum / sums.count) /
                         (sqrt(vox_spread_of(sums.voxels.sum, sums.voxels.squares, sums.count)) *
                          sqrt(vox_spread_of(sums.weights.sum, sums.weights.squares, sums.count))));
}

#endif
