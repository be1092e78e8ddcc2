// The median of the smallest windows, for the pixels and layouts that staged blocks suit least. A thread
// reads its cell's keys through the cache, straight into a generated network.
#include <utility>

#include "cuda/rank/median_compiled.cuh"
#include "cuda/rank/median_strips.cuh"
#include "cuda/runtime/cells.cuh"

namespace vox {
namespace {

struct Params {
  MedianJob job;
  Cells cells;
};

// A cell is Stack of the network's tiles, one below the other.
template <int Index, int Stack>
struct CellShape {
  using Network = CompiledNetwork<Index>;
  static constexpr __host__ __device__ int window(int axis) { return Network::shape().window[axis]; }
  static constexpr __host__ __device__ int size(int axis) {
    return Network::shape().tile[axis] + (axis == 1) * (Stack - 1) * Network::shape().tile[1];
  }
  static constexpr __host__ __device__ int read(int axis) { return size(axis) + window(axis) - 1; }
  static constexpr __host__ __device__ int key_at(int x, int y, int z) {
    return (z * read(1) + y) * read(0) + x;
  }
  static constexpr __host__ __device__ int median_at(int x, int y, int z) {
    return (z * size(1) + y) * size(0) + x;
  }
  static constexpr __host__ __device__ int place(int i, int axis, int width, int height) {
    return axis == 0 ? i % width : axis == 1 ? i / width % height : i / width / height;
  }
  static constexpr __host__ __device__ int key_place(int i, int axis) {
    return place(i, axis, read(0), read(1));
  }
  static constexpr __host__ __device__ int median_place(int i, int axis) {
    return place(i, axis, size(0), size(1));
  }
  // A bit for each key of a median's window.
  static constexpr __host__ __device__ uint64_t window_of(int median) {
    uint64_t bits = 0;
    for (int z = 0; z < window(2); ++z)
      for (int y = 0; y < window(1); ++y)
        bits |= ((uint64_t{1} << window(0)) - 1)
                << key_at(median_place(median, 0), median_place(median, 1) + y, median_place(median, 2) + z);
    return bits;
  }
};

template <typename Bits, typename Shape>
struct TileOfCell {
  using Key = Bits;
  const Key *keys;
  Key *medians;

