// The two outputs of the statistics, either of which may be unwanted, and the samples behind each voxel.
#ifndef VOX_CUDA_STATS_OUTPUTS_CUH
#define VOX_CUDA_STATS_OUTPUTS_CUH

#include "cuda/runtime/sink.cuh"
#include "cuda/runtime/source.cuh"
#include "stats/stats.h"

namespace vox {

inline const vox_stats_operation &stats_operation(const vox_plan &plan) {
  return *static_cast<const vox_stats_operation *>(plan.operation);
}

__device__ __forceinline__ double std_of_sums(double count, double sum, double squares, int ddof,
                                              double noise) {
  const double squared_sum = sum * sum, spread = count * squares - squared_sum;
  const double scale = count > 1 ? 1 / (count * (count - ddof)) : 0;
  return sqrt((spread <= noise * squared_sum ? 0 : spread) * scale);
}

struct StatsOutputs {
  Sink mean, std;
  int ddof;
  bool crops;
  int radius[3];
  int64_t start[3], extent[3];

  explicit StatsOutputs(const vox_cuda_launch &launch) {
    const vox_job &job = launch.job;
    const vox_stats_operation &operation = stats_operation(*job.plan);
    if (operation.mean_output != VOX_NO_OUTPUT)
      mean = Sink(job.outputs[operation.mean_output], job.box, launch.saw_nan);
    if (operation.std_output != VOX_NO_OUTPUT)
      std = Sink(job.outputs[operation.std_output], job.box, launch.saw_nan);
    ddof = operation.ddof;
    crops = job.plan->window.boundary == VOX_BOUNDARY_CROP;
    for (int axis = 0; axis < 3; ++axis) {
      radius[axis] = static_cast<int>(job.plan->window.before[axis]);
      start[axis] = job.box.start[axis];
      extent[axis] = job.plan->extent[axis];
    }
  }

  // The samples along an axis in the window at a place in the box.
  __device__ __forceinline__ int samples(int axis, int64_t place) const {
    return crops ? static_cast<int>(vox_cropped_count(start[axis] + place, radius[axis], extent[axis]))
                 : 2 * radius[axis] + 1;
  }

  // Stores a run along an axis that starts at a place in the box.
  template <typename Real, int N>
  __device__ __forceinline__ void store(int64_t x, int64_t y, int64_t z, int axis, const Real (&means)[N],
                                        const Real (&stds)[N], int end, int begin = 0) const {
    if (mean.data)
      mean.report_nan(mean.store(mean.offset(x, y, z), mean.stride[axis], means, end, begin));
    if (std.data)
      std.report_nan(std.store(std.offset(x, y, z), std.stride[axis], stds, end, begin));
  }
};

} // namespace vox

#endif
