/* The B-spline that refined interpolates a frame with: quintic in 2D, cubic in 3D. Each point has a patch of
 * its own, about its own mean, so neither a bright offset nor a NaN elsewhere in the frame reaches it. */
#ifndef VOX_TRACK_SPLINE_H
#define VOX_TRACK_SPLINE_H

#include "track/inline.h"

enum { VOX_MOST_SPLINE_TAPS = 6 };

VOX_ALWAYS_INLINE int vox_spline_taps(int axes) { return axes == 2 ? 6 : 4; }

/* Across this many voxels, the prefilter's error at a patch's rim falls to a few thousandths. The slack,
 * which few subsets use, adds to it. */
VOX_ALWAYS_INLINE int vox_spline_margin(int axes) { return axes == 2 ? 7 : 4; }

VOX_ALWAYS_INLINE float vox_spline_pole(int axes, int which) {
  return axes == 2 ? (which == 0 ? -0.43057534710F : -0.04309628820F) : (which == 0 ? -0.26794919243F : 0);
}

/* The prefilter and the weights leave out their constant factors. This is the product of those. */
VOX_INLINE double vox_spline_gain(int axes) {
  const double sweep = (1.0 - vox_spline_pole(axes, 0)) * (1.0 - vox_spline_pole(axes, 1));
  const double axis = sweep * sweep / (axes == 2 ? 120 : 6);
  return axis * axis * (axes == 2 ? 1 : axis);
}

/* The prefilter is a sweep each way along every line. A sweep starts as if its first value went on for ever.
 */
VOX_ALWAYS_INLINE void vox_start_sweep(float *first, float *second, float value, int axes) {
  *first = value * (1 / (1 - vox_spline_pole(axes, 0)));
  *second = *first * (1 / (1 - vox_spline_pole(axes, 1)));
}

VOX_ALWAYS_INLINE float vox_sweep(float *first, float *second, float value, int axes) {
  *first = vox_multiply_add(vox_spline_pole(axes, 0), *first, value);
  return axes == 2 ? (*second = vox_multiply_add(vox_spline_pole(axes, 1), *second, *first)) : *first;
}

/* Of the taps past a place that lies t beyond a voxel, the nearest is 0. */
VOX_ALWAYS_INLINE float vox_spline_weight_past(int tap, float t, int axes) {
  const float square = t * t;
  if (axes == 3)
    return tap ? square * t : vox_multiply_add(vox_multiply_add(vox_multiply_add(-3, t, 3), t, 3), t, 1);
  if (tap == 2)
    return square * square * t;
  float weight = tap ? vox_multiply_add(-5, t, 5) : vox_multiply_add(10, t, -20);
  weight = vox_multiply_add(vox_multiply_add(weight, t, tap ? 10 : -20), t, tap ? 10 : 20);
  return vox_multiply_add(vox_multiply_add(weight, t, tap ? 5 : 50), t, tap ? 1 : 26);
}

/* Tap 0 lies taps / 2 - 1 before that voxel. */
VOX_ALWAYS_INLINE float vox_spline_weight(int tap, float t, int axes) {
  const int half = vox_spline_taps(axes) / 2;
  return tap < half ? vox_spline_weight_past(half - 1 - tap, 1 - t, axes)
                    : vox_spline_weight_past(tap - half, t, axes);
}

#endif
