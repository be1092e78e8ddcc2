/* From sums to NCC's score, for both back ends. Sums by FFT round by a share of the largest voxel that they
 * met, so a window that varies far less than that is scored again from its own voxels. */
#ifndef VOX_OPS_SCORE_H
#define VOX_OPS_SCORE_H

#include "ops/correlation.h"
#include "ops/masks.h"

/* In place of a score: the sums cannot tell. */
#define VOX_DOUBTFUL 2.0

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

/* A first pass finds the means and the scale, and a second sums round them. */
typedef struct vox_window_sums {
  bool centred;
  double count, pivot[2], largest[2], mean[2]; /* of the voxels, and of the weights */
  double scale[2], squares[2], products;
} vox_window_sums;

/* Keeps a sum of differences finite, whatever the values. */
#define VOX_SCORE_HEADROOM 0x1p-30

VOX_INLINE void vox_add_pair(vox_window_sums *sums, double voxel, double weight) {
  double pair[2] = {voxel * VOX_SCORE_HEADROOM, weight};
  if (sums->centred) {
    for (int i = 0; i < 2; ++i) {
      pair[i] = (pair[i] - sums->pivot[i] - sums->mean[i]) * sums->scale[i];
      sums->squares[i] += pair[i] * pair[i];
    }
    sums->products += pair[0] * pair[1];
    return;
  }
  for (int i = 0; i < 2; ++i) {
    if (sums->count == 0)
      sums->pivot[i] = pair[i];
    const double step = pair[i] - sums->pivot[i];
    sums->mean[i] += step;
    sums->largest[i] = fabs(step) > sums->largest[i] ? fabs(step) : sums->largest[i];
  }
  sums->count += 1;
}

VOX_INLINE int64_t vox_scorer_locate(const vox_scorer *scorer, int axis, int64_t i) {
  return vox_locate(i, vox_box_axis(&scorer->input.box, scorer->input.extent, axis), scorer->window.boundary);
}

VOX_INLINE void vox_add_window(vox_window_sums *sums, const vox_scorer *scorer, const int64_t at[3]) {
  const vox_view *input = &scorer->input;
  const vox_window *window = &scorer->window;
  const vox_box part = vox_overlap_box(scorer, at);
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
        const int64_t column = vox_scorer_locate(scorer, 0, left + i);
        const bool outside = column == VOX_OUTSIDE || row == VOX_OUTSIDE || slice == VOX_OUTSIDE;
        vox_add_pair(sums,
                     outside ? window->value
                             : vox_value_at(input->data, input->type, line + column * input->stride[0]),
                     weights[i]);
      }
    }
}

/* Slow, and right for any values. */
VOX_INLINE double vox_score_window(const vox_scorer *scorer, const int64_t at[3]) {
  vox_window_sums sums = {false, 0, {0, 0}, {0, 0}, {0, 0}, {0, 0}, {0, 0}, 0};
  vox_add_window(&sums, scorer, at);
  if (sums.count < (double)scorer->least_overlap)
    return 0;
  if (!isfinite(sums.mean[0]))
    return NAN;
  for (int i = 0; i < 2; ++i) {
    if (sums.largest[i] < 0x1p-1020) /* flat, or too nearly so to divide by */
      return 0;
    sums.mean[i] /= sums.count;
    sums.scale[i] = 1 / sums.largest[i];
  }
  sums.centred = true;
  vox_add_window(&sums, scorer, at);
  return vox_clamp_score(sums.products / sqrt(sums.squares[0] * sums.squares[1]));
}

/* ---- The plain form ---- */

/* Whether squares of voxels up to this magnitude stay within float64. */
VOX_INLINE bool vox_squares_are_safe(double largest) {
  return largest == 0 || (largest > 1e-130 && largest < 1e140);
}

/* A window's spread is the sum of its squared deviations. Below this one, its score is in doubt. */
VOX_INLINE double vox_doubtful_spread(double largest, int64_t count) {
  return 1e-18 * largest * largest * (double)count;
}

/* The ratio is the sum of products over the root of the spread. */
VOX_INLINE double vox_score_of(double ratio, double spread, double doubtful_spread) {
  const double score = vox_clamp_score(ratio) + spread * 0; /* NaN unless finite */
  const double instead = spread == 0 ? 0 : VOX_DOUBTFUL;
  return spread <= doubtful_spread ? instead : score;
}

