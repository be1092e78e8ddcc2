/* Where a displacement field's nodes lie: at every combination of a list of places for each axis. */
#ifndef VOX_TRACK_RESULTS_LATTICE_H
#define VOX_TRACK_RESULTS_LATTICE_H

#include "core/error.h"
#include "voxfilt/strain.h"

typedef struct vox_lattice_axis {
  int64_t count;
  double *places; /* rising, from the image's first voxel to its last or beyond */
} vox_lattice_axis;

/* A grid of points, with holes or not, is its own lattice. Scattered points get one twice as fine as they,
 * of which `distinct` lie apart. Far from any point it is coarser. Free the places, even if this fails. */
vox_status vox_lay_out_lattice(vox_lattice_axis lattice[3], const vox_point *points, int64_t count,
                               int64_t distinct, const vox_view *image);

#endif