  static __device__ __forceinline__ Key lower(Key a, Key b) { return a < b ? a : b; }
  static __device__ __forceinline__ Key higher(Key a, Key b) { return a < b ? b : a; }
  static __device__ __forceinline__ Key other(Key /*low*/, Key a, Key b) { return higher(a, b); }
  __device__ __forceinline__ Key load(int x, int y, int z) const { return keys[Shape::key_at(x, y, z)]; }
  __device__ __forceinline__ void store(int x, int y, int z, Key key) const {
    medians[Shape::median_at(x, y, z)] = key;
  }
};

template <typename Shape, typename Key, int N>
__device__ __forceinline__ void load_cell(const MedianJob &job, const Cell &cell, Key (&pixels)[N]) {
  const Source &source = job.source;
  const auto first = [&](int axis) { return job.box.start[axis] + cell.at[axis] - Shape::window(axis) / 2; };
  int columns[Shape::read(0)], rows[Shape::read(1)];
  int64_t slices[Shape::read(2)];
  const unsigned outside[3] = {locate_run(source, 0, first(0), columns),
                               locate_run(source, 1, first(1), rows),
                               locate_run(source, 2, first(2), slices)};
  const auto in_slice = [&](int i) { return rows[Shape::key_place(i, 1)] + columns[Shape::key_place(i, 0)]; };
  const int64_t image = cell.item * source.item_stride;
  if constexpr (sizeof(Key) == 8) {
#pragma unroll
    for (int i = 0; i < N; ++i)
      pixels[i] = __ldg(source.voxels<Key>() + (image + slices[Shape::key_place(i, 2)]) + in_slice(i));
  } else {
    static_assert(Shape::read(2) == 1);
    load_bits(source, source.origin() + (image + slices[0]) * source.bytes, pixels, in_slice);
  }
  if (outside[0] | outside[1] | outside[2]) {
#pragma unroll
    for (int i = 0; i < N; ++i)
      if ((outside[0] >> Shape::key_place(i, 0) | outside[1] >> Shape::key_place(i, 1) |
           outside[2] >> Shape::key_place(i, 2)) &
          1)
        pixels[i] = static_cast<Key>(job.outside);
  }
}

// Returns a bit for each NaN.
template <typename Key, int N>
__device__ __forceinline__ uint64_t make_keys(const MedianJob &job, Key (&pixels)[N]) {
  static_assert(N <= 64);
  bool holds_nan = false;
#pragma unroll
  for (int i = 0; i < N; ++i)
    holds_nan |= job.is_nan(pixels[i]);
  uint64_t nans = 0;
  if (holds_nan) {
#pragma unroll
    for (int i = 0; i < N; ++i)
      nans |= uint64_t{job.is_nan(pixels[i])} << i;
  }
#pragma unroll
  for (int i = 0; i < N; ++i)
    pixels[i] = job.key_of(pixels[i]);
  return nans;
}

template <typename Shape, typename Key, int N>
__device__ __forceinline__ void store_cell(const MedianJob &job, const Cell &cell, const Key (&pixels)[N]) {
  const Sink &sink = job.sink;
  const int64_t first = sink.offset(cell.at[0], cell.at[1], cell.at[2]) + cell.item * sink.item_stride;
  const auto left = [&](int axis) {
    return static_cast<int>(vox_min(job.box.size[axis] - cell.at[axis], Shape::size(axis)));
  };
  const int width = left(0), height = left(1), depth = left(2);
  const auto for_each = [&](auto store) {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const int x = Shape::median_place(i, 0), y = Shape::median_place(i, 1), z = Shape::median_place(i, 2);
      if ((x == 0 || x < width) && y < height && (z == 0 || z < depth))
        store(first + x * sink.stride[0] + y * sink.stride[1] + z * sink.stride[2], pixels[i]);
    }
  };
  const auto store_as = [&](auto type) {
    for_each([&](int64_t at, Key pixel) {
      static_cast<decltype(type) *>(sink.data)[at] = static_cast<decltype(type)>(pixel);
    });
  };
  if (sink.type != job.source.type)
    for_each([&](int64_t at, Key pixel) { job.store(at, pixel); });
  else if (sizeof(Key) == 8 || sink.bytes == 4)
    store_as(Key{});
  else if (sink.bytes == 2)
    store_as(uint16_t{});
  else
    store_as(uint8_t{});
}

template <typename Key, typename Shape>
__global__ void __launch_bounds__(Cells::kThreads) filter_cells(const __grid_constant__ Params params) {
  constexpr int kOutputs = Shape::size(0) * Shape::size(1) * Shape::size(2),
                kTileRows = Shape::Network::shape().tile[1];
  const MedianJob &job = params.job;
  Cell cell;
  if (!params.cells.find(cell))
    return;
  Key keys[Shape::read(0) * Shape::read(1) * Shape::read(2)], medians[kOutputs];
  load_cell<Shape>(job, cell, keys);
  const uint64_t nans = make_keys(job, keys);
#pragma unroll
  for (int y = 0; y < Shape::size(1); y += kTileRows)
    Shape::Network::run(
        TileOfCell<Key, Shape>{keys + Shape::key_at(0, y, 0), medians + Shape::median_at(0, y, 0)});
#pragma unroll
  for (int i = 0; i < kOutputs; ++i)
    medians[i] = nans & Shape::window_of(i) ? static_cast<Key>(job.nan) : job.pixel_of(medians[i]);
  store_cell<Shape>(job, cell, medians);
}

template <typename Key, typename Shape>
void start_cells(const vox_cuda_launch &launch) {
  const int size[3] = {Shape::size(0), Shape::size(1), Shape::size(2)};
  const Params params = {{launch, size}, {launch.job, size[0], size[1], size[2]}};
  start(filter_cells<Key, Shape>, launch, params.cells.blocks(), Cells::kThreads, 0, params);
}

template <int Index>
void start_if_chosen(const vox_cuda_launch &launch) {
  using Shape = CellShape<Index, 1>;
  constexpr int kWindow = Shape::window(0) * Shape::window(1) * Shape::window(2);
  if constexpr (kWindow > 9 && kWindow <= VOX_CUDA_WIDE_WINDOW)
    if (rank_operation(*launch.job.plan).cuda.compiled == Index)
      start_cells<uint64_t, Shape>(launch);
}

template <int... Indices>
void start_chosen(const vox_cuda_launch &launch, std::integer_sequence<int, Indices...> /*all*/) {
  (start_if_chosen<Indices>(launch), ...);
}

void launch_wide(const vox_cuda_launch *launch) {
  start_chosen(*launch, std::make_integer_sequence<int, VOX_CUDA_NETWORKS>());
}

void launch_3x3(const vox_cuda_launch *launch) {
  using Shape = CellShape<VOX_CUDA_NETWORKS, 4>;
  constexpr int64_t kWideEnoughToStage = 256;
  const vox_job &job = launch->job;
  if (job.inputs[0].type == VOX_FLOAT64)
    return start_cells<uint64_t, Shape>(*launch);
  if (filter_in_strips(*launch))
    return;
  if (job.box.size[0] >= kWideEnoughToStage && !vox_view_interleaves(&job.inputs[0]) &&
      !vox_view_interleaves(&job.outputs[0]))
    return vox_cuda_median_network.launch(launch);
  start_cells<uint32_t, Shape>(*launch);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_median_3x3 = {
    "network", VOX_TAKES_ANY_BATCH, vox::no_scratch, vox::launch_3x3, &vox_cuda_ranks, nullptr, nullptr};
const vox_cuda_method vox_cuda_median_wide_network = {
    "network", VOX_TAKES_ANY_BATCH, vox::no_scratch, vox::launch_wide, &vox_cuda_ranks, nullptr, nullptr};
