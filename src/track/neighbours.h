/* Finds the marked points near a place: a k-d tree. */
#ifndef VOX_TRACK_NEIGHBOURS_H
#define VOX_TRACK_NEIGHBOURS_H

#include "core/error.h"
#include "core/threads/progress.h"
#include "track/small_matrix.h"
#include "voxfilt/strain.h"

typedef struct vox_tree_node {
  double place[3];
  int32_t point;
  bool marked;
} vox_tree_node;

typedef struct vox_tree_bounds {
  double low[3], high[3];
} vox_tree_bounds;

/* A run of nodes is a leaf, or has two halves. Run 1 is all of them, and run i has the halves 2i and 2i + 1.
 */
typedef struct vox_point_tree {
  vox_tree_node *nodes;
  vox_tree_bounds *bounds; /* of each run's marked nodes */
  int64_t count;
  int axes;
  vox_matrix metric;
} vox_point_tree;

/* A point's place is the metric times its position. Points that are not finite are left out, and none is
 * marked yet. A tree that was not built needs no destroying. */
vox_status vox_tree_build(vox_point_tree *tree, const vox_point *points, int64_t count, int axes,
                          const vox_matrix *metric, vox_progress *progress);
void vox_tree_destroy(vox_point_tree *tree);
uint64_t vox_tree_bytes(int64_t count);

/* Marks the good points, or the failed ones. Follow it, or any other change of marks, by vox_tree_bound. */
void vox_tree_mark(vox_point_tree *tree, const vox_motion *motions, bool good);
void vox_tree_bound(vox_point_tree *tree);

/* Returns whether the place is finite. */
bool vox_tree_place(const vox_point_tree *tree, const double position[3], double place[3]);

typedef struct vox_neighbour {
  double distance; /* squared */
  const vox_tree_node *node;
} vox_neighbour;

/* Returns how many it found, the furthest of the wanted first. Up to `most_ties` more follow them, which are
 * as far as that one. */
int vox_tree_nearest(const vox_point_tree *tree, const double position[3], int wanted, int most_ties,
                     vox_neighbour *found);

/* The sides are the ways along each axis, and a point lies towards that of its largest step. Gives the
 * nearest marked point towards each, or -1. */
void vox_tree_nearest_by_side(const vox_point_tree *tree, const vox_tree_node *from, int32_t *points);

#endif
