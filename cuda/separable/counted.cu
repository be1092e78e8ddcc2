// A separable mean where some voxels do not count: the sum of those that do, over the sum of their weights.
#include "cuda/runtime/counted.cuh"
#include "cuda/runtime/sweep.cuh"
#include "cuda/separable/pass.cuh"

namespace vox {
namespace {

template <typename Real>
struct Params {
  Sweep sweep;
  Counter counter;
  Dense dense;
  Real *values, *weights;
  Sink sink;
};

template <typename Real>
__global__ void __launch_bounds__(kSweepThreads) weigh(const __grid_constant__ Params<Real> params) {
  const int64_t *start = params.sweep.box.start;
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    const Counter::Voxel voxel = params.counter.find(start[0] + x, start[1] + y, start[2] + z);
    params.values[params.dense.at(x, y, z)] =
        voxel.counts ? load_one<Real>(params.counter.image, voxel.offset) : 0;
    params.weights[params.dense.at(x, y, z)] = voxel.counts;
  });
}

template <typename Real>
__global__ void __launch_bounds__(kSweepThreads) normalize(const __grid_constant__ Params<Real> params) {
  const int64_t *start = params.sweep.box.start;
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    const Real sum = params.values[params.dense.at(x, y, z)],
               weight = params.weights[params.dense.at(x, y, z)];
    const int64_t at = params.sink.offset(x, y, z);
    if (weight == 0)
      store_one(params.sink, at,
                params.counter.outside(VOX_OUTSIDE_DEFAULT, 0, start[0] + x, start[1] + y, start[2] + z));
    else if constexpr (std::is_same_v<Real, float>)
      store_one(params.sink, at, scaled(sum, 1 / vox_divisor_float(weight)));
    else
      store_one(params.sink, at, scaled(sum, 1 / vox_divisor_double(weight)));
  });
}

// Beyond a cropped edge both images are 0.
vox_plan plan_of_sums(const vox_plan &plan, bool of_weights) {
  vox_plan sums = plan;
  sums.input_types[0] = sums.output_type = separable_of(plan).sums_type;
  sums.input_count = 1;
  sums.counted = {};
  if (plan.window.boundary == VOX_BOUNDARY_CROP)
    sums.window.boundary = VOX_BOUNDARY_CONSTANT;
  else if (of_weights && plan.window.boundary == VOX_BOUNDARY_CONSTANT)
    sums.window.value = 1;
  return sums;
}

struct Buffers {
  void *inputs[2], *sums[2], *inner;

  Buffers(const vox_plan &plan, const vox_device_limits &limits, const int64_t size[3], int64_t items,
          vox_arena &arena) {
    const vox_plan of_values = plan_of_sums(plan, false);
    const size_t bytes = vox_type_size(of_values.output_type);
    for (int i = 0; i < 2; ++i) {
      inputs[i] = vox_arena_take(&arena, vox_volume(largest_staged_box(plan, size).size) * items, bytes);
      sums[i] = vox_arena_take(&arena, vox_volume(size) * items, bytes);
    }
    inner = vox_arena_take(
        &arena, vox_inner_scratch(separable_of(plan).sums_method, &of_values, &limits, size) * items, 1);
  }
};

template <typename Real>
void launch_in(const vox_cuda_launch &launch) {
  const vox_job &job = launch.job;
  const vox_separable_operation &operation = separable_of(*job.plan);
  const vox_box staged = staged_box(job);
  vox_arena arena = {static_cast<char *>(launch.scratch), 0};
  const Buffers buffers(*job.plan, launch.limits, job.box.size, job.items, arena);
  const Params<Real> inputs = {Sweep(staged),
                               Counter(job),
                               Dense(staged.size),
                               static_cast<Real *>(buffers.inputs[0]),
                               static_cast<Real *>(buffers.inputs[1]),
                               {}};
  inputs.sweep.start(weigh<Real>, launch, inputs);
  for (int i = 0; i < 2; ++i) {
    const vox_plan sums = plan_of_sums(*job.plan, i == 1);
    vox_cuda_launch inner = launch;
    inner.job.plan = &sums;
    inner.job.inputs[0] = scratch_view(job, buffers.inputs[i], operation.sums_type, staged);
    inner.job.outputs[0] = scratch_view(job, buffers.sums[i], operation.sums_type, job.box);
    inner.method = vox_method_for(operation.sums_method, &inner.job.inputs[0]);
    inner.counted_bits = nullptr;
    inner.scratch = buffers.inner;
    inner.method->launch(&inner);
  }
  const Params<Real> results = {Sweep(job.box),
                                inputs.counter,
                                Dense(job.box.size),
                                static_cast<Real *>(buffers.sums[0]),
                                static_cast<Real *>(buffers.sums[1]),
                                Sink(job.outputs[0], job.box, launch.saw_nan)};
  results.sweep.start(normalize<Real>, launch, results);
}

void launch_counted(const vox_cuda_launch *launch) {
  (separable_of(*launch->job.plan).sums_type == VOX_FLOAT32 ? launch_in<float> : launch_in<double>)(*launch);
}

int64_t scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  vox_arena arena = {};
  const Buffers buffers(*plan, *limits, size, 1, arena);
  return arena.used;
}

const vox_cuda_method kInPasses = {
    "normalized", VOX_TAKES_PLANAR_BATCH, scratch, launch_counted, nullptr, nullptr, nullptr};

void launch_quickest(const vox_cuda_launch *launch) {
  fuses_counted(*launch->job.plan) ? fuse_counted(*launch) : launch_counted(launch);
}

int64_t least_scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  return fuses_counted(*plan) ? 0 : scratch(plan, limits, size);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_separable_counted = {
    "normalized", VOX_TAKES_PLANAR_BATCH, vox::least_scratch, vox::launch_quickest, &vox::kInPasses, nullptr,
    nullptr};
