// Chooses a tile for some of a window's merges, and lays their nodes out in it.
#include "cuda/rank/extreme_tiles.cuh"

#include <utility>

namespace vox {
namespace {

// What is the same in any tile: where a block waits, and so when a node's memory is free again.
class Schedule {
public:
  bool is_possible;

  explicit Schedule(const MergeRange &range)
      : is_possible(range.node_count() > 1 && range.node_count() <= kMostTileNodes &&
                    range.margin(0, 2) < kMostSteps / 2),
        range_(range) {
    int places = 1;
    for (int index = 1; index < range.node_count() && is_possible; ++index) {
      const vox_merge_term *terms = range.terms(index), *end = terms + range.node(index).term_count;
      const bool waits = std::any_of(terms, end, [&](const vox_merge_term &term) {
        return phase_[term.node - range.first] == phase_[index - 1];
      });
      phase_[index] = last_read_[index] = phase_[index - 1] + waits;
      for (const vox_merge_term *term = terms; term < end; ++term)
        last_read_[term->node - range.first] = phase_[index];
      places += range.node(index).term_count + 1;
      is_possible = places <= kMostTilePlaces;
    }
  }

  // All but the nodes' places and terms.
  void measure(TileLayout &layout, int width, int height, int key_size,
               int64_t (&first_byte)[kMostTileNodes]) const {
    layout.size[0] = width, layout.size[1] = height;
    layout.staged[0] = width + range_.margin(0, 0), layout.staged[1] = height + range_.margin(0, 1);
    layout.pitch = static_cast<int>(vox_round_up(int64_t{layout.staged[0]} * key_size, 16));
    int64_t used = vox_round_up(layout.first_place_byte() + 4 * kMostTilePlaces, 16);
    int64_t room[kMostTileNodes] = {}; // that a node could pass on
    for (int index = 0; index < range_.node_count(); ++index) {
      const int64_t bytes = slice_bytes(layout, index, key_size) * depth(index);
      int giver = 0;
      // The result is still read while the next slice is staged.
      const auto can_give = [&](int other) {
        return room[other] >= bytes && last_read_[other] < phase_[index] &&
               (index + 1 < range_.node_count() || first_byte[other] != first_byte[0]);
      };
      while (giver < index && !(depth(index) == 1 && can_give(giver)))
        ++giver;
      first_byte[index] = giver < index ? first_byte[giver] : used;
      room[index] = depth(index) > 1 ? 0 : giver < index ? std::exchange(room[giver], 0) : bytes;
      used += giver < index ? 0 : bytes;
    }
    layout.shared_bytes = static_cast<int>(vox_min(used, INT32_MAX));
  }

  // Roughly, the instructions of one step.
  double work(const TileLayout &layout, int key_size) const {
    const auto pieces = [](const int *size) {
      return static_cast<double>(
          vox_round_up(vox_divide_up(size[0], kWarp) * vox_divide_up(size[1], kRowsAtOnce), 2));
    };
    double work = 110 * pieces(layout.staged) + 90 * pieces(layout.size);
    for (int index = 1; index < range_.node_count(); ++index)
      work += static_cast<double>(vox_divide_up(vectors(layout, index, key_size), kWarp)) *
              (25 + 18 * range_.node(index).term_count);
    return work;
  }

  void complete(TileLayout &layout, int key_size, const int64_t (&first_byte)[kMostTileNodes]) const {
    const auto add_place = [&](int index, int offset, int steps_back) {
      const int ring = depth(index);
      layout.places[layout.place_count++] = {static_cast<int32_t>(first_byte[index] + offset),
                                             static_cast<int32_t>(slice_bytes(layout, index, key_size)),
                                             static_cast<int16_t>(ring),
                                             static_cast<int16_t>((ring - steps_back) % ring)};
    };
    layout.node_count = range_.node_count();
    layout.warm_up = range_.node(layout.node_count - 1).lag;
    add_place(0, 0, 0);
    int busy = 0; // threads
    for (int index = 1; index < layout.node_count; ++index) {
      const vox_merge_node &own = range_.node(index);
      const vox_merge_term *terms = range_.terms(index);
      const int first_place = layout.place_count;
      bool are_aligned = true, are_neighbours = own.term_count <= kMostNeighbours;
      for (int i = 0; i < own.term_count; ++i) {
        const int32_t *at = terms[i].at;
        add_place(terms[i].node - range_.first, at[0] * key_size + at[1] * layout.pitch,
                  own.lag - at[2] - range_.merges.nodes[terms[i].node].lag);
        are_aligned &= at[0] * key_size % 16 == 0;
        are_neighbours &= terms[i].node == terms->node && at[0] == i && at[1] == 0 && at[2] == 0;
      }
      add_place(index, 0, 0);
      const bool waits = phase_[index] > phase_[index - 1];
      busy = waits ? 0
                   : (busy + static_cast<int>(vox_round_up(layout.nodes[index - 1].vectors, kWarp))) %
                         kMostTileThreads;
      layout.nodes[index] = {static_cast<int16_t>(first_place),
                             static_cast<int16_t>(own.term_count),
                             static_cast<int16_t>(vectors(layout, index, key_size)),
                             static_cast<int16_t>(vox_min(int64_t{own.first_slice} + own.lag, INT16_MAX)),
                             static_cast<int16_t>(busy),
                             are_aligned      ? TileLayout::kAligned
                             : are_neighbours ? TileLayout::kNeighbours
                                              : TileLayout::kShifted,
                             waits};
    }
  }

private:
  int depth(int index) const { return index + 1 < range_.node_count() ? range_.node(index).depth : 1; }

