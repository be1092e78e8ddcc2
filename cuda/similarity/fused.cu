// Local NCC and SSIM of small windows in one kernel, in float32. A block marches a tile of both images along
// z, with x and y in shared memory and z in registers.
//
// Along each axis, a few neighbouring windows have a part in common. Their sums are taken about that part's
// mean, so little cancels, and are built outwards from it, so each part is added only once or twice.
#include "cuda/runtime/march.cuh"
#include "cuda/similarity/scores.cuh"

namespace vox {
namespace {

constexpr int kRadius = VOX_SIMILARITY_FUSED_RADIUS, kWidth = 32, kHeight = 16, kRows = 2, kSpan = 8;
constexpr int kThreads = kWidth * kHeight / kRows, kCoveredRows = kHeight + 2 * kRadius,
              kCoveredColumns = kWidth + 2 * kRadius;
constexpr int kLoads = (kCoveredRows * kCoveredColumns + kThreads - 1) / kThreads;
constexpr int kInputPitch = conflict_free_pitch<float>(kCoveredColumns), kPitch = kWidth + 1;

// A part of a window: its means, as pivots and offsets from them, and its variances and covariance.
struct Part {
  float pivot_a, pivot_b, offset_a, offset_b, variance_a, variance_b, covariance;
};

// Over some parts: the sums of their means' steps from a pivot, and of their second moments about it.
struct Sums {
  float a, b, aa, bb, ab;
};

struct alignas(8) Pivot {
  float a, b;
};

__device__ __forceinline__ Pivot pivot_near(const Part &part) {
  return {part.pivot_a + part.offset_a, part.pivot_b + part.offset_b};
}

__device__ __forceinline__ Sums operator+(const Sums &p, const Sums &q) {
  return {p.a + q.a, p.b + q.b, p.aa + q.aa, p.bb + q.bb, p.ab + q.ab};
}

__device__ __forceinline__ Sums sums_of(const Part &part, Pivot pivot) {
  const float a = (part.pivot_a - pivot.a) + part.offset_a, b = (part.pivot_b - pivot.b) + part.offset_b;
  return {a, b, fmaf(a, a, part.variance_a), fmaf(b, b, part.variance_b), fmaf(a, b, part.covariance)};
}

__device__ __forceinline__ Sums with_voxel(const Sums &sums, float a, float b) {
  return {sums.a + a, sums.b + b, fmaf(a, a, sums.aa), fmaf(b, b, sums.bb), fmaf(a, b, sums.ab)};
}

// `share` is 1 over the number of parts.
__device__ __forceinline__ Part part_of(const Sums &sums, Pivot pivot, float share) {
  const float a = sums.a * share, b = sums.b * share;
  return {pivot.a,
          pivot.b,
          a,
          b,
          fmaf(-a, sums.a, sums.aa) * share,
          fmaf(-b, sums.b, sums.bb) * share,
          fmaf(-a, sums.b, sums.ab) * share};
}

// Two of these take turns. An odd pitch lets lanes write down a column, and read along a row.
struct alignas(16) Buffer {
  float inputs[2][kCoveredRows * kInputPitch];
  float4 moments[kCoveredRows * kPitch];
  Pivot pivots[kCoveredRows * kPitch];
  float covariances[kCoveredRows * kPitch];

