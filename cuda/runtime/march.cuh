// The frame of the fused kernels. A block takes a tile of x and y and marches along z: x and y pass through
// shared memory and z stays in registers, so each voxel is read from memory once and there is no z pass.
//
// With no window along z and few slices, it marches along y instead, and a "slice" is its tile's next rows.
//
// One step has three slices in hand, which leaves one barrier a slice: the next but one is on its way from
// memory, the next is filtered along x, and this one along y and z.
#ifndef VOX_CUDA_RUNTIME_MARCH_CUH
#define VOX_CUDA_RUNTIME_MARCH_CUH

#include "cuda/runtime/march_grid.cuh"
#include "cuda/runtime/sink.cuh"
#include "cuda/runtime/source.cuh"

namespace vox {

// A thread has Rows outputs below each other, and filters Span neighbours at a time along x.
// A row may hold the interleaved Colours of a batch as if they were one image, whose neighbours lie that far
// apart.
template <int Width, int Height, int Rows, int Span, int BlocksPerSm, int Colours = 1>
struct Tile {
  static constexpr int kColours = Colours;
  static constexpr int kWidth = Width, kHeight = Height, kRows = Rows, kSpan = Span;
  static constexpr int kThreads = Width * Height / Rows, kBlocksPerSm = BlocksPerSm;

  static int64_t area_to_cover(const vox_box &box) {
    return vox_round_up(box.size[0], Width) * vox_round_up(box.size[1], Height);
  }
};

// A nearly empty tile takes as long as a full one, but small tiles read more halo.
template <typename Small, typename Large>
bool fits_better(const vox_box &box) {
  return Small::area_to_cover(box) * 11 < Large::area_to_cover(box) * 10;
}

struct March {
  Source source;
  vox_box box;
  int radius[3];
  float value; // beyond a constant edge
  double exact_value;
  int rows_a_step = 0; // 0 when the steps are along z
  unsigned tiles_across = 0;
  MarchGrid grid = {};

