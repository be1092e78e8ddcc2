// Where some voxels do not count, a faster method may first take every window as if all did. The general one
// then takes those that are not whole again.
#ifndef VOX_CUDA_RANK_WHOLE_WINDOWS_CUH
#define VOX_CUDA_RANK_WHOLE_WINDOWS_CUH

#include "cuda/rank/made_network.cuh"
#include "cuda/rank/median.cuh"
#include "cuda/runtime/counted.cuh"

namespace vox {

inline int64_t scratch_for_whole(const vox_plan *plan, const vox_device_limits *limits,
                                 const int64_t size[3]) {
  const vox_cuda_method *method = rank_operation(*plan).cuda_for_whole;
  return method ? vox_inner_scratch(method, plan, limits, size) : 0;
}

// Returns whether a method took them.
inline bool take_whole_windows(const vox_cuda_launch &launch, void *scratch) {
  vox_plan whole = *launch.job.plan;
  if (whole.window.boundary == VOX_BOUNDARY_CROP)
    whole.window.boundary = VOX_BOUNDARY_NEAREST;
  vox_cuda_launch inner = launch;
  inner.job.plan = &whole;
  inner.scratch = scratch;
  // The NaNs that it meets may not count.
  inner.saw_nan = whole.counted.omits_nan && !std::isnan(whole.window.value) ? nullptr : launch.saw_nan;
  const vox_cuda_method *method = rank_operation(whole).cuda_for_whole;
  if (!method)
    return run_made_network(inner);
  inner.method = vox_method_for(method, &launch.job.inputs[0]);
  inner.method->launch(&inner);
  return true;
}

// For a window in which nothing counts. The place is in the job's box.
__device__ __noinline__ inline void store_unfiltered(const MedianJob &job, const Counter &counter, int64_t x,
                                                     int64_t y, int64_t z) {
  const int64_t *start = job.box.start;
  store_one(job.sink, job.sink.offset(x, y, z),
            counter.outside(VOX_OUTSIDE_DEFAULT, 0, start[0] + x, start[1] + y, start[2] + z));
}

} // namespace vox

#endif
