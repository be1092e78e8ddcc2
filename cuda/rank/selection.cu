// Any rank of any window, with any voxels left out: a thread halves the range of its window's values until
// one is left. Where a faster method takes the windows in which every voxel counts, only the others come
// here.
#include <optional>

#include "cuda/rank/staged_keys.cuh"

namespace vox {
namespace {

struct alignas(16) Run {
  int64_t offset, length;
};

constexpr int kRunsALaunch = 240;

struct RunBatch {
  Run *to;
  Run runs[kRunsALaunch];
};

__global__ void store_runs(const __grid_constant__ RunBatch batch) {
  batch.to[thread_index()] = batch.runs[thread_index()];
}

// As a kernel's parameters, which are copied at once. A queued memcpy might outlive the plan.
void upload_runs(const vox_cuda_launch &launch, Run *to, const vox_box &covered) {
  const vox_plan *plan = launch.job.plan;
  for (int64_t done = 0; done < vox_run_count(plan); done += kRunsALaunch) {
    const auto count = static_cast<int>(vox_min(vox_run_count(plan) - done, kRunsALaunch));
    RunBatch batch = {to + done, {}};
    for (int i = 0; i < count; ++i) {
      const vox_window_run run = vox_run_at(plan, done + i);
      batch.runs[i] = {vox_run_offset(run, covered.size), run.length};
    }
    start(store_runs, launch, 1, count, 0, batch);
  }
}

template <typename Key>
struct Params {
  Sweep sweep;
  KeyedJob<Key> keyed;
  const Key *keys;
  const uint8_t *is_lost;       // null if every voxel counts
  const uint8_t *is_incomplete; // null if every window is wanted
  const Run *runs;
  int run_count;
  int64_t centre;
  vox_percentile percentile;

  template <typename Body>
  __device__ __forceinline__ void each_offset(Body body) const {
    for (int i = 0; i < run_count; ++i) {
      const Run run = runs[i];
#pragma unroll 4
      for (int x = 0; x < static_cast<int>(run.length); ++x)
        body(run.offset + x);
    }
  }
};

// A voxel that does not count has the highest key, so it is always above the middle.
template <typename Key>
__global__ void __launch_bounds__(kSweepThreads) select_ranks(const __grid_constant__ Params<Key> params) {
  using Wide = typename Highest<Key>::Word;
  constexpr Wide kHighest = KeyedJob<Key>::kHighest;
  const KeyedJob<Key> &keyed = params.keyed;
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    const int64_t corner = keyed.dense.at(x, y, z);
    const uint8_t *is_lost = params.is_lost ? params.is_lost + corner : nullptr;
    if ((params.is_incomplete && !params.is_incomplete[corner]) ||
        (is_lost && is_lost[params.centre] && keyed.counter.counted.outside != VOX_OUTSIDE_FILL))
      return;
    const Key *keys = params.keys + corner;
    Wide low = kHighest, high = 0;
    int count = 0;
    params.each_offset([&](int64_t i) {
      const Wide key = keys[i];
      const bool counts = !is_lost || !is_lost[i];
      count += counts;
      low = key < low ? key : low;
      high = counts && key > high ? key : high;
    });
    if (count == 0) {
      const int64_t *start = params.sweep.box.start;
      store_one(keyed.job.sink, keyed.job.sink.offset(x, y, z),
                keyed.counter.outside(VOX_OUTSIDE_DEFAULT, 0, start[0] + x, start[1] + y, start[2] + z));
      return;
    }
    const int rank = vox_rank_among(params.percentile, count);
    if (keyed.job.infinity && high == kHighest)
      low = high;
    while (low < high) {
      const Wide middle = low + (high - low) / 2;
      Wide under = 0, over = kHighest;
      int not_above = 0;
      params.each_offset([&](int64_t i) {
        const Wide key = keys[i];
        not_above += key <= middle;
        under = key <= middle && key > under ? key : under;
        over = key > middle && key < over ? key : over;
      });
      low = not_above <= rank ? over : not_above == rank + 1 ? under : low;
      high = not_above > rank ? under : not_above == rank ? over : high;
    }
    keyed.store(x, y, z, static_cast<Key>(low));
  });
}

