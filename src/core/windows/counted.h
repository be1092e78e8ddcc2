/* Which voxels enter a window, and what the others get. Both back ends use it. */
#ifndef VOX_CORE_WINDOWS_COUNTED_H
#define VOX_CORE_WINDOWS_COUNTED_H

#include "core/portable.h"
#include "voxfilt/window.h"

typedef struct vox_counted {
  /* Whether a window may lose voxels. The executors then give those their results, and the method the rest.
   */
  bool is_on;
  bool has_mask, omits_nan;
  bool zeroes[2];    /* of each output: whether its default is 0, and not the input */
  double padding[2]; /* the first is the greater if there is none */
  vox_outside outside;
  double outside_value;
} vox_counted;

VOX_INLINE bool vox_has_missing(const vox_counted *counted) {
  return counted->omits_nan || counted->padding[0] <= counted->padding[1];
}

/* Whether any voxel inside the image may not count. */
VOX_INLINE bool vox_leaves_out(const vox_counted *counted) {
  return counted->is_on && (counted->has_mask || vox_has_missing(counted));
}

/* Whether the voxels that do not count get something other than the filter's result. */
VOX_INLINE bool vox_puts_outside(const vox_counted *counted) {
  return vox_leaves_out(counted) && counted->outside != VOX_OUTSIDE_FILL;
}

VOX_INLINE bool vox_is_padding(const vox_counted *counted, double value) {
  return value >= counted->padding[0] && value <= counted->padding[1];
}

VOX_INLINE bool vox_is_missing(const vox_counted *counted, double value) {
  return (counted->omits_nan && value != value) || vox_is_padding(counted, value);
}

VOX_INLINE double vox_outside_result(const vox_counted *counted, vox_outside rule, int output, double input) {
  if (rule == VOX_OUTSIDE_VALUE)
    return counted->outside_value;
  return rule != VOX_OUTSIDE_KEEP && counted->zeroes[output] && !vox_is_missing(counted, input) ? 0 : input;
}

/* What a weighted sum is divided by, given the weight that counted. A whole window's is 1 but for rounding,
 * and so gives the bits that it would with no mask. */
VOX_INLINE float vox_divisor_float(float weight) { return weight > 1 - 0x1p-21F || weight == 0 ? 1 : weight; }
VOX_INLINE double vox_divisor_double(double weight) {
  return weight > 1 - 0x1p-46 || weight == 0 ? 1 : weight;
}

#endif
