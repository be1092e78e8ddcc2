// Makes a job's output of terms that lie in scratch.
#ifndef VOX_CUDA_SEPARABLE_COMBINE_CUH
#define VOX_CUDA_SEPARABLE_COMBINE_CUH

#include "cuda/runtime/launch.cuh"
#include "separable/combination.h"

namespace vox {

// Each term is dense, and holds the job's box for each image.
struct Terms {
  vox_combination combination;
  vox_type type; // float32 or float64
  double gain;
  int count = 0;
  const void *data[3] = {};
};

void combine_terms(const vox_cuda_launch &launch, const Terms &terms);

} // namespace vox

#endif
