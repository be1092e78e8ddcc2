// For kernels that make one pass along one axis: the lines of a box, and the boxes between passes.
#ifndef VOX_CUDA_RUNTIME_LINES_CUH
#define VOX_CUDA_RUNTIME_LINES_CUH

#include "core/arena.h"
#include "cuda/runtime/sink.cuh"
#include "cuda/runtime/source.cuh"

namespace vox {

// Lines along an axis are numbered across the other two, the lower first, and across a batch: first if that
// interleaves, so that neighbouring lines lie side by side in memory.
struct Lines {
  vox_box box;
  int axis;
  int64_t items = 1;
  bool interleaves = false;

  __host__ __device__ int lower() const { return axis == 0 ? 1 : 0; }
  __host__ __device__ int upper() const { return axis == 2 ? 1 : 2; }
  __host__ __device__ int64_t count() const { return box.size[lower()] * box.size[upper()] * items; }
  // Whether a warp reads memory best by taking neighbouring lines, rather than neighbours in a line.
  __host__ __device__ bool lie_side_by_side() const { return axis > 0 || (interleaves && items >= 8); }
};

inline Lines lines_of(const vox_job &job, const vox_box &box, int axis) {
  return {box, axis, job.items, vox_view_interleaves(&job.inputs[0])};
}

// One of them, by its place in the box.
struct Line {
  int64_t lower, upper, item = 0;

  __device__ __forceinline__ Line(const Lines &lines, int64_t index) {
    if (lines.interleaves)
      item = index % lines.items, index /= lines.items;
    lower = index % lines.box.size[lines.lower()];
    upper = index / lines.box.size[lines.lower()];
    if (!lines.interleaves && lines.items > 1)
      item = upper / lines.box.size[lines.upper()], upper %= lines.box.size[lines.upper()];
  }

  __device__ __forceinline__ int64_t offset(const Lines &lines, const Sink &sink) const {
    return lower * sink.stride[lines.lower()] + upper * sink.stride[lines.upper()] + item * sink.item_stride;
  }

  // Lines never lie beyond a constant edge, though under wrap they may lie beyond the image.
  __device__ __forceinline__ int64_t offset(const Lines &lines, const Source &source) const {
    const int a = lines.lower(), b = lines.upper();
    return source.locate(a, lines.box.start[a] + lower) * source.stride[a] +
           source.locate(b, lines.box.start[b] + upper) * source.stride[b] + item * source.item_stride;
  }
};

// A dense buffer in scratch, for one pass to write and the next to read. It is ordered as the job's input.
inline vox_view scratch_view(const vox_job &job, void *data, vox_type type, const vox_box &box) {
  vox_view view = job.inputs[0];
  view.data = data;
  view.type = type;
  view.batch_size = job.items;
  vox_view_make_batch(&view, box, vox_view_interleaves(&job.inputs[0]));
  return view;
}

inline vox_box staged_box(const vox_job &job) {
  return vox_staged_box(&job.plan->window, job.plan->extent, &job.box);
}

// The largest input that a box of this size reads, for sizing scratch.
inline vox_box largest_staged_box(const vox_plan &plan, const int64_t size[3]) {
  vox_box box = {};
  for (int axis = 0; axis < 3; ++axis)
    box.size[axis] = vox_staged_size(&plan.window, plan.extent, axis, size[axis]);
  return box;
}

// What is left of a box after a pass along the axis.
inline vox_box after_pass(vox_box box, const vox_box &output, int axis) {
  box.start[axis] = output.start[axis];
  box.size[axis] = output.size[axis];
  return box;
}

inline vox_box box_of_size(const int64_t size[3]) { return {{0, 0, 0}, {size[0], size[1], size[2]}}; }

} // namespace vox

#endif
