// Weighted sums, tap by tap. A block marches a tile along z, with a ring of input slices in shared memory. A
// thread has four rows of neighbouring outputs, and each row of inputs that it reads serves all four.
#include <cuda_pipeline_primitives.h>

#include <limits>

#include "cuda/correlation.cuh"

namespace vox {
namespace {

constexpr int kThreads = 128, kWarps = kThreads / kWarp, kLanesAcross = 16, kRows = 4;
constexpr int kHeight = kThreads / kLanesAcross * kRows;
// More would not fit a launch's parameters, nor a float32 sum's error bound.
constexpr int kMostTaps = 392, kMostTapRows = 48, kLargestSquare = 9;
constexpr int kPreferredShared = 100 << 10, kDeepestMarch = 32;

template <typename Real>
struct alignas(16) Vector {
  static constexpr int kSize = 16 / sizeof(Real);
  Real values[kSize];
};

template <typename Real>
constexpr int kWidth = kLanesAcross *Vector<Real>::kSize;
template <typename Real>
constexpr int kWidestPart = 4 * Vector<Real>::kSize;

template <typename Real>
__host__ __device__ constexpr int pitch_for(int taps) {
  return kWidth<Real> + (taps + Vector<Real>::kSize - 2) / Vector<Real>::kSize * Vector<Real>::kSize;
}

template <typename Real>
struct alignas(2 * sizeof(Real)) Weights {
  Real pair[2];
};

// One part of the kernel, over the whole box.
template <typename Real>
struct Part {
  Source source;
  Sink sink;
  int64_t first[3] = {}, size[3] = {}; // the input under the first output's first tap, and the outputs
  int taps[3] = {};
  unsigned tiles[2] = {};
  int depth = 0, slots = 0;
  double *totals = nullptr;
  bool adds = false, is_last = false, is_aligned = false;
  Real outside = 0, gain = 1;
  Real largest_plain = 0;                    // smaller sums need only the gain to become outputs
  Weights<Real> weights[kMostTaps / 2] = {}; // each row starts a pair
};

// A tile's inputs along x or y: how many its outputs read, and which of those the source holds.
struct Span {
  int count, begin, end;

  __device__ __forceinline__ Span(const vox_axis &held, int64_t first, int64_t outputs, int most, int taps)
      : count(static_cast<int>(vox_min(outputs, most)) + taps - 1),
        begin(static_cast<int>(vox_max(vox_min(held.start - first, count), 0))),
        end(static_cast<int>(vox_max(vox_min(held.start + held.size - first, count), 0))) {}

  __device__ __forceinline__ bool holds(int i) const { return i >= begin && i < end; }
  __device__ __forceinline__ int beyond() const { return count - (end - begin); }
  __device__ __forceinline__ int place_beyond(int i) const { return i < begin ? i : i + end - begin; }
};

// The few cells that need the edge rule.
template <typename Real>
__device__ __noinline__ void load_rim(const Part<Real> &part, Real *slice, int pitch, int64_t x, int64_t y,
                                      int64_t plane, Span columns, Span rows) {
  const Source &source = part.source;
  const int whole_rows = plane == kOutsideOffset ? rows.count : rows.beyond(),
            in_rows = whole_rows * columns.count;
  for (int i = thread_index(); i < in_rows + (rows.count - whole_rows) * columns.beyond(); i += kThreads) {
    const int width = i < in_rows ? columns.count : columns.beyond(), index = i < in_rows ? i : i - in_rows;
    const int column = i < in_rows ? index % width : columns.place_beyond(index % width);
    const int row = i >= in_rows              ? rows.begin + index / width
                    : plane == kOutsideOffset ? index / width
                                              : rows.place_beyond(index / width);
    const int64_t offset =
        source.boundary == VOX_BOUNDARY_CONSTANT
            ? kOutsideOffset
            : plane + offset_along(source, 1, y + row) + offset_along(source, 0, x + column);
    slice[row * pitch + column] = offset == kOutsideOffset ? part.outside : load_any<Real>(source, offset);
  }
}

// Two additions are faster than the conversion of a small integer.
template <typename Real, typename Pixel>
__device__ __forceinline__ Real to_real(Pixel pixel) {
  if constexpr (sizeof(Pixel) < 4 && std::is_same_v<Real, float>)
    return __int_as_float(0x4B400000 + pixel) - 0x1.8p23F;
  else
    return static_cast<Real>(pixel);
}

// Warps take rows, and lanes columns. Cells that no output of the box reads are left as they are.
template <typename Real, int Taps>
class SliceLoader {
  static constexpr int kPitch = pitch_for<Real>(Taps), kLoads = (kWidth<Real> + Taps + kWarp - 2) / kWarp;

public:
  __device__ __forceinline__ SliceLoader(const Part<Real> &part, int64_t x, int64_t y)
      : part_(part), x_(part.first[0] + x), y_(part.first[1] + y),
        columns_(part.source.axis[0], x_, part.size[0] - x, kWidth<Real>, Taps),
        rows_(part.source.axis[1], y_, part.size[1] - y, kHeight, part.taps[1]) {}

