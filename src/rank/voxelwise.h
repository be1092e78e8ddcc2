/* The stages of rank filters that take each voxel alone. Both back ends use it. */
#ifndef VOX_RANK_VOXELWISE_H
#define VOX_RANK_VOXELWISE_H

#include "core/plan.h"
#include "voxfilt/rank.h"

VOX_BEGIN_C

typedef enum vox_voxelwise_task {
  VOX_FIND_FOREGROUND, /* from labels to 0 and 1 */
  VOX_RESTORE_LABELS,  /* back, given the labels too */
  VOX_REPLACE_SPECKS   /* given the medians and the image */
} vox_voxelwise_task;

typedef struct vox_voxelwise {
  vox_voxelwise_task task;
  double foreground, background;
  bool keeps_other_labels;
  double brightest, darkest; /* how far above and below its median a voxel may lie */
  vox_counted counted;
} vox_voxelwise;

/* A median that is NaN replaces any voxel, and any median replaces a missing one. */
VOX_INLINE double vox_despeckled(const vox_voxelwise *rule, double median, double voxel) {
  const bool is_near = voxel - median <= rule->brightest && median - voxel <= rule->darkest;
  return is_near && !vox_is_padding(&rule->counted, voxel) ? voxel : median;
}

extern const vox_cpu_method vox_cpu_voxelwise;
extern const vox_cuda_method vox_cuda_voxelwise;

VOX_END_C

#endif
