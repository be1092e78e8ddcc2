// The range of the voxels that a box's windows hold.
#include "cuda/correlation/correlation.cuh"

namespace vox {
namespace {

constexpr int kThreads = 256, kWarps = kThreads / kWarp, kAtOnce = 8, kStretch = 4 * kAtOnce * kWarp;

struct Survey {
  Source source;
  vox_box box;
  vox_view mask;
  double outside; // NaN if no window meets it
  Range *range;
};

// A warp takes stretches of rows. Under wrap the box may run past the image, and then there is no mask.
template <typename Real>
__global__ void __launch_bounds__(kThreads) survey_voxels(const __grid_constant__ Survey survey) {
  const Source &source = survey.source;
  const vox_box &box = survey.box;
  const int64_t stretches = vox_divide_up(box.size[0], kStretch), end = box.start[0] + box.size[0];
  Real most[2] = {-INFINITY, -INFINITY};
  const auto take = [&](Real value) {
    if (isfinite(value))
      most[0] = fmax(most[0], -value), most[1] = fmax(most[1], value);
  };
  for (int64_t task = int64_t{blockIdx.x} * kWarps + thread_index() / kWarp;
       task < stretches * box.size[1] * box.size[2]; task += int64_t{gridDim.x} * kWarps) {
    const int64_t row = task / stretches, slice = row / box.size[1];
    const int64_t y = box.start[1] + row - slice * box.size[1], z = box.start[2] + slice;
    const int64_t line = offset_along(source, 1, y) + offset_along(source, 2, z);
    int64_t x = box.start[0] + (task - row * stretches) * kStretch + thread_index() % kWarp;
#pragma unroll 1
    for (int done = 0; done < kStretch && x < end; done += kAtOnce * kWarp, x += kAtOnce * kWarp) {
      Real values[kAtOnce];
      if (!survey.mask.data && x + (kAtOnce - 1) * kWarp < end &&
          source.holds(0, x, (kAtOnce - 1) * kWarp + 1)) {
        load_run(source, line + (x - source.axis[0].start) * source.stride[0], kWarp * source.stride[0],
                 values);
      } else {
        int64_t offsets[kAtOnce];
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i) {
          const int64_t column = x + i * kWarp;
          const bool counts = column < end && vox_mask_counts(&survey.mask, column, y, z);
          offsets[i] = counts ? line + offset_along(source, 0, column) : kOutsideOffset;
        }
        load_several(source, offsets, static_cast<Real>(NAN), values);
      }
#pragma unroll
      for (const Real value : values)
        take(value);
    }
  }
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const double outside = i == 0 ? -survey.outside : survey.outside;
    const double largest = isfinite(outside) ? fmax(static_cast<double>(most[i]), outside) : most[i];
    unsigned long long key = isfinite(largest) ? Range::key_of(largest) : 0;
    for (unsigned step = kWarp / 2; step > 0; step /= 2)
      key = max(key, __shfl_xor_sync(~0U, key, step));
    if (thread_index() % kWarp == 0)
      atomicMax(&survey.range->keys[i], key);
  }
}

} // namespace

void find_range(const vox_cuda_launch &launch, Range *range) {
  const vox_job &job = launch.job;
  const vox_window &window = job.plan->window;
  const vox_box box = staged_box(job), covered = vox_covered_box(&window, &job.box);
  const bool meets_value = window.boundary == VOX_BOUNDARY_CONSTANT && !vox_box_contains(&box, &covered);
  const int64_t blocks =
      vox_divide_up(vox_divide_up(box.size[0], kStretch) * box.size[1] * box.size[2], kWarps);
  cudaMemsetAsync(range, 0, sizeof *range, static_cast<cudaStream_t>(launch.stream));
  const vox_type type = job.inputs[0].type;
  const bool fits_float = type == VOX_FLOAT32 || vox_type_size(type) <= 2;
  start(fits_float ? survey_voxels<float> : survey_voxels<double>, launch,
        vox_min(blocks, int64_t{4} * launch.limits.multiprocessors), kThreads, 0,
        {Source(job.inputs[0], window.boundary), box, vox_mask_of(&job), meets_value ? window.value : NAN,
         range});
}

} // namespace vox