  __device__ __forceinline__ Part part(int cell) const {
    const float4 m = moments[cell];
    const Pivot pivot = pivots[cell];
    return {pivot.a, pivot.b, m.x, m.y, m.z, m.w, covariances[cell]};
  }
  __device__ __forceinline__ void set(int cell, const Part &part) {
    moments[cell] = make_float4(part.offset_a, part.offset_b, part.variance_a, part.variance_b);
    pivots[cell] = {part.pivot_a, part.pivot_b};
    covariances[cell] = part.covariance;
  }
};

// What the edge rule makes of the tile's columns and rows, in each image.
struct Tables {
  int64_t columns[2][kCoveredColumns], rows[2][kCoveredRows];
};

constexpr size_t kSharedBytes = 2 * sizeof(Buffer) + sizeof(Tables);
static_assert(kSharedBytes <= VOX_LEAST_SHARED_MEMORY);

struct Params {
  Source sources[2];
  vox_box box;
  int radius[3];
  float edge, depth_share, voxels;
  Scorer<float> scorer;
  Sink sink;
  Doubts doubts;
  unsigned tiles_across;
  MarchGrid grid = {};
};

// Brings a slice of both images into shared memory. Cells that the radii leave unused repeat a neighbour.
class PairLoader {
public:
  __device__ __forceinline__ PairLoader(const Params &params, BlockPlace place, Tables &tables)
      : params_(params) {
    constexpr int kEntries = kCoveredColumns + kCoveredRows;
    if (thread_index() < 2 * kEntries) {
      const int image = thread_index() / kEntries, entry = thread_index() % kEntries,
                axis = entry >= kCoveredColumns;
      const int i = axis ? entry - kCoveredColumns : entry,
                last = (axis ? kHeight : kWidth) + 2 * params.radius[axis] - 1;
      (axis ? tables.rows[image] : tables.columns[image])[i] = offset_along(
          params.sources[image], axis,
          params.box.start[axis] + (axis ? place.y : place.x) - params.radius[axis] + min(i, last));
    }
    __syncthreads();
#pragma unroll
    for (int image = 0; image < 2; ++image)
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        const int64_t offset =
            add_offsets(tables.columns[image][column_of(i)], tables.rows[image][row_of(i)]);
        offsets_[image][i] = offset == kOutsideOffset ? 0 : offset;
        outside_ |= static_cast<unsigned>(offset == kOutsideOffset) << i;
      }
  }

  __device__ __forceinline__ void fetch(int64_t z) {
#pragma unroll
    for (int image = 0; image < 2; ++image) {
      const Source &source = params_.sources[image];
      const int64_t slice = source.locate(2, z);
      is_beyond_ = slice == VOX_OUTSIDE;
      load_bits(source, source.origin() + vox_max(slice, 0) * source.stride[2] * source.bytes,
                fetched_[image], [&](int i) { return offsets_[image][i]; });
    }
  }

  // Apart from fetch, so that the work in between hides the memory's latency.
  __device__ __forceinline__ void deposit(Buffer &buffer) const {
    const unsigned outside = is_beyond_ ? ~0U : outside_;
#pragma unroll
    for (int image = 0; image < 2; ++image) {
      const vox_type type = params_.sources[image].type;
      with_decoder<float>(type, [&](auto decode, auto has_full_range) {
#pragma unroll
        for (int i = 0; i < kLoads; ++i) {
          const float sample = params_.scorer.sample(decode(fetched_[image][i]),
                                                     decltype(has_full_range)::value ? VOX_FLOAT32 : type);
          if (cell_of(i) < kCoveredRows * kCoveredColumns)
            buffer.inputs[image][row_of(i) * kInputPitch + column_of(i)] =
                outside >> i & 1 ? params_.edge : sample;
        }
      });
    }
  }

private:
  static __device__ __forceinline__ unsigned cell_of(int i) { return threadIdx.x % kThreads + i * kThreads; }
  static __device__ __forceinline__ unsigned column_of(int i) { return cell_of(i) % kCoveredColumns; }
  static __device__ __forceinline__ unsigned row_of(int i) {
    return min(cell_of(i) / kCoveredColumns, kCoveredRows - 1U);
  }

