/* What the FFT sums of a voxel or a weight. One that is masked out counts as 0. */
#ifndef VOX_CORRELATION_TERMS_H
#define VOX_CORRELATION_TERMS_H

#include <math.h>
#include <string.h>

#include "core/portable.h"

typedef enum vox_term {
  VOX_TERM_VALUE,
  VOX_TERM_PRESENCE,
  VOX_TERM_SQUARE,
  VOX_TERM_HASH,
  VOX_TERM_NON_FINITE
} vox_term;

/* Maps the range of the values that count to -1 to 1. Any other value is treated as not finite. */
typedef struct vox_levels {
  double lowest, highest, middle, half_range;
} vox_levels;

VOX_INLINE vox_levels vox_levels_of(double lowest, double highest) {
  const double middle = lowest / 2 + highest / 2;
  const vox_levels levels = {lowest, highest, middle, fmax(highest - middle, middle - lowest)};
  return levels;
}

VOX_INLINE bool vox_levels_hold(vox_levels levels, double value) {
  return value >= levels.lowest && value <= levels.highest;
}

VOX_INLINE double vox_levelled(double value, vox_levels levels) {
  return levels.half_range > 0 ? (value - levels.middle) / levels.half_range : 0;
}

/* From -1 to 1, and unrelated for values that differ however little. */
VOX_INLINE double vox_hash_of(double value) {
  uint64_t bits = 0;
  if (value != 0) /* of either sign */
    memcpy(&bits, &value, sizeof bits);
  for (int round = 0; round < 3; ++round)
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15U;
  return (double)(int64_t)bits * 0x1p-63;
}

VOX_INLINE double vox_voxel_term(double voxel, vox_term term, vox_levels levels) {
  if (term == VOX_TERM_PRESENCE)
    return 1;
  if (!vox_levels_hold(levels, voxel) || term == VOX_TERM_NON_FINITE)
    return !vox_levels_hold(levels, voxel) && term == VOX_TERM_NON_FINITE;
  if (term == VOX_TERM_HASH)
    return vox_hash_of(voxel);
  const double value = vox_levelled(voxel, levels);
  return term == VOX_TERM_SQUARE ? value * value : value;
}

VOX_INLINE double vox_weight_term(double weight, vox_term term, vox_levels levels) {
  return isnan(weight) ? 0 : vox_voxel_term(weight, term, levels);
}

#endif
