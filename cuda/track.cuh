// What tracking's kernels share: reading boxes of a plane, and sums over a block.
#ifndef VOX_CUDA_TRACK_CUH
#define VOX_CUDA_TRACK_CUH

#include "cuda/launch.cuh"
#include "cuda/track_launch.h"

namespace vox {

// Splits an index into a row and a column by multiplying. Exact while the index times the width is under
// 2^31.
struct Rows {
  int width;
  unsigned inverse;

  Rows() = default;
  explicit Rows(int row_width)
      : width(row_width), inverse(0x7FFFFFFFU / static_cast<unsigned>(row_width) + 1) {}
  __device__ __forceinline__ int row(int index) const {
    return static_cast<int>(__umulhi(2U * static_cast<unsigned>(index), inverse));
  }
  __device__ __forceinline__ int column(int index) const { return index - row(index) * width; }
};

// Calls body with the plane's voxels in their own type, so that no loop has to ask.
template <typename Body>
__device__ __forceinline__ void with_voxels(const vox_plane &plane, Body body) {
  if (plane.wide)
    body(static_cast<const double *>(plane.data));
  else
    body(static_cast<const float *>(plane.data));
}

__device__ __forceinline__ int64_t offset_of(const vox_match_rules &rules, int x, int y, int z) {
  return (static_cast<int64_t>(z) * rules.extent[1] + y) * rules.extent[0] + x;
}

template <typename T>
__device__ __forceinline__ T warp_sum(T value) {
#pragma unroll
  for (int step = kWarp / 2; step > 0; step /= 2)
    value += __shfl_xor_sync(~0U, value, step);
  return value;
}

// Leaves each warp's sums in a row of `parts`, once the block has met.
template <typename T, int Count>
__device__ __forceinline__ void share_sums(const T (&sums)[Count], T *parts) {
#pragma unroll
  for (int k = 0; k < Count; ++k) {
    const T sum = warp_sum(sums[k]);
    if (thread_index() % kWarp == 0)
      parts[thread_index() / kWarp * Count + k] = sum;
  }
  __syncthreads();
}

template <int Threads, int Count, typename T>
__device__ __forceinline__ double total_of(const T *parts, int k) {
  double total = 0;
#pragma unroll
  for (int warp = 0; warp < Threads / kWarp; ++warp)
    total += parts[warp * Count + k];
  return total;
}

// Of the subset-sized box from `first`, for every thread. `parts` holds two values for each warp.
template <int Threads>
__device__ __forceinline__ vox_spread spread_of_box(const vox_plane &plane, const vox_match_rules &rules,
                                                    Rows rows, int x, int y, int z, double *parts) {
  double pivot = 0, sums[2] = {0, 0};
  with_voxels(plane, [&](auto *voxels) {
    pivot = __ldg(voxels + offset_of(rules, x + rules.radius[0], y + rules.radius[1], z + rules.radius[2]));
    for (int slice = 0; slice < vox_subset_width(&rules, 2); ++slice) {
      auto *first = voxels + offset_of(rules, x, y, z + slice);
#pragma unroll 4
      for (int i = thread_index(); i < rows.width * vox_subset_width(&rules, 1); i += Threads) {
        const double step = __ldg(first + (rows.row(i) * rules.extent[0] + rows.column(i))) - pivot;
        sums[0] += step;
        sums[1] = fma(step, step, sums[1]);
      }
    }
  });
  share_sums(sums, parts);
  return vox_spread_from(pivot, total_of<Threads, 2>(parts, 0), total_of<Threads, 2>(parts, 1),
                         vox_subset_voxels(&rules));
}

} // namespace vox

#endif
