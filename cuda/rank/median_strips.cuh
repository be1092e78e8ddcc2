#ifndef VOX_CUDA_RANK_MEDIAN_STRIPS_CUH
#define VOX_CUDA_RANK_MEDIAN_STRIPS_CUH

#include "core/cuda_method.h"

namespace vox {

// The 3 x 3 median, two pixels to a word. Returns false, having done nothing, if the job or the card does not
// suit.
bool filter_in_strips(const vox_cuda_launch &launch);

} // namespace vox

#endif
