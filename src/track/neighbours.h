/* Finds the points near a place, or the marked ones among them: a k-d tree. */
#ifndef VOX_TRACK_NEIGHBOURS_H
#define VOX_TRACK_NEIGHBOURS_H

#include "core/error.h"

typedef struct vox_tree_node {
  double place[3];
  int32_t point;
  int8_t axis;
  bool marked, any_marked; /* itself, and anywhere in its subtree */
} vox_tree_node;

/* The root of any run of nodes is its middle one. */
typedef struct vox_point_tree {
  vox_tree_node *nodes;
  int64_t count;
  int axes;
  double scale[3];
} vox_point_tree;

/* Distances are in voxels times the scale. Points that are not finite are left out. Free the nodes. */
vox_status vox_tree_build(vox_point_tree *tree, const vox_point *points, int64_t count, int axes,
                          const double scale[3]);
/* Marks the good points, or else the failed ones. Returns whether there are any. */
bool vox_tree_mark(vox_point_tree *tree, const vox_motion *motions, bool good);

typedef struct vox_neighbour {
  double distance; /* squared */
  int32_t point;
} vox_neighbour;

/* Returns how many it found, the furthest first. */
int vox_tree_nearest(const vox_point_tree *tree, const double position[3], bool only_marked, int wanted,
                     vox_neighbour *found);

typedef void (*vox_visit_fn)(void *user, int32_t point);
/* The marked points within a squared distance. */
void vox_tree_visit(const vox_point_tree *tree, const double position[3], double distance, vox_visit_fn visit,
                    void *user);

#endif