  __host__ __device__ int64_t step_in(const int64_t (&stride)[3]) const {
    return rows_a_step ? rows_a_step * stride[1] : stride[2];
  }
};

// The part of the image that a block computes, from the first voxel of the box.
struct BlockPlace {
  int64_t x, y, z;
};

// An odd number of 16-byte words, so that eight lanes reading eight rows meet no bank twice.
template <typename Real>
constexpr int conflict_free_pitch(int count) {
  constexpr int kWord = 16 / sizeof(Real);
  return (count + kWord - 1) / (2 * kWord) * (2 * kWord) + kWord;
}

constexpr int kStepsAhead = 2;
constexpr int64_t kRepeatedSlice = kOutsideOffset + 1;

template <typename Filter>
struct MarchLayout : Filter::Tile {
  using T = typename Filter::Tile;
  using Real = typename Filter::Real;
  static constexpr int kTileRows = T::kHeight + 2 * Filter::kRadius;
  static constexpr int kInputPitch = conflict_free_pitch<Real>(T::kWidth + 2 * Filter::kRadius * T::kColours);
  static constexpr int kLoads = (kTileRows * kInputPitch + T::kThreads - 1) / T::kThreads;
  static constexpr int kInputCells = kLoads * T::kThreads;
  static constexpr int kPitch = conflict_free_pitch<Real>(T::kWidth);
  static constexpr int kChannelCells = kTileRows * kPitch;
  static constexpr int kBufferCells = kInputCells + Filter::kChannels * kChannelCells;
  static constexpr size_t kSharedBytes =
      2 * kBufferCells * sizeof(Real) + (kMostSteps + kStepsAhead) * sizeof(int64_t);
};

// Keeps the compiler from computing with a value ahead of the loop, where the results would take registers.
__device__ __forceinline__ int in_place(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

// Brings a tile and its halo into shared memory. The edge rule is applied once, to the offsets. A march in
// float64 reads only that type.
template <typename Layout>
class TileLoader {
  using Real = typename Layout::Real;
  static constexpr bool kInFloat = std::is_same_v<Real, float>;

public:
  // `table` is shared memory that nothing else uses before the second barrier.
  __device__ __forceinline__ TileLoader(const March &march, BlockPlace place, int *table) : march_(march) {
    const Source &source = march.source;
    constexpr int kColours = Layout::kColours;
    const int columns = Layout::kWidth + 2 * march.radius[0] * kColours,
              rows = Layout::kHeight + 2 * march.radius[1];
    for (int i = thread_index(); i < columns + rows; i += Layout::kThreads) {
      const int axis = i >= columns;
      const int64_t index = axis ? place.y - columns + i : (place.x + i) / kColours,
                    colour = axis ? 0 : (place.x + i) % kColours;
      const int64_t at = source.locate(axis, march.box.start[axis] - march.radius[axis] + index);
      table[i] = at == VOX_OUTSIDE ? INT32_MIN
                                   : static_cast<int>(at * source.stride[axis] + colour * source.item_stride);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < Layout::kLoads; ++i) {
      // Cells that the radii leave unused repeat a neighbour, which is cheaper than skipping them.
      const int cell = thread_index() + i * Layout::kThreads;
      const int column = table[min(cell % Layout::kInputPitch, columns - 1)];
      const int row = table[columns + min(cell / Layout::kInputPitch, rows - 1)];
      const bool outside = column == INT32_MIN || row == INT32_MIN;
      offsets_[i] = outside ? 0 : column + row;
      outside_ |= static_cast<unsigned>(outside) << i;
    }
  }

  __device__ __forceinline__ void fetch(int64_t slice_bytes) {
    const char *slice = march_.source.origin() + slice_bytes;
    if constexpr (kInFloat) {
      load_bits(march_.source, slice, fetched_, [&](int i) { return in_place(offsets_[i]); });
    } else {
#pragma unroll
      for (int i = 0; i < Layout::kLoads; ++i)
        fetched_[i] = __ldg(reinterpret_cast<const double *>(slice) + in_place(offsets_[i]));
    }
  }

  // Apart from fetch, so that the filtering in between hides the memory's latency. inspect sees each value
  // that may be extreme.
  template <typename Inspect>
  __device__ __forceinline__ void deposit(Real *input, Inspect inspect) const {
    Real *const cells = input + thread_index();
    const auto put = [&](auto decode, auto has_full_range) {
#pragma unroll
      for (int i = 0; i < Layout::kLoads; ++i) {
        const Real value = cells[i * Layout::kThreads] = decode(fetched_[i]);
        if (decltype(has_full_range)::value)
          inspect(value);
      }
    };
    if constexpr (kInFloat)
      with_decoder<float>(march_.source.type, put);
    else
      put([](double value) { return value; }, std::true_type{});
#pragma unroll 1
    for (unsigned rest = outside_; rest; rest &= rest - 1)
      cells[(__ffs(static_cast<int>(rest)) - 1) * Layout::kThreads] =
          kInFloat ? march_.value : static_cast<Real>(march_.exact_value);
  }

private:
  static_assert(Layout::kLoads <= 32);

  const March &march_;
  int offsets_[Layout::kLoads];
  std::conditional_t<kInFloat, uint32_t, double> fetched_[Layout::kLoads];
  unsigned outside_ = 0;
};

template <typename Real>
struct alignas(16) Word {
  static constexpr int kSize = 16 / sizeof(Real);
  Real values[kSize];
};

template <typename Real, int N>
__device__ __forceinline__ void read_span(Real (&values)[N], const Real *from) {
#pragma unroll
  for (int i = 0; i < N; i += Word<Real>::kSize) {
    const Word<Real> word = *reinterpret_cast<const Word<Real> *>(from + i);
#pragma unroll
    for (int k = 0; k < Word<Real>::kSize && i + k < N; ++k)
      values[i + k] = word.values[k];
  }
}

template <typename Real, int N>
__device__ __forceinline__ void write_span(Real *to, const Real (&values)[N]) {
#pragma unroll
  for (int i = 0; i < N; i += Word<Real>::kSize) {
    Word<Real> word;
#pragma unroll
    for (int k = 0; k < Word<Real>::kSize; ++k)
      word.values[k] = values[i + k];
    *reinterpret_cast<Word<Real> *>(to + i) = word;
  }
}

template <typename Filter>
__device__ __forceinline__ void filter_rows(const Filter &filter, const March &march,
                                            typename Filter::Real *buffer) {
  using Layout = MarchLayout<Filter>;
  constexpr unsigned kSpans = Layout::kWidth / Layout::kSpan;
  static_assert(Layout::kThreads % (8 * kSpans) == 0);
  const int column = thread_index() / 8 % kSpans * Layout::kSpan;
  with_constant<Filter::kRadius>(march.radius[0], [&](auto radius) {
#pragma unroll 1
    for (int row = thread_index() / (8 * kSpans) * 8 + thread_index() % 8;
         row < Layout::kHeight + 2 * march.radius[1]; row += Layout::kThreads / kSpans) {
      typename Filter::Real values[Layout::kSpan + 2 * radius * Layout::kColours],
          results[Filter::kChannels][Layout::kSpan];
      read_span(values, buffer + row * Layout::kInputPitch + column);
      filter.template along_x<radius>(values, results, column);
#pragma unroll
      for (int channel = 0; channel < Filter::kChannels; ++channel)
        write_span(buffer + Layout::kInputCells + channel * Layout::kChannelCells + row * Layout::kPitch +
                       column,
                   results[channel]);
    }
  });
}

// The byte offset of each step's slice. One that the edge rule repeats may be filtered along x and y only
// once.
template <bool ReusesSlices>
__device__ __forceinline__ void list_slices(const March &march, int64_t first, int steps, int64_t *slices) {
  const Source &source = march.source;
  for (int step = thread_index(); step < steps + kStepsAhead; step += thread_count()) {
    const bool along_z = march.rows_a_step == 0;
    const int64_t at = source.locate(2, first + (along_z ? step : 0));
    const int64_t down = int64_t{step} * march.rows_a_step * source.stride[1];
    const bool repeated =
        step >= steps || (ReusesSlices && along_z && step > 0 && at == source.locate(2, first + step - 1));
    slices[step] = repeated            ? kRepeatedSlice
                   : at == VOX_OUTSIDE ? kOutsideOffset
                                       : (at * source.stride[2] + down) * source.bytes;
  }
}

enum class Slice { kRepeated, kNew, kOutside };

// A Filter has a Real, kRadius (the most along x and y), kChannels (the values that a voxel has after x),
// kReusesSlices, a Tile, Params with `march` and set_output_steps(), and the steps used here.
template <typename Filter>
__global__ void __launch_bounds__(Filter::Tile::kThreads, Filter::Tile::kBlocksPerSm)
    march_along_z(const __grid_constant__ typename Filter::Params params) {
  using Layout = MarchLayout<Filter>;
  using Real = typename Filter::Real;
  const March &march = params.march;
  const MarchGrid::Run run = march.grid.run_of(blockIdx.x);
  const int64_t across = run.tile / march.tiles_across;
  const BlockPlace place = {int64_t{run.tile % march.tiles_across} * Layout::kWidth,
                            (march.rows_a_step ? run.begin : across) * Layout::kHeight,
                            march.rows_a_step ? across : run.begin};
  const int column = thread_index() % Layout::kWidth, row = thread_index() / Layout::kWidth * Layout::kRows;
  const int valid_rows = place.x + column < march.box.size[0]
                             ? static_cast<int>(vox_min(march.box.size[1] - place.y - row, Layout::kRows))
                             : 0;
  const int warm_up = 2 * march.radius[2], steps = run.depth + warm_up;

  Real *const buffers = shared_memory<Real>();
  int64_t *const slices = reinterpret_cast<int64_t *>(buffers + 2 * Layout::kBufferCells);
  list_slices<Filter::kReusesSlices>(march, march.box.start[2] + place.z - march.radius[2], steps, slices);
  TileLoader<Layout> loader(march, place, reinterpret_cast<int *>(buffers + Layout::kInputCells));
  Filter filter(params, place, column, row);
  Slice current = Slice::kRepeated, next = Slice::kRepeated;
#pragma unroll 1
  for (int step = -kStepsAhead; step < steps; ++step) {
    Real *const this_buffer = buffers + (step & 1) * Layout::kBufferCells;
    const int64_t slice = slices[step + kStepsAhead];
    const Slice incoming = slice > kRepeatedSlice    ? Slice::kNew
                           : slice == kRepeatedSlice ? Slice::kRepeated
                                                     : Slice::kOutside;
    if (incoming == Slice::kNew)
      loader.fetch(slice);
    if (next == Slice::kNew)
      filter_rows(filter, march, buffers + (~step & 1) * Layout::kBufferCells);
    if (current == Slice::kNew) {
      const Real *rows = this_buffer + Layout::kInputCells + row * Layout::kPitch + column;
      with_constant<Filter::kRadius>(march.radius[1],
                                     [&](auto radius) { filter.template along_y<radius>(rows); });
    } else if (current == Slice::kOutside || !Filter::kReusesSlices) {
      filter.take_outside_slice();
    }
    filter.along_z(step - warm_up, step >= warm_up ? valid_rows : 0);
    if (incoming == Slice::kNew)
      loader.deposit(this_buffer, [&](Real sample) { filter.inspect(sample); });
    __syncthreads();
    current = next;
    next = incoming;
  }
  filter.finish(place, column, row, run.depth, valid_rows);
}

inline void deal_out(March &march, int tile_width, int tile_height, int64_t resident_blocks) {
  const int64_t *size = march.box.size, across = vox_divide_up(size[0], tile_width),
                down = vox_divide_up(size[1], tile_height);
  march.tiles_across = static_cast<unsigned>(across);
  // A block applies the edge rule along y only once, so it goes down only through whole tiles that need none.
  const vox_axis &held = march.source.axis[1];
  const int64_t above = march.box.start[1] - held.start - march.radius[1];
  const int64_t begin = vox_divide_up(vox_max(-above, 0), tile_height);
  const int64_t end = vox_min(size[1], held.size - above - 2 * march.radius[1]) / tile_height;
  if (march.radius[2] > 0 || end - begin <= 4 * size[2])
    return march.grid.add_balanced(across * down, 0, size[2], 2 * march.radius[2], resident_blocks);
  march.rows_a_step = tile_height;
  march.grid.add_balanced(across * size[2], begin, end, 0, resident_blocks);
  march.grid.add(0, across * size[2], 0, begin, 1);
  march.grid.add(0, across * size[2], end, down, 1);
}

inline March make_march(const Source &source, const vox_box &box, const int64_t radius[3], double value) {
  return {source,
          box,
          {static_cast<int>(radius[0]), static_cast<int>(radius[1]), static_cast<int>(radius[2])},
          static_cast<float>(value),
          value};
}

template <typename Filter>
void start_march(const vox_cuda_launch &launch, typename Filter::Params params) {
  using Layout = MarchLayout<Filter>;
  const auto kernel = march_along_z<Filter>;
  int blocks_per_sm = 1;
  allow_shared_memory(kernel, launch, Layout::kSharedBytes);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, kernel, Layout::kThreads,
                                                Layout::kSharedBytes);
  params.march.grid.items = launch.job.items / Layout::kColours;
  params.march.box.size[0] *= Layout::kColours;
  deal_out(params.march, Layout::kWidth, Layout::kHeight,
           vox_max(blocks_per_sm, 1) * launch.limits.multiprocessors);
  params.set_output_steps();
  start(kernel, launch, params.march.grid.blocks, Layout::kThreads, Layout::kSharedBytes, params,
        params.march.grid.items);
}

} // namespace vox

#endif
