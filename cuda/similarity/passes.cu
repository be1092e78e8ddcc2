// Local NCC and SSIM of any window, type and mask: moments are merged an axis at a time, through the GPU's
// memory. A thread takes a few neighbouring windows along the axis, and merges the part that they share only
// once.
#include <initializer_list>

#include "cuda/runtime/lines.cuh"
#include "cuda/similarity/counted.cuh"

namespace vox {
namespace {

template <typename Real>
constexpr int kMostWindows = std::is_same_v<Real, float> ? 4 : 3; // as the registers allow

template <typename Real>
struct Params {
  Sweep sweep; // over the groups of windows
  vox_box box; // of the results
  int axis, radius, windows;
  Scores<Real> scores;
  Real edge, edge_count;
  const Stored<Real> *from; // null in the first pass
  vox_box from_box;
  Dense from_dense, to_dense;
  Stored<Real> *to; // null in the last
};

// The parts that the windows of one line are merged from.
template <typename Real, bool IsFirst>
class Parts {
  using S = Scorer<Real>;

public:
  __device__ __forceinline__ Parts(const Params<Real> &params, const int64_t (&at)[3]) : params_(params) {
    if constexpr (IsFirst) {
      line_ = params.scores.inputs.line_through(at, params.axis);
    } else {
      const auto across = [&](int axis) {
        return axis == params.axis ? 0 : at[axis] - params.from_box.start[axis];
      };
      line_.offsets[0] = params.from_dense.at(across(0), across(1), across(2));
    }
  }

  __device__ __forceinline__ typename S::Pair at(int64_t i) const {
    const Source *sources = params_.scores.inputs.sources;
    const int axis = params_.axis;
    if constexpr (IsFirst) {
      Inputs::Voxel<Real> voxel;
      if (params_.scores.inputs.read(voxel, line_, axis, i))
        return S::level(voxel.counts_in_first && voxel.counts_in_other,
                        params_.scores.scorer.sample(voxel.a, sources[0].type),
                        params_.scores.scorer.sample(voxel.b, sources[1].type));
    } else {
      const vox_axis held = {params_.from_box.start[axis], params_.from_box.size[axis],
                             sources[0].axis[axis].extent};
      const int64_t place = i >= held.start && i < held.start + held.size
                                ? i - held.start
                                : locate_beyond(i, held, sources[0].boundary);
      if (place != VOX_OUTSIDE)
        return params_.from[line_.offsets[0] + place * (axis == 0 ? 1 : params_.from_dense.row)].pair;
    }
    return S::level(params_.edge_count, params_.edge, params_.edge);
  }

private:
  const Params<Real> &params_;
  Inputs::Line line_ = {};
};

template <typename Real, bool IsFirst>
__global__ void __launch_bounds__(kSweepThreads) merge_along(const __grid_constant__ Params<Real> params) {
  using S = Scorer<Real>;
  const int axis = params.axis;
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    x *= axis == 0 ? params.windows : 1, y *= axis == 1 ? params.windows : 1,
        z *= axis == 2 ? params.windows : 1;
    const int64_t along = axis == 0   ? x
                          : axis == 1 ? y
                                      : z,
                  first = params.box.start[axis] + along - params.radius;
    const int count = static_cast<int>(vox_min(params.windows, params.box.size[axis] - along));
    const Parts<Real, IsFirst> parts(
        params, {params.box.start[0] + x, params.box.start[1] + y, params.box.start[2] + z});
    // starts[k] is all of window k that the first window holds too.
    typename S::Pair starts[kMostWindows<Real>], merged = {};
#pragma unroll 1
    for (int i = 2 * params.radius; i >= 0; --i) {
      merged = S::merge(merged, parts.at(first + i));
      if (i < count) {
#pragma unroll
        for (int k = kMostWindows<Real> - 1; k > 0; --k)
          starts[k] = starts[k - 1];
        starts[0] = merged;
      }
    }
    merged = {};
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
      if (i > 0)
        merged = S::merge(merged, parts.at(first + 2 * params.radius + i));
      const int64_t at[3] = {x + (axis == 0 ? i : 0), y + (axis == 1 ? i : 0), z + (axis == 2 ? i : 0)};
      const typename S::Pair window = S::merge(starts[0], merged);
      if (params.to)
        params.to[params.to_dense.at(at[0], at[1], at[2])].pair = window;
      else
        params.scores.put(at[0], at[1], at[2], window);
#pragma unroll
      for (int k = 1; k < kMostWindows<Real>; ++k)
        starts[k - 1] = starts[k];
    }
  });
}

