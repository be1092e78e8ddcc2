#ifndef VOX_CUDA_RANK_MADE_NETWORK_CUH
#define VOX_CUDA_RANK_MADE_NETWORK_CUH

#include "core/cuda_method.h"

namespace vox {

// Takes every window as whole, by a network that the driver compiles for this window and rank. Returns false,
// having done nothing, while that has not repaid the wait, and where there can be none.
bool run_made_network(const vox_cuda_launch &launch);

} // namespace vox

#endif