/* ---- The masked form ---- */

/* Maps the range of the voxels that count to -1 to 1. */
typedef struct vox_levels {
  double middle, half_range;
} vox_levels;

VOX_INLINE vox_levels vox_levels_of(double lowest, double highest) {
  const vox_levels levels = {lowest / 2 + highest / 2, highest > lowest ? highest / 2 - lowest / 2 : 1};
  return levels;
}

VOX_INLINE double vox_voxel_term(double voxel, vox_term term, vox_levels levels) {
  if (term == VOX_TERM_PRESENCE)
    return 1;
  if (!isfinite(voxel) || term == VOX_TERM_NON_FINITE)
    return !isfinite(voxel) && term == VOX_TERM_NON_FINITE;
  const double value = levels.half_range > 0 ? (voxel - levels.middle) / levels.half_range : 0;
  return term == VOX_TERM_SQUARE ? value * value : value;
}

/* Sums over the overlap. */
enum {
  VOX_SUM_COUNT,
  VOX_SUM_VOXELS,
  VOX_SUM_WEIGHTS,
  VOX_SUM_PRODUCTS,
  VOX_SUM_VOXEL_SQUARES,
  VOX_SUM_NON_FINITE,
  VOX_SUM_WEIGHT_SQUARES,
  VOX_MASKED_SUMS
};

VOX_INLINE vox_term vox_term_of_voxels(int sum) {
  switch (sum) {
  case VOX_SUM_VOXELS:
  case VOX_SUM_PRODUCTS: return VOX_TERM_VALUE;
  case VOX_SUM_VOXEL_SQUARES: return VOX_TERM_SQUARE;
  case VOX_SUM_NON_FINITE: return VOX_TERM_NON_FINITE;
  default: return VOX_TERM_PRESENCE;
  }
}

/* Neighbouring sums, from an even one, have the same. */
VOX_INLINE vox_term vox_term_of_weights(int sum) {
  switch (sum) {
  case VOX_SUM_WEIGHTS:
  case VOX_SUM_PRODUCTS: return VOX_TERM_VALUE;
  case VOX_SUM_WEIGHT_SQUARES: return VOX_TERM_SQUARE;
  default: return VOX_TERM_PRESENCE;
  }
}

/* How far a spread may be off, from the FFTs and from adding up their slices. */
static inline double vox_masked_noise(const vox_plan *plan, const vox_fft_tiles *tiles) {
  return 1e-16 * (double)(64 + vox_window_width(&plan->window, tiles->along)) *
         (double)vox_correlation_of(plan)->present;
}

/* A spread within the noise counts as flat where the overlap is larger than this: flat regions are common,
 * and scoring each of their windows again would take too long. */
enum { VOX_CHEAP_OVERLAP = 4096 };

VOX_INLINE double vox_masked_score(const double sums[VOX_MASKED_SUMS], double noise, const vox_scorer *scorer,
                                   const int64_t at[3]) {
  const double count = rint(sums[VOX_SUM_COUNT]);
  if (count < 1 || count < (double)scorer->least_overlap)
    return 0;
  if (sums[VOX_SUM_NON_FINITE] > 0.5)
    return NAN;
  const double voxels = sums[VOX_SUM_VOXELS], weights = sums[VOX_SUM_WEIGHTS];
  const double voxel_spread = sums[VOX_SUM_VOXEL_SQUARES] - voxels * voxels / count;
  const double weight_spread = sums[VOX_SUM_WEIGHT_SQUARES] - weights * weights / count;
  const double least = voxel_spread < weight_spread ? voxel_spread : weight_spread;
  if (least > 2e5 * noise)
    return vox_clamp_score((sums[VOX_SUM_PRODUCTS] - voxels * weights / count) /
                           sqrt(voxel_spread * weight_spread));
  const vox_box overlap = vox_overlap_box(scorer, at);
  return least > noise || vox_volume(overlap.size) <= VOX_CHEAP_OVERLAP ? VOX_DOUBTFUL : 0;
}

#endif