// What lies beyond a cropped edge is only ever in a window that is selected from again.
vox_plan plan_for_whole(const vox_plan &plan) {
  vox_plan whole = plan;
  whole.window.boundary =
      plan.window.boundary == VOX_BOUNDARY_CROP ? VOX_BOUNDARY_NEAREST : plan.window.boundary;
  return whole;
}

struct Buffers {
  void *keys, *inner = nullptr;
  Run *runs;
  uint8_t *is_lost = nullptr;
  std::optional<Merger<Highest<uint8_t>>> losses;

  Buffers(const vox_plan &plan, const vox_device_limits &limits, const int64_t size[3], int64_t items,
          vox_arena &arena) {
    const vox_rank_operation &operation = rank_operation(plan);
    const vox_box covered = covered_by(plan, size);
    keys = vox_arena_take(&arena, vox_volume(covered.size) * items, vox_type_size(plan.input_types[0]));
    runs = static_cast<Run *>(vox_arena_take(&arena, vox_run_count(&plan), sizeof(Run)));
    if (operation.cuda_for_whole) {
      inner = vox_arena_take(&arena,
                             vox_inner_scratch(operation.cuda_for_whole, &plan, &limits, size) * items, 1);
      is_lost = losses.emplace(*operation.merges, covered, items, arena).input();
    } else if (plan.counted.is_on) {
      is_lost = static_cast<uint8_t *>(vox_arena_take(&arena, vox_volume(covered.size) * items, 1));
    }
  }
};

void launch_for_whole(const vox_cuda_launch &launch, void *scratch) {
  const vox_plan whole = plan_for_whole(*launch.job.plan);
  vox_cuda_launch inner = launch;
  inner.job.plan = &whole;
  inner.method = vox_method_for(rank_operation(whole).cuda_for_whole, &launch.job.inputs[0]);
  inner.scratch = scratch;
  // The NaNs that it meets may not count.
  inner.saw_nan = whole.counted.omits_nan && !std::isnan(whole.window.value) ? nullptr : launch.saw_nan;
  inner.method->launch(&inner);
}

void launch_selection(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const vox_plan &plan = *job.plan;
  const vox_box covered = vox_covered_box(&plan.window, &job.box);
  const int64_t *radius = plan.window.before;
  vox_arena arena = {static_cast<char *>(launch->scratch), 0};
  const Buffers buffers(plan, launch->limits, job.box.size, job.items, arena);
  upload_runs(*launch, buffers.runs, covered);
  if (buffers.losses)
    launch_for_whole(*launch, buffers.inner);
  with_key(plan, [&](auto key) {
    using Key = decltype(key);
    const StagingParams<Key> staging = {Sweep(covered),
                                        {*launch, false},
                                        static_cast<Key *>(buffers.keys),
                                        KeyedJob<Key>::kHighest,
                                        buffers.is_lost};
    staging.sweep.start(stage_keys<Key>, *launch, staging);
    const Params<Key> params = {Sweep(job.box, buffers.losses ? 4 : 1),
                                staging.keyed,
                                staging.keys,
                                buffers.is_lost,
                                buffers.losses ? buffers.losses->run(*launch) : nullptr,
                                buffers.runs,
                                static_cast<int>(vox_run_count(&plan)),
                                radius[0] + covered.size[0] * (radius[1] + covered.size[1] * radius[2]),
                                rank_operation(plan).percentile};
    params.sweep.start(select_ranks<Key>, *launch, params);
  });
}

int64_t scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  vox_arena arena = {};
  const Buffers buffers(*plan, *limits, size, 1, arena);
  return arena.used;
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_rank_selection = {
    "selection", VOX_TAKES_PLANAR_BATCH, vox::scratch, vox::launch_selection, nullptr, nullptr, nullptr};
