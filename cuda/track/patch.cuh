// Loading a box of a plane, and the spline of one that is a patch of the frame.
#ifndef VOX_CUDA_TRACK_PATCH_CUH
#define VOX_CUDA_TRACK_PATCH_CUH

#include "cuda/track/boxes.cuh"
#include "track/spline.h"

namespace vox {

static __device__ __noinline__ int mirrored_far(int i, int extent) {
  return static_cast<int>(vox_fold(i, extent, VOX_BOUNDARY_MIRROR));
}

__device__ __forceinline__ int mirrored(int i, int extent) {
  return static_cast<unsigned>(i) < static_cast<unsigned>(extent) ? i : mirrored_far(i, extent);
}

// What gives voxels of this spread a std of 1.
__device__ __forceinline__ double unit_gain(const CountedSpread &of) {
  return of.spread.spread > 0 ? rsqrt(of.spread.spread) * sqrtf(static_cast<float>(of.voxels)) : 1;
}

// Takes the middle's mean off a box, and scales it. Returns whether this thread met a voxel that is not
// finite further than `margin` from the rim; other such voxels become the mean.
template <int Threads, int Axes>
__device__ __forceinline__ bool load_box(const vox_match_rules &rules, const vox_plane &plane, const Box &box,
                                         const int *centre, const vox_spread &middle, double gain, int margin,
                                         float *values) {
  const int left = centre[0] - box.radius[0], top = centre[1] - box.radius[1];
  const bool inside =
      vox_fits(left, box.size(0), rules.extent[0]) && vox_fits(top, box.size(1), rules.extent[1]);
  const auto is_read = [&](int i, int axis) {
    return axis >= Axes || (i >= margin && i < box.size(axis) - margin);
  };
  bool spoiled = false;
  with_voxels(plane, [&](auto *voxels) {
    for (int z = 0; z < box.size(2); ++z) {
      auto *slice = voxels + offset_of(rules, 0, 0, mirrored(centre[2] - box.radius[2] + z, rules.extent[2]));
      const auto load = [&](int i, int64_t offset) {
        const auto voxel = __ldg(slice + offset);
        const bool finite = voxel * 0 == 0;
        values[z * box.slice() + i] =
            finite ? static_cast<float>((voxel - middle.pivot - middle.mean_step) * gain) : 0;
        return finite;
      };
      bool plain = inside;
      if (inside) {
        const int64_t corner = offset_of(rules, left, top, 0);
#pragma unroll 8
        for (int i = thread_index(); i < box.slice(); i += Threads)
          plain &= load(i, corner + (box.rows.row(i) * rules.extent[0] + box.rows.column(i)));
      }
#pragma unroll 1
      for (int i = thread_index(); !plain && i < box.slice(); i += Threads) {
        const int y = box.rows.row(i), x = box.rows.column(i);
        const bool finite = load(
            i, offset_of(rules, mirrored(left + x, rules.extent[0]), mirrored(top + y, rules.extent[1]), 0));
        spoiled |= !finite && is_read(x, 0) && is_read(y, 1) && is_read(z, 2);
      }
    }
  });
  return spoiled;
}

// A few values at a time, or each load would wait for the store before it.
template <int Axes>
__device__ __forceinline__ void prefilter_line(float *line, int length, int along) {
  constexpr int kAtOnce = 8;
  for (int way = 0; way < 2; ++way, along = -along) {
    float first = 0, second = 0;
    vox_start_sweep(&first, &second, *line, Axes);
    for (int done = 0; done < length; done += kAtOnce) {
      float values[kAtOnce];
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k)
        values[k] = done + k < length ? line[(done + k) * along] : 0;
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k)
        if (done + k < length)
          line[(done + k) * along] = vox_sweep(&first, &second, values[k], Axes);
    }
    line += (length - 1) * along;
  }
}

// Each axis leaves out the margins of those before it.
template <int Threads, int Axes>
__device__ __forceinline__ void prefilter(const Box &box, float *values) {
  const int margin = vox_spline_margin(Axes), z_margin = Axes == 3 ? margin : 0;
  const int width = box.size(0), rows = box.size(1) - 2 * margin, slices = box.size(2) - 2 * z_margin;
  if (Axes == 3) {
    for (int i = thread_index(); i < box.slice(); i += Threads)
      prefilter_line<Axes>(values + i, box.size(2), box.slice());
    __syncthreads();
  }
  values += z_margin * box.slice();
  for (int i = thread_index(); i < width * slices; i += Threads)
    prefilter_line<Axes>(values + box.rows.row(i) * box.slice() + box.rows.column(i), box.size(1), width);
  __syncthreads();
  for (int i = thread_index(); i < rows * slices; i += Threads)
    prefilter_line<Axes>(values + i / rows * box.slice() + (margin + i % rows) * width, width, 1);
}

template <int Axes>
__device__ __forceinline__ float interpolate(const Box &box, const float *coefficients,
                                             const float (&place)[3]) {
  constexpr int kTaps = Axes == 2 ? 6 : 4;
  const int strides[3] = {1, box.rows.width, box.slice()};
  float weights[Axes][kTaps];
  int offset = 0;
#pragma unroll
  for (int a = 0; a < Axes; ++a) {
    const int whole = static_cast<int>(place[a]);
    offset += (whole + 1 - kTaps / 2) * strides[a];
#pragma unroll
    for (int k = 0; k < kTaps; ++k)
      weights[a][k] = vox_spline_weight(k, place[a] - static_cast<float>(whole), Axes);
  }
  float sum = 0;
#pragma unroll
  for (int z = 0; z < (Axes == 3 ? kTaps : 1); ++z) {
    float in_slice = 0;
#pragma unroll
    for (int y = 0; y < kTaps; ++y) {
      const float *row = coefficients + (offset + z * strides[2] + y * strides[1]);
      float in_row = weights[0][0] * row[0];
#pragma unroll
      for (int x = 1; x < kTaps; ++x)
        in_row = fmaf(weights[0][x], row[x], in_row);
      in_slice = fmaf(weights[1][y], in_row, in_slice);
    }
    sum = Axes == 3 ? fmaf(weights[Axes - 1][z], in_slice, sum) : in_slice;
  }
  return sum;
}

} // namespace vox

#endif
