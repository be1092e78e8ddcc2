// Mean and std of any window, with any voxels left out, by merging counted sums or moments in float64.
#include "cuda/runtime/counted.cuh"
#include "cuda/runtime/merger.cuh"
#include "cuda/stats/outputs.cuh"
#include "stats/moments.h"

namespace vox {
namespace {

struct Results {
  double mean, std;
};

struct BySums {
  struct Value {
    double count, sum, squares;
  };
  using Word = Value;
  static constexpr int kBits = 8 * sizeof(Value);

  static __device__ __forceinline__ Value of(double sample) { return {1, sample, sample * sample}; }
  static __device__ __forceinline__ Value merge(Value a, Value b) {
    return {a.count + b.count, a.sum + b.sum, a.squares + b.squares};
  }
  static __device__ __forceinline__ Results results(Value all, int ddof, double noise) {
    return {all.sum / all.count, std_of_sums(all.count, all.sum, all.squares, ddof, noise)};
  }
};

struct ByMoments {
  using Value = vox_moments;
  using Word = Value;
  static constexpr int kBits = 8 * sizeof(Value);

  static __device__ __forceinline__ Value of(double sample) { return vox_moments_of(sample, 1); }
  static __device__ __forceinline__ Value merge(Value a, Value b) { return vox_moments_merge(a, b); }
  static __device__ __forceinline__ Results results(Value all, int ddof, double /*noise*/) {
    return {scaled(all.mean, VOX_MOMENTS_GAIN), scaled(vox_moments_std(all, ddof), VOX_MOMENTS_GAIN)};
  }
};

template <typename Merging>
struct LiftParams {
  Sweep sweep;
  Counter counter;
  Dense dense;
  typename Merging::Value *values;
};

template <typename Merging>
__global__ void __launch_bounds__(kSweepThreads)
    lift_samples(const __grid_constant__ LiftParams<Merging> params) {
  const int64_t *start = params.sweep.box.start;
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    const Counter::Voxel voxel = params.counter.find(start[0] + x, start[1] + y, start[2] + z);
    params.values[params.dense.at(x, y, z)] =
        voxel.counts ? Merging::of(params.counter.value_at(voxel.offset)) : typename Merging::Value{};
  });
}

template <typename Merging>
struct FinishParams {
  Sweep sweep;
  Counter counter;
  Dense dense;
  const typename Merging::Value *windows;
  StatsOutputs outputs;
  int std_output;
  double noise;
};

template <typename Merging>
__global__ void __launch_bounds__(kSweepThreads)
    finish_windows(const __grid_constant__ FinishParams<Merging> params) {
  const int64_t *start = params.sweep.box.start;
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    const typename Merging::Value window = params.windows[params.dense.at(x, y, z)];
    const auto unfiltered = [&](int output) {
      return params.counter.outside(VOX_OUTSIDE_DEFAULT, output, start[0] + x, start[1] + y, start[2] + z);
    };
    const Results results = window.count > 0 ? Merging::results(window, params.outputs.ddof, params.noise)
                                             : Results{unfiltered(0), unfiltered(params.std_output)};
    const double mean[1] = {results.mean}, std[1] = {results.std};
    params.outputs.store(x, y, z, 0, mean, std, 1);
  });
}

template <typename Merging>
void launch_by(const vox_cuda_launch &launch) {
  const vox_job &job = launch.job;
  const vox_stats_operation &operation = stats_operation(*job.plan);
  const vox_box covered = vox_covered_box(&job.plan->window, &job.box);
  vox_arena arena = {static_cast<char *>(launch.scratch), 0};
  const Merger<Merging> merger(*operation.merges, covered, job.items, arena);
  const LiftParams<Merging> lift = {Sweep(covered), Counter(job), Dense(covered.size), merger.input()};
  lift.sweep.start(lift_samples<Merging>, launch, lift);
  const FinishParams<Merging> finish = {Sweep(job.box),       lift.counter,
                                        lift.dense,           merger.run(launch),
                                        StatsOutputs(launch), std::max(operation.std_output, 0),
                                        operation.noise};
  finish.sweep.start(finish_windows<Merging>, launch, finish);
}

void launch_merges(const vox_cuda_launch *launch) {
  (stats_operation(*launch->job.plan).by_sums ? launch_by<BySums> : launch_by<ByMoments>)(*launch);
}

int64_t scratch(const vox_plan *plan, const vox_device_limits * /*limits*/, const int64_t size[3]) {
  const vox_stats_operation &operation = stats_operation(*plan);
  vox_arena arena = {};
  if (operation.by_sums)
    Merger<BySums>(*operation.merges, covered_by(*plan, size), 1, arena);
  else
    Merger<ByMoments>(*operation.merges, covered_by(*plan, size), 1, arena);
  return arena.used;
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_stats_merges = {
    "merges", VOX_TAKES_PLANAR_BATCH, vox::scratch, vox::launch_merges, nullptr, nullptr, nullptr};
