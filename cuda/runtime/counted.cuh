// How kernels tell which voxels count.
#ifndef VOX_CUDA_RUNTIME_COUNTED_CUH
#define VOX_CUDA_RUNTIME_COUNTED_CUH

#include "cuda/runtime/sink.cuh"
#include "cuda/runtime/source.cuh"

namespace vox {

// Voxels are given by their indices in the image, and may lie beyond it.
struct Counter {
  Source image, mask;
  vox_counted counted;
  double beyond; // a constant edge

  explicit Counter(const vox_job &job)
      : image(job.inputs[0], job.plan->window.boundary),
        mask(job.inputs[job.plan->counted.has_mask ? job.plan->input_count - 1 : 0],
             job.plan->window.boundary),
        counted(job.plan->counted), beyond(job.plan->window.value) {}

  struct Voxel {
    int64_t offset; // in the image, or kOutsideOffset
    bool counts;
  };

  __device__ __forceinline__ Voxel find(int64_t x, int64_t y, int64_t z) const {
    const int64_t offset = offset_in(image, x, y, z);
    if (offset == kOutsideOffset)
      return {offset, image.boundary == VOX_BOUNDARY_CONSTANT};
    if (counted.has_mask &&
        !(mask.type == VOX_UINT8 ? mask.voxels<uint8_t>()[offset_in(mask, x, y, z)] > 0
                                 : vox_value_at(mask.origin(), mask.type, offset_in(mask, x, y, z)) > 0))
      return {offset, false};
    return {offset, !vox_has_missing(&counted) || !vox_is_missing(&counted, value_at(offset))};
  }

  __device__ __forceinline__ double value_at(int64_t offset) const {
    return offset == kOutsideOffset ? beyond : vox_value_at(image.origin(), image.type, offset);
  }

  // What the rule gives the voxel in that output.
  __device__ __forceinline__ double outside(vox_outside rule, int output, int64_t x, int64_t y,
                                            int64_t z) const {
    return vox_outside_result(&counted, rule, output, value_at(offset_in(image, x, y, z)));
  }

private:
  static __device__ __forceinline__ int64_t offset_in(const Source &source, int64_t x, int64_t y, int64_t z) {
    return add_offsets(offset_along(source, 0, x),
                       add_offsets(offset_along(source, 1, y), offset_along(source, 2, z)));
  }
};

} // namespace vox

#endif