// z comes first because then a piece of output repeats none of its neighbours' work.
template <typename Real>
struct Schedule {
  Doubts doubts;
  struct Pass {
    int axis;
    vox_box box;
    Stored<Real> *results;
  } passes[3] = {};
  int count = 0;

  Schedule(const vox_plan &plan, vox_box box, const vox_box &output, int64_t items, vox_arena &arena)
      : doubts(output.size, items, arena) {
    for (const int axis : {2, 1, 0}) {
      if (plan.window.before[axis] == 0 && (axis > 0 || count > 0))
        continue;
      if (count > 0)
        passes[count - 1].results = static_cast<Stored<Real> *>(
            vox_arena_take(&arena, vox_volume(box.size) * items, sizeof(Stored<Real>)));
      box = after_pass(box, output, axis);
      passes[count++] = {axis, box, nullptr};
    }
  }
};

template <typename Real>
void launch_passes(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const vox_plan &plan = *job.plan;
  const vox_boundary boundary = plan.window.boundary;
  vox_arena arena = {static_cast<char *>(launch->scratch), 0};
  const Schedule<Real> schedule(plan, staged_box(job), job.box, job.items, arena);
  const Scores<Real> scores(*launch, schedule.doubts);
  Real edge_count = boundary == VOX_BOUNDARY_CONSTANT;
  schedule.doubts.clear(*launch);
  for (int i = 0; i < schedule.count; ++i) {
    const auto &pass = schedule.passes[i], &before = schedule.passes[i > 0 ? i - 1 : 0];
    const int radius = static_cast<int>(plan.window.before[pass.axis]),
              windows = std::min(kMostWindows<Real>, 2 * radius + 1);
    vox_box groups = pass.box;
    groups.size[pass.axis] = vox_divide_up(groups.size[pass.axis], windows);
    const Params<Real> params = {Sweep(groups, 1),
                                 pass.box,
                                 pass.axis,
                                 radius,
                                 windows,
                                 scores,
                                 scores.scorer.edge(plan.window.value),
                                 edge_count,
                                 i > 0 ? before.results : nullptr,
                                 before.box,
                                 Dense(before.box.size),
                                 Dense(pass.box.size),
                                 pass.results};
    params.sweep.start(i == 0 ? merge_along<Real, true> : merge_along<Real, false>, *launch, params);
    edge_count *= static_cast<Real>(2 * radius + 1);
  }
  schedule.doubts.settle(*launch);
}

template <typename Real>
int64_t scratch(const vox_plan *plan, const vox_device_limits * /*limits*/, const int64_t size[3]) {
  vox_arena arena = {};
  const Schedule<Real> schedule(*plan, largest_staged_box(*plan, size), box_of_size(size), 1, arena);
  return arena.used;
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_similarity_float = {
    "merges", VOX_TAKES_PLANAR_BATCH, vox::scratch<float>, vox::launch_passes<float>, nullptr, nullptr,
    nullptr};
const vox_cuda_method vox_cuda_similarity_double = {"merges-float64",
                                                    VOX_TAKES_PLANAR_BATCH,
                                                    vox::scratch<double>,
                                                    vox::launch_passes<double>,
                                                    nullptr,
                                                    nullptr,
                                                    nullptr};
