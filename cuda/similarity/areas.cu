// Local NCC and SSIM in float32, where the fused kernel cannot take the window or its mask. A block merges a
// tile of one slice along x and y in shared memory, and a second kernel merges those areas along z.
#include "cuda/runtime/lines.cuh"
#include "cuda/similarity/counted.cuh"

namespace vox {
namespace {

using S = Scorer<float>;
using Pair = S::Pair;

constexpr int kThreads = 256, kWidth = 32, kPitch = kWidth + 1, kGroup = 4, kLoads = 8;
// No sample is this faint.
constexpr float kUncounted = 0x1p-100F;

// Calls put with kGroup neighbouring windows. Where they have parts in common, those are merged only once.
template <typename PartAt, typename Put>
__device__ __forceinline__ void merge_group(int radius, PartAt part_at, Put put) {
  Pair windows[kGroup];
  if (2 * radius + 1 < kGroup) {
#pragma unroll
    for (int k = 0; k < kGroup; ++k) {
      windows[k] = part_at(k);
      if (radius > 0)
        windows[k] = S::merge(S::merge(windows[k], part_at(k + 1)), part_at(k + 2));
    }
  } else {
    Pair merged = S::merge(part_at(kGroup - 1), part_at(kGroup));
#pragma unroll 1
    for (int i = kGroup + 1; i < 2 * radius; i += 2)
      merged = S::merge(merged, S::merge(part_at(i), part_at(i + 1)));
    windows[kGroup - 1] = merged;
#pragma unroll
    for (int k = kGroup - 2; k >= 0; --k)
      windows[k] = S::merge(windows[k + 1], part_at(k));
#pragma unroll
    for (int k = 1; k < kGroup; ++k) {
      merged = k == 1 ? part_at(2 * radius + k) : S::merge(merged, part_at(2 * radius + k));
      windows[k] = S::merge(windows[k], merged);
    }
  }
#pragma unroll
  for (int k = 0; k < kGroup; ++k)
    put(k, windows[k]);
}

struct alignas(8) Samples {
  float a, b;
};

// A tile with its halo. Odd pitches let lanes go down a column.
struct AreaTile {
  int height, columns, rows;

  __host__ __device__ int sample_pitch() const { return columns + 1; }
  // The two halves of each pair after x, and then the samples.
  __host__ __device__ int half_cells() const { return rows * kPitch; }
  size_t bytes() const { return 2 * half_cells() * sizeof(float4) + rows * sample_pitch() * sizeof(Samples); }
};

struct Params {
  Scores<float> scores;
  Sweep sweep;   // along z, over groups of windows
  vox_box areas; // the box of those
  Dense dense;
  Stored<float> *stored; // null if the areas are the windows
  int radius[3];
  float edge, edge_count; // of a voxel beyond a constant or a cropped edge
  AreaTile tile;
  unsigned tiles_across, tiles_down;
};

// `table` is shared memory for what the edge rule makes of the tile's columns and rows, in each input.
__device__ __forceinline__ void load_tile(const Params &params, const int64_t (&corner)[3], int64_t *table,
                                          Samples *samples) {
  const Inputs &inputs = params.scores.inputs;
  const AreaTile &tile = params.tile;
  const int entries = tile.columns + tile.rows, cells = tile.columns * tile.rows;
  for (int i = thread_index(); i < 3 * entries; i += kThreads) {
    const Source &source = inputs.sources[i / entries];
    const int entry = i % entries, axis = entry >= tile.columns;
    const int64_t first =
        params.areas.start[axis] + (axis ? corner[1] - tile.columns : corner[0]) - params.radius[axis];
    table[i] = add_offsets(offset_along(source, axis, first + entry),
                           axis ? offset_along(source, 2, params.areas.start[2] + corner[2]) : 0);
  }
  __syncthreads();
  const int reciprocal = (1 << 19) / tile.columns + 1; // exact for a tile's cells
  for (int first = thread_index(); first < cells; first += kLoads * kThreads) {
    const auto cell_of = [&](int i) { return min(first + i * kThreads, cells - 1); };
    const auto row_of = [&](int i) { return cell_of(i) * reciprocal >> 19; };
    const auto offset_in = [&](int input, int i) {
      const int64_t *own = table + input * entries;
      return add_offsets(own[cell_of(i) - row_of(i) * tile.columns], own[tile.columns + row_of(i)]);
    };
    unsigned beyond = 0, left_out = 0;
    const auto load = [&](int input, float(&values)[kLoads]) {
      const Source &source = inputs.sources[input];
      int64_t offsets[kLoads];
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        offsets[i] = offset_in(input, i);
        beyond |= static_cast<unsigned>(offsets[i] == kOutsideOffset) << i;
        offsets[i] = offsets[i] == kOutsideOffset ? 0 : offsets[i];
      }
      if (input == 2 && source.type == VOX_FLOAT64) {
#pragma unroll
        for (int i = 0; i < kLoads; ++i)
          values[i] = source.voxels<double>()[offsets[i]] > 0;
      } else {
        load_voxels(source, 0, values, [&](int i) { return offsets[i]; });
      }
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        const bool is_out = input == 2 ? !(values[i] > 0)
                                       : Inputs::is_missing(input ? inputs.other : inputs.counted, source,
                                                            offsets[i], values[i]);
        left_out |= static_cast<unsigned>(is_out) << i;
      }
    };
    float a[kLoads], b[kLoads];
    if (inputs.counted.has_mask)
      load(2, a);
    load(0, a);
    load(1, b);
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      const S &scorer = params.scores.scorer;
      Samples own = {left_out >> i & 1 ? kUncounted : scorer.sample(a[i], inputs.sources[0].type),
                     scorer.sample(b[i], inputs.sources[1].type)};
      if (beyond >> i & 1)
        own = {params.edge_count > 0 ? params.edge : kUncounted, params.edge};
      if (first + i * kThreads < cells)
        samples[cell_of(i) + row_of(i)] = own;
    }
  }
  __syncthreads();
}

