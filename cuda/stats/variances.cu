// Mean and std in float64, an axis at a time. Each pass merges the means and variances of a line's parts, as
// steps from a mean inside the window, so that little cancels. Its cost grows with the radius, but it has no
// division in its loop.
#include "cuda/runtime/lines.cuh"
#include "cuda/stats/outputs.cuh"

namespace vox {
namespace {

// The windows of a run all hold its middle, at any radius above 0.
constexpr int kThreads = 256, kRun = 3, kAtOnce = 2 * (kRun - 1);
// Between these, squares neither overflow nor lose digits that matter.
constexpr double kTiny = 1e-130, kHuge = 1e140;

struct alignas(16) Part {
  double mean, variance; // or minus the std, where its square would be out of range
};

struct Pass {
  Source source;
  Lines lines;
  StatsOutputs outputs;
  double value;
  double per_part = 0, correction = 1; // where nothing is cropped; the latter gives the sample form
  Sink result = {};                    // of parts; with no data in the last pass
  int64_t first_run = 0, runs = 0;
  int side_by_side = 1; // the lines that neighbouring threads take
};

struct Steps {
  double sum = 0, squares = 0;
  int count = 0;
  unsigned step_bits = 0, signs = 0;

  __device__ __forceinline__ void add(Part part, double pivot, bool counts) {
    if (!counts)
      return;
    const double step = part.mean - pivot;
    const auto bits = static_cast<uint64_t>(__double_as_longlong(step));
    sum += step;
    squares += fma(step, step, part.variance);
    ++count;
    step_bits |= static_cast<unsigned>(bits >> 32) << 1 | static_cast<unsigned>(bits);
    signs |= static_cast<unsigned>(__double_as_longlong(part.variance) >> 32);
  }

  __device__ __forceinline__ bool is_in_range(double pivot) const {
    return signs >> 31 == 0 && !(squares > kHuge * kHuge) &&
           (!(squares < kTiny * kTiny) || fabs(pivot) >= kTiny || step_bits == 0);
  }

  __device__ __forceinline__ Part merged(double pivot, double per_part) const {
    const double step = sum * per_part, variance = fma(-step, step, squares * per_part);
    return {pivot + step, variance < 0 ? 0 : variance};
  }
};

// Pixel is Part after the first pass.
template <typename Pixel>
class LineReader {
public:
  __device__ __forceinline__ LineReader(const Pass &pass, const Line &line)
      : pass_(pass), line_(line.offset(pass.lines, pass.source)) {}

  __device__ __forceinline__ bool counts(int64_t i) const {
    return !pass_.outputs.crops ||
           static_cast<uint64_t>(i) < static_cast<uint64_t>(pass_.source.axis[pass_.lines.axis].extent);
  }

  template <int N, typename IndexOf>
  __device__ __forceinline__ void read(Part (&parts)[N], IndexOf index_of) const {
    const auto offset_of = [&](int k) { return offset_along(pass_.source, pass_.lines.axis, index_of(k)); };
    if constexpr (std::is_same_v<Pixel, Part>) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
        const int64_t offset = offset_of(k);
        parts[k] = offset == kOutsideOffset ? Part{pass_.value, 0}
                                            : pass_.source.template voxels<Part>()[line_ + offset];
      }
    } else {
      double values[N];
      load_or_fill<Pixel>(pass_.source, line_, pass_.value, values, offset_of);
#pragma unroll
      for (int k = 0; k < N; ++k)
        parts[k] = {values[k], 0};
    }
  }

  __device__ __forceinline__ Part at(int64_t i) const {
    Part part[1];
    read(part, [&](int /*k*/) { return i; });
    return part[0];
  }

private:
  const Pass &pass_;
  int64_t line_;
};

__device__ __forceinline__ double std_of(Part part) {
  return part.variance < 0 ? -part.variance : sqrt(part.variance);
}

// One window, in units of its own largest value.
template <typename Pixel>
__device__ __noinline__ Part merge_extremes(LineReader<Pixel> reader, int64_t centre, int radius) {
  double largest = 0x1p-1000;
  for (int64_t i = centre - radius; i <= centre + radius; ++i)
    if (const Part part = reader.at(i); reader.counts(i))
      largest = fmax(largest, fmax(fabs(part.mean), std_of(part)));
  const double unit = ldexp(1.0, ilogb(fmin(largest, 0x1p1000))), per_unit = 1 / unit,
               pivot = reader.at(centre).mean * per_unit;
  Steps steps;
  for (int64_t i = centre - radius; i <= centre + radius; ++i) {
    const Part part = reader.at(i);
    const double std = std_of(part) * per_unit;
    steps.add({part.mean * per_unit, std * std}, pivot, reader.counts(i));
  }
  const Part merged = steps.merged(pivot, 1.0 / steps.count);
  const double std = scaled(sqrt(merged.variance), unit);
  return {scaled(merged.mean, unit), std > kHuge || (std < kTiny && std > 0) ? -std : std * std};
}

