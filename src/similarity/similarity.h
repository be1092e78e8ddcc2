/* Local NCC and SSIM: what the plan tells the kernels. */
#ifndef VOX_SIMILARITY_SIMILARITY_H
#define VOX_SIMILARITY_SIMILARITY_H

#include "core/plan.h"
#include "voxfilt/similarity.h"

VOX_BEGIN_C

#define VOX_MOST_DATA_RANGE 1e100

enum {
  /* The GPU's fused kernel keeps a window's worth of slices in registers. */
  VOX_SIMILARITY_FUSED_RADIUS = 4,
  /* Along x and y, for its kernel that merges a slice's tile in shared memory. */
  VOX_SIMILARITY_AREA_RADIUS = 16,
  /* Rounding grows with the root of a window's voxels. Up to this many, float32 is well within the bound. */
  VOX_SIMILARITY_FLOAT_VOXELS = 1 << 15
};

typedef struct vox_similarity_operation {
  bool is_ssim;
  /* The executors know which of the first image's voxels are missing, and the methods see to the other's. */
  vox_counted other;
  /* Values are multiplied by this power of two as they are loaded. SSIM's constants are for such values. */
  double scale, mean_constant, spread_constant;
} vox_similarity_operation;

static inline const vox_similarity_operation *vox_similarity_of(const vox_plan *plan) {
  return (const vox_similarity_operation *)plan->operation;
}

/* What a voxel gets that would count, but for its value in the other image. */
VOX_INLINE double vox_result_without_other(const vox_counted *counted, double value, double other) {
  return counted->outside == VOX_OUTSIDE_VALUE  ? counted->outside_value
         : counted->outside == VOX_OUTSIDE_KEEP ? value
         : other == other                       ? 0
                                                : other;
}

extern const vox_cpu_method vox_cpu_similarity_float, vox_cpu_similarity_double;
extern const vox_cuda_method vox_cuda_similarity_fused, vox_cuda_similarity_areas, vox_cuda_similarity_float,
    vox_cuda_similarity_double;

VOX_END_C

#endif
