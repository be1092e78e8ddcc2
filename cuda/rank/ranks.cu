// Any rank of a large box: picks a block's shape, and where it sorts.
#include "cuda/rank/ranks.cuh"

#include "cuda/rank/made_network.cuh"

namespace vox {
namespace {

constexpr int kFewestThreads = 256, kMostThreads = 1024;

// A block sorts in shared memory if that holds it. Otherwise a few blocks, each with scratch, take the work
// in turns.
template <typename Key, bool InShared>
__global__ void __launch_bounds__(kMostThreads) rank_blocks(const __grid_constant__ RanksParams params) {
  using Index = std::conditional_t<InShared, uint16_t, uint32_t>;
  if constexpr (InShared) {
    RankedBlock<Key, Index>(params, blockIdx.x, shared_memory<char>() + sizeof(RanksShared)).run();
  } else {
    char *buffers = params.scratch + (item_of_block() * gridDim.x + blockIdx.x) * params.capacity *
                                         (sizeof(Key) + 2 * sizeof(Index));
    for (int64_t index = blockIdx.x; index < vox_volume(params.job.blocks); index += gridDim.x)
      RankedBlock<Key, Index>(params, index, buffers).run();
  }
}

struct Choice {
  int block[3];
  bool in_shared = false;
  int64_t capacity = 1, bytes = 0; // of one block

  Choice(const vox_plan &plan, const vox_device_limits &limits, int x, int y, int z) : block{x, y, z} {
    for (int axis = 0; axis < 3; ++axis)
      capacity *= vox_min(block[axis], plan.extent[axis]) + vox_window_width(&plan.window, axis) - 1;
    capacity = vox_round_up(capacity, 16);
    const auto key_size = static_cast<int64_t>(vox_type_size(plan.input_types[0]));
    in_shared = capacity * (key_size + 4) + int64_t{sizeof(RanksShared)} <= limits.shared_memory;
    bytes = capacity * (key_size + (in_shared ? 4 : 8));
  }

  int threads() const { return block[0] * block[1] * block[2] / kOutputsPerThread; }
  size_t shared_bytes() const { return sizeof(RanksShared) + (in_shared ? bytes : 0); }

  // Roughly, instructions per output.
  double cost(const vox_plan &plan, const vox_device_limits &limits) const {
    const double passes = static_cast<double>(vox_type_size(plan.input_types[0])) * 0.75;
    const double sort = 40 + passes * (in_shared ? 40 : 120);
    double cost = static_cast<double>(capacity) * (sort + 0.8 * mask_count(block) + 0.3 * threads());
    for (int axis = 0; axis < 3; ++axis)
      cost /= static_cast<double>(vox_min(block[axis], plan.extent[axis]));
    // With few threads resident, their waits show.
    const int64_t resident =
        vox_min(limits.shared_memory / static_cast<int64_t>(shared_bytes()) * threads(), kMostThreads);
    return cost * (1 + 256 / static_cast<double>(resident));
  }

  int64_t grid(const int64_t size[3], const vox_device_limits &limits) const {
    int64_t blocks = 1;
    for (int axis = 0; axis < 3; ++axis)
      blocks *= vox_divide_up(size[axis], block[axis]);
    const int64_t resident = limits.multiprocessors * (kMostThreads / threads());
    return in_shared ? blocks : vox_max(vox_min(vox_min(blocks, resident), limits.spare_memory / bytes), 1);
  }
};

Choice choose(const vox_plan &plan, const vox_device_limits &limits) {
  Choice best(plan, limits, 32, 32, 1);
  for (int threads = kFewestThreads; threads <= kMostThreads; threads *= 2)
    for (int x = 64; x >= 4; x /= 2)
      for (int y = 64; y >= kOutputsPerThread; y /= 2) {
        const Choice choice(plan, limits, x, y, threads * kOutputsPerThread / (x * y));
        if (choice.block[2] > 0 && mask_count(choice.block) <= kMostMasks &&
            choice.cost(plan, limits) < best.cost(plan, limits))
          best = choice;
      }
  return best;
}

int64_t scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  const Choice choice = choose(*plan, *limits);
  return choice.in_shared ? 0 : choice.grid(size, *limits) * choice.bytes;
}

template <typename Key>
auto kernel_for(const Choice &choice) {
  return choice.in_shared ? rank_blocks<Key, true> : rank_blocks<Key, false>;
}

void launch_ranks(const vox_cuda_launch *launch) {
  if (run_made_network(*launch))
    return;
  const vox_plan &plan = *launch->job.plan;
  const Choice choice = choose(plan, launch->limits);
  RanksParams params = {
      {*launch, choice.block},  {}, {}, static_cast<char *>(launch->scratch), choice.capacity,
      rank_operation(plan).rank};
  for (int axis = 0; axis < 3; ++axis) {
    params.window[axis] = static_cast<int>(vox_window_width(&plan.window, axis));
    params.block[axis] = choice.block[axis];
  }
  const int bytes = params.job.source.bytes;
  const auto kernel = bytes == 1   ? kernel_for<uint8_t>(choice)
                      : bytes == 2 ? kernel_for<uint16_t>(choice)
                      : bytes == 4 ? kernel_for<uint32_t>(choice)
                                   : kernel_for<uint64_t>(choice);
  start(kernel, *launch, choice.grid(launch->job.box.size, launch->limits), choice.threads(),
        choice.shared_bytes(), params, launch->job.items);
}

int64_t block_size(const vox_plan *plan, const vox_device_limits *limits, int axis) {
  return choose(*plan, *limits).block[axis];
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_ranks = {"ranks", VOX_TAKES_PLANAR_BATCH, vox::scratch, vox::launch_ranks,
                                        nullptr, vox::block_size,        nullptr};