__global__ void __launch_bounds__(kThreads, 2) merge_areas(const __grid_constant__ Params params) {
  const AreaTile &tile = params.tile;
  const unsigned band = blockIdx.x / params.tiles_across;
  const int64_t corner[3] = {int64_t{blockIdx.x % params.tiles_across} * kWidth,
                             int64_t{band % params.tiles_down} * tile.height, band / params.tiles_down};
  float4 *const halves = shared_memory<float4>();
  auto *const samples = reinterpret_cast<Samples *>(halves + 2 * tile.half_cells());
  load_tile(params, corner, shared_memory<int64_t>(), samples);

  for (int task = thread_index(); task < tile.rows * (kWidth / kGroup); task += kThreads) {
    const int row = task % tile.rows, column = task / tile.rows * kGroup;
    const Samples *const first = samples + row * tile.sample_pitch() + column;
    float4 *const runs = halves + row * kPitch + column;
    merge_group(
        params.radius[0],
        [&](int i) {
          const Samples own = first[i];
          return S::level(own.a != kUncounted, own.a, own.b);
        },
        [&](int k, const Pair &run) {
          runs[k] = make_float4(run.count, run.pivot_a, run.pivot_b, run.offset_a);
          runs[tile.half_cells() + k] = make_float4(run.offset_b, run.spread_a, run.spread_b, run.shared);
        });
  }
  __syncthreads();

  const int column = thread_index() % kWidth, row = thread_index() / kWidth * kGroup;
  const int64_t x = corner[0] + column, y = corner[1] + row;
  if (row >= tile.height || x >= params.areas.size[0])
    return;
  const float4 *const runs = halves + row * kPitch + column;
  merge_group(
      params.radius[1],
      [&](int i) {
        const float4 p = runs[i * kPitch], q = runs[tile.half_cells() + i * kPitch];
        return Pair{p.x, p.y, p.z, p.w, q.x, q.y, q.z, q.w};
      },
      [&](int k, const Pair &area) {
        if (y + k >= params.areas.size[1])
          return;
        if (params.stored)
          params.stored[params.dense.at(x, y + k, corner[2])] = {area};
        else
          params.scores.put(x, y + k, corner[2], area);
      });
}

