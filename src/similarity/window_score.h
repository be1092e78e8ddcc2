/* Scores a doubtful window from its voxels, in float64 and on a scale of its own. Both back ends use it. */
#ifndef VOX_SIMILARITY_WINDOW_SCORE_H
#define VOX_SIMILARITY_WINDOW_SCORE_H

#include "similarity/pair.h"

typedef struct vox_pair_source {
  vox_view views[3]; /* the image, the other and perhaps the mask */
  vox_window window;
  vox_counted counted;
  vox_similarity_operation operation;
} vox_pair_source;

static inline vox_pair_source vox_pair_source_of(const vox_job *job) {
  const vox_plan *plan = job->plan;
  const vox_pair_source source = {{job->inputs[0], job->inputs[1], job->inputs[plan->input_count - 1]},
                                  plan->window,
                                  plan->counted,
                                  *vox_similarity_of(plan)};
  return source;
}

/* Returns false where no voxel stands in for one beyond the image. */
VOX_INLINE bool vox_read_voxel(double *value, const vox_view *view, vox_boundary boundary,
                               const int64_t at[3], int64_t item) {
  int64_t offset = item * view->batch_stride;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t place = vox_locate(at[axis], vox_box_axis(&view->box, view->extent, axis), boundary);
    if (place == VOX_OUTSIDE)
      return false;
    offset += place * view->stride[axis];
  }
  *value = vox_value_at(view->data, view->type, offset);
  return true;
}

/* Of the window's voxel with that number, counted from its centre on. Returns whether it counts. */
VOX_INLINE bool vox_read_pair(double values[3], const vox_pair_source *source, const int64_t centre[3],
                              int64_t item, int number) {
  const vox_window *window = &source->window;
  int64_t at[3];
  for (int axis = 0; axis < 3; ++axis) {
    const int width = (int)vox_window_width(window, axis), step = number % width;
    at[axis] = centre[axis] + (step > width / 2 ? step - width : step);
    number /= width;
  }
  values[0] = values[1] = window->value;
  values[2] = 1;
  for (int i = 0; i < 2 + source->counted.has_mask; ++i)
    if (!vox_read_voxel(&values[i], &source->views[i], window->boundary, at, item))
      return window->boundary == VOX_BOUNDARY_CONSTANT;
  return values[2] > 0 && !vox_is_missing(&source->counted, values[0]) &&
         !vox_is_missing(&source->operation.other, values[1]);
}

/* The power of two that brings a magnitude near 1. */
VOX_INLINE double vox_scale_for(double magnitude) { return ldexp(1.0, -ilogb(fmax(magnitude, DBL_MIN)) - 1); }

VOX_INLINE double vox_score_window(const vox_pair_source *source, const int64_t centre[3], int64_t item) {
  const vox_similarity_operation *operation = &source->operation;
  const int voxels = (int)(vox_window_width(&source->window, 0) * vox_window_width(&source->window, 1) *
                           vox_window_width(&source->window, 2));
  double values[3], largest_a = 0, largest_b = 0;
  for (int i = 0; i < voxels; ++i) {
    if (!vox_read_pair(values, source, centre, item, i))
      continue;
    if (!(fabs(values[0]) <= DBL_MAX && fabs(values[1]) <= DBL_MAX))
      return NAN;
    largest_a = fmax(largest_a, fabs(values[0]));
    largest_b = fmax(largest_b, fabs(values[1]));
  }
  if (operation->is_ssim)
    largest_a = largest_b = fmax(fmax(largest_a, largest_b), 1 / operation->scale);
  const double scale_a = vox_scale_for(largest_a), scale_b = vox_scale_for(largest_b);
  vox_pair_double pair = vox_level_pair_double(0, 0, 0);
  for (int i = 0; i < voxels; ++i)
    if (vox_read_pair(values, source, centre, item, i))
      pair = vox_merge_pairs_double(pair, vox_level_pair_double(1, values[0] * scale_a, values[1] * scale_b));
  if (!operation->is_ssim)
    return vox_correlation_double(pair);
  const double shrunk =
      fmax(scale_a / operation->scale, 1e-140); /* which keeps the constants from vanishing */
  const vox_scoring_double scoring = {1, operation->mean_constant * shrunk * shrunk,
                                      operation->spread_constant * shrunk * shrunk};
  return vox_structural_similarity_double(pair, scoring);
}

#endif
