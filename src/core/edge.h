/* The edge rules: which voxel stands in for one beyond the image. */
#ifndef VOX_CORE_EDGE_H
#define VOX_CORE_EDGE_H

#include "core/portable.h"
#include "voxfilt/plan.h"
#include "voxfilt/window.h"

/* Under constant and crop, no voxel does. */
enum { VOX_OUTSIDE = -1 };

VOX_INLINE int64_t vox_modulo(int64_t i, int64_t period) {
  if (i >= -period && i < period) /* the usual case, which spares a division */
    return i < 0 ? i + period : i;
  const int64_t rest = i % period;
  return rest < 0 ? rest + period : rest;
}

/* After how many voxels the extended axis repeats; 0 if it does not. */
VOX_INLINE int64_t vox_period(int64_t extent, vox_boundary boundary) {
  return boundary == VOX_BOUNDARY_WRAP      ? extent
         : boundary == VOX_BOUNDARY_REFLECT ? 2 * extent
         : boundary == VOX_BOUNDARY_MIRROR  ? vox_max(2 * extent - 2, 1)
                                            : 0;
}

VOX_INLINE int64_t vox_fold(int64_t i, int64_t extent, vox_boundary boundary) {
  if (i >= 0 && i < extent)
    return i;
  if (boundary == VOX_BOUNDARY_NEAREST)
    return i < 0 ? 0 : extent - 1;
  if (boundary == VOX_BOUNDARY_CONSTANT || boundary == VOX_BOUNDARY_CROP)
    return VOX_OUTSIDE;
  const int64_t repeats_edge = boundary == VOX_BOUNDARY_REFLECT;
  const int64_t period = boundary == VOX_BOUNDARY_WRAP ? extent : 2 * (extent - 1 + repeats_edge);
  const int64_t phase = vox_modulo(i, vox_max(period, 1));
  return phase < extent ? phase : period - repeats_edge - phase;
}

/* One axis of a buffer: the indices that it holds, out of the image's extent. A buffer staged under wrap
 * may hold indices beyond the image. */
typedef struct vox_axis {
  int64_t start, size, extent;
} vox_axis;

/* Where in the buffer index i is read, or VOX_OUTSIDE. Kernels work in whole tiles, so they also ask for
 * indices that no wanted output depends on; those get the nearest voxel held. */
VOX_INLINE int64_t vox_locate(int64_t i, vox_axis axis, vox_boundary boundary) {
  if (i >= axis.start && i < axis.start + axis.size)
    return i - axis.start;
  const int64_t folded = vox_fold(i, axis.extent, boundary);
  if (folded == VOX_OUTSIDE)
    return VOX_OUTSIDE;
  return vox_max(0, vox_min(folded - axis.start, axis.size - 1));
}

/* How many voxels of the window round i lie inside the image. */
VOX_INLINE int64_t vox_cropped_count(int64_t i, int64_t radius, int64_t extent) {
  return vox_min(i + radius, extent - 1) - vox_max(i - radius, 0) + 1;
}

#endif