__device__ __forceinline__ void store(const Pass &pass, const Line &line, int64_t place,
                                      const Part (&windows)[kRun], int begin, int end) {
  const Lines &lines = pass.lines;
  const StatsOutputs &outputs = pass.outputs;
  const auto offset_in = [&](const Sink &sink) {
    return line.offset(lines, sink) + place * sink.stride[lines.axis];
  };
  if (pass.result.data) {
#pragma unroll
    for (int i = 0; i < kRun; ++i)
      if (i >= begin && i < end)
        static_cast<Part *>(pass.result.data)[offset_in(pass.result) + i * pass.result.stride[lines.axis]] =
            windows[i];
    return;
  }
  double means[kRun], stds[kRun];
  const int across = outputs.samples(lines.lower(), line.lower) * outputs.samples(lines.upper(), line.upper);
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    const int samples = across * outputs.samples(lines.axis, place + i);
    const double correction =
        outputs.crops && outputs.ddof ? sqrt(samples / fmax(samples - 1.0, 1.0)) : pass.correction;
    means[i] = windows[i].mean;
    stds[i] = outputs.std.data ? scaled(std_of(windows[i]), correction) : 0;
  }
  if (const Sink &sink = outputs.mean; sink.data)
    sink.report_nan(sink.store(offset_in(sink), sink.stride[lines.axis], means, end, begin));
  if (const Sink &sink = outputs.std; sink.data)
    sink.report_nan(sink.store(offset_in(sink), sink.stride[lines.axis], stds, end, begin));
}

template <typename Pixel>
__global__ void __launch_bounds__(kThreads, 3) merge_variances(const __grid_constant__ Pass pass) {
  const Lines &lines = pass.lines;
  const int axis = lines.axis, radius = pass.outputs.radius[axis];
  const int64_t thread = int64_t{blockIdx.x} * kThreads + thread_index(), task = thread / pass.side_by_side;
  const int64_t index = task / pass.runs * pass.side_by_side + thread % pass.side_by_side;
  if (index >= lines.count())
    return;
  const Line line(lines, index);
  const LineReader<Pixel> reader(pass, line);
  // Runs start at multiples of their length in the image, so tiling does not change the result.
  const int64_t first = (pass.first_run + task % pass.runs) * kRun, place = first - lines.box.start[axis];
  const double pivot = reader.at(reader.counts(first + 1) ? first + 1 : first).mean;

  const int64_t begin_of_core = first - radius + kRun - 1, last_of_core = first + radius;
  const auto end_at = [&](int k) {
    return k < kRun - 1 ? first - radius + k : last_of_core + 1 + k - (kRun - 1);
  };
  Part ends[kAtOnce];
  reader.read(ends, end_at);
  Steps core;
#pragma unroll 1
  for (int64_t i = begin_of_core; i <= last_of_core; i += kAtOnce) {
    Part parts[kAtOnce];
    reader.read(parts, [&](int k) { return vox_min(i + k, last_of_core); });
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k)
      core.add(parts[k], pivot, i + k <= last_of_core && reader.counts(i + k));
  }

  const int begin = static_cast<int>(vox_max(-place, 0)),
            end = static_cast<int>(vox_min(lines.box.size[axis] - place, kRun));
  Part windows[kRun];
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    Steps steps = core;
#pragma unroll
    for (int k = i; k < i + kRun - 1; ++k)
      steps.add(ends[k], pivot, reader.counts(end_at(k)));
    windows[i] =
        steps.merged(pivot, steps.count == 2 * radius + 1 ? pass.per_part : 1.0 / max(steps.count, 1));
    if (!steps.is_in_range(pivot) && i >= begin && i < end)
      windows[i] = merge_extremes(reader, first + i, radius);
  }
  store(pass, line, place, windows, begin, end);
}

// The passes before the last, and where they write.
struct Schedule {
  int axes[3] = {}, count = 0;
  void *results[3] = {};

  Schedule(const vox_plan &plan, vox_box box, const vox_box &output, int64_t items, vox_arena &arena) {
    for (int axis = 0; axis < 3; ++axis) {
      if (plan.window.before[axis] == 0)
        continue;
      if (count > 0)
        results[count - 1] = vox_arena_take(&arena, vox_volume(box.size) * items, sizeof(Part));
      box = after_pass(box, output, axis);
      axes[count++] = axis;
    }
  }
};

int64_t scratch(const vox_plan *plan, const vox_device_limits * /*limits*/, const int64_t size[3]) {
  vox_arena arena = {};
  const Schedule schedule(*plan, largest_staged_box(*plan, size), box_of_size(size), 1, arena);
  return arena.used;
}

void launch_variances(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const vox_window &window = job.plan->window;
  vox_box box = staged_box(job);
  vox_arena arena = {static_cast<char *>(launch->scratch), 0};
  const Schedule schedule(*job.plan, box, job.box, job.items, arena);
  vox_view input = job.inputs[0];
  double samples = 1;
  for (int i = 0; i < schedule.count; ++i) {
    const int axis = schedule.axes[i];
    const auto width = static_cast<double>(vox_window_width(&window, axis));
    box = after_pass(box, job.box, axis);
    Pass pass = {Source(input, window.boundary), lines_of(job, box, axis), StatsOutputs(*launch),
                 window.value};
    const auto kernel = i > 0                       ? merge_variances<Part>
                        : input.type == VOX_FLOAT64 ? merge_variances<double>
                                                    : merge_variances<AnyPixel>;
    input = scratch_view(job, schedule.results[i], VOX_TYPE_DEFAULT, box);
    if (input.data)
      pass.result = Sink(input, box, nullptr);
    samples *= width;
    pass.per_part = 1 / width;
    pass.correction = std::sqrt(samples / (samples - pass.outputs.ddof));
    pass.first_run = box.start[axis] / kRun;
    pass.runs = vox_divide_up(box.start[axis] + box.size[axis], kRun) - pass.first_run;
    pass.side_by_side = pass.lines.lie_side_by_side() ? kWarp
                        : pass.lines.interleaves      ? static_cast<int>(job.items)
                                                      : 1;
    start(kernel, *launch,
          vox_divide_up(vox_round_up(pass.lines.count(), pass.side_by_side) * pass.runs, kThreads), kThreads,
          0, pass);
  }
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_stats_variances = {
    "variances", VOX_TAKES_ANY_BATCH, vox::scratch, vox::launch_variances, nullptr, nullptr, nullptr};
