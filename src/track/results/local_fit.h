/* An affine function, fitted to the displacements of the good points near a place. */
#ifndef VOX_TRACK_RESULTS_LOCAL_FIT_H
#define VOX_TRACK_RESULTS_LOCAL_FIT_H

#include "track/mask.h"
#include "track/neighbours.h"

enum { VOX_MOST_FITTED_POINTS = 1000 };

typedef struct vox_mean_motion {
  double displacement[3];
  int32_t points;
} vox_mean_motion;

/* Good points at one place say no more of a gradient than one does, so the tree marks only one of them. */
typedef struct vox_good_places {
  vox_point_tree tree;
  vox_mean_motion *means; /* for each marked node */
  int64_t count, repeats; /* of places, and of further good points at them */
  const vox_point *points;
  /* For fits that do not interpolate. */
  const vox_mask *mask;
  vox_point_tree cracks; /* the inconsistent points, if there are any */
} vox_good_places;

/* Destroy them even if this fails. */
vox_status vox_find_good_places(vox_good_places *places, const vox_point *points, const vox_motion *motions,
                                int64_t count, int axes, const vox_matrix *metric, vox_progress *progress);
vox_status vox_find_cracks(vox_good_places *places, const vox_motion *motions, int64_t count,
                           vox_progress *progress);
void vox_good_places_destroy(vox_good_places *places);

static inline const double *vox_displacement_at(const vox_good_places *places, const vox_tree_node *node) {
  return places->means[node - places->tree.nodes].displacement;
}

/* Whole shells of a grid: 5 x 5 less its corners, and 3 x 3 x 3. */
static inline int vox_usual_neighbours(int axes) { return axes == 2 ? 21 : 27; }

/* The displacement is in voxels, and the gradient in voxels for each unit of the tree's places. Returns false
 * where the points leave a direction open; the gradient along it is then 0. To interpolate, near points count
 * for far more than the rest. Otherwise all count alike, but none from across a gap in the mask or a crack.
 */
bool vox_fit_locally(const vox_good_places *places, const double position[3], int neighbours,
                     bool interpolates, double displacement[3], vox_matrix *gradient);

#endif
