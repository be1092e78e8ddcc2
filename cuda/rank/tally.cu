// Any rank of any window, with any voxels left out: draws the window's table, and picks a block's shape.
#include "cuda/rank/tally.cuh"

#include "core/arena.h"

namespace vox {
namespace {

constexpr int kRunsALaunch = 240;

struct DrawingParams {
  uint32_t *table;
  TallyShape shape;
  vox_window_run runs[kRunsALaunch]; // parameters are copied at once; a queued memcpy might outlive the plan
};

// A block draws one run, and each lane the run's bit for one row of outputs.
__global__ void draw_runs(const __grid_constant__ DrawingParams params) {
  const vox_window_run run = params.runs[blockIdx.x];
  const int bit = thread_index() % kWarp, *block = params.shape.block, *staged = params.shape.staged;
  uint32_t *row = params.table + kWarp + run.x +
                  staged[0] * (run.y + bit % block[1] + staged[1] * (run.z + bit / block[1]));
  for (int x = thread_index() / kWarp; x < run.length; x += thread_count() / kWarp)
    atomicOr(row + x, 1U << bit);
}

void draw_table(const vox_cuda_launch &launch, uint32_t *table, const TallyShape &shape) {
  const vox_plan *plan = launch.job.plan;
  cudaMemsetAsync(table, 0, shape.table_words() * sizeof *table, static_cast<cudaStream_t>(launch.stream));
  for (int64_t done = 0; done < vox_run_count(plan); done += kRunsALaunch) {
    const int64_t count = vox_min(vox_run_count(plan) - done, kRunsALaunch);
    DrawingParams params = {table, shape, {}};
    for (int64_t i = 0; i < count; ++i)
      params.runs[i] = vox_run_at(plan, done + i);
    start(draw_runs, launch, count, 8 * kWarp, 0, params);
  }
}

// A block sorts in shared memory if that holds it, and otherwise in scratch.
template <typename Key, bool InShared>
__global__ void __launch_bounds__(kTallyWarps *kWarp, 4)
    tally_blocks(const __grid_constant__ TallyParams params) {
  using Index = std::conditional_t<InShared, uint16_t, uint32_t>;
  const uint32_t *table = params.table;
  char *buffers;
  if constexpr (InShared) {
    auto *copy = reinterpret_cast<uint4 *>(shared_memory<char>() + sizeof(TallyShared));
    for (int i = thread_index(); i < params.shape.table_words() / 4; i += thread_count())
      copy[i] = reinterpret_cast<const uint4 *>(params.table)[i];
    table = reinterpret_cast<const uint32_t *>(copy);
    buffers = reinterpret_cast<char *>(copy + params.shape.table_words() / 4);
  } else {
    buffers = params.scratch + (item_of_block() * gridDim.x + blockIdx.x) * params.shape.capacity() *
                                   (sizeof(Key) + 2 * sizeof(Index));
  }
#pragma unroll 1
  for (int64_t index = blockIdx.x; index < vox_volume(params.job.blocks); index += gridDim.x) {
    TalliedBlock<Key, Index>(params, index, buffers, table).run();
    __syncthreads();
  }
}

TallyShape shape_for(const vox_plan &plan) {
  TallyShape best = {};
  double least = INFINITY;
  for (int rows = kWarp; rows > 0; rows /= 2) {
    TallyShape shape = {{}, {kWarp, rows, kWarp / rows}, {}};
    double voxels = 1, outputs = 1;
    for (int axis = 0; axis < 3; ++axis) {
      shape.window[axis] = static_cast<int>(vox_window_width(&plan.window, axis));
      voxels *= shape.staged[axis] = shape.block[axis] + shape.window[axis] - 1;
      outputs *= static_cast<double>(vox_min(shape.block[axis], plan.extent[axis]));
    }
    if (voxels / outputs < least && voxels < INT32_MAX / 4)
      best = shape, least = voxels / outputs;
  }
  return best;
}

struct Choice {
  TallyShape shape;
  bool in_shared;
  int64_t bytes; // of one block

  Choice(const vox_plan &plan, const vox_device_limits &limits) : shape(shape_for(plan)) {
    const auto key_size = static_cast<int64_t>(vox_type_size(plan.input_types[0]));
    bytes = shape.capacity() * (key_size + 4) + int64_t{4} * shape.table_words();
    in_shared = bytes + int64_t{sizeof(TallyShared)} <= limits.shared_memory;
    if (!in_shared)
      bytes = shape.capacity() * (key_size + 8);
  }

  size_t shared_bytes() const { return sizeof(TallyShared) + (in_shared ? bytes : 0); }

  // A block takes several in turn, to repay its copy of the table. An odd stride spreads a mask over them.
  int64_t grid(const int64_t size[3], const vox_device_limits &limits) const {
    int64_t blocks = 1;
    for (int axis = 0; axis < 3; ++axis)
      blocks *= vox_divide_up(size[axis], shape.block[axis]);
    const int64_t most = in_shared ? 24 * limits.multiprocessors - 1
                                   : vox_min(4 * limits.multiprocessors, limits.spare_memory / bytes);
    return vox_max(vox_min(blocks, most), 1);
  }
};

struct Buffers {
  uint32_t *table;
  void *blocks; // also for the method that takes the whole windows, which ends first

  Buffers(const vox_plan &plan, const vox_device_limits &limits, const Choice &choice, const int64_t size[3],
          vox_arena &arena)
      : table(static_cast<uint32_t *>(vox_arena_take(&arena, choice.shape.table_words(), sizeof *table))),
        blocks(vox_arena_take(&arena,
                              vox_max(choice.in_shared ? 0 : choice.grid(size, limits) * choice.bytes,
                                      scratch_for_whole(&plan, &limits, size)),
                              1)) {}
};

void launch_tally(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const vox_rank_operation &operation = rank_operation(*job.plan);
  const Choice choice(*job.plan, launch->limits);
  vox_arena arena = {static_cast<char *>(launch->scratch), 0};
  const Buffers buffers(*job.plan, launch->limits, choice, job.box.size, arena);
  const bool has_whole = take_whole_windows(*launch, buffers.blocks);
  if (has_whole && !launch->counted_bits)
    return;
  draw_table(*launch, buffers.table, choice.shape);
  const TallyParams params = {{*launch, choice.shape.block},
                              Counter(job),
                              counted_bits(*launch),
                              has_whole,
                              choice.shape,
                              operation.percentile,
                              static_cast<int>(vox_window_voxels(job.plan)),
                              operation.rank,
                              buffers.table,
                              static_cast<char *>(buffers.blocks)};
  with_bits_of(job.plan->input_types[0], [&](auto key) {
    using Key = decltype(key);
    start(choice.in_shared ? tally_blocks<Key, true> : tally_blocks<Key, false>, *launch,
          choice.grid(job.box.size, launch->limits), kTallyWarps * kWarp, choice.shared_bytes(), params,
          job.items);
  });
}

int64_t scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  vox_arena arena = {};
  const Buffers buffers(*plan, *limits, Choice(*plan, *limits), size, arena);
  return arena.used;
}

int64_t block_size(const vox_plan *plan, const vox_device_limits * /*limits*/, int axis) {
  return shape_for(*plan).block[axis];
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_rank_tally = {"tally", VOX_TAKES_PLANAR_BATCH, vox::scratch, vox::launch_tally,
                                             nullptr, vox::block_size,        nullptr};
