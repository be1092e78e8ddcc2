// The extreme of a small box, with no shared memory. A warp takes a strip of columns and marches along z: y
// and z stay in each lane's registers, and x goes between the lanes.
#include "cuda/rank/extremes.cuh"
#include "cuda/runtime/march_grid.cuh"

namespace vox {
namespace {

constexpr int kWarps = 4, kResidentBlocks = 4, kRows = 8, kMostRadius = 3;

template <typename Pixel>
struct Params : CodedPass<Pixel> {
  int radius[3];
  unsigned strips_across, strips;
  MarchGrid grid;
};

template <typename Pixel>
class Strip {
  using Keys = PackedKeys<Pixel>;
  // A word's second key lies kRows below its first.
  static constexpr int kHeight = Keys::kHalves * kRows, kLoads = kHeight + 2 * kMostRadius;

public:
  __device__ __forceinline__ Strip(const Params<Pixel> &params, unsigned strip)
      : params_(params), job_(params.job) {
    const int lane = thread_index() % kWarp, width = kWarp - 2 * params.radius[0];
    x_ = int64_t{strip % params.strips_across} * width + lane;
    y_ = int64_t{strip / params.strips_across} * kHeight;
    height_ =
        lane < width && x_ < job_.box.size[0] ? static_cast<int>(vox_min(job_.box.size[1] - y_, kHeight)) : 0;
    const int64_t column = offset_along(job_.source, 0, params.first[0] + x_);
    const int64_t row =
        offset_along(job_.source, 1, params.first[1] + y_ + min(lane, kHeight + 2 * params.radius[1] - 1));
    outside_ = __ballot_sync(kWholeWarp, row == kOutsideOffset) | (column == kOutsideOffset ? ~0U : 0);
    column_ = job_.source.template voxels<Pixel>() + (column == kOutsideOffset ? 0 : column);
#pragma unroll
    for (int i = 0; i < kLoads; ++i)
      rows_[i] = __shfl_sync(kWholeWarp, row == kOutsideOffset ? 0 : static_cast<int>(row), i);
  }

  template <int RadiusZ>
  __device__ __forceinline__ void run(int64_t begin, int depth) const {
    uint32_t pixels[kLoads], unfinished[kRows][2 * RadiusZ + 1] = {};
    unsigned outside = fetch(begin, pixels);
#pragma unroll 1
    for (int z = -2 * RadiusZ; z < depth; ++z) {
      uint32_t highest[kRows];
      along_y(pixels, outside, highest);
      if (z + 1 < depth)
        outside = fetch(begin + z + 1 + 2 * RadiusZ, pixels);
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        const uint32_t slice = highest[i];
        highest[i] = Keys::higher(unfinished[i][0], slice);
#pragma unroll
        for (int k = 0; k < 2 * RadiusZ; ++k)
          unfinished[i][k] = Keys::higher(unfinished[i][k + 1], slice);
      }
      if (z >= 0)
        finish(begin + z, highest);
    }
  }

private:
  // Returns a bit for each pixel beyond a constant edge.
  __device__ __forceinline__ unsigned fetch(int64_t z, uint32_t (&pixels)[kLoads]) const {
    const int64_t slice = offset_along(job_.source, 2, params_.first[2] + z);
    const Pixel *first = column_ + (slice == kOutsideOffset ? 0 : slice);
#pragma unroll
    for (int i = 0; i < kLoads; ++i)
      pixels[i] = __ldg(first + rows_[i]);
    return slice == kOutsideOffset ? ~0U : outside_;
  }

