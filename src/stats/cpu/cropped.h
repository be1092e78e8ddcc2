/* A row's moments are merged as if every voxel stood for as many samples. Under crop that is wrong for the
 * windows that pass an end of the row, so those are merged again here, inwards from that end. */
#ifndef VOX_STATS_CPU_CROPPED_H
#define VOX_STATS_CPU_CROPPED_H

#include "stats/cpu/kernels.h"

typedef struct vox_cropped_row {
  vox_part voxels;
  double *windows;
  vox_row_shape voxel_shape, window_shape;
  int64_t first_voxel, first_window; /* where those start in the image */
  int64_t radius, extent;
} vox_cropped_row;

void vox_merge_cropped_windows(vox_cropped_row row);

#endif
