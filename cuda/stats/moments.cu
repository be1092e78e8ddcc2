// Mean and std for every type and any window, by merging moments in float64, an axis at a time.
//
// A thread takes a run of outputs as long as the window. All their windows hold one voxel, the pivot, so each
// is a merge of the voxels up to the pivot with those after it: three merges an output at any radius.
#include "cuda/runtime/lines.cuh"
#include "cuda/stats/outputs.cuh"
#include "stats/moments.h"

namespace vox {
namespace {

constexpr int kThreads = 128;

struct alignas(16) Stored {
  vox_moments moments;
};

struct Pass {
  Source source;
  Lines lines;
  vox_folded_window window;
  bool reads_voxels, is_last;
  vox_moments outside;
  Sink result; // of Stored
  StatsOutputs outputs;
};

// Runs start at multiples of the window's width, so tiling does not change the result.
__host__ __device__ int64_t runs_along(const Lines &lines, int64_t width) {
  const int64_t start = lines.box.start[lines.axis];
  return (start + lines.box.size[lines.axis] - 1) / width - start / width + 1;
}

__global__ void __launch_bounds__(kThreads) merge_moments(const __grid_constant__ Pass pass) {
  const Source &source = pass.source;
  const Lines &lines = pass.lines;
  const int axis = lines.axis;
  const int64_t radius = pass.window.radius, width = 2 * radius + 1, runs = runs_along(lines, width);
  const int64_t thread = int64_t{blockIdx.x} * kThreads + thread_index();
  if (thread >= runs * lines.count())
    return;
  // Neighbouring threads are neighbours along x.
  const Line line(lines, axis == 0 ? thread / runs : thread % lines.count());
  const int64_t start = lines.box.start[axis];
  const int64_t run = (start / width + (axis == 0 ? thread % runs : thread / lines.count())) * width;
  const int64_t first = vox_max(run, start), end = vox_min(run + width, start + lines.box.size[axis]);

  const int64_t offset = line.offset(lines, source);
  const auto read = [&](int64_t i) {
    const int64_t at = source.locate(axis, i);
    if (at == VOX_OUTSIDE)
      return pass.outside;
    const int64_t place = offset + at * source.stride[axis];
    return pass.reads_voxels ? vox_moments_of(load_one<double>(source, place), 1)
                             : source.voxels<Stored>()[place].moments;
  };
  // Means are held relative to the pivot's, or a long merge would lose their last digits.
  const int64_t pivot = run + radius;
  const double level = read(pass.outputs.crops ? vox_min(pivot, source.axis[axis].extent - 1) : pivot).mean;
  const auto extend = [&](vox_moments moments, int64_t i) {
    vox_moments next = read(i);
    next.mean -= level;
    return vox_moments_merge(moments, next);
  };

  const int64_t *strides = pass.result.stride;
  Stored *const results = static_cast<Stored *>(pass.result.data) + line.offset(lines, pass.result);
  vox_moments before = {};
  if (pass.window.repeats > 0) {
    for (int64_t i = 0; i < pass.window.period; ++i)
      before = extend(before, i);
    if (pass.window.period == 0) // the radius is the extent
      before = extend(extend(before, -1), radius);
    const auto repeats = static_cast<double>(pass.window.repeats);
    before = {before.count * repeats, before.mean, before.deviations * repeats,
              before.large_deviations * repeats};
  }
  for (int64_t i = run + width - 1; i >= first; --i) {
    before = extend(before, i - radius);
    if (i < end)
      results[(i - start) * strides[axis]].moments = before;
  }
  vox_moments after = {};
  for (int64_t i = run; i < end; ++i) {
    if (i > run)
      after = extend(after, i + radius);
    if (i < first)
      continue;
    vox_moments &result = results[(i - start) * strides[axis]].moments;
    vox_moments window = vox_moments_merge(result, after);
    window.mean += level;
    if (!pass.is_last) {
      result = window;
      continue;
    }
    const double mean[1] = {scaled(window.mean, VOX_MOMENTS_GAIN)};
    const double std[1] = {scaled(vox_moments_std(window, pass.outputs.ddof), VOX_MOMENTS_GAIN)};
    int64_t place[3];
    place[axis] = i - start, place[lines.lower()] = line.lower, place[lines.upper()] = line.upper;
    pass.outputs.store(place[0], place[1], place[2], axis, mean, std, 1);
  }
}

// The passes write two buffers in turn, each as large as the result of the first.
struct Buffers {
  Stored *results[2];

  Buffers(const vox_plan &plan, const vox_box &staged, const vox_box &output, vox_arena &arena) {
    const int64_t voxels = vox_volume(after_pass(staged, output, 0).size);
    const bool has_second = plan.window.before[1] > 0 || plan.window.before[2] > 0;
    results[0] = static_cast<Stored *>(vox_arena_take(&arena, voxels, sizeof(Stored)));
    results[1] = static_cast<Stored *>(vox_arena_take(&arena, has_second ? voxels : 0, sizeof(Stored)));
  }
};

int64_t scratch(const vox_plan *plan, const vox_device_limits * /*limits*/, const int64_t size[3]) {
  vox_arena arena = {};
  const Buffers buffers(*plan, largest_staged_box(*plan, size), box_of_size(size), arena);
  return arena.used;
}

void launch_moments(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const vox_window &window = job.plan->window;
  vox_box box = staged_box(job);
  vox_arena arena = {static_cast<char *>(launch->scratch), 0};
  const Buffers buffers(*job.plan, box, job.box, arena);
  const int last_axis = window.before[2] > 0 ? 2 : window.before[1] > 0 ? 1 : 0;
  double samples = window.boundary == VOX_BOUNDARY_CROP ? 0 : 1;
  vox_view input = job.inputs[0];
  for (int axis = 0, turn = 0; axis <= last_axis; ++axis) {
    const int64_t width = vox_window_width(&window, axis);
    if (axis > 0 && width == 1)
      continue;
    box = after_pass(box, job.box, axis);
    const vox_view result = scratch_view(job, buffers.results[turn++ % 2], VOX_TYPE_DEFAULT, box);
    const Pass pass = {Source(input, window.boundary),
                       {box, axis},
                       vox_fold_window(job.plan, axis),
                       axis == 0,
                       axis == last_axis,
                       vox_moments_of(window.value, samples),
                       Sink(result, box, nullptr),
                       StatsOutputs(*launch)};
    const int64_t runs = runs_along(pass.lines, 2 * pass.window.radius + 1);
    start(merge_moments, *launch, vox_divide_up(runs * pass.lines.count(), kThreads), kThreads, 0, pass);
    input = result;
    samples *= static_cast<double>(width);
  }
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_stats_moments = {
    "moments", VOX_TAKES_ONE_IMAGE, vox::scratch, vox::launch_moments, nullptr, nullptr, nullptr};