  __device__ __forceinline__ void along_y(uint32_t (&pixels)[kLoads], unsigned outside,
                                          uint32_t (&highest)[kRows]) const {
    if (outside) {
#pragma unroll
      for (int i = 0; i < kLoads; ++i)
        pixels[i] = outside >> i & 1 ? static_cast<Pixel>(job_.outside) : pixels[i];
    }
    Keys::order_floats(params_.read_as, pixels);
    with_constant<kMostRadius>(params_.radius[1], [&](auto radius) {
      uint32_t keys[kRows + 2 * radius];
#pragma unroll
      for (int i = 0; i < kRows + 2 * radius; ++i)
        keys[i] = Keys::packed(params_.read_as, pixels[i], pixels[i + kHeight - kRows]);
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        highest[i] = keys[i];
#pragma unroll
        for (int k = 1; k <= 2 * radius; ++k)
          highest[i] = Keys::higher(highest[i], keys[i + k]);
      }
    });
  }

  __device__ __forceinline__ void finish(int64_t z, uint32_t (&highest)[kRows]) const {
    const int width = 2 * params_.radius[0] + 1;
#pragma unroll 1
    for (int spanned = 1; spanned < width; spanned *= 2) {
      const int lane = thread_index() + min(spanned, width - spanned);
#pragma unroll
      for (uint32_t &word : highest)
        word = Keys::higher(word, __shfl_sync(kWholeWarp, word, lane));
    }
#pragma unroll
    for (int half = 0; half < Keys::kHalves; ++half)
      if (height_ > half * kRows)
        Keys::put(job_, params_.written_as, job_.sink.offset(x_, y_ + half * kRows, z), job_.sink.stride[1],
                  highest, half, 0, height_ - half * kRows);
  }

  const Params<Pixel> &params_;
  const MedianJob &job_;
  int64_t x_ = 0, y_ = 0;
  const Pixel *column_ = nullptr;
  int height_ = 0, rows_[kLoads] = {};
  unsigned outside_ = 0;
};

template <typename Pixel>
__global__ void __launch_bounds__(kWarps *kWarp, kResidentBlocks)
    march_strips(const __grid_constant__ Params<Pixel> params) {
  const MarchGrid::Run run = params.grid.run_of(blockIdx.x);
  const unsigned index = run.tile * kWarps + thread_index() / kWarp;
  if (index >= params.strips || params.gate.is_shut())
    return;
  const Strip<Pixel> strip(params, index);
  with_constant<kMostRadius>(params.radius[2],
                             [&](auto radius) { strip.template run<radius>(run.begin, run.depth); });
}

template <typename Pixel>
void start_strips(const vox_cuda_launch &launch, const ExtremePass &pass) {
  const int64_t *radius = launch.job.plan->window.before, *size = pass.job.box.size;
  const int64_t across = vox_divide_up(size[0], kWarp - 2 * radius[0]),
                strips = across * vox_divide_up(size[1], kRows * PackedKeys<Pixel>::kHalves);
  Params<Pixel> params = {
      {pass, *launch.job.plan},
      {static_cast<int>(radius[0]), static_cast<int>(radius[1]), static_cast<int>(radius[2])},
      static_cast<unsigned>(across),
      static_cast<unsigned>(strips),
      {}};
  params.grid.items = launch.job.items;
  params.grid.add_balanced(vox_divide_up(strips, kWarps), 0, size[2], 2 * params.radius[2],
                           int64_t{kResidentBlocks} * launch.limits.multiprocessors);
  start(march_strips<Pixel>, launch, params.grid.blocks, kWarps * kWarp, 0, params, launch.job.items);
}

} // namespace

bool march_small_box(const vox_cuda_launch &launch, const ExtremePass &pass) {
  const vox_plan &plan = *launch.job.plan;
  const int bytes = pass.job.source.bytes;
  if (plan.footprint || plan.counted.is_on || bytes > 4 || !vox_slice_is_narrow(&launch.job.inputs[0]) ||
      *std::max_element(plan.window.before, plan.window.before + 3) > kMostRadius)
    return false;
  (bytes == 1   ? start_strips<uint8_t>
   : bytes == 2 ? start_strips<uint16_t>
                : start_strips<uint32_t>)(launch, pass);
  return true;
}

} // namespace vox
