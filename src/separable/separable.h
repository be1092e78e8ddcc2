/* Separable convolution, and so the Gaussian: what the plan tells the kernels. */
#ifndef VOX_SEPARABLE_SEPARABLE_H
#define VOX_SEPARABLE_SEPARABLE_H

#include "core/plan.h"
#include "voxfilt/separable.h"

VOX_BEGIN_C

enum {
  /* The GPU's fused kernel keeps a kernel's worth of slices in registers. */
  VOX_SEPARABLE_FUSED_RADIUS = 8,
  VOX_SEPARABLE_FUSED_WIDE_RADIUS = 4 /* of float64 pixels */
};

/* Weights are in the order of the voxels that they multiply. Each axis's are scaled by a power of two until
 * their magnitudes sum to under 1, so no partial result overflows; gain undoes that at the end. An axis
 * that is one voxel wide has the weight 1. */
typedef struct vox_separable_operation {
  const double *weights[3];
  const float *float_weights[3];
  double weight_sum[3];
  double gain;
  /* Where some voxels do not count: the GPU's method for the sums of the others and of their weights, in this
   * type. */
  const vox_cuda_method *sums_method;
  vox_type sums_type;
} vox_separable_operation;

/* Gives a draft whose window is set the separable methods. A count of 0 leaves that axis alone. The caller
 * frees the operation. */
vox_status vox_make_separable(vox_plan *draft, const double *const taps[3], const int64_t count[3],
                              double gain, vox_separable_operation **operation);
/* Taps that reach past the image from every voxel read what a nearer one does: the last, or the one a period
 * back. Each is added to that one, and the window narrows. Returns how many are left in `folded`. */
int64_t vox_fold_taps(double *folded, const double *taps, vox_plan *draft, int axis);
/* Completes such a draft, with a window that is no wider than the image needs. */
vox_status vox_plan_with_taps(vox_plan *draft, const double *const taps[3], const int64_t count[3],
                              double gain, vox_plan **plan);

/* Whether the GPU has a kernel for just this window: 3 x 3, 5 x 5 or 3 x 3 x 3. */
static inline bool vox_is_stencil(const vox_window *window) {
  const int64_t width = vox_window_width(window, 0), depth = vox_window_width(window, 2);
  return width == vox_window_width(window, 1) &&
         (depth == 1 ? width == 3 || width == 5 : width == 3 && depth == 3);
}

extern const vox_cpu_method vox_cpu_separable_float, vox_cpu_separable_double;
extern const vox_cuda_method vox_cuda_separable_fused, vox_cuda_separable_float, vox_cuda_separable_double,
    vox_cuda_separable_fused_double, vox_cuda_separable_counted;

VOX_END_C

#endif