  int64_t vectors(const TileLayout &layout, int index, int key_size) const {
    return int64_t{layout.size[1] + range_.margin(index, 1) - 1} * (layout.pitch / 16) +
           vox_divide_up(int64_t{layout.size[0] + range_.margin(index, 0)} * key_size, 16);
  }

  // The input is staged in whole pieces, and a shifted term reads one vector further.
  int64_t slice_bytes(const TileLayout &layout, int index, int key_size) const {
    return 16 + (index == 0 ? int64_t{layout.listed_rows()} * layout.pitch
                            : 16 * vectors(layout, index, key_size));
  }

  const MergeRange &range_;
  int phase_[kMostTileNodes] = {}, last_read_[kMostTileNodes] = {};
};

int key_size_of(const vox_plan &plan) {
  return std::max(static_cast<int>(vox_type_size(plan.input_types[0])), 2);
}

// Two or four share the most threads that a block may have. One alone is quicker with half of those.
int resident_blocks(const TileLayout &layout, const vox_device_limits &limits) {
  constexpr int kReservedBytes = 1024;
  const int fitting = (limits.shared_memory + kReservedBytes) / (layout.shared_bytes + kReservedBytes);
  return fitting >= 4 ? 4 : fitting >= 2 ? 2 : 1;
}

// Any smaller tile would spend most of its time on its rim.
int least_width(const MergeRange &range) {
  return static_cast<int>(vox_round_up(range.margin(0, 0) / 2 + 1, kWarp));
}
int least_height(const MergeRange &range) { return range.margin(0, 1) / 2 + 4; }

TileLayout quickest_layout(const MergeRange &range, const vox_cuda_launch &launch, const int64_t size[3]) {
  const Schedule schedule(range);
  const int key_size = key_size_of(*launch.job.plan), margin = range.margin(0, 1);
  TileLayout layout = {};
  int64_t first_byte[kMostTileNodes];
  int best[2] = {least_width(range), least_height(range)};
  double least = INFINITY;
  for (int width = best[0]; width <= 1024 || width == least_width(range); width *= 2) {
    for (int rows = least_height(range); rows < 512; rows += std::max(rows / 4, kRowsAtOnce)) {
      const int height = static_cast<int>(vox_round_up(rows + margin, kRowsAtOnce)) - margin;
      schedule.measure(layout, width, height, key_size, first_byte);
      if (layout.shared_bytes > launch.limits.shared_memory)
        break;
      const int64_t resident = resident_blocks(layout, launch.limits),
                    steps = vox_divide_up(size[0], width) * vox_divide_up(size[1], height) * size[2] *
                            launch.job.items;
      // Each warp pays for each node, and with few blocks resident their waits show.
      const double cost = (schedule.work(layout, key_size) +
                           (150.0 + 40 * range.node_count()) * 32 / static_cast<double>(resident)) *
                          (1 + 0.5 / static_cast<double>(resident)) *
                          static_cast<double>(vox_max(steps, resident * launch.limits.multiprocessors));
      if (cost < least)
        least = cost, best[0] = width, best[1] = height;
      if (height >= size[1])
        break;
    }
    if (width >= size[0])
      break;
  }
  schedule.measure(layout, best[0], best[1], key_size, first_byte);
  schedule.complete(layout, key_size, first_byte);
  return layout;
}

template <typename Pixel>
__global__ void __launch_bounds__(kMostTileThreads)
    merge_in_tiles(const __grid_constant__ TileParams<Pixel> params) {
  if (!params.gate.is_shut())
    ExtremeTile<Pixel>(params).run();
}

template <typename Pixel>
void start_tiles(const vox_cuda_launch &launch, const ExtremePass &pass, const MergeRange &range) {
  constexpr int64_t kMaskedRun = 32; // so that the work inside a small mask is shared out
  const int64_t *size = pass.job.box.size;
  TileParams<Pixel> params = {{pass, *launch.job.plan}, 0, {}, quickest_layout(range, launch, size)};
  const TileLayout &layout = params.layout;
  params.tiles_across = static_cast<unsigned>(vox_divide_up(size[0], layout.size[0]));
  params.grid.items = launch.job.items;
  const int64_t tiles = params.tiles_across * vox_divide_up(size[1], layout.size[1]);
  const int resident = resident_blocks(layout, launch.limits);
  if (pass.job.wanted.bits.words)
    params.grid.add(0, tiles, 0, size[2], vox_max(kMaskedRun, 4 * layout.warm_up));
  else
    params.grid.add_balanced(tiles, 0, size[2], layout.warm_up,
                             int64_t{resident} * launch.limits.multiprocessors);
  start(merge_in_tiles<Pixel>, launch, params.grid.blocks, kMostTileThreads / std::max(resident, 2),
        layout.shared_bytes, params, launch.job.items);
}

} // namespace

bool fits_tiles(const MergeRange &range, const vox_plan &plan, const vox_device_limits &limits) {
  const Schedule schedule(range);
  if (!schedule.is_possible)
    return false;
  TileLayout layout;
  int64_t first_byte[kMostTileNodes];
  schedule.measure(layout, least_width(range), least_height(range), key_size_of(plan), first_byte);
  return layout.shared_bytes <= limits.shared_memory;
}

void merge_tiles(const vox_cuda_launch &launch, const ExtremePass &pass, const MergeRange &range) {
  with_bits_of(launch.job.plan->input_types[0],
               [&](auto pixel) { start_tiles<decltype(pixel)>(launch, pass, range); });
}

} // namespace vox
