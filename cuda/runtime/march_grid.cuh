// Deals out a march's tiles to blocks. Each block takes one run of steps, and repeats the warm-up.
#ifndef VOX_CUDA_RUNTIME_MARCH_GRID_CUH
#define VOX_CUDA_RUNTIME_MARCH_GRID_CUH

#include "cuda/runtime/launch.cuh"

namespace vox {

// The most steps of a block. What each needs is looked up once, and kept in shared memory.
constexpr int kMostSteps = 480;

// A step is a slice along z, or a tile's height along y. Tiles are numbered along x, then along the axis that
// is left.
struct MarchGrid {
  // Tiles whose runs are equally long.
  struct Group {
    unsigned first_block, first_tile, tiles;
    int depth;
    int64_t begin, end; // steps
  };
  struct Run {
    unsigned tile;
    int64_t begin;
    int depth;
  };
  static constexpr int kMostGroups = 4;

  Group groups[kMostGroups] = {};
  int group_count = 0;
  int64_t blocks = 0; // for each image
  int64_t items = 1;

  void add(int64_t first_tile, int64_t tiles, int64_t begin, int64_t end, int64_t depth) {
    if (tiles == 0 || begin == end)
      return;
    groups[group_count++] = {static_cast<unsigned>(blocks),
                             static_cast<unsigned>(first_tile),
                             static_cast<unsigned>(tiles),
                             static_cast<int>(depth),
                             begin,
                             end};
    blocks += tiles * vox_divide_up(end - begin, depth);
  }

  // Takes the runs that make the last wave of blocks end soonest. Tiles that would leave that wave nearly
  // empty get shorter runs, which fill it.
  void add_balanced(int64_t tiles, int64_t begin, int64_t end, int warm_up, int64_t resident_blocks) {
    constexpr int64_t kMostRuns = 64, kStartUpSteps = 3;
    const int64_t length = end - begin;
    const auto depth_for = [&](int64_t runs) {
      return vox_min(vox_divide_up(length, runs), kMostSteps - warm_up);
    };
    const auto steps_for = [&](int64_t count, int64_t depth) {
      return vox_divide_up(items * count * vox_divide_up(length, depth), resident_blocks) *
             (depth + warm_up + kStartUpSteps);
    };
    struct Choice {
      int64_t steps, tiles, depth, short_depth;
    } best = {INT64_MAX, 0, 0, 0};
    for (int64_t runs = 1; runs <= vox_min(length, vox_max(kMostRuns, resident_blocks / tiles)); ++runs) {
      const int64_t depth = depth_for(runs), each = vox_divide_up(length, depth);
      if (items * tiles * each * (depth + warm_up + kStartUpSteps) / resident_blocks >= best.steps)
        break; // more runs only add warm-ups
      if (const int64_t steps = steps_for(tiles, depth); steps < best.steps)
        best = {steps, tiles, depth, depth};
      const int64_t full = tiles * each / resident_blocks * resident_blocks / each;
      if (full == 0 || full == tiles || items > 1)
        continue;
      const int64_t short_depth = depth_for(vox_max(resident_blocks / (tiles - full), 1));
      // A part-filled wave runs faster than it is counted here, so a small gain is none.
      const int64_t steps = (steps_for(full, depth) + steps_for(tiles - full, short_depth)) * 21 / 20;
      if (steps < best.steps)
        best = {steps, full, depth, short_depth};
    }
    add(0, best.tiles, begin, end, best.depth);
    add(best.tiles, tiles - best.tiles, begin, end, best.short_depth);
  }

  __device__ __forceinline__ Run run_of(unsigned block) const {
    int index = 0;
    while (index + 1 < group_count && block >= groups[index + 1].first_block)
      ++index;
    const Group &group = groups[index];
    block -= group.first_block;
    const int64_t begin = group.begin + int64_t{block / group.tiles} * group.depth;
    return {group.first_tile + block % group.tiles, begin,
            static_cast<int>(vox_min(group.depth, group.end - begin))};
  }
};

} // namespace vox

#endif
