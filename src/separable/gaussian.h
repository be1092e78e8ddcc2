/* What the Gaussian's family is asked for, once its parameters are checked and in voxels. */
#ifndef VOX_SEPARABLE_GAUSSIAN_H
#define VOX_SEPARABLE_GAUSSIAN_H

#include "separable/combination.h"
#include "separable/separable.h"

typedef struct vox_gaussian_request {
  vox_combination combination;
  double sigma[3];
  int order[3];   /* of a combination: of each axis's own term */
  double gain[3]; /* turns the axis's derivative per voxel into the one that is wanted */
} vox_gaussian_request;

/* Each of these completes a draft whose edge rule is set. */
vox_status vox_plan_recursive(vox_plan *draft, const vox_gaussian_request *request, vox_plan **plan);
/* Its window is set too. The taps are a convolution's, as many as the window is wide. */
vox_status vox_plan_derivatives(vox_plan *draft, const vox_gaussian_request *request,
                                const double *const smoothing[3], const double *const derivative[3],
                                vox_plan **plan);

#endif
