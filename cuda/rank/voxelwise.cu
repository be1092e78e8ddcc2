#include "cuda/runtime/sink.cuh"
#include "cuda/runtime/source.cuh"
#include "cuda/runtime/sweep.cuh"
#include "rank/voxelwise.h"

namespace vox {
namespace {

struct Params {
  Sweep sweep;
  Source first, image;
  Sink sink;
  vox_voxelwise rule;
};

__global__ void __launch_bounds__(kSweepThreads) map_voxels(const __grid_constant__ Params params) {
  const int64_t *start = params.sweep.box.start;
  const vox_voxelwise &rule = params.rule;
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    const auto read = [&](const Source &source) {
      return vox_value_at(source.origin(), source.type,
                          offset_along(source, 0, start[0] + x) + offset_along(source, 1, start[1] + y) +
                              offset_along(source, 2, start[2] + z));
    };
    const double first = read(params.first), voxel = read(params.image);
    const double label = first > 0                                             ? rule.foreground
                         : rule.keeps_other_labels && voxel != rule.foreground ? voxel
                                                                               : rule.background;
    store_one(params.sink, params.sink.offset(x, y, z),
              rule.task == VOX_FIND_FOREGROUND  ? static_cast<double>(voxel == rule.foreground)
              : rule.task == VOX_RESTORE_LABELS ? label
                                                : vox_despeckled(&rule, first, voxel));
  });
}

void launch_voxelwise(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const Params params = {Sweep(job.box), Source(job.inputs[0], VOX_BOUNDARY_NEAREST),
                         Source(job.inputs[job.plan->input_count - 1], VOX_BOUNDARY_NEAREST),
                         Sink(job.outputs[0], job.box, launch->saw_nan),
                         *static_cast<const vox_voxelwise *>(job.plan->operation)};
  params.sweep.start(map_voxels, *launch, params);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_voxelwise = {
    "voxelwise", VOX_TAKES_PLANAR_BATCH, vox::no_scratch, vox::launch_voxelwise, nullptr, nullptr, nullptr};
