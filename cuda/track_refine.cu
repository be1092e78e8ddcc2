// One point's refinement in each block: see track/affine_fit.h.
#include "cuda/track.cuh"
#include "track/affine_fit.h"

namespace vox {
namespace {

template <int Axes>
constexpr int kThreads = Axes == 2 ? 128 : 256;
template <int Axes>
constexpr int kUnknowns = Axes *(Axes + 1);
template <int Axes>
constexpr int kSubsetSums = kUnknowns<Axes> *(kUnknowns<Axes> + 5) / 2;

// Its sizes are odd, so a warp's lines along any axis lie in different banks.
struct Box {
  int radius[3];
  Rows rows;

  __host__ __device__ int size(int axis) const { return 2 * radius[axis] + 1; }
  __host__ __device__ int slice() const { return size(0) * size(1); }
  __host__ __device__ int voxels() const { return slice() * size(2); }
};

struct Params {
  vox_track_job job;
  Box subset, patch; // the subset has a rim of one voxel
  Rows subset_rows;
  float scale[3]; // from a voxel of the subset to its place
  double spline_gain;
  float *scratch; // where the boxes do not fit shared memory

  Params(const vox_match_rules &rules)
      : job{}, subset_rows(vox_subset_width(&rules, 0)), spline_gain(vox_spline_gain(rules.axes)),
        scratch(nullptr) {
    for (int a = 0; a < 3; ++a) {
      subset.radius[a] = rules.radius[a] + (a < rules.axes);
      patch.radius[a] = vox_patch_radius(&rules, a);
      scale[a] = a < rules.axes ? 1 / static_cast<float>(rules.radius[a]) : 0;
    }
    subset.rows = Rows(subset.size(0));
    patch.rows = Rows(patch.size(0));
  }
  __host__ __device__ size_t floats() const { return static_cast<size_t>(subset.voxels()) + patch.voxels(); }
};

template <int Axes>
struct alignas(16) Shared {
  vox_affine_fit fit;
  float warp[3][4]; // the fit's, from the subset's centre to the patch's first voxel
  double sums[kUnknowns<Axes> + 3];
  double spread_parts[2][2 * kThreads<Axes> / kWarp];
  float parts[kSubsetSums<Axes> * kThreads<Axes> / kWarp];
};

__device__ __noinline__ int mirrored_far(int i, int extent) {
  return static_cast<int>(vox_fold(i, extent, VOX_BOUNDARY_MIRROR));
}

__device__ __forceinline__ int mirrored(int i, int extent) {
  return static_cast<unsigned>(i) < static_cast<unsigned>(extent) ? i : mirrored_far(i, extent);
}

// Scales a box so that the subset-sized one in its middle has mean 0 and std `gain`. Returns whether this
// thread met a voxel that is not finite further than `margin` from the rim; other such voxels become the
// mean.
template <int Axes>
__device__ __forceinline__ bool load_box(const Params &p, const vox_plane &plane, const Box &box,
                                         const int *centre, float *values, double gain, int margin,
                                         double *parts) {
  const vox_match_rules &rules = p.job.rules;
  const vox_spread middle =
      spread_of_box<kThreads<Axes>>(plane, rules, p.subset_rows, centre[0] - rules.radius[0],
                                    centre[1] - rules.radius[1], centre[2] - rules.radius[2], parts);
  gain *= middle.spread > 0 ? rsqrt(middle.spread) * sqrt(static_cast<double>(vox_subset_voxels(&rules))) : 1;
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
        for (int i = thread_index(); i < box.slice(); i += kThreads<Axes>)
          plain &= load(i, corner + (box.rows.row(i) * rules.extent[0] + box.rows.column(i)));
      }
#pragma unroll 1
      for (int i = thread_index(); !plain && i < box.slice(); i += kThreads<Axes>) {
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
template <int Axes>
__device__ __forceinline__ void prefilter(const Box &box, float *values) {
  const int margin = vox_spline_margin(Axes), z_margin = Axes == 3 ? margin : 0;
  const int width = box.size(0), rows = box.size(1) - 2 * margin, slices = box.size(2) - 2 * z_margin;
  if (Axes == 3) {
    for (int i = thread_index(); i < box.slice(); i += kThreads<Axes>)
      prefilter_line<Axes>(values + i, box.size(2), box.slice());
    __syncthreads();
  }
  values += z_margin * box.slice();
  for (int i = thread_index(); i < width * slices; i += kThreads<Axes>)
    prefilter_line<Axes>(values + box.rows.row(i) * box.slice() + box.rows.column(i), box.size(1), width);
  __syncthreads();
  for (int i = thread_index(); i < rows * slices; i += kThreads<Axes>)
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

// Calls body with each of this thread's voxels of the subset, and its offsets from the centre.
template <int Axes, typename Body>
__device__ __forceinline__ void for_subset(const Params &p, const float *values, Body body) {
  const int *radius = p.job.rules.radius, pitch = p.subset.rows.width, slice = p.subset.slice();
  const int count = p.subset_rows.width * (2 * radius[1] + 1);
  int i = thread_index();
  for (int z = 0; z < (Axes == 3 ? 2 * radius[2] + 1 : 1); ++z, i -= count)
    for (; i < count; i += kThreads<Axes>) {
      const int y = p.subset_rows.row(i), x = p.subset_rows.column(i);
      const float *at = values + ((Axes == 3 ? (z + 1) * slice : 0) + (y + 1) * pitch + x + 1);
      const float offsets[3] = {static_cast<float>(x - radius[0]), static_cast<float>(y - radius[1]),
                                static_cast<float>(z - radius[2])};
      body(vox_subset_voxel{*at,
                            {(at[1] - at[-1]) / 2, (at[pitch] - at[-pitch]) / 2,
                             Axes == 3 ? (at[slice] - at[-slice]) / 2 : 0},
                            {offsets[0] * p.scale[0], offsets[1] * p.scale[1], offsets[2] * p.scale[2]}},
           offsets);
    }
}

template <int Axes, int Count>
__device__ __forceinline__ void gather_sums(Shared<Axes> &shared, const float (&sums)[Count],
                                            double *totals) {
  share_sums(sums, shared.parts);
  if (thread_index() < Count)
    totals[thread_index()] = total_of<kThreads<Axes>, Count>(shared.parts, thread_index());
  __syncthreads();
}

template <int Axes>
__device__ __forceinline__ void publish_warp(const Params &p, Shared<Axes> &shared) {
#pragma unroll
  for (int a = 0; a < Axes; ++a) {
    shared.warp[a][3] = static_cast<float>(p.patch.radius[a] + shared.fit.shift[a]);
#pragma unroll
    for (int j = 0; j < Axes; ++j)
      shared.warp[a][j] = static_cast<float>(shared.fit.slopes.at[a][j]);
  }
}

template <int Axes>
__device__ __forceinline__ void sum_residual(const Params &p, Shared<Axes> &shared, const float *values,
                                             const float *coefficients) {
  float sums[kUnknowns<Axes> + 3] = {}, warp[Axes][4];
#pragma unroll
  for (int i = 0; i < 4 * Axes; ++i)
    warp[i / 4][i % 4] = i % 4 < Axes || i % 4 == 3 ? shared.warp[i / 4][i % 4] : 0;
  for_subset<Axes>(p, values, [&](const vox_subset_voxel &voxel, const float(&offsets)[3]) {
    float place[3] = {0, 0, 0};
#pragma unroll
    for (int a = 0; a < Axes; ++a) {
      place[a] = warp[a][3];
#pragma unroll
      for (int j = 0; j < Axes; ++j)
        place[a] = fmaf(warp[a][j], offsets[j], place[a]);
    }
    vox_add_residual(sums, 1, &voxel, interpolate<Axes>(p.patch, coefficients, place) - voxel.value, Axes);
  });
  gather_sums(shared, sums, shared.sums);
}

template <int Axes>
__device__ __forceinline__ void refine_point(const Params &p, Shared<Axes> &shared, float *values,
                                             const vox_place &place, vox_motion *motion) {
  const vox_match_rules &rules = p.job.rules;
  vox_affine_fit &fit = shared.fit;
  float *coefficients = values + p.subset.voxels();
  if (thread_index() == 0)
    vox_begin_fit(&fit, &rules, &place, motion);
  __syncthreads();
  const bool in_subset = load_box<Axes>(p, p.job.planes[place.source], p.subset, fit.centre, values, 1, 0,
                                        shared.spread_parts[0]);
  const bool in_patch = load_box<Axes>(p, p.job.planes[p.job.frame], p.patch, fit.patch_centre, coefficients,
                                       p.spline_gain, vox_spline_margin(Axes), shared.spread_parts[1]);
  const bool spoiled = __syncthreads_or(in_subset || in_patch);
  prefilter<Axes>(p.patch, coefficients);

  float sums[kSubsetSums<Axes>] = {};
  for_subset<Axes>(p, values, [&](const vox_subset_voxel &voxel, const float(&)[3]) {
    vox_add_subset_voxel(sums, 1, &voxel, Axes);
  });
  gather_sums(shared, sums, fit.subset_sums);
  for (bool first = true;; first = false) {
    if (thread_index() == 0) {
      if (spoiled)
        vox_fail_fit(&fit, &rules, VOX_POINT_NON_FINITE);
      else if (first)
        vox_factor_fit(&fit, &rules, Axes);
      else
        vox_step_fit(&fit, &rules, shared.sums, Axes);
      publish_warp(p, shared);
    }
    if (__syncthreads_or(thread_index() == 0 && fit.finished))
      break;
    sum_residual(p, shared, values, coefficients);
  }
  if (thread_index() == 0)
    *motion = fit.motion;
}

template <int Axes, bool InShared>
__global__ void __launch_bounds__(kThreads<Axes>, Axes == 2 ? 8 : 2)
    refine_points(const __grid_constant__ Params p) {
  auto &shared = *shared_memory<Shared<Axes>>();
  float *values = InShared ? reinterpret_cast<float *>(&shared + 1) : p.scratch + blockIdx.x * p.floats();
  for (int i = static_cast<int>(blockIdx.x); i < p.job.count; i += static_cast<int>(gridDim.x))
    if (p.job.places[i].source != VOX_NO_SOURCE && p.job.matches[i].status == VOX_POINT_OK)
      refine_point(p, shared, values, p.job.places[i], &p.job.matches[i]);
}

// A volume's patch is too large but for the smallest radii, which are not worth a kernel of their own.
bool fits_shared_memory(const Params &p, const vox_match_rules &rules, const vox_device_limits &limits) {
  return rules.axes == 2 &&
         sizeof(Shared<2>) + p.floats() * sizeof(float) <= static_cast<size_t>(limits.shared_memory);
}

} // namespace
} // namespace vox

int64_t vox_cuda_refine_scratch(const vox_match_rules *rules, const vox_device_limits *limits,
                                int64_t count) {
  const vox::Params p(*rules);
  const auto bytes = static_cast<int64_t>(p.floats() * sizeof(float));
  const int64_t blocks = vox_min(vox_min(count, 2 * limits->multiprocessors), limits->spare_memory / bytes);
  return vox::fits_shared_memory(p, *rules, *limits) ? 0 : bytes * vox_max(blocks, 1);
}

void vox_cuda_refine(const vox_cuda_launch *launch, const vox_track_job *job) {
  using namespace vox;
  Params p(job->rules);
  p.job = *job;
  p.scratch = static_cast<float *>(launch->scratch);
  const size_t bytes = p.floats() * sizeof(float);
  const int64_t blocks = launch->scratch_bytes / static_cast<int64_t>(bytes);
  if (fits_shared_memory(p, job->rules, launch->limits))
    start(refine_points<2, true>, *launch, job->count, kThreads<2>, sizeof(Shared<2>) + bytes, p);
  else if (job->rules.axes == 2)
    start(refine_points<2, false>, *launch, blocks, kThreads<2>, sizeof(Shared<2>), p);
  else
    start(refine_points<3, false>, *launch, blocks, kThreads<3>, sizeof(Shared<3>), p);
}
