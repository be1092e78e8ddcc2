// Any rank of a small window: threads follow the plan's network step by step, with its slots in shared
// memory.
#include "cuda/rank/made_network.cuh"
#include "cuda/rank/median_block.cuh"

namespace vox {
namespace {

// An operand is a byte offset from the thread's first slot or, with this bit, from its cell's first key.
constexpr uint32_t kFromKeys = 1;
constexpr int kBatch = 8;
// Enough to repay a block's fixed costs.
constexpr int kBlockOutputs = 2048;

// Two operands in each word, so that one load fetches a step.
struct alignas(8) Step {
  uint32_t inputs, results;
};

struct Params {
  MedianJob job;
  BlockLayout layout;
  int step_count;
  bool is_box;
  uint32_t members[VOX_CUDA_FOLLOWED_BOX / kWarp];
  struct {
    uint16_t operand, word;
  } medians[VOX_NETWORK_MAX_TILE];
  Step steps[VOX_CUDA_NETWORK_STEPS];
};

template <bool Packed>
__global__ void __launch_bounds__(kNetworkThreads) follow_network(const __grid_constant__ Params params) {
  char *slots = reinterpret_cast<char *>(shared_memory<uint32_t>() + params.layout.words() + thread_index());
  NetworkBlock<Packed, kBatch>(params.job, params.layout,
                               BlockTraits::of(params.job, kBatch, params.is_box ? nullptr : params.members))
      .run([&](const uint32_t *keys, uint32_t *medians) {
        const auto to_keys = static_cast<int>(reinterpret_cast<const char *>(keys) - slots) - int{kFromKeys};
        const auto read = [&](uint32_t operand) {
          return *reinterpret_cast<const uint32_t *>(
              slots + static_cast<int>(operand + (operand & kFromKeys) * to_keys));
        };
#pragma unroll 4
        for (int i = 0; i < params.step_count; ++i) {
          const Step step = params.steps[i];
          const uint32_t a = read(step.inputs & 0xFFFF), b = read(step.inputs >> 16);
          *reinterpret_cast<uint32_t *>(slots + (step.results & 0xFFFF)) = lower_key<Packed>(a, b);
          *reinterpret_cast<uint32_t *>(slots + (step.results >> 16)) = higher_key<Packed>(a, b);
        }
        for (int i = 0; i < params.layout.tile(0) * params.layout.tile(1) * params.layout.tile(2); ++i)
          medians[params.medians[i].word] = read(params.medians[i].operand);
      });
}

size_t shared_bytes(const BlockLayout &layout, const vox_network &network) {
  return (layout.words() + network.slots * kNetworkThreads) * sizeof(uint32_t);
}

// Of the largest blocks that fit, the one that stages least for each output inside the image.
BlockLayout layout_for(const vox_plan &plan) {
  const vox_network &network = *rank_operation(plan).cuda.general;
  BlockLayout best = {};
  double least = INFINITY;
  for (int cells = kBlockOutputs / vox_network_outputs(&network.shape); least == INFINITY; cells /= 2)
    for (int x = cells; x >= kWarp; x /= 2)
      for (int y = cells / x; y >= 1; y /= 2) {
        const BlockLayout layout = BlockLayout::of(network.shape, x, y, cells / x / y);
        double cost = layout.pitch() * static_cast<double>(vox_round_up(layout.rows(), kBatch));
        for (int axis = 0; axis < 3; ++axis)
          cost /= static_cast<double>(vox_min(layout.size(axis), plan.extent[axis]));
        if (cost < least && shared_bytes(layout, network) <= VOX_LEAST_SHARED_MEMORY)
          best = layout, least = cost;
      }
  return best;
}

uint16_t encode(const BlockLayout &layout, const vox_network &network, int32_t operand) {
  if (operand >= 0)
    return static_cast<uint16_t>(4 * operand * kNetworkThreads);
  int place[3];
  vox_input_place(&network.shape, operand, place);
  return static_cast<uint16_t>(4 * layout.key_at(place[0], place[1], place[2]) | kFromKeys);
}

void launch_general(const vox_cuda_launch *launch) {
  if (run_made_network(*launch))
    return;
  const vox_rank_operation &operation = rank_operation(*launch->job.plan);
  const vox_network &network = *operation.cuda.general;
  const BlockLayout layout = layout_for(*launch->job.plan);
  Params params = {
      network_job(*launch, layout), layout, network.step_count, !launch->job.plan->footprint, {}, {}, {}};
  std::copy(operation.made.members, operation.made.members + VOX_CUDA_FOLLOWED_BOX / kWarp, params.members);
  const int *tile = network.shape.tile;
  for (int i = 0; i < vox_network_outputs(&network.shape); ++i)
    params.medians[i] = {
        encode(layout, network, network.results[i]),
        static_cast<uint16_t>(layout.median_at(i % tile[0], i / tile[0] % tile[1], i / tile[0] / tile[1]))};
  for (int i = 0; i < network.step_count; ++i) {
    const vox_exchange &step = network.steps[i];
    params.steps[i] = {encode(layout, network, step.a) | uint32_t{encode(layout, network, step.b)} << 16,
                       encode(layout, network, step.low) | uint32_t{encode(layout, network, step.high)}
                                                               << 16};
  }
  start(packs(*launch) ? follow_network<true> : follow_network<false>, *launch, vox_volume(params.job.blocks),
        kNetworkThreads, shared_bytes(layout, network), params, launch->job.items);
}

int64_t block_size(const vox_plan *plan, const vox_device_limits * /*limits*/, int axis) {
  return layout_for(*plan).size(axis);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_rank_general_network = {
    "general-network", VOX_TAKES_PLANAR_BATCH, vox::no_scratch, vox::launch_general,
    nullptr,           vox::block_size,        nullptr};