  const Params &params_;
  int64_t offsets_[2][kLoads];
  uint32_t fetched_[2][kLoads];
  unsigned outside_ = 0;
  bool is_beyond_ = false;
};

// A warp takes a span of every row, so that each of the SM's four schedulers has one to run.
template <int R>
__device__ __forceinline__ void along_x(Buffer &buffer, int row, int column) {
  constexpr int kGroup = R >= 4 ? 8 : R >= 2 ? 4 : R + 1; // windows with a voxel in common
  float a[kSpan + 2 * R], b[kSpan + 2 * R];
  read_span(a, buffer.inputs[0] + row * kInputPitch + column);
  read_span(b, buffer.inputs[1] + row * kInputPitch + column);
#pragma unroll
  for (int first = 0; first < kSpan; first += kGroup) {
    const int common = first + kGroup - 1;
    const Pivot pivot = {a[common], b[common]};
    Sums starts[kGroup], end = with_voxel({}, pivot.a * 0, pivot.b * 0); // NaN if either is not finite
    starts[kGroup - 1] = {};
#pragma unroll
    for (int k = kGroup - 2; k >= 0; --k)
      starts[k] = with_voxel(starts[k + 1], a[first + k] - pivot.a, b[first + k] - pivot.b);
#pragma unroll
    for (int i = common; i <= common + 2 * R; ++i) {
      if (i > common)
        end = with_voxel(end, a[i] - pivot.a, b[i] - pivot.b);
      const int window = i - 2 * R;
      if (window >= first)
        buffer.set(row * kPitch + column + window,
                   part_of(window == common ? end : starts[window - first] + end, pivot, 1.0F / (2 * R + 1)));
    }
  }
}

template <int R>
__device__ __forceinline__ void along_y(const Buffer &buffer, int cell, Part (&areas)[kRows]) {
  static_assert(kRows == 2);
  const Part second = buffer.part(cell + kPitch);
  if constexpr (R == 0) {
    areas[0] = buffer.part(cell);
    areas[1] = second;
  } else {
    const Pivot pivot = pivot_near(second);
    Sums common = sums_of(second, pivot);
#pragma unroll
    for (int i = 2; i <= 2 * R; ++i)
      common = common + sums_of(buffer.part(cell + i * kPitch), pivot);
#pragma unroll
    for (int k = 0; k < kRows; ++k)
      areas[k] = part_of(common + sums_of(buffer.part(cell + k * (2 * R + 1) * kPitch), pivot), pivot,
                         1.0F / (2 * R + 1));
  }
}

// Slices arrive in runs of one less than the window. A window is the end of one run and the start of the
// next, both about the earlier run's last slice. A slot holds its slice until the run is complete, and then
// the sums from there on.
template <int RadiusZ>
class DepthSums {
  static constexpr int kSlots = 2 * RadiusZ;

public:
  // A shorter run leaves the first slots idle.
  __device__ __forceinline__ explicit DepthSums(int radius)
      : first_slot_(kSlots - 2 * radius), slot_(first_slot_) {}

  // Turns the areas into the windows that they complete.
  __device__ __forceinline__ void advance(Part (&areas)[kRows], float share) {
    Sums ends[kRows];
    take_slot<0, kSlots>(areas, ends);
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      starts_[i] = starts_[i] + sums_of(areas[i], pivots_[i]);
      areas[i] = part_of(ends[i] + starts_[i], pivots_[i], share);
    }
    if (++slot_ == kSlots)
      complete_run();
  }

private:
  template <int First, int End>
  __device__ __forceinline__ void take_slot(const Part (&areas)[kRows], Sums (&ends)[kRows]) {
    if constexpr (End - First == 1) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        Part &held = slots_[First][i];
        ends[i] = {held.offset_a, held.offset_b, held.variance_a, held.variance_b, held.covariance};
        held = areas[i];
      }
      // Keeps the compiler from merging the branches into one that indexes the slots, which would leave the
      // registers.
      slot_ = in_place(First);
    } else if (slot_ < (First + End) / 2) {
      take_slot<First, (First + End) / 2>(areas, ends);
    } else {
      take_slot<(First + End) / 2, End>(areas, ends);
    }
  }

  __device__ __forceinline__ void complete_run() {
    slot_ = first_slot_;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      pivots_[i] = pivot_near(slots_[kSlots - 1][i]);
      Sums end = starts_[i] = {};
#pragma unroll
      for (int k = kSlots - 1; k >= 0; --k) {
        Part &held = slots_[k][i];
        end = end + sums_of(held, pivots_[i]);
        held = {held.pivot_a, held.pivot_b, end.a, end.b, end.aa, end.bb, end.ab};
      }
    }
  }

  int first_slot_, slot_;
  Part slots_[kSlots][kRows] = {};
  Pivot pivots_[kRows] = {};
  Sums starts_[kRows] = {};
};

template <>
class DepthSums<0> {
public:
  __device__ __forceinline__ explicit DepthSums(int /*radius*/) {}
  __device__ __forceinline__ void advance(Part (&/*areas*/)[kRows], float /*share*/) const {}
};

__device__ __forceinline__ void put_scores(const Params &params, const Part (&windows)[kRows],
                                           BlockPlace place, int64_t offset, int rows) {
  float scores[kRows];
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    const Part &w = windows[i];
    scores[i] = params.scorer.score({params.voxels, w.pivot_a, w.pivot_b, w.offset_a, w.offset_b,
                                     w.variance_a * params.voxels, w.variance_b * params.voxels,
                                     w.covariance * params.voxels});
    if (scores[i] == VOX_DOUBTFUL && i < rows)
      params.doubts.mark(place.x, place.y + i, place.z);
  }
  params.sink.store(offset, params.sink.stride[1], scores, rows);
}

