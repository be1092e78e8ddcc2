// Weighted sums, tap by tap. A block marches a tile along z, with a ring of input slices in shared memory. A
// thread has four rows of neighbouring outputs, and each row of inputs that it reads serves all four.
#include <cuda_pipeline_primitives.h>

#include "cuda/correlation.cuh"

namespace vox {
namespace {

constexpr int kThreads = 128, kWarps = kThreads / kWarp, kLanesAcross = 16, kRows = 4;
constexpr int kHeight = kThreads / kLanesAcross * kRows;
// More would not fit a launch's parameters, nor a float32 sum's error bound.
constexpr int kMostTaps = 361, kMostTapRows = 48;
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
  bool adds = false, is_last = false, stores_vectors = false;
  Real outside = 0;
  double gain = 1;
  Real weights[kMostTaps] = {};
};

constexpr int kRowTableBytes = (kHeight + kMostTapRows) * sizeof(int64_t);

// Warps take rows, and lanes columns.
template <typename Real, int Taps>
class SliceLoader {
  static constexpr int kPitch = pitch_for<Real>(Taps), kColumns = kWidth<Real> + Taps - 1;
  static constexpr int kLoads = (kColumns + kWarp - 1) / kWarp;

public:
  __device__ __forceinline__ SliceLoader(const Part<Real> &part, int64_t x, int64_t y)
      : part_(part), rows_(kHeight + part.taps[1] - 1) {
    if (thread_index() < rows_)
      shared_memory<int64_t>()[thread_index()] =
          offset_along(part.source, 1, part.first[1] + y + thread_index());
    bool outside = thread_index() < rows_ && shared_memory<int64_t>()[thread_index()] == kOutsideOffset;
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      columns_[i] = offset_along(part.source, 0, part.first[0] + x + min(lane() + i * kWarp, kColumns - 1));
      outside |= columns_[i] == kOutsideOffset;
    }
    meets_outside_ = __syncthreads_or(outside);
  }

  __device__ __forceinline__ void load(Real *slice, int64_t z) const {
    const Source &source = part_.source;
    const int64_t plane = offset_along(source, 2, part_.first[2] + z);
    const int64_t *rows = shared_memory<int64_t>();
    const int warp = thread_index() / kWarp;
    Real *cells = slice + warp * kPitch + lane();
    const bool copies = source.type == (sizeof(Real) == 4 ? VOX_FLOAT32 : VOX_FLOAT64);
    const Real *const data = static_cast<const Real *>(source.data);
    if (copies && !meets_outside_ && plane != kOutsideOffset) {
#pragma unroll 2
      for (int row = warp; row < rows_; row += kWarps, cells += kWarps * kPitch)
        for_columns([&](int i) {
          __pipeline_memcpy_async(cells + i * kWarp, data + plane + rows[row] + columns_[i], sizeof(Real));
        });
    } else if (copies) {
#pragma unroll 1
      for (int row = warp; row < rows_; row += kWarps, cells += kWarps * kPitch)
        for_columns([&](int i) {
          const int64_t offset = add_offsets(add_offsets(plane, rows[row]), columns_[i]);
          if (offset == kOutsideOffset)
            cells[i * kWarp] = part_.outside;
          else
            __pipeline_memcpy_async(cells + i * kWarp, data + offset, sizeof(Real));
        });
    } else {
      convert(cells, plane);
    }
    __pipeline_commit();
  }

private:
  static __device__ __forceinline__ int lane() { return thread_index() % kWarp; }

  template <typename Body>
  static __device__ __forceinline__ void for_columns(Body body) {
#pragma unroll
    for (int i = 0; i < kLoads; ++i)
      if (lane() + i * kWarp < kColumns)
        body(i);
  }

  __device__ __forceinline__ void convert(Real *cells, int64_t plane) const {
    constexpr int kRowsAtOnce = 3;
#pragma unroll 1
    for (int row = thread_index() / kWarp; row < rows_;
         row += kRowsAtOnce * kWarps, cells += kRowsAtOnce * kWarps * kPitch) {
      int64_t offsets[kRowsAtOnce * kLoads];
      Real values[kRowsAtOnce * kLoads];
#pragma unroll
      for (int i = 0; i < kRowsAtOnce * kLoads; ++i) {
        const int64_t line =
            add_offsets(plane, shared_memory<int64_t>()[min(row + i / kLoads * kWarps, rows_ - 1)]);
        offsets[i] = add_offsets(line, columns_[i % kLoads]);
      }
      load_several(part_.source, offsets, part_.outside, values);
#pragma unroll
      for (int j = 0; j < kRowsAtOnce; ++j)
        if (row + j * kWarps < rows_)
          for_columns([&](int i) { cells[j * kWarps * kPitch + i * kWarp] = values[j * kLoads + i]; });
    }
  }

