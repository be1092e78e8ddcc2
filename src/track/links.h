/* Each point's neighbours: the nearest towards each side, and those to which it is that. */
#ifndef VOX_TRACK_LINKS_H
#define VOX_TRACK_LINKS_H

#include "track/neighbours.h"

typedef struct vox_links {
  int32_t *starts; /* point i's neighbours are from starts[i] to starts[i + 1] */
  int32_t *neighbours;
  int32_t *order; /* of the linked points: any even sample of it is evenly spread */
  int64_t count;  /* of those */
} vox_links;

/* Links the tree's marked points, of `points` in all. Links that were not built need no destroying. */
vox_status vox_links_build(vox_links *links, const vox_point_tree *tree, int64_t points, vox_context *context,
                           int threads, vox_progress *progress);
void vox_links_destroy(vox_links *links);
uint64_t vox_links_bytes(int64_t points, int axes);

#endif
