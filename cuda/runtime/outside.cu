// Gives the voxels that do not count their results.
#include "cuda/runtime/batch.h"
#include "cuda/runtime/counted.cuh"
#include "cuda/runtime/sweep.cuh"

namespace vox {
namespace {

struct Params {
  Sweep sweep;
  Counter counter;
  Sink sinks[VOX_MAX_OUTPUTS];
};

__global__ void __launch_bounds__(kSweepThreads) put_outside(const __grid_constant__ Params params) {
  const int64_t *start = params.sweep.box.start;
  const vox_counted &counted = params.counter.counted;
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    const Counter::Voxel voxel = params.counter.find(start[0] + x, start[1] + y, start[2] + z);
    for (int i = 0; i < VOX_MAX_OUTPUTS && !voxel.counts && params.sinks[i].data; ++i)
      store_one(params.sinks[i], params.sinks[i].offset(x, y, z),
                vox_outside_result(&counted, counted.outside, i, params.counter.value_at(voxel.offset)));
  });
}

} // namespace
} // namespace vox

void vox_cuda_put_outside(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  vox::Params params = {vox::Sweep(job.box), vox::Counter(job), {}};
  for (int i = 0; i < job.plan->output_count; ++i)
    params.sinks[i] = vox::Sink(job.outputs[i], job.box, launch->saw_nan);
  params.sweep.start(vox::put_outside, *launch, params);
}