__global__ void __launch_bounds__(kSweepThreads, 2) merge_depths(const __grid_constant__ Params params) {
  const Source &image = params.scores.inputs.sources[0];
  const vox_box &box = params.scores.box;
  const vox_axis held = {params.areas.start[2], params.areas.size[2], image.axis[2].extent};
  params.sweep.run([&](int64_t x, int64_t y, int64_t group) {
    const int64_t z = group * kGroup, first = box.start[2] + z - params.radius[2];
    const Stored<float> *const column = params.stored + params.dense.at(x, y, 0);
    const auto area_at = [&](int64_t place) {
      const Stored<float> area = column[place * params.dense.slice];
      return area.pair;
    };
    const auto put = [&](int k, const Pair &window) {
      if (z + k < box.size[2])
        params.scores.put(x, y, z + k, window);
    };
    // With no edge to look out for, the loads can all be in flight at once.
    if (first >= held.start && first + 2 * params.radius[2] + kGroup <= held.start + held.size)
      return merge_group(
          params.radius[2], [&](int i) { return area_at(first - held.start + i); }, put);
    const auto beyond =
        params.edge_count * static_cast<float>((2 * params.radius[0] + 1) * (2 * params.radius[1] + 1));
    merge_group(
        params.radius[2],
        [&](int i) {
          const int64_t place = locate_beyond(first + i, held, image.boundary);
          return place == VOX_OUTSIDE ? S::level(beyond, params.edge, params.edge) : area_at(place);
        },
        put);
  });
}

struct Buffers {
  Doubts doubts;
  Stored<float> *stored = nullptr;

  Buffers(const vox_plan &plan, const int64_t size[3], int64_t slices, int64_t items, vox_arena &arena)
      : doubts(size, items, arena) {
    if (plan.window.before[2] > 0)
      stored = static_cast<Stored<float> *>(
          vox_arena_take(&arena, size[0] * size[1] * slices * items, sizeof *stored));
  }
};

// The tallest that the card and the box have room for.
AreaTile tile_for(const vox_cuda_launch &launch, const int radius[3]) {
  constexpr int kLowest = 8;
  for (int height = kThreads / kWidth * kGroup;; height /= 2) {
    const AreaTile tile = {height, kWidth + 2 * radius[0], height + 2 * radius[1]};
    if (height == kLowest || (tile.bytes() <= static_cast<size_t>(launch.limits.shared_memory) &&
                              height < 2 * launch.job.box.size[1]))
      return tile;
  }
}

void launch_areas(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const vox_window &window = job.plan->window;
  const int radius[3] = {static_cast<int>(window.before[0]), static_cast<int>(window.before[1]),
                         static_cast<int>(window.before[2])};
  const vox_box areas = after_pass(after_pass(staged_box(job), job.box, 0), job.box, 1);
  vox_box groups = job.box;
  groups.size[2] = vox_divide_up(groups.size[2], kGroup);
  vox_arena arena = {static_cast<char *>(launch->scratch), 0};
  const Buffers buffers(*job.plan, job.box.size, areas.size[2], job.items, arena);
  const Scores<float> scores(*launch, buffers.doubts);
  const AreaTile tile = tile_for(*launch, radius);
  const int64_t across = vox_divide_up(areas.size[0], kWidth),
                down = vox_divide_up(areas.size[1], tile.height);
  const Params params = {scores,
                         Sweep(groups, 1),
                         areas,
                         Dense(areas.size),
                         buffers.stored,
                         {radius[0], radius[1], radius[2]},
                         scores.scorer.edge(window.value),
                         window.boundary == VOX_BOUNDARY_CONSTANT ? 1.0F : 0.0F,
                         tile,
                         static_cast<unsigned>(across),
                         static_cast<unsigned>(down)};
  buffers.doubts.clear(*launch);
  start(merge_areas, *launch, across * down * areas.size[2], kThreads, tile.bytes(), params, job.items);
  if (buffers.stored)
    params.sweep.start(merge_depths, *launch, params);
  buffers.doubts.settle(*launch);
}

int64_t scratch(const vox_plan *plan, const vox_device_limits * /*limits*/, const int64_t size[3]) {
  vox_arena arena = {};
  const Buffers buffers(*plan, size, largest_staged_box(*plan, size).size[2], 1, arena);
  return arena.used;
}

// A thinner band would mostly repeat its neighbours' areas.
int64_t block_size(const vox_plan *plan, const vox_device_limits * /*limits*/, int axis) {
  return 2 * vox_window_width(&plan->window, axis) - 1;
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_similarity_areas = {
    "areas", VOX_TAKES_PLANAR_BATCH, vox::scratch, vox::launch_areas, nullptr, vox::block_size, nullptr};
