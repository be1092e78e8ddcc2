// The range of the voxels that a box's windows hold.
#include "cuda/correlation.cuh"

namespace vox {
namespace {

constexpr int kThreads = 256, kWarps = kThreads / kWarp, kAtOnce = 8, kStretch = 2 * kAtOnce * kWarp;

struct Survey {
  Source source;
  vox_box box;
  const uint8_t *mask;
  double outside; // NaN if no window meets it
  Range *range;
};

// A warp takes stretches of rows. Under wrap the box may run past the image, and then there is no mask.
__global__ void __launch_bounds__(kThreads) survey_voxels(const __grid_constant__ Survey survey) {
  const Source &source = survey.source;
  const vox_box &box = survey.box;
  const int64_t stretches = vox_divide_up(box.size[0], kStretch), end = box.start[0] + box.size[0];
  double most[2] = {-INFINITY, -INFINITY};
  const auto take = [&](double value) {
    if (isfinite(value))
      most[0] = fmax(most[0], -value), most[1] = fmax(most[1], value);
  };
  take(survey.outside);
  for (int64_t task = int64_t{blockIdx.x} * kWarps + thread_index() / kWarp;
       task < stretches * box.size[1] * box.size[2]; task += int64_t{gridDim.x} * kWarps) {
    const int64_t row = task / stretches, slice = row / box.size[1];
    const int64_t y = box.start[1] + row - slice * box.size[1], z = box.start[2] + slice;
    const int64_t line = offset_along(source, 1, y) + offset_along(source, 2, z);
    const int64_t first_bit = (z * source.axis[1].extent + y) * source.axis[0].extent;
    int64_t x = box.start[0] + (task - row * stretches) * kStretch + thread_index() % kWarp;
#pragma unroll 1
    for (int done = 0; done < kStretch && x < end; done += kAtOnce * kWarp) {
      int64_t offsets[kAtOnce];
      double values[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i, x += kWarp) {
        const bool counts = x < end && (!survey.mask || vox_mask_holds(survey.mask, first_bit + x));
        offsets[i] = counts ? line + offset_along(source, 0, x) : kOutsideOffset;
      }
      load_several(source, offsets, static_cast<double>(NAN), values);
#pragma unroll
      for (const double value : values)
        take(value);
    }
  }
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    unsigned long long key = isfinite(most[i]) ? Range::key_of(most[i]) : 0;
    for (unsigned step = kWarp / 2; step > 0; step /= 2)
      key = max(key, __shfl_xor_sync(~0U, key, step));
    if (thread_index() % kWarp == 0)
      atomicMax(&survey.range->keys[i], key);
  }
}

} // namespace

void find_range(const vox_cuda_launch &launch, const uint8_t *mask, Range *range) {
  const vox_job &job = launch.job;
  const vox_window &window = job.plan->window;
  const vox_box box = staged_box(job), covered = vox_covered_box(&window, &job.box);
  const bool meets_value = window.boundary == VOX_BOUNDARY_CONSTANT && !vox_box_contains(&box, &covered);
  const int64_t blocks =
      vox_divide_up(vox_divide_up(box.size[0], kStretch) * box.size[1] * box.size[2], kWarps);
  cudaMemsetAsync(range, 0, sizeof *range, static_cast<cudaStream_t>(launch.stream));
  start(survey_voxels, launch, vox_min(blocks, int64_t{4} * launch.limits.multiprocessors), kThreads, 0,
        {Source(job.input, window.boundary), box, mask, meets_value ? window.value : NAN, range});
}

} // namespace vox