  __device__ __forceinline__ void load(Real *slice, int64_t z) const {
    const Source &source = part_.source;
    const int64_t plane = offset_along(source, 2, part_.first[2] + z);
    const int row = rows_.begin + thread_index() / kWarp;
    if (plane != kOutsideOffset && columns_.end > columns_.begin) {
      const int64_t offset = plane + (y_ + row - source.axis[1].start) * source.stride[1] +
                             (x_ + lane() - source.axis[0].start) * source.stride[0];
      Real *const cells = slice + row * kPitch + lane();
      if (source.type == (sizeof(Real) == 4 ? VOX_FLOAT32 : VOX_FLOAT64) && source.stride[0] == 1)
        copy(cells, offset, rows_.end - row);
      else
        with_voxels<Real>(source,
                          [&](const auto *voxels) { convert(cells, voxels, offset, rows_.end - row); });
    }
    __pipeline_commit();
    if (plane == kOutsideOffset || columns_.beyond() > 0 || rows_.beyond() > 0)
      load_rim(part_, slice, kPitch, x_, y_, plane, columns_, rows_);
  }

private:
  static __device__ __forceinline__ int lane() { return thread_index() % kWarp; }

  __device__ __forceinline__ void copy(Real *cells, int64_t offset, int rows) const {
    const Real *const voxels = static_cast<const Real *>(part_.source.data);
#pragma unroll 4
    for (; rows > 0; rows -= kWarps, cells += kWarps * kPitch, offset += kWarps * part_.source.stride[1]) {
#pragma unroll
      for (int i = 0; i < kLoads * kWarp; i += kWarp)
        if (columns_.holds(lane() + i))
          __pipeline_memcpy_async(cells + i, voxels + (offset + i), sizeof(Real));
    }
  }

  // Rows past the last repeat it, and so do columns beyond those held, which spares a test for each load.
  template <typename Pixel>
  __device__ __forceinline__ void convert(Real *cells, const Pixel *voxels, int64_t offset, int rows) const {
    constexpr int kRowsAtOnce = 5;
    const int64_t *stride = part_.source.stride;
    const Pixel *columns[kLoads];
#pragma unroll
    for (int i = 0; i < kLoads; ++i)
      columns[i] =
          voxels +
          (offset + (min(max(lane() + i * kWarp, columns_.begin), columns_.end - 1) - lane()) * stride[0]);
#pragma unroll 1
    for (int first = 0; first < rows; first += kRowsAtOnce * kWarps) {
      Pixel pixels[kRowsAtOnce][kLoads];
#pragma unroll
      for (int j = 0; j < kRowsAtOnce; ++j) {
        const int64_t line = min(first + j * kWarps, rows - 1) * stride[1];
#pragma unroll
        for (int i = 0; i < kLoads; ++i)
          pixels[j][i] = __ldg(columns[i] + line);
      }
#pragma unroll
      for (int i = 0; i < kRowsAtOnce * kLoads; ++i)
        if (first + i / kLoads * kWarps < rows && columns_.holds(lane() + i % kLoads * kWarp))
          cells[(first + i / kLoads * kWarps) * kPitch + i % kLoads * kWarp] =
              to_real<Real>(pixels[i / kLoads][i % kLoads]);
    }
  }

