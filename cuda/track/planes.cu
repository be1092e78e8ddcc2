// Makes the planes that tracking reads: an image as floats, and its smaller levels.
#include "cuda/track/boxes.cuh"

namespace vox {
namespace {

constexpr int kThreads = 256, kEach = 4;

// A block takes a run of one row.
struct Runs {
  int extent[3];
  int threads, per_row;

  explicit Runs(const int (&size)[3])
      : extent{size[0], size[1], size[2]},
        threads(static_cast<int>(
            std::min<int64_t>(kThreads, vox_round_up(vox_divide_up(size[0], kEach), kWarp)))),
        per_row(static_cast<int>(vox_divide_up(size[0], threads * kEach))) {}
  int64_t blocks() const { return int64_t{per_row} * extent[1] * extent[2]; }

  template <typename Value>
  __device__ __forceinline__ void fill(const vox_plane &plane, Value value_at) const {
    const int row = static_cast<int>(blockIdx.x) / per_row, y = row % extent[1], z = row / extent[1];
    const int first = static_cast<int>(blockIdx.x) % per_row * threads * kEach + thread_index();
    decltype(value_at(0, 0, 0)) values[kEach];
#pragma unroll
    for (int i = 0; i < kEach; ++i)
      values[i] = value_at(min(first + i * threads, extent[0] - 1), y, z);
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      const int64_t at = int64_t{row} * extent[0] + first + i * threads;
      if (first + i * threads < extent[0] && plane.wide)
        static_cast<double *>(plane.data)[at] = values[i];
      else if (first + i * threads < extent[0])
        static_cast<float *>(plane.data)[at] = static_cast<float>(values[i]);
    }
  }
};

struct Filling {
  Runs runs;
  vox_view image;
  vox_plane plane;
};

__global__ void __launch_bounds__(kThreads) fill_plane(const __grid_constant__ Filling p) {
  const int64_t *stride = p.image.stride;
  if (p.image.type == VOX_FLOAT32)
    p.runs.fill(p.plane, [&](int x, int y, int z) {
      return __ldg(static_cast<const float *>(p.image.data) + x * stride[0] + y * stride[1] + z * stride[2]);
    });
  else
    p.runs.fill(p.plane, [&](int x, int y, int z) {
      return vox_value_at(p.image.data, p.image.type, x * stride[0] + y * stride[1] + z * stride[2]);
    });
}

struct Halving {
  Runs runs;
  vox_match_rules larger;
  vox_plane from, to;

  __device__ bool halves(int axis) const { return runs.extent[axis] < larger.extent[axis]; }
  __device__ int taps(int axis) const { return halves(axis) ? 4 : 1; }
  __device__ int source(int axis, int i, int tap) const {
    return halves(axis) ? vox_halving_source(i, tap, larger.extent[axis]) : i;
  }
  __device__ double weight(int axis, int tap) const { return halves(axis) ? vox_halving_weight(tap) : 1; }
};

__global__ void __launch_bounds__(kThreads) halve_plane(const __grid_constant__ Halving p) {
  with_voxels(p.from, [&](auto *voxels) {
    p.runs.fill(p.to, [&](int x, int y, int z) {
      double sum = 0;
#pragma unroll 1
      for (int line = 0; line < p.taps(1) * p.taps(2); ++line) {
        const int down = line % p.taps(1), deep = line / p.taps(1);
        auto *row = voxels + offset_of(p.larger, 0, p.source(1, y, down), p.source(2, z, deep));
        for (int tap = 0; tap < p.taps(0); ++tap)
          sum += p.weight(0, tap) * p.weight(1, down) * p.weight(2, deep) * __ldg(row + p.source(0, x, tap));
      }
      return sum;
    });
  });
}

struct Shrinking {
  Runs runs;
  vox_match_rules rules;
  vox_plane from;
  vox_thumbnail to;
};

__global__ void __launch_bounds__(kThreads) shrink_plane(const __grid_constant__ Shrinking p) {
  const int *factor = p.to.factor;
  p.runs.fill({p.to.voxels, true}, [&](int x, int y, int z) {
    double sum = 0;
#pragma unroll 1
    for (int line = 0; line < factor[1] * factor[2]; ++line) {
      const int64_t first = offset_of(p.rules, x * factor[0], y * factor[1] + line % factor[1],
                                      z * factor[2] + line / factor[1]);
      for (int i = 0; i < factor[0]; ++i)
        sum += voxel_at(p.from, first + i);
    }
    return sum / (static_cast<double>(factor[0]) * factor[1] * factor[2]);
  });
}

} // namespace
} // namespace vox

void vox_cuda_fill_plane(const vox_cuda_launch *launch, const vox_view *image, vox_plane plane) {
  const int64_t *extent = image->extent;
  const vox::Runs runs(
      {static_cast<int>(extent[0]), static_cast<int>(extent[1]), static_cast<int>(extent[2])});
  vox::start(vox::fill_plane, *launch, runs.blocks(), runs.threads, 0, vox::Filling{runs, *image, plane});
}

void vox_cuda_halve_plane(const vox_cuda_launch *launch, const vox_match_rules *larger, vox_plane from,
                          const vox_match_rules *smaller, vox_plane to) {
  const vox::Runs runs(smaller->extent);
  vox::start(vox::halve_plane, *launch, runs.blocks(), runs.threads, 0,
             vox::Halving{runs, *larger, from, to});
}

void vox_cuda_shrink_plane(const vox_cuda_launch *launch, const vox_match_rules *rules, vox_plane plane,
                           const vox_thumbnail *thumbnail) {
  const vox::Runs runs(thumbnail->extent);
  vox::start(vox::shrink_plane, *launch, runs.blocks(), runs.threads, 0,
             vox::Shrinking{runs, *rules, plane, *thumbnail});
}
