// Separable convolution with kernels of any length, an axis at a time: z, y, then x. z comes first because
// then a piece of output repeats none of its neighbours' work.
#include <initializer_list>

#include "cuda/separable/pass.cuh"

namespace vox {
namespace {

// The passes that a plan needs, and their places in the scratch.
template <typename Real>
struct Schedule {
  struct Step {
    int axis;
    vox_box box;
    double *weights; // float weights travel with the launch
    Real *result;
  } steps[3] = {};
  int count = 0;

  Schedule(const vox_plan &plan, vox_box box, const vox_box &output, vox_arena &arena) {
    for (const int axis : {2, 1, 0}) {
      const int64_t width = vox_window_width(&plan.window, axis);
      if (width == 1 && (axis > 0 || count > 0))
        continue;
      if (count > 0)
        steps[count - 1].result =
            static_cast<Real *>(vox_arena_take(&arena, vox_volume(box.size), sizeof(Real)));
      box = after_pass(box, output, axis);
      void *weights = vox_arena_take(&arena, std::is_same_v<Real, double> ? width : 0, sizeof(double));
      steps[count++] = {axis, box, static_cast<double *>(weights), nullptr};
    }
  }
};

template <typename Real>
int64_t scratch(const vox_plan *plan, const vox_device_limits * /*limits*/, const int64_t size[3]) {
  vox_arena arena = {};
  const Schedule<Real> schedule(*plan, largest_staged_box(*plan, size), box_of_size(size), arena);
  return arena.used;
}

struct WeightBatch {
  static constexpr int kMost = 480;
  double *to;
  double weights[kMost];
};

__global__ void store_weights(const __grid_constant__ WeightBatch batch) {
  batch.to[thread_index()] = batch.weights[thread_index()];
}

// As a kernel's parameters, which are copied at once. A queued memcpy might outlive the plan.
void upload_weights(const vox_cuda_launch &launch, double *to, const double *weights, int64_t count) {
  for (int64_t done = 0; done < count; done += WeightBatch::kMost) {
    const auto size = static_cast<int>(vox_min(count - done, WeightBatch::kMost));
    WeightBatch batch = {to + done, {}};
    std::copy_n(weights + done, size, batch.weights);
    start(store_weights, launch, 1, size, 0, batch);
  }
}

template <typename Real>
void launch_passes(const vox_cuda_launch *launch) {
  constexpr bool kInFloat = std::is_same_v<Real, float>;
  const vox_job &job = launch->job;
  const vox_plan &plan = *job.plan;
  const auto &operation = *static_cast<const vox_separable_operation *>(plan.operation);
  vox_arena arena = {static_cast<char *>(launch->scratch), 0};
  const Schedule<Real> schedule(plan, staged_box(job), job.box, arena);

  vox_view input = job.inputs[0];
  double outside = plan.window.value;
  for (int i = 0; i < schedule.count; ++i) {
    const auto &step = schedule.steps[i];
    if (kInFloat && step.axis < 2 && (i == 0 || schedule.steps[i - 1].axis == 2) &&
        can_fuse_slices(*launch, input))
      return fuse_slices(*launch, input, outside);

    const int64_t width = vox_window_width(&plan.window, step.axis);
    const vox_view output =
        step.result ? scratch_view(plan, step.result, kInFloat ? VOX_FLOAT32 : VOX_FLOAT64, step.box)
                    : job.outputs[0];
    const AxisPass pass = {Source(input, plan.window.boundary),
                           Sink(output, step.box, launch->saw_nan),
                           {step.box, step.axis},
                           static_cast<int>(width),
                           static_cast<int>(plan.window.before[step.axis]),
                           outside,
                           step.result ? 1 : operation.gain};
    if constexpr (!kInFloat) {
      upload_weights(*launch, step.weights, operation.weights[step.axis], width);
      convolve_lines(*launch, pass, step.weights);
    } else if (can_walk_columns(pass)) {
      walk_columns(*launch, pass, operation.float_weights[step.axis]);
    } else {
      convolve_lines(*launch, pass, operation.float_weights[step.axis]);
    }
    input = output;
    outside *= operation.weight_sum[step.axis];
  }
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_separable_float = {
    "separable", vox::scratch<float>, vox::launch_passes<float>, nullptr, nullptr, nullptr};
const vox_cuda_method vox_cuda_separable_double = {
    "separable-float64", vox::scratch<double>, vox::launch_passes<double>, nullptr, nullptr, nullptr};