  const Part<Real> &part_;
  int64_t x_, y_;
  Span columns_, rows_;
};

// The rows of inputs rotate through registers: each row of taps uses all four, then replaces the oldest.
template <typename Real, int Taps>
__device__ __forceinline__ void add_slice(Vector<Real> (&sums)[kRows], const Real *cells,
                                          const Weights<Real> *weights, int tap_rows) {
  constexpr int N = Vector<Real>::kSize, kPitch = pitch_for<Real>(Taps),
                kVectors = (kPitch - kWidth<Real>) / N + 1;
  constexpr int kPairs = (Taps + 1) / 2;
  Vector<Real> inputs[kRows][kVectors];
  const auto read = [&](int row) {
#pragma unroll
    for (int i = 0; i < kVectors; ++i)
      inputs[row % kRows][i] = reinterpret_cast<const Vector<Real> *>(cells + row * kPitch)[i];
  };
  const auto add_row = [&](int j) {
    read(j + kRows - 1);
#pragma unroll
    for (int k = 0; k < Taps; ++k) {
      const Real weight = weights[j * kPairs + k / 2].pair[k % 2];
#pragma unroll
      for (int i = 0; i < kRows * N; ++i) {
        Real &sum = sums[i / N].values[i % N];
        sum = fma(weight, inputs[(j + i / N) % kRows][(i % N + k) / N].values[(i % N + k) % N], sum);
      }
    }
  };
#pragma unroll
  for (int row = 0; row < kRows - 1; ++row)
    read(row);
  if (Taps <= kLargestSquare && tap_rows == Taps) { // where the loop would cost most
#pragma unroll
    for (int j = 0; j < Taps; ++j)
      add_row(j);
    return;
  }
#pragma unroll 1
  for (;; tap_rows -= kRows, cells += kRows * kPitch, weights += kRows * kPairs) {
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      add_row(j);
      if (tap_rows == j + 1)
        return;
    }
  }
}

template <typename Real>
__device__ __noinline__ void store_slowly(const Part<Real> &part, Vector<Real> sums, int64_t x, int64_t y,
                                          int64_t z) {
  constexpr int N = Vector<Real>::kSize;
  const int count = static_cast<int>(vox_min(part.size[0] - x, N));
  const int64_t dense = (z * part.size[1] + y) * part.size[0] + x;
  double totals[N];
#pragma unroll
  for (int i = 0; i < N; ++i)
    totals[i] = sums.values[i] + (part.adds && i < count ? part.totals[dense + i] : 0);
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (i < count && part.is_last)
      store_one(part.sink, part.sink.offset(x + i, y, z), scaled(static_cast<Real>(totals[i]), part.gain));
    else if (i < count)
      part.totals[dense + i] = totals[i];
  }
}

template <typename Real>
__device__ __forceinline__ void store(const Part<Real> &part, Vector<Real> (&sums)[kRows], int64_t x,
                                      int64_t y, int64_t z) {
  constexpr int N = Vector<Real>::kSize;
  Real largest = 0;
#pragma unroll
  for (int i = 0; i < kRows * N; ++i)
    largest = fmax(largest, fabs(sums[i / N].values[i % N]));
  if (!(largest < part.largest_plain && x + N <= part.size[0] && y + kRows <= part.size[1])) {
#pragma unroll
    for (int row = 0; row < kRows; ++row)
      if (x < part.size[0] && y + row < part.size[1])
        store_slowly(part, sums[row], x, y + row, z);
    return;
  }
  Real *to = static_cast<Real *>(part.sink.data) + x + y * part.sink.stride[1] + z * part.sink.stride[2];
#pragma unroll
  for (int row = 0; row < kRows; ++row, to += part.sink.stride[1]) {
#pragma unroll
    for (Real &sum : sums[row].values)
      sum *= part.gain;
    if (part.is_aligned) {
      *reinterpret_cast<Vector<Real> *>(to) = sums[row];
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i)
        to[i] = sums[row].values[i];
    }
  }
}

