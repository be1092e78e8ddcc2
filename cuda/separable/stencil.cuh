// Convolution with the smallest kernels, those for which vox_is_stencil holds.
#ifndef VOX_CUDA_SEPARABLE_STENCIL_CUH
#define VOX_CUDA_SEPARABLE_STENCIL_CUH

#include "core/cuda_method.h"

namespace vox {

constexpr int kMostStencilTaps = 27;

// The weights are in the order of the voxels that they multiply. The input's slices must be narrow.
template <typename Real>
void apply_stencil(const vox_cuda_launch &launch, const double *weights, double gain);

} // namespace vox

#endif
