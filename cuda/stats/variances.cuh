// Merging the means and variances of a line's parts in float64, as steps from a mean inside the window, so
// that little cancels. Unlike moments, this needs no division in its loop, but the values must lie in a
// range.
#ifndef VOX_CUDA_STATS_VARIANCES_CUH
#define VOX_CUDA_STATS_VARIANCES_CUH

#include "cuda/runtime/sink.cuh"

namespace vox::variances {

// Between these, squares neither overflow nor lose digits that matter.
__host__ __device__ inline bool is_extreme(double value) {
  const double size = fabs(value);
  return (size > 1e140 && size <= DBL_MAX) || (size < 1e-130 && size > 0);
}

// If its mean or its std is extreme, it holds minus the std in place of the variance, less the least float64.
struct alignas(16) Part {
  double mean, variance;

  __device__ __forceinline__ double std() const {
    return variance < 0 ? -variance - DBL_TRUE_MIN : sqrt(variance);
  }
};

// A line's elements are numbered from the start of the first window.
struct Window {
  int radius;
  double per_part; // where nothing is cropped
  int first, last; // the elements that lie inside the image; only crop asks

  __device__ __forceinline__ Window from(int start) const {
    return {radius, per_part, first - start, last - start};
  }
  __device__ __forceinline__ bool holds(int t) const { return t >= first && t <= last; }
  __device__ __forceinline__ int count(int output) const {
    return max(min(output + 2 * radius, last) - max(output, first) + 1, 1);
  }
};

struct Steps {
  double sum = -0.0, squares = -0.0; // adding these compiles to nothing

  __device__ __forceinline__ void add(Part part, double pivot) {
    const double step = part.mean - pivot;
    sum += step;
    squares = fma(step, step, squares + part.variance);
  }

  __device__ __forceinline__ Part merged(double pivot, double per_part) const {
    const double step = sum * per_part, variance = fma(-step, step, squares * per_part);
    return {pivot + step, variance <= 0 ? 0 : variance};
  }
};

// The windows of Run outputs in a row, which is at most their width. They share a core, to which each adds a
// head and a tail. Returns whether it met an extreme part.
template <int Run, bool Crops, typename Read>
__device__ __forceinline__ bool merge_run(Read read, const Window &window, Part *merged) {
  const int last = 2 * window.radius;
  const double pivot = read(Crops ? max(min(last, window.last), 0) : last).mean;
  bool saw_extreme = false;
  const auto add = [&](Steps &steps, int t) {
    const Part part = read(t);
    saw_extreme |= part.variance < 0;
    if (!Crops || window.holds(t))
      steps.add(part, pivot);
  };
  Steps windows[Run], tail;
#pragma unroll 4
  for (int t = Run - 1; t <= last; ++t)
    add(windows[Run - 1], t);
#pragma unroll
  for (int i = Run - 2; i >= 0; --i)
    add(windows[i] = windows[i + 1], i);
#pragma unroll
  for (int i = 0; i < Run; ++i) {
    if (i > 0)
      add(tail, last + i);
    merged[i] = Steps{windows[i].sum + tail.sum, windows[i].squares + tail.squares}.merged(
        pivot, Crops ? 1.0 / window.count(i) : window.per_part);
  }
  return saw_extreme;
}

// One window in units of its largest value, if it holds an extreme one. Otherwise the plain merge stands, so
// that a result does not depend on what else its tile holds.
template <bool Crops, bool OfVoxels, typename Read>
__device__ __noinline__ Part merge_extremes(Read read, Window window, int output, Part plain) {
  const int begin = Crops ? max(output, window.first) : output;
  const int end = (Crops ? min(output + 2 * window.radius, window.last) : output + 2 * window.radius) + 1;
  bool holds_extreme = false;
  for (int t = begin; t < end; ++t)
    holds_extreme |= OfVoxels ? is_extreme(read(t).mean) : read(t).variance < 0;
  if (!holds_extreme)
    return plain;
  double largest = 0x1p-1000;
  for (int t = begin; t < end; ++t)
    largest = fmax(largest, fmax(fabs(read(t).mean), read(t).std()));
  const double unit = ldexp(1.0, ilogb(fmin(largest, 0x1p1000))), per_unit = 1 / unit,
               pivot = read(begin).mean * per_unit;
  Steps steps;
  for (int t = begin; t < end; ++t) {
    const double std = read(t).std() * per_unit;
    steps.add({read(t).mean * per_unit, std * std}, pivot);
  }
  const Part merged = steps.merged(pivot, 1.0 / (end - begin));
  const double mean = scaled(merged.mean, unit), std = scaled(sqrt(merged.variance), unit);
  return {mean, is_extreme(mean) || is_extreme(std) ? -std - DBL_TRUE_MIN : std * std};
}

// The windows of N outputs in a row. Voxels carry no mark, so the caller says whether any may be extreme.
template <bool Crops, bool OfVoxels, int N, typename Read>
__device__ __forceinline__ void merge_windows(Read read, const Window &window, bool saw_extreme,
                                              Part (&merged)[N]) {
  const auto in_runs = [&](auto run) {
#pragma unroll
    for (int i = 0; i < N; i += run)
      saw_extreme |= merge_run<run, Crops>([&](int t) { return read(t + i); }, window.from(i), merged + i);
  };
  if (2 * window.radius + 1 >= N)
    in_runs(Constant<N>{});
  else if (window.radius > 0)
    in_runs(Constant<2>{});
  else
    in_runs(Constant<1>{});
  if (saw_extreme) {
#pragma unroll
    for (int i = 0; i < N; ++i)
      merged[i] = merge_extremes<Crops, OfVoxels>(read, window, i, merged[i]);
  }
}

} // namespace vox::variances

#endif