template <typename Real, int Taps>
__global__ void __launch_bounds__(kThreads, Taps * sizeof(Real) <= 36 ? 5 : 4)
    sum_part(const __grid_constant__ Part<Real> part) {
  constexpr int kPitch = pitch_for<Real>(Taps);
  const unsigned row_of_tiles = blockIdx.x / part.tiles[0];
  const int64_t x = int64_t{blockIdx.x % part.tiles[0]} * kWidth<Real>,
                y = int64_t{row_of_tiles % part.tiles[1]} * kHeight;
  const int64_t z = int64_t{row_of_tiles / part.tiles[1]} * part.depth;
  const int depth = static_cast<int>(vox_min(part.depth, part.size[2] - z));
  const int slice_size = (kHeight + part.taps[1] - 1) * kPitch;
  const int column = thread_index() % kLanesAcross * Vector<Real>::kSize,
            row = thread_index() / kLanesAcross * kRows;
  Real *const ring = shared_memory<Real>();
  const auto next = [&](int slot) { return slot + 1 == part.slots ? 0 : slot + 1; };

  const SliceLoader<Real, Taps> loader(part, x, y);
  // Step i loads the slice that step i + 1 is the first to read.
#pragma unroll 1
  for (int i = -part.taps[2], loading = 0, oldest = 0; i < depth; ++i, loading = next(loading)) {
    if (i >= 0) {
      __pipeline_wait_prior(0);
      __syncthreads();
    }
    if (i + 1 < depth)
      loader.load(ring + loading * slice_size, z + i + part.taps[2]);
    if (i < 0)
      continue;
    Vector<Real> sums[kRows] = {};
#pragma unroll 1
    for (int k = 0, slot = oldest; k < part.taps[2]; ++k, slot = next(slot))
      add_slice<Real, Taps>(sums, ring + slot * slice_size + row * kPitch + column,
                            part.weights + k * part.taps[1] * ((Taps + 1) / 2), part.taps[1]);
    oldest = next(oldest);
    store(part, sums, x + column, y + row, z + i);
  }
}

template <typename Real>
int64_t slice_bytes(int64_t taps_x, int64_t taps_y) {
  return (kHeight + taps_y - 1) * pitch_for<Real>(static_cast<int>(taps_x)) * int64_t{sizeof(Real)};
}

// Equal parts, as large as fit.
template <typename Real>
vox_tiling cut_kernel(const vox_plan &plan, const vox_device_limits &limits) {
  vox_tiling parts = {};
  const auto cut = [&](int axis, int64_t most) {
    const int64_t width = parts.whole.size[axis] = vox_window_width(&plan.window, axis);
    return parts.size[axis] = vox_divide_up(width, vox_divide_up(width, most));
  };
  const int64_t x = vox_round_up(cut(0, kWidestPart<Real>), 2),
                y = cut(1, vox_min(kMostTaps / x, kMostTapRows));
  const int64_t slots = vox_min(limits.shared_memory, kPreferredShared) / slice_bytes<Real>(x, y);
  cut(2, vox_min(kMostTaps / (x * y), slots - 1));
  return parts;
}

template <typename Real, int Taps = kWidestPart<Real>>
auto kernel_for(int taps) {
  if constexpr (Taps > 1) {
    if (taps < Taps)
      return kernel_for<Real, Taps - 1>(taps);
  }
  return &sum_part<Real, Taps>;
}

} // namespace

