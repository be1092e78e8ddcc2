// Any rank of a small window, by a network that lives in registers and is compiled at run time.
#include "cuda/rank/made_network.cuh"

#include <cstdlib>
#include <iterator>
#include <memory>

#include "cuda/rank/network_frame.cuh"
#include "cuda/runtime/made_kernels.h"
#include "rank/networks/ptx.h"

extern "C" const char vox_plain_frame[], vox_packed_frame[];

namespace vox {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, decltype(&std::free)>;

// All that the kernel depends on.
struct Recipe {
  int window[3], rank;
  uint8_t pixel_bytes;
  bool is_packed, has_constant_edge, converts;
  uint32_t members[VOX_CUDA_MADE_BOX / kWarp];
};
static_assert(sizeof(Recipe) <= VOX_RECIPE_BYTES);

// Nanoseconds that the driver takes, fitted on an H200's host. It follows the network's steps.
double compiling_time(const vox_plan &plan) {
  return 1.5e8 + (plan.window.before[2] ? 1.4e7 : 8e6) * static_cast<double>(vox_window_voxels(&plan));
}

// A larger tile shares more work, until its values outgrow the registers.
Owned<vox_network> make_network(const Recipe &recipe) {
  constexpr int kLargestTile = 8, kMostSlots = 230, kMostSteps = 7000;
  const int box = recipe.window[0] * recipe.window[1] * recipe.window[2];
  uint8_t members[VOX_CUDA_MADE_BOX];
  for (int i = 0; i < box; ++i)
    members[i] = recipe.members[i / kWarp] >> i % kWarp & 1;
  const bool is_box = std::count(members, members + box, 1) == box;
  for (int tile = kLargestTile; tile > 1; tile /= 2) {
    const vox_network_shape shape = vox_tiled_shape(recipe.window, tile);
    Owned<vox_network> network(vox_network_create(&shape, is_box ? nullptr : members, recipe.rank),
                               std::free);
    if (!network || (network->slots <= kMostSlots && network->step_count <= kMostSteps))
      return network;
  }
  return {nullptr, std::free};
}

char *write_kernel(const void *recipe_bytes, vox_made_shape *made) {
  const Recipe &recipe = *static_cast<const Recipe *>(recipe_bytes);
  const Owned<vox_network> network = make_network(recipe);
  if (!network)
    return nullptr;
  const vox_network_shape &shape = network->shape;
  const BlockLayout layout = layout_for_registers(shape);
  *made = {kNetworkThreads,
           4 * layout.words(),
           {layout.size(0) * (recipe.is_packed ? 2 : 1), layout.size(1), layout.size(2)}};

  int blanks[kBlanks] = {resident_network_blocks(network->slots), recipe.pixel_bytes,
                         recipe.has_constant_edge, recipe.converts, batch_of(layout)};
  std::copy_n(shape.window, 3, blanks + kWindowBlanks);
  std::copy_n(layout.tile_bits, 3, blanks + kTileBlanks);
  std::copy_n(layout.cell_bits, 3, blanks + kCellBlanks);
  const Owned<int> key_words(static_cast<int *>(std::malloc(vox_network_inputs(&shape) * sizeof(int))),
                             std::free);
  if (!key_words)
    return nullptr;
  for (int i = 0; i < vox_network_inputs(&shape); ++i) {
    int place[3];
    vox_input_place(&shape, ~i, place);
    key_words.get()[i] = layout.key_at(place[0], place[1], place[2]);
  }
  int result_words[VOX_NETWORK_MAX_TILE];
  for (int i = 0; i < vox_network_outputs(&shape); ++i)
    result_words[i] = layout.median_at(i % shape.tile[0], i / shape.tile[0] % shape.tile[1],
                                       i / shape.tile[0] / shape.tile[1]);
  const vox_ptx_filling filling = {network.get(), recipe.is_packed, blanks, key_words.get(), result_words};
  return vox_fill_ptx(recipe.is_packed ? vox_packed_frame : vox_plain_frame, &filling);
}

} // namespace

bool run_made_network(const vox_cuda_launch &launch) {
  const vox_plan &plan = *launch.job.plan;
  const vox_rank_operation &operation = rank_operation(plan);
  if (operation.made.saving == 0)
    return false;
  Recipe recipe = {{},
                   operation.rank,
                   static_cast<uint8_t>(vox_type_size(plan.input_types[0])),
                   packs(launch),
                   plan.window.boundary == VOX_BOUNDARY_CONSTANT,
                   plan.output_type != plan.input_types[0],
                   {}};
  for (int axis = 0; axis < 3; ++axis)
    recipe.window[axis] = static_cast<int>(vox_window_width(&plan.window, axis));
  std::copy_n(operation.made.members, std::size(recipe.members), recipe.members);
  const vox_kernel_request request = {"made-network",       &recipe,     sizeof recipe, operation.made.saving,
                                      compiling_time(plan), write_kernel};
  const vox_made_kernel *kernel = vox_request_kernel(&launch, &request);
  if (!kernel)
    return false;
  FrameParams params = {{launch, kernel->shape.outputs}, {}, {}};
  std::copy_n(recipe.members, std::size(recipe.members), params.members);
  return vox_start_made_kernel(&launch, kernel, vox_volume(params.job.blocks), &params);
}

} // namespace vox
