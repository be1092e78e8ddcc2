// The minimum or the maximum of any window, by merging its runs and then its planes.
#include "cuda/rank/staged_keys.cuh"

namespace vox {
namespace {

template <typename Key>
struct Params {
  Sweep sweep;
  KeyedJob<Key> keyed;
  const Key *highest;
};

template <typename Key>
__global__ void __launch_bounds__(kSweepThreads) store_extremes(const __grid_constant__ Params<Key> params) {
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    params.keyed.store(x, y, z, params.highest[params.keyed.dense.at(x, y, z)]);
  });
}

void launch_extremes(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const vox_rank_operation &operation = rank_operation(*job.plan);
  const vox_box covered = vox_covered_box(&job.plan->window, &job.box);
  with_key(*job.plan, [&](auto key) {
    using Key = decltype(key);
    vox_arena arena = {static_cast<char *>(launch->scratch), 0};
    const Merger<Highest<Key>> merger(*operation.merges, covered, job.items, arena);
    const StagingParams<Key> staging = {
        Sweep(covered), {*launch, operation.percentile.percent == 0}, merger.input(), 0, nullptr};
    staging.sweep.start(stage_keys<Key>, *launch, staging);
    const Params<Key> params = {Sweep(job.box), staging.keyed, merger.run(*launch)};
    params.sweep.start(store_extremes<Key>, *launch, params);
  });
}

int64_t scratch(const vox_plan *plan, const vox_device_limits * /*limits*/, const int64_t size[3]) {
  vox_arena arena = {};
  with_key(*plan, [&](auto key) {
    Merger<Highest<decltype(key)>>(*rank_operation(*plan).merges, covered_by(*plan, size), 1, arena);
  });
  return arena.used;
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_extremes = {
    "extremes", VOX_TAKES_PLANAR_BATCH, vox::scratch, vox::launch_extremes, nullptr, nullptr, nullptr};
