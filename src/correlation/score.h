/* From sums to NCC's score, for both back ends. Sums by FFT round by a share of the largest voxel that they
 * met, so a window that varies far less than that is in doubt, and is scored again. */
#ifndef VOX_CORRELATION_SCORE_H
#define VOX_CORRELATION_SCORE_H

#include "correlation/window_score.h"

/* In place of a score: the sums cannot tell. */
#define VOX_DOUBTFUL 2.0

/* ---- The plain form ---- */

/* Whether squares of voxels up to this magnitude stay within float64. */
VOX_INLINE bool vox_squares_are_safe(double largest) {
  return largest == 0 || (largest > 1e-115 && largest < 1e140);
}

/* The squared differences of tiny voxels underflow, which would make their window look flat. So spreads take
 * stand-ins for them, which differ by enough, and are still too small to matter to a window that is not in
 * doubt. */
VOX_INLINE double vox_voxel_for_spread(double voxel) {
  return fabs(voxel) < 1e-135 && voxel != 0 ? 1e-135 * vox_hash_of(voxel) : voxel;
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

/* In place of a score: only the sums of hashes can tell whether the overlap is flat. */
#define VOX_PERHAPS_FLAT 3.0

/* Sums over the overlap. Those of hashes come last. */
enum {
  VOX_SUM_COUNT,
  VOX_SUM_VOXELS,
  VOX_SUM_WEIGHTS,
  VOX_SUM_PRODUCTS,
  VOX_SUM_VOXEL_SQUARES,
  VOX_SUM_NON_FINITE,
  VOX_SUM_WEIGHT_SQUARES,
  VOX_SUM_VOXEL_HASHES,
  VOX_SUM_WEIGHT_HASHES,
  VOX_MASKED_SUMS
};

VOX_INLINE vox_term vox_term_of_voxels(int sum) {
  switch (sum) {
  case VOX_SUM_VOXELS:
  case VOX_SUM_PRODUCTS: return VOX_TERM_VALUE;
  case VOX_SUM_VOXEL_SQUARES: return VOX_TERM_SQUARE;
  case VOX_SUM_NON_FINITE: return VOX_TERM_NON_FINITE;
  case VOX_SUM_VOXEL_HASHES: return VOX_TERM_HASH;
  default: return VOX_TERM_PRESENCE;
  }
}

VOX_INLINE vox_term vox_term_of_weights(int sum) {
  switch (sum) {
  case VOX_SUM_WEIGHTS:
  case VOX_SUM_PRODUCTS: return VOX_TERM_VALUE;
  case VOX_SUM_WEIGHT_SQUARES: return VOX_TERM_SQUARE;
  case VOX_SUM_WEIGHT_HASHES: return VOX_TERM_HASH;
  default: return VOX_TERM_PRESENCE;
  }
}

/* How far a sum may be off, from the FFTs and from adding up their slices. */
static inline double vox_masked_noise(const vox_plan *plan, const vox_fft_tiles *tiles) {
  return 1e-16 * (double)(64 + vox_window_width(&plan->window, tiles->along)) *
         (double)vox_correlation_of(plan)->present;
}

/* Of values from -1 to 1. */
VOX_INLINE double vox_doubtful_masked_spread(double noise) { return 2e5 * noise; }

/* Does not read the sums of hashes. */
VOX_INLINE double vox_masked_score(const double sums[VOX_MASKED_SUMS], double noise, int64_t least_overlap) {
  const double count = rint(sums[VOX_SUM_COUNT]);
  if (count < 1 || count < (double)least_overlap)
    return 0;
  if (sums[VOX_SUM_NON_FINITE] > 0.5)
    return NAN;
  const double voxels = sums[VOX_SUM_VOXELS], weights = sums[VOX_SUM_WEIGHTS];
  const double voxel_spread = vox_spread_of(voxels, sums[VOX_SUM_VOXEL_SQUARES], count);
  const double weight_spread = vox_spread_of(weights, sums[VOX_SUM_WEIGHT_SQUARES], count);
  const double least = voxel_spread < weight_spread ? voxel_spread : weight_spread;
  if (least > vox_doubtful_masked_spread(noise))
    return vox_clamp_score((sums[VOX_SUM_PRODUCTS] - voxels * weights / count) /
                           sqrt(voxel_spread * weight_spread));
  return count == 1 ? 0 : least > noise ? VOX_DOUBTFUL : VOX_PERHAPS_FLAT;
}

/* Flat regions are common, and scoring each of their windows again would take too long. The hashes of a flat
 * overlap sum to its count times any one of them. Another's do so with a chance of about `noise`. */
VOX_INLINE bool vox_overlap_is_flat(const double sums[VOX_MASKED_SUMS], double noise,
                                    const vox_scorer *scorer, const int64_t at[3]) {
  const vox_window_sums pair = vox_find_a_pair(scorer, at);
  const double count = rint(sums[VOX_SUM_COUNT]);
  return fabs(sums[VOX_SUM_VOXEL_HASHES] - count * vox_hash_of(pair.voxels.sum)) <= noise ||
         fabs(sums[VOX_SUM_WEIGHT_HASHES] - count * vox_hash_of(pair.weights.sum)) <= noise;
}

#endif
