/* Walking through a window, and careful sums. */
#ifndef VOXFILT_REFERENCE_WINDOW_H
#define VOXFILT_REFERENCE_WINDOW_H

#include <math.h>

#include "reference.h"

/* Walks an index back into the image one bounce at a time. -1: there is no voxel there. */
static inline int64_t inside(int64_t i, int64_t n, vox_boundary boundary) {
  while (i < 0 || i >= n) {
    switch (boundary) {
    case VOX_BOUNDARY_NEAREST: return i < 0 ? 0 : n - 1;
    case VOX_BOUNDARY_REFLECT: i = i < 0 ? -1 - i : 2 * n - 1 - i; break;
    case VOX_BOUNDARY_MIRROR: i = n == 1 ? 0 : i < 0 ? -i : 2 * n - 2 - i; break;
    case VOX_BOUNDARY_WRAP: i += i < 0 ? n : -n; break;
    default: return -1;
    }
  }
  return i;
}

typedef struct window {
  const vox_view *image;
  vox_boundary boundary;
  double value;
  int64_t first[3], size[3];
} window;

static inline int64_t sample_count(const window *w) { return w->size[0] * w->size[1] * w->size[2]; }

/* Steps through a window, x fastest. Returns 0 past its last sample. */
static inline int advance(const window *w, int64_t position[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    if (++position[axis] < w->size[axis])
      return 1;
    position[axis] = 0;
  }
  return 0;
}

/* The sample at a position in the window. Returns 0 where crop leaves it out. */
static inline int sample(const window *w, const int64_t position[3], double *value) {
  int64_t at[3];
  for (int axis = 0; axis < 3; ++axis)
    at[axis] = inside(w->first[axis] + position[axis], w->image->extent[axis], w->boundary);
  const int outside = at[0] < 0 || at[1] < 0 || at[2] < 0;
  *value = outside ? w->value : ref_voxel(w->image, at[0], at[1], at[2]);
  return !outside || w->boundary != VOX_BOUNDARY_CROP;
}

/* Compensated, so that a million samples still give a float64 answer. */
typedef struct sum {
  double total, lost;
} sum;

static inline void add(sum *s, double term) {
  const double total = s->total + term;
  s->lost += fabs(s->total) >= fabs(term) ? (s->total - total) + term : (term - total) + s->total;
  s->total = total;
}

static inline double total_of(sum s) { return s.total + s.lost; }

/* Sums are taken in units of a power of two near the largest sample, so that they cannot overflow. */
static inline double unit_for(double largest) { return largest > 0 ? ldexp(1, ilogb(largest)) : 1; }

double ref_nearest_of_type(double value, vox_type type);

#endif
