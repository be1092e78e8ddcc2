// For kernels that make one pass along one axis: the lines of a box, and the boxes between passes.
#ifndef VOX_CUDA_RUNTIME_LINES_CUH
#define VOX_CUDA_RUNTIME_LINES_CUH

#include "core/arena.h"
#include "cuda/runtime/voxels.cuh"

namespace vox {

// Lines along an axis are numbered across the other two, the lower first.
struct Lines {
  vox_box box;
  int axis;

  __host__ __device__ int lower() const { return axis == 0 ? 1 : 0; }
  __host__ __device__ int upper() const { return axis == 2 ? 1 : 2; }
  __host__ __device__ int64_t count() const { return box.size[lower()] * box.size[upper()]; }
};

// One of them, by its place in the box.
struct Line {
  int64_t lower, upper;

  __device__ __forceinline__ Line(const Lines &lines, int64_t index)
      : lower(index % lines.box.size[lines.lower()]), upper(index / lines.box.size[lines.lower()]) {}

  // In a buffer that starts at the box.
  __device__ __forceinline__ int64_t offset(const Lines &lines, const int64_t (&stride)[3]) const {
    return lower * stride[lines.lower()] + upper * stride[lines.upper()];
  }

  // Lines never lie beyond a constant edge, though under wrap they may lie beyond the image.
  __device__ __forceinline__ int64_t offset(const Lines &lines, const Source &source) const {
    const int a = lines.lower(), b = lines.upper();
    return source.locate(a, lines.box.start[a] + lower) * source.stride[a] +
           source.locate(b, lines.box.start[b] + upper) * source.stride[b];
  }
};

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
