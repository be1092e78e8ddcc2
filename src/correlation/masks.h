/* The masks of NCC, as a bit per voxel, x fastest. */
#ifndef VOX_CORRELATION_MASKS_H
#define VOX_CORRELATION_MASKS_H

#include "core/plan.h"

VOX_BEGIN_C

VOX_INLINE int64_t vox_mask_bytes(const int64_t extent[3]) { return vox_divide_up(vox_volume(extent), 8); }
VOX_INLINE bool vox_mask_holds(const uint8_t *mask, int64_t index) {
  return mask[index >> 3] >> (index & 7) & 1;
}

/* The caller frees the bits. `masked` names the image whose extent the mask must have. */
vox_status vox_read_mask(uint8_t **bits, const vox_view *theirs, const int64_t extent[3], const char *name,
                         const char *masked);

/* The most voxels that the draft's two masks share, at any shift. */
vox_status vox_find_max_overlap(const vox_plan *draft, int64_t *overlap);

VOX_END_C

#endif
