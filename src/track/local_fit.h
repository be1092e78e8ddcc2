/* An affine function, fitted to the displacements of the good points near a place. */
#ifndef VOX_TRACK_LOCAL_FIT_H
#define VOX_TRACK_LOCAL_FIT_H

#include "track/neighbours.h"
#include "track/small_matrix.h"

enum { VOX_MOST_FITTED_POINTS = 1000 };

typedef struct vox_tracked_points {
  const vox_point *points;
  const vox_motion *motions;
  vox_point_tree tree;
} vox_tracked_points;

/* Whole shells of a grid: 5 x 5 less its corners, and 3 x 3 x 3. */
static inline int vox_usual_neighbours(int axes) { return axes == 2 ? 21 : 27; }

/* Both in voxels. Returns false where the points leave a direction open; the gradient along it is then 0. To
 * interpolate, near points count for far more than the rest. */
bool vox_fit_locally(const vox_tracked_points *tracked, const double position[3], int neighbours,
                     bool interpolates, double displacement[3], vox_matrix *gradient);

#endif