// One step has three slices in hand, as in march.cuh.
template <int RadiusZ>
__global__ void __launch_bounds__(kThreads, RadiusZ ? 1 : 2)
    march_pairs(const __grid_constant__ Params params) {
  const MarchGrid::Run run = params.grid.run_of(blockIdx.x);
  const BlockPlace place = {int64_t{run.tile % params.tiles_across} * kWidth,
                            int64_t{run.tile / params.tiles_across} * kHeight, run.begin};
  const int column = thread_index() % kWidth, row = thread_index() / kWidth * kRows;
  const int valid_rows = place.x + column < params.box.size[0]
                             ? static_cast<int>(vox_min(params.box.size[1] - place.y - row, kRows))
                             : 0;
  const int warm_up = 2 * params.radius[2], steps = run.depth + warm_up;
  const int span = thread_index() / kWarp * kSpan, span_row = thread_index() % kWarp;
  const bool has_span = span < kWidth && span_row < kHeight + 2 * params.radius[1];

  Buffer *const buffers = shared_memory<Buffer>();
  PairLoader loader(params, place, *reinterpret_cast<Tables *>(buffers + 2));
  DepthSums<RadiusZ> depth(params.radius[2]);
  int64_t offset = params.sink.offset(place.x + column, place.y + row, place.z);
#pragma unroll 1
  for (int step = -kStepsAhead; step < steps; ++step) {
    Buffer &buffer = buffers[step & 1];
    if (step + kStepsAhead < steps)
      loader.fetch(params.box.start[2] + place.z + (step + kStepsAhead - params.radius[2]));
    if (has_span && step >= -1 && step + 1 < steps)
      with_constant<kRadius>(params.radius[0],
                             [&](auto radius) { along_x<radius>(buffers[~step & 1], span_row, span); });
    if (step >= 0) {
      Part parts[kRows];
      with_constant<kRadius>(params.radius[1],
                             [&](auto radius) { along_y<radius>(buffer, row * kPitch + column, parts); });
      depth.advance(parts, params.depth_share);
      if (step >= warm_up && valid_rows > 0) {
        put_scores(params, parts, {place.x + column, place.y + row, place.z + step - warm_up}, offset,
                   valid_rows);
        offset += params.sink.stride[2];
      }
    }
    if (step + kStepsAhead < steps)
      loader.deposit(buffer);
    __syncthreads();
  }
}

void launch_fused(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const vox_window &window = job.plan->window;
  const int64_t *size = job.box.size, across = vox_divide_up(size[0], kWidth);
  const int radius[3] = {static_cast<int>(window.before[0]), static_cast<int>(window.before[1]),
                         static_cast<int>(window.before[2])};
  const Scorer<float> scorer(vox_similarity_of(job.plan));
  vox_arena arena = {static_cast<char *>(launch->scratch), 0};
  Params params = {{Source(job.inputs[0], window.boundary), Source(job.inputs[1], window.boundary)},
                   job.box,
                   {radius[0], radius[1], radius[2]},
                   scorer.edge(window.value),
                   1.0F / static_cast<float>(2 * radius[2] + 1),
                   static_cast<float>((2 * radius[0] + 1) * (2 * radius[1] + 1) * (2 * radius[2] + 1)),
                   scorer,
                   Sink(job.outputs[0], job.box, launch->saw_nan),
                   Doubts(size, job.items, arena),
                   static_cast<unsigned>(across)};
  const auto kernel = radius[2] ? march_pairs<kRadius> : march_pairs<0>;
  int blocks_per_sm = 1;
  allow_shared_memory(kernel, *launch, kSharedBytes);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, kernel, kThreads, kSharedBytes);
  params.grid.items = job.items;
  params.grid.add_balanced(across * vox_divide_up(size[1], kHeight), 0, size[2], 2 * radius[2],
                           vox_max(blocks_per_sm, 1) * launch->limits.multiprocessors);
  params.doubts.clear(*launch);
  start(kernel, *launch, params.grid.blocks, kThreads, kSharedBytes, params, job.items);
  params.doubts.settle(*launch);
}

int64_t scratch(const vox_plan * /*plan*/, const vox_device_limits * /*limits*/, const int64_t size[3]) {
  vox_arena arena = {};
  const Doubts doubts(size, 1, arena);
  return arena.used;
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_similarity_fused = {
    "fused", VOX_TAKES_PLANAR_BATCH, vox::scratch, vox::launch_fused, nullptr, nullptr, nullptr};
