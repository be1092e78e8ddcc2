/* The gradient's magnitude and the Laplacian, with sampled taps: what the plan tells the kernels. */
#ifndef VOX_SEPARABLE_DERIVATIVES_H
#define VOX_SEPARABLE_DERIVATIVES_H

#include "separable/combination.h"
#include "separable/separable.h"

VOX_BEGIN_C

enum { VOX_SMOOTHING, VOX_DERIVATIVE };

/* An axis has a term if its window is more than one voxel wide. Its smoothing weights then sum to a half, and
 * no sum of the terms overflows; gain undoes that at the end. The weights are symmetric, but for a first
 * derivative's sign, which the result does not depend on. */
typedef struct vox_derivatives_operation {
  vox_combination combination;
  double *weights[2][3];
  float *float_weights[2][3];
  double gain;
  /* Where the GPU has no fused kernel, each term is a separable convolution into this type. */
  vox_type term_type;
  vox_separable_operation *terms[3];
  const vox_cuda_method *term_methods[3];
} vox_derivatives_operation;

static inline bool vox_has_term(const vox_plan *plan, int axis) { return plan->window.before[axis] > 0; }

extern const vox_cpu_method vox_cpu_derivatives_float, vox_cpu_derivatives_double;
extern const vox_cuda_method vox_cuda_derivatives_fused, vox_cuda_derivatives_terms;

VOX_END_C

#endif
