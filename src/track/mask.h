/* The part of the reference that is tracked. */
#ifndef VOX_TRACK_MASK_H
#define VOX_TRACK_MASK_H

#include "core/view.h"

/* A byte for each voxel, x fastest: 1 where it counts. With no mask, `inside` is NULL. */
typedef struct vox_mask {
  uint8_t *inside;
  int extent[3];
} vox_mask;

typedef enum vox_coverage { VOX_COVERED, VOX_PARTLY_COVERED, VOX_NOT_COVERED } vox_coverage;

/* Checks a caller's mask against an image. With no mask, the view's data is NULL. */
vox_status vox_mask_view_read(vox_view *view, const vox_view *theirs, const vox_view *image);
/* Copies it too, and refuses an empty one. Free `inside`, even if this fails. */
vox_status vox_mask_read(vox_mask *mask, const vox_view *theirs, const vox_view *image);

/* A subset is not covered if its point, or over half of it, is left out. One that leaves the image is
 * covered, as it fails anyway. */
vox_coverage vox_mask_coverage(const vox_mask *mask, const double position[3], const int radius[3]);
/* Whether the straight line between two positions stays inside. */
bool vox_mask_joins(const vox_mask *mask, const double from[3], const double to[3]);

VOX_INLINE bool vox_mask_covers(const vox_mask *mask, int x, int y, int z) {
  return x >= 0 && x < mask->extent[0] && y >= 0 && y < mask->extent[1] && z >= 0 && z < mask->extent[2] &&
         mask->inside[((int64_t)z * mask->extent[1] + y) * mask->extent[0] + x];
}

#endif
