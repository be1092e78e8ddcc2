/* One window's NCC score from its own voxels, for both back ends: slow, and right for any values. */
#ifndef VOX_OPS_WINDOW_SCORE_H
#define VOX_OPS_WINDOW_SCORE_H

#include "ops/correlation.h"
#include "ops/masks.h"

/* All that scoring one window needs. Its pointers are all on the host, or all on the GPU. */
typedef struct vox_scorer {
  vox_view input;
  vox_window window;
  const double *weights;
  const uint8_t *mask;
  int64_t least_overlap;
} vox_scorer;

static inline vox_scorer vox_scorer_of(const vox_plan *plan, const vox_view *input) {
  const vox_correlation *pattern = vox_correlation_of(plan);
  const vox_scorer scorer = {*input, plan->window, pattern->weights, pattern->mask, pattern->least_overlap};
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

/* Keeps a sum of differences finite, whatever the values. */
#define VOX_SCORE_HEADROOM 0x1p-30

/* Of the voxels, or of the weights: sums of their scaled steps from a pivot. */
typedef struct vox_steps {
  double pivot, scale, largest, sum, squares;
} vox_steps;

typedef struct vox_window_sums {
  vox_steps voxels, weights;
  double count, products;
  double first_voxel, first_weight;
} vox_window_sums;

VOX_INLINE double vox_add_step(vox_steps *steps, double value) {
  const double step = (value - steps->pivot) * steps->scale;
  steps->largest = fabs(step) > steps->largest ? fabs(step) : steps->largest;
  steps->sum += step;
  steps->squares += step * step;
  return step;
}

/* Adds each pair that counts, or only finds the first. */
VOX_INLINE vox_window_sums vox_add_window(vox_window_sums sums, const vox_scorer *scorer, const int64_t at[3],
                                          bool finds_first) {
  const vox_view *input = &scorer->input;
  const vox_window *window = &scorer->window;
  const vox_box part = vox_overlap_box(scorer, at);
  const vox_axis held = vox_box_axis(&input->box, input->extent, 0);
  const int64_t left = at[0] - window->before[0];
  for (int64_t k = part.start[2]; k < part.start[2] + part.size[2]; ++k)
    for (int64_t j = part.start[1]; j < part.start[1] + part.size[1]; ++j) {
      const int64_t y = at[1] - window->before[1] + j, z = at[2] - window->before[2] + k;
      const int64_t row = vox_scorer_locate(scorer, 1, y), slice = vox_scorer_locate(scorer, 2, z);
      const int64_t line = row * input->stride[1] + slice * input->stride[2];
      const int64_t first_bit = (z * input->extent[1] + y) * input->extent[0] + left;
      const double *weights =
          scorer->weights + (k * vox_window_width(window, 1) + j) * vox_window_width(window, 0);
      for (int64_t i = part.start[0]; i < part.start[0] + part.size[0]; ++i) {
        if (isnan(weights[i]) || (scorer->mask && !vox_mask_holds(scorer->mask, first_bit + i)))
          continue;
        const int64_t column = vox_locate(left + i, held, window->boundary);
        const bool outside = column == VOX_OUTSIDE || row == VOX_OUTSIDE || slice == VOX_OUTSIDE;
        const double voxel = outside
                                 ? window->value
                                 : vox_value_at(input->data, input->type, line + column * input->stride[0]);
        if (finds_first) {
          sums.first_voxel = voxel, sums.first_weight = weights[i];
          return sums;
        }
        sums.products +=
            vox_add_step(&sums.voxels, voxel * VOX_SCORE_HEADROOM) * vox_add_step(&sums.weights, weights[i]);
        sums.count += 1;
      }
    }
  return sums;
}

VOX_INLINE vox_window_sums vox_find_first_pair(const vox_scorer *scorer, const int64_t at[3]) {
  const vox_window_sums none = {{0, 1, 0, 0, 0}, {0, 1, 0, 0, 0}, 0, 0, 0, 0};
  return vox_add_window(none, scorer, at, true);
}

VOX_INLINE double vox_spread_of(double sum, double squares, double count) {
  return squares - sum * sum / count;
}

/* Whether the squares are within float64's range, and little of them cancels. */
VOX_INLINE bool vox_steps_are_sound(vox_steps steps, double count) {
  return steps.largest > 1e-140 && steps.largest < 1e140 &&
         16 * vox_spread_of(steps.sum, steps.squares, count) > steps.squares;
}

VOX_INLINE vox_steps vox_centred_steps(vox_steps steps, double count) {
  const vox_steps centred = {steps.pivot + steps.sum / count, 1 / steps.largest, 0, 0, 0};
  return centred;
}

VOX_INLINE double vox_score_window(const vox_scorer *scorer, const int64_t at[3]) {
  vox_window_sums sums = vox_find_first_pair(scorer, at);
  sums.voxels.pivot = sums.first_voxel * VOX_SCORE_HEADROOM;
  sums.weights.pivot = sums.first_weight;
  for (bool centred = false;; centred = true) {
    sums = vox_add_window(sums, scorer, at, false);
    if (sums.count < (double)scorer->least_overlap)
      return 0;
    if (!isfinite(sums.voxels.sum))
      return NAN;
    /* Flat, or too nearly so to divide by. */
    if (sums.voxels.largest < 0x1p-1020 || sums.weights.largest < 0x1p-1020)
      return 0;
    if (centred ||
        (vox_steps_are_sound(sums.voxels, sums.count) && vox_steps_are_sound(sums.weights, sums.count)))
      break;
    sums.voxels = vox_centred_steps(sums.voxels, sums.count);
    sums.weights = vox_centred_steps(sums.weights, sums.count);
    sums.count = sums.products = 0;
  }
  return vox_clamp_score((sums.products - sums.voxels.sum * sums.weights.sum / sums.count) /
                         (sqrt(vox_spread_of(sums.voxels.sum, sums.voxels.squares, sums.count)) *
                          sqrt(vox_spread_of(sums.weights.sum, sums.weights.squares, sums.count))));
}

#endif
