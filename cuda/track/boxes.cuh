// What tracking's kernels share: reading boxes of a plane, and sums over a block.
#ifndef VOX_CUDA_TRACK_BOXES_CUH
#define VOX_CUDA_TRACK_BOXES_CUH

#include "cuda/runtime/launch.cuh"
#include "cuda/track/launch.h"

namespace vox {

// Splits an index into a row and a column by multiplying. Exact while the index times the width is under
// 2^31.
struct Rows {
  int width;
  unsigned inverse;

  Rows() = default;
  __host__ __device__ explicit Rows(int row_width)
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

// Writes the warp's totals of the sums from First on. A power of 2 of them is halved as often, with each lane
// keeping one half and sending the other, which takes far fewer shuffles than a sum at a time.
template <int First = 0, typename T, int Count>
__device__ __forceinline__ void store_warp_sums(const T (&sums)[Count], T *totals) {
  constexpr int kLeft = Count - First;
  constexpr int kGroup = kLeft >= 32 ? 32 : kLeft >= 15 ? 16 : kLeft >= 7 ? 8 : kLeft >= 3 ? 4 : kLeft;
  const int lane = thread_index() % kWarp;
  T kept[kGroup];
#pragma unroll
  for (int k = 0; k < kGroup; ++k)
    kept[k] = k < kLeft ? sums[k < kLeft ? First + k : 0] : 0;
#pragma unroll
  for (int half = kGroup / 2; half > 0; half /= 2)
#pragma unroll
    for (int k = 0; k < kGroup / 2; ++k)
      if (k < half) {
        const T low = kept[k], high = kept[k + half];
        kept[k] = (lane & half ? high : low) + __shfl_xor_sync(~0U, lane & half ? low : high, half);
      }
#pragma unroll
  for (int step = kGroup; step < kWarp; step *= 2)
    kept[0] += __shfl_xor_sync(~0U, kept[0], step);
  if (lane < min(kGroup, kLeft))
    totals[First + lane] = kept[0];
  if constexpr (kGroup < kLeft)
    store_warp_sums<First + kGroup>(sums, totals);
}

// Leaves each warp's sums in a row of `parts`, once the block has met.
template <typename T, int Count>
__device__ __forceinline__ void share_sums(const T (&sums)[Count], T *parts) {
  store_warp_sums(sums, parts + thread_index() / kWarp * Count);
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

// Its sizes are odd, so a warp's lines along any axis lie in different banks.
struct Box {
  int radius[3];
  Rows rows;

  Box() = default;
  __host__ __device__ Box(int x, int y, int z) : radius{x, y, z}, rows(2 * x + 1) {}
  __host__ __device__ explicit Box(const int (&radii)[3]) : Box(radii[0], radii[1], radii[2]) {}
  __host__ __device__ int size(int axis) const { return 2 * radius[axis] + 1; }
  __host__ __device__ int slice() const { return size(0) * size(1); }
  __host__ __device__ int voxels() const { return slice() * size(2); }
};

struct CountedSpread {
  vox_spread spread;
  int voxels;
};

// Of a box inside the plane, for every thread. `parts` holds two values for each warp.
template <int Threads>
__device__ __forceinline__ vox_spread spread_of_box(const vox_plane &plane, const vox_match_rules &rules,
                                                    const Box &box, const int *centre, double *parts) {
  double pivot = 0, sums[2] = {0, 0};
  with_voxels(plane, [&](auto *voxels) {
    pivot = __ldg(voxels + offset_of(rules, centre[0], centre[1], centre[2]));
    for (int z = -box.radius[2]; z <= box.radius[2]; ++z) {
      auto *first =
          voxels + offset_of(rules, centre[0] - box.radius[0], centre[1] - box.radius[1], centre[2] + z);
#pragma unroll 4
      for (int i = thread_index(); i < box.slice(); i += Threads) {
        const double step = __ldg(first + (box.rows.row(i) * rules.extent[0] + box.rows.column(i))) - pivot;
        sums[0] += step;
        sums[1] = fma(step, step, sums[1]);
      }
    }
  });
  share_sums(sums, parts);
  return vox_spread_from(pivot, total_of<Threads, 2>(parts, 0), total_of<Threads, 2>(parts, 1), box.voxels());
}

__device__ __forceinline__ double voxel_at(const vox_plane &plane, int64_t offset) {
  return plane.wide ? __ldg(static_cast<const double *>(plane.data) + offset)
                    : __ldg(static_cast<const float *>(plane.data) + offset);
}

// Calls body with the index of each of this thread's voxels of the box, and its offsets from the centre.
template <int Threads, typename Body>
__device__ __forceinline__ void for_box(const Box &box, Body body) {
#pragma unroll 1
  for (int z = 0; z < box.size(2); ++z)
#pragma unroll 1
    for (int i = thread_index(); i < box.slice(); i += Threads)
      body(z * box.slice() + i, box.rows.column(i) - box.radius[0], box.rows.row(i) - box.radius[1],
           z - box.radius[2]);
}

// The same, slowly, for voxels that value_at gives or leaves out. `parts` holds three values for each warp.
template <int Threads, typename ValueAt>
__device__ __forceinline__ CountedSpread spread_of_some(const Box &box, ValueAt value_at, double *parts) {
  double pivot = 0, sums[3] = {0, 0, 0};
  value_at(0, 0, 0, pivot);
  for_box<Threads>(box, [&](int, int x, int y, int z) {
    double value = pivot;
    sums[2] += value_at(x, y, z, value);
    sums[0] += value - pivot;
    sums[1] = fma(value - pivot, value - pivot, sums[1]);
  });
  share_sums(sums, parts);
  const int voxels = static_cast<int>(total_of<Threads, 3>(parts, 2));
  return {vox_spread_from(pivot, total_of<Threads, 3>(parts, 0), total_of<Threads, 3>(parts, 1), voxels),
          voxels};
}

// Gives a subset's voxel, unless it is masked.
struct SubsetReader {
  const vox_track_job &job;
  const vox_subset_request &request;

  __device__ bool operator()(int x, int y, int z, double &value) const {
    if (request.masked && !vox_voxel_counts(&request, &job.mask, x, y, z))
      return false;
    const int *centre = request.centre;
    value = voxel_at(job.planes[request.source],
                     offset_of(job.rules, centre[0] + x, centre[1] + y, centre[2] + z));
    return true;
  }
};

// Copies a struct with all of a block's threads.
template <typename T>
__device__ __forceinline__ void copy_together(T &to, const T &from) {
  for (int i = thread_index(); i < static_cast<int>(sizeof(T) / sizeof(int)); i += thread_count())
    reinterpret_cast<int *>(&to)[i] = reinterpret_cast<const int *>(&from)[i];
}

} // namespace vox

#endif