  const Part<Real> &part_;
  int rows_;
  bool meets_outside_;
  int64_t columns_[kLoads];
};

// The rows of inputs rotate through registers: each row of taps uses all four, then replaces the oldest.
template <typename Real, int Taps>
__device__ __forceinline__ void add_slice(Vector<Real> (&sums)[kRows], const Real *cells, const Real *weights,
                                          int tap_rows) {
  constexpr int N = Vector<Real>::kSize, kPitch = pitch_for<Real>(Taps),
                kVectors = (kPitch - kWidth<Real>) / N + 1;
  Vector<Real> inputs[kRows][kVectors];
  const auto read = [&](int row) {
#pragma unroll
    for (int i = 0; i < kVectors; ++i)
      inputs[row % kRows][i] = reinterpret_cast<const Vector<Real> *>(cells + row * kPitch)[i];
  };
#pragma unroll
  for (int row = 0; row < kRows - 1; ++row)
    read(row);
#pragma unroll 1
  for (;; tap_rows -= kRows, cells += kRows * kPitch, weights += kRows * Taps) {
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      read(j + kRows - 1);
#pragma unroll
      for (int k = 0; k < Taps; ++k) {
        const Real weight = weights[j * Taps + k];
#pragma unroll
        for (int i = 0; i < kRows * N; ++i) {
          Real &sum = sums[i / N].values[i % N];
          sum = fma(weight, inputs[(j + i / N) % kRows][(i % N + k) / N].values[(i % N + k) % N], sum);
        }
      }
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
      store_one(part.sink, part.sink.offset(x + i, y, z),
                scaled(static_cast<Real>(totals[i]), static_cast<Real>(part.gain)));
    else if (i < count)
      part.totals[dense + i] = totals[i];
  }
}

template <typename Real>
__device__ __forceinline__ void store(const Part<Real> &part, Vector<Real> (&sums)[kRows], int64_t x,
                                      int64_t y, int64_t z) {
  constexpr int N = Vector<Real>::kSize;
  const int rows = x < part.size[0] ? static_cast<int>(vox_min(part.size[1] - y, kRows)) : 0;
  const bool is_simple = part.stores_vectors && x + N <= part.size[0];
  Real *to = static_cast<Real *>(part.sink.data) + (is_simple ? part.sink.offset(x, y, z) : 0);
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    if (row >= rows)
      break;
    if (!is_simple) {
      store_slowly(part, sums[row], x, y + row, z);
      continue;
    }
#pragma unroll
    for (Real &sum : sums[row].values)
      sum = scaled(sum, static_cast<Real>(part.gain));
    if (reinterpret_cast<uintptr_t>(to) % sizeof(Vector<Real>) == 0) {
      *reinterpret_cast<Vector<Real> *>(to) = sums[row];
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i)
        to[i] = sums[row].values[i];
    }
    to += part.sink.stride[1];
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
  Real *const ring = reinterpret_cast<Real *>(shared_memory<char>() + kRowTableBytes);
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
                            part.weights + k * part.taps[1] * Taps, part.taps[1]);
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
  const int64_t x = cut(0, kWidestPart<Real>), y = cut(1, vox_min(kMostTaps / x, kMostTapRows));
  const int64_t slots =
      (vox_min(limits.shared_memory, kPreferredShared) - kRowTableBytes) / slice_bytes<Real>(x, y);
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
  part.stores_vectors = vox_tile_count(&parts) == 1 && sink.stride[0] == 1 && vox_type_is_float(sink.type) &&
                        sink.bytes == sizeof(Real);
  part.outside = static_cast<Real>(window.value);
  part.gain = correlation.gain;

  for (int64_t index = 0; index < vox_tile_count(&parts); ++index) {
    const vox_box taps = vox_tile(&parts, index);
    for (int axis = 0; axis < 3; ++axis) {
      part.first[axis] = job.box.start[axis] - window.before[axis] + taps.start[axis];
      part.size[axis] = job.box.size[axis];
      part.taps[axis] = static_cast<int>(taps.size[axis]);
    }
    Real *weight = part.weights;
    for (int64_t z = taps.start[2]; z < taps.start[2] + taps.size[2]; ++z)
      for (int64_t y = taps.start[1]; y < taps.start[1] + taps.size[1]; ++y)
        weight = std::copy_n(correlation.weights + (z * parts.whole.size[1] + y) * parts.whole.size[0] +
                                 taps.start[0],
                             taps.size[0], weight);
    part.slots = part.taps[2] + (part.depth > 1);
    part.adds = index > 0;
    part.is_last = index + 1 == vox_tile_count(&parts);
    start(kernel_for<Real>(part.taps[0]), launch, tiles * marches, kThreads,
          kRowTableBytes + part.slots * slice_bytes<Real>(taps.size[0], taps.size[1]), part);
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