template <typename Real>
bool needs_totals(const vox_plan &plan, const vox_device_limits &limits) {
  const vox_tiling parts = cut_kernel<Real>(plan, limits);
  return vox_tile_count(&parts) > 1;
}

template <typename Real>
void sum_directly(const vox_cuda_launch &launch, const Sink &sink, double *totals) {
  const vox_job &job = launch.job;
  const vox_window &window = job.plan->window;
  const vox_correlation &correlation = *vox_correlation_of(job.plan);
  const vox_tiling parts = cut_kernel<Real>(*job.plan, launch.limits);
  Part<Real> part = {Source(job.input, window.boundary), sink};
  part.tiles[0] = static_cast<unsigned>(vox_divide_up(job.box.size[0], kWidth<Real>));
  part.tiles[1] = static_cast<unsigned>(vox_divide_up(job.box.size[1], kHeight));
  const int64_t tiles = int64_t{part.tiles[0]} * part.tiles[1], slices = job.box.size[2];
  // Long marches repeat fewer loads, but the GPU must stay full to the end.
  const int64_t depth =
      std::clamp<int64_t>(tiles * slices / (int64_t{16} * launch.limits.multiprocessors), 1, kDeepestMarch);
  const int64_t marches = vox_divide_up(slices, depth);
  part.depth = static_cast<int>(vox_divide_up(slices, marches));
  part.totals = totals;
  part.outside = static_cast<Real>(window.value);
  part.gain = static_cast<Real>(correlation.gain);
  if (vox_tile_count(&parts) == 1 && sink.stride[0] == 1 && vox_type_is_float(sink.type) &&
      sink.bytes == sizeof(Real))
    part.largest_plain = std::numeric_limits<Real>::max() / 2 / std::max<Real>(std::abs(part.gain), 1);
  part.is_aligned =
      (reinterpret_cast<uintptr_t>(sink.data) | (sink.stride[1] | sink.stride[2]) * sizeof(Real)) %
          sizeof(Vector<Real>) ==
      0;

  for (int64_t index = 0; index < vox_tile_count(&parts); ++index) {
    const vox_box taps = vox_tile(&parts, index);
    for (int axis = 0; axis < 3; ++axis) {
      part.first[axis] = job.box.start[axis] - window.before[axis] + taps.start[axis];
      part.size[axis] = job.box.size[axis];
      part.taps[axis] = static_cast<int>(taps.size[axis]);
    }
    Weights<Real> *weights = part.weights;
    for (int64_t z = taps.start[2]; z < taps.start[2] + taps.size[2]; ++z)
      for (int64_t y = taps.start[1]; y < taps.start[1] + taps.size[1];
           ++y, weights += (taps.size[0] + 1) / 2) {
        const double *row =
            correlation.weights + (z * parts.whole.size[1] + y) * parts.whole.size[0] + taps.start[0];
        for (int64_t x = 0; x < taps.size[0]; ++x)
          weights[x / 2].pair[x % 2] = static_cast<Real>(row[x]);
      }
    part.slots = part.taps[2] + (part.depth > 1);
    part.adds = index > 0;
    part.is_last = index + 1 == vox_tile_count(&parts);
    start(kernel_for<Real>(part.taps[0]), launch, tiles * marches, kThreads,
          part.slots * slice_bytes<Real>(taps.size[0], taps.size[1]), part);
  }
}

int64_t direct_block_size(const vox_plan *plan, const vox_device_limits * /*limits*/, int axis) {
  return axis == 2 ? vox_window_width(&plan->window, 2) : kHeight;
}

template bool needs_totals<float>(const vox_plan &, const vox_device_limits &);
template bool needs_totals<double>(const vox_plan &, const vox_device_limits &);
template void sum_directly<float>(const vox_cuda_launch &, const Sink &, double *);
template void sum_directly<double>(const vox_cuda_launch &, const Sink &, double *);

} // namespace vox
