// NCC's scores: the sums of products over the roots of the windows' spreads, their sums of squared
// deviations.
//
// Means and spreads of parts are merged along z, y and then x. A thread takes a run of windows that all hold
// one element, and sums round its mean. So little cancels, a flat window gives exactly 0, and what is not
// finite reaches only the windows that hold it.
#include "cuda/correlation.cuh"

namespace vox {
namespace {

constexpr int kThreads = 256, kWarps = kThreads / kWarp, kLongRun = 8;

struct alignas(16) Moments {
  double mean, spread;
};

// Windows j = 0 to Run - 1 each merge elements j to j + width - 1, of `samples` voxels each. read(first, to)
// fills an array with the elements from `first` on.
template <int Run, typename Read>
__device__ __forceinline__ void merge_run(Read read, int width, double samples, Moments (&windows)[Run]) {
  Moments elements[Run];
  read(0, elements);
  const double pivot = elements[Run - 1].mean;
  double sum = 0, squares = 0;
  const auto add = [&](Moments element) {
    const double step = element.mean - pivot;
    sum += step;
    squares += fma(step * samples, step, element.spread);
  };
  double sums[Run], all_squares[Run];
#pragma unroll
  for (int j = Run - 1; j >= 0; --j) {
    add(elements[j]);
    sums[j] = sum, all_squares[j] = squares;
  }
  sum = squares = 0;
#pragma unroll 1
  for (int first = Run; first < width; first += Run) {
    read(first, elements);
#pragma unroll
    for (int i = 0; i < Run; ++i)
      if (first + i < width)
        add(elements[i]);
  }
  read(width, elements);
  const double share = 1.0 / width;
#pragma unroll
  for (int j = 0; j < Run; ++j) {
    const double total = sums[j] + sum, shift = total * share;
    windows[j] = {pivot + shift, fma(-shift * samples, total, all_squares[j] + squares)};
    add(elements[j]);
  }
}

// Along y or z, of the voxels or of an earlier pass.
struct Across {
  Source source;
  double outside;
  vox_box covered;
  const Moments *from = nullptr;
  Moments *to = nullptr;
  int64_t size[3] = {}; // of the result
  int axis = 0, width = 0;
  double samples = 1;
};

// Lanes lie along x, and warps take neighbouring runs, so the cache holds the elements that they share.
template <int Run, bool ReadsVoxels>
__global__ void __launch_bounds__(kThreads, 2) merge_across(const __grid_constant__ Across pass) {
  const int axis = pass.axis, other = 3 - axis;
  const auto columns = static_cast<unsigned>(vox_divide_up(pass.size[0], kWarp));
  const auto spans = static_cast<unsigned>(vox_divide_up(pass.size[axis], int64_t{kWarps} * Run));
  const int64_t x = int64_t{blockIdx.x % columns} * kWarp + thread_index() % kWarp,
                line = blockIdx.x / columns / spans;
  const int64_t first = (int64_t{blockIdx.x / columns % spans} * kWarps + thread_index() / kWarp) * Run;
  if (x >= pass.size[0] || first >= pass.size[axis])
    return;

  Moments windows[Run];
  if constexpr (ReadsVoxels) {
    const Source &source = pass.source;
    const int64_t start = pass.covered.start[axis] + first, place = start - source.axis[axis].start,
                  stride = source.stride[axis];
    const int64_t column = add_offsets(offset_along(source, 0, pass.covered.start[0] + x),
                                       offset_along(source, other, pass.covered.start[other] + line));
    const bool is_held =
        column != kOutsideOffset && place >= 0 && place + pass.width + Run <= source.axis[axis].size;
    merge_run(
        [&](int from, Moments(&elements)[Run]) {
          int64_t offsets[Run];
          double values[Run];
          if (is_held) {
#pragma unroll
            for (int i = 0; i < Run; ++i)
              offsets[i] = column + (place + from) * stride + i * stride;
          } else {
#pragma unroll
            for (int i = 0; i < Run; ++i)
              offsets[i] = add_offsets(column, offset_along(source, axis, start + from + i));
          }
          load_several(source, offsets, pass.outside, values);
#pragma unroll
          for (int i = 0; i < Run; ++i)
            elements[i] = {values[i], 0};
        },
        pass.width, 1, windows);
  } else { // always along y
    const Moments *column = pass.from + (line * pass.covered.size[1] + first) * pass.size[0] + x;
    const int last = static_cast<int>(vox_min(pass.covered.size[1] - 1 - first, INT32_MAX));
    merge_run(
        [&](int from, Moments(&elements)[Run]) {
#pragma unroll
          for (int i = 0; i < Run; ++i)
            elements[i] = column[min(from + i, last) * pass.size[0]];
        },
        pass.width, pass.samples, windows);
  }
  const int64_t strides[3] = {1, pass.size[0], pass.size[0] * pass.size[1]};
  const int64_t step = axis == 1 ? strides[1] : strides[2];
  Moments *to = pass.to + x + line * (axis == 1 ? strides[2] : strides[1]) + first * step;
#pragma unroll
  for (int j = 0; j < Run; ++j)
    if (first + j < pass.size[axis])
      to[j * step] = windows[j];
}

// Along x, with the rows end to end. The windows that straddle two rows are dropped.
struct Along {
  const Moments *from;
  unsigned count, columns;
  int width;
  double samples;
  vox_box box;
  const double *products;
  int64_t product_stride[3];
  const Range *range;
  Sink sink;
  vox_scorer scorer;
};

// A gap after each run keeps the lanes in different banks.
__host__ __device__ constexpr int spaced(int i) { return i + i / kLongRun; }

template <int Run, bool InShared>
__global__ void __launch_bounds__(kThreads, 3) score_along(const __grid_constant__ Along pass) {
  const unsigned start = blockIdx.x * (kThreads * Run);
  const Moments *const from = pass.from + start;
  const int last = static_cast<int>(pass.count - 1 - start), first = thread_index() * Run;
  Moments *const staged = shared_memory<Moments>();
  if constexpr (InShared) {
#pragma unroll 4
    for (int i = thread_index(); i < kThreads * Run + pass.width; i += kThreads)
      staged[spaced(i)] = from[min(i, last)];
    __syncthreads();
  }
  Moments windows[Run];
  merge_run(
      [&](int offset, Moments(&elements)[Run]) {
#pragma unroll
        for (int i = 0; i < Run; ++i)
          elements[i] = InShared ? staged[spaced(first + offset + i)] : from[min(first + offset + i, last)];
      },
      pass.width, pass.samples, windows);

  // Back through shared memory, so that the lanes lie along x.
  double *const spreads = shared_memory<double>();
  __syncthreads();
#pragma unroll
  for (int j = 0; j < Run; ++j)
    spreads[spaced(first + j)] = windows[j].spread;
  __syncthreads();

  const double largest = pass.range->largest();
  const double doubtful = vox_doubtful_spread(largest, static_cast<int64_t>(pass.samples) * pass.width);
  const auto height = static_cast<unsigned>(pass.box.size[1]);
  const auto for_outputs = [&](auto body) {
#pragma unroll
    for (int j = 0; j < Run; ++j) {
      const unsigned index = start + j * kThreads + threadIdx.x, row = index / pass.columns,
                     x = index % pass.columns;
      if (index < pass.count && x < pass.box.size[0])
        body(j, x, row % height, row / height);
    }
  };
  double products[Run];
  for_outputs([&](int j, int64_t x, int64_t y, int64_t z) {
    products[j] = pass.products[x + y * pass.product_stride[1] + z * pass.product_stride[2]];
  });
  for_outputs([&](int j, int64_t x, int64_t y, int64_t z) {
    double score = vox_score_of(products[j], spreads[spaced(j * kThreads + thread_index())], doubtful);
    if (score == VOX_DOUBTFUL || !vox_squares_are_safe(largest))
      score = score_again(pass.scorer, pass.box.start[0] + x, pass.box.start[1] + y, pass.box.start[2] + z);
    store_one(pass.sink, pass.sink.offset(x, y, z), score);
  });
}

// A run is no longer than its windows are wide.
template <typename Body>
void with_run(int64_t width, Body body) {
  if (width >= kLongRun)
    body(Constant<kLongRun>{});
  else if (width >= 3)
    body(Constant<3>{});
  else
    body(Constant<1>{});
}

// Of the passes' results together.
double moment_bytes(const void *plan, const int64_t size[3]) {
  const vox_window *window = &static_cast<const vox_plan *>(plan)->window;
  const int64_t rows =
      size[1] + (vox_window_width(window, 2) > 1 ? size[1] + vox_window_width(window, 1) - 1 : 0);
  return static_cast<double>(sizeof(Moments) * (size[0] + vox_window_width(window, 0) - 1) * rows * size[2]);
}

void score_box(const vox_cuda_launch &launch, const vox_box &box, Moments *moments, const double *products,
               const Range *range) {
  const vox_job &job = launch.job;
  const vox_window &window = job.plan->window;
  Across pass = {Source(job.input, window.boundary), window.value, vox_covered_box(&window, &box)};
  std::copy_n(pass.covered.size, 3, pass.size);
  for (pass.axis = 2; pass.axis > 0; --pass.axis) {
    pass.width = static_cast<int>(vox_window_width(&window, pass.axis));
    if (pass.width == 1 && (pass.axis == 2 || pass.from))
      continue;
    pass.size[pass.axis] = box.size[pass.axis];
    pass.to = moments;
    with_run(pass.width, [&](auto run) {
      const int64_t blocks = vox_divide_up(pass.size[0], kWarp) *
                             vox_divide_up(pass.size[pass.axis], int64_t{kWarps} * run) *
                             pass.size[3 - pass.axis];
      start(pass.from ? merge_across<run, false> : merge_across<run, true>, launch, blocks, kThreads, 0,
            pass);
    });
    pass.from = moments;
    pass.samples *= pass.width;
    moments += vox_volume(pass.size);
  }

  const int64_t strides[3] = {1, job.box.size[0], job.box.size[0] * job.box.size[1]};
  for (int axis = 0; axis < 3; ++axis)
    products += (box.start[axis] - job.box.start[axis]) * strides[axis];
  const Along along = {pass.from,
                       static_cast<unsigned>(vox_volume(pass.size)),
                       static_cast<unsigned>(pass.size[0]),
                       static_cast<int>(vox_window_width(&window, 0)),
                       pass.samples,
                       box,
                       products,
                       {1, strides[1], strides[2]},
                       range,
                       Sink(job.outputs[0], box, launch.saw_nan),
                       device_scorer(launch)};
  with_run(along.width, [&](auto run) {
    const int64_t blocks = vox_divide_up(along.count, int64_t{kThreads} * run);
    const size_t staged = spaced(kThreads * run + along.width) * sizeof(Moments);
    if (staged <= static_cast<size_t>(launch.limits.shared_memory))
      start(score_along<run, true>, launch, blocks, kThreads, staged, along);
    else
      start(score_along<kLongRun, false>, launch, blocks, kThreads,
            spaced(kThreads * kLongRun) * sizeof(double), along);
  });
}

constexpr int64_t kMostMomentBytes = int64_t{1} << 32; // so that 32 bits count them

vox_tiling cut_box(const vox_plan &plan, const vox_box &box, int64_t bytes) {
  vox_tiling boxes = vox_tiling_start(&box, &plan.window, kWarp);
  boxes.halo[2] /= 8; // z comes first, so slabs repeat only reads
  vox_tiling_shrink(&boxes, moment_bytes, &plan, static_cast<double>(vox_min(bytes, kMostMomentBytes)),
                    INFINITY);
  return boxes;
}

} // namespace

int64_t scoring_room(const vox_plan &plan, const vox_device_limits &limits, const int64_t size[3]) {
  // However the box is cut, it is not into slivers much narrower than a window.
  int64_t least[3] = {vox_min(size[0], vox_window_width(&plan.window, 0)),
                      vox_min(size[1], vox_window_width(&plan.window, 1)), 1};
  const int64_t bytes = vox_max(2 * limits.spare_memory, static_cast<int64_t>(moment_bytes(&plan, least)));
  return static_cast<int64_t>(moment_bytes(&plan, cut_box(plan, box_of_size(size), bytes).size));
}

void score_windows(const vox_cuda_launch &launch, Room room, const double *products, const Range *range) {
  const vox_tiling boxes = cut_box(*launch.job.plan, launch.job.box, room.bytes);
  for (int64_t i = 0; i < vox_tile_count(&boxes); ++i)
    score_box(launch, vox_tile(&boxes, i), reinterpret_cast<Moments *>(room.block), products, range);
}

} // namespace vox
