/* The masks of NCC. */
#ifndef VOX_CORRELATION_MASKS_H
#define VOX_CORRELATION_MASKS_H

#include "core/plan.h"

VOX_BEGIN_C

/* Whether a voxel of the image counts. A view with no data stands for no mask. */
VOX_INLINE bool vox_mask_counts(const vox_view *mask, int64_t x, int64_t y, int64_t z) {
  const int64_t *start = mask->box.start, *stride = mask->stride;
  return !mask->data || vox_value_at(mask->data, mask->type,
                                     (x - start[0]) * stride[0] + (y - start[1]) * stride[1] +
                                         (z - start[2]) * stride[2]) > 0;
}

static inline vox_view vox_mask_of(const vox_job *job) {
  vox_view mask = job->inputs[job->plan->input_count - 1];
  if (job->plan->input_count == 1)
    memset(&mask.data, 0, sizeof mask.data);
  return mask;
}

/* Checks a whole mask. `masked` names the image whose extent it must have. */
vox_status vox_read_mask(vox_view *mask, const vox_view *theirs, const int64_t extent[3], const char *name,
                         const char *masked);
/* Its box as bytes of 0 or 1, which the caller frees. A mask with no data gives all 1. */
vox_status vox_copy_mask(vox_view *copy, const vox_view *mask);

/* The most voxels that the plan's template shares with the mask's box, at any shift. */
vox_status vox_find_max_overlap(const vox_plan *plan, const vox_view *mask, int64_t *overlap);

VOX_END_C

#endif
