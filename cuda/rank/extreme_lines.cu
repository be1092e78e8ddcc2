// The extreme along y or z, at a cost that does not grow with the window (van Herk; Gil and Werman). A line
// is cut into stretches as long as the window, so a window is the end of one stretch and the start of the
// next.
#include "cuda/rank/extremes.cuh"

namespace vox {
namespace {

constexpr int kThreads = 64, kAtOnce = 8;

template <typename Pixel>
struct Params : CodedPass<Pixel> {
  int axis, width;
  int64_t run, warps_across, warps; // the outputs of a thread; warps along x, and for each run
};

template <typename Pixel>
class Line {
  using Keys = PackedKeys<Pixel>;
  using Word = typename Keys::Word;
  static constexpr int kHalves = Keys::kHalves;

public:
  __device__ __forceinline__ explicit Line(const Params<Pixel> &params) : params_(params), job_(params.job) {
    const int64_t warp = int64_t{blockIdx.x} * (kThreads / kWarp) + thread_index() / kWarp,
                  line = warp % params.warps;
    x_ = line % params.warps_across * kWarp * kHalves + thread_index() % kWarp;
    across_ = line / params.warps_across;
    begin_ = warp / params.warps * params.run;
    const int other = 3 - params.axis;
#pragma unroll
    for (int half = 0; half < kHalves; ++half)
      columns_[half] = add_offsets(offset_along(job_.source, 0, params.first[0] + x_ + half * kWarp),
                                   offset_along(job_.source, other, params.first[other] + across_));
  }

  __device__ __forceinline__ void run() const {
    const int width = params_.width;
    const int64_t steps = vox_min(job_.box.size[params_.axis] - begin_, params_.run) + width - 1;
    if (steps < width || x_ >= job_.box.size[0])
      return;
    // Each place holds the extreme of the last stretch from there on, until this stretch's key replaces it.
    Word *const places = shared_memory<Word>() + thread_index();
    places[width * kThreads] = 0;
#pragma unroll 1
    for (int64_t done = 0; done < steps; done += width) {
      const auto length = static_cast<int>(vox_min(steps - done, width));
      Word highest = 0;
#pragma unroll 1
      for (int first = 0; first < length; first += kAtOnce) {
        Word keys[kAtOnce];
        load(done + first, keys);
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i) {
          if (first + i >= length)
            break;
          places[(first + i) * kThreads] = keys[i];
          highest = Keys::higher(highest, keys[i]);
          keys[i] = Keys::higher(highest, places[(first + i + 1) * kThreads]);
        }
        store(done + first - (width - 1), keys, length - first);
      }
      highest = 0;
#pragma unroll 4
      for (int i = length - 1; i > 0; --i)
        places[i * kThreads] = highest = Keys::higher(highest, places[i * kThreads]);
    }
  }

private:
  __device__ __forceinline__ void load(int64_t step, Word (&keys)[kAtOnce]) const {
    const Source &source = job_.source;
    const int axis = params_.axis;
    const int64_t first = params_.first[axis] + begin_ + step;
    Word pixels[kHalves][kAtOnce];
    if (source.holds(axis, first, kAtOnce) && columns_[0] != kOutsideOffset &&
        columns_[kHalves - 1] != kOutsideOffset) {
#pragma unroll
      for (int half = 0; half < kHalves; ++half) {
        const Pixel *from =
            source.voxels<Pixel>() + columns_[half] + (first - source.axis[axis].start) * source.stride[axis];
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i, from += source.stride[axis])
          pixels[half][i] = __ldg(from);
      }
    } else {
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const int64_t along = offset_along(source, axis, first + i);
#pragma unroll
        for (int half = 0; half < kHalves; ++half) {
          const int64_t offset = add_offsets(along, columns_[half]);
          pixels[half][i] = offset == kOutsideOffset ? static_cast<Pixel>(job_.outside)
                                                     : __ldg(source.voxels<Pixel>() + offset);
        }
      }
    }
#pragma unroll
    for (int half = 0; half < kHalves; ++half)
      Keys::order_floats(params_.read_as, pixels[half]);
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      keys[i] = Keys::packed(params_.read_as, pixels[0][i], pixels[kHalves - 1][i]);
  }

  // Those before the run's first output are of windows that are not yet full.
  __device__ __forceinline__ void store(int64_t step, const Word (&keys)[kAtOnce], int count) const {
    if (step <= -kAtOnce)
      return;
    const bool along_y = params_.axis == 1;
#pragma unroll
    for (int half = 0; half < kHalves; ++half)
      if (x_ + half * kWarp < job_.box.size[0])
        Keys::put(job_, params_.written_as,
                  job_.sink.offset(x_ + half * kWarp, along_y ? begin_ + step : across_,
                                   along_y ? across_ : begin_ + step),
                  job_.sink.stride[params_.axis], keys, half, static_cast<int>(vox_max(-step, 0)), count);
  }

  const Params<Pixel> &params_;
  const MedianJob &job_;
  int64_t x_ = 0, across_ = 0, begin_ = 0, columns_[kHalves] = {};
};

template <typename Pixel>
__global__ void __launch_bounds__(kThreads, 16) walk_extremes(const __grid_constant__ Params<Pixel> params) {
  if (!params.gate.is_shut())
    Line<Pixel>(params).run();
}

size_t shared_bytes(int width, const vox_plan &plan) {
  return std::max<size_t>(vox_type_size(plan.input_types[0]), 4) * (width + 1) * kThreads;
}

} // namespace

bool fits_lines(int width, const vox_plan &plan, const vox_device_limits &limits) {
  return shared_bytes(width, plan) <= static_cast<size_t>(limits.shared_memory);
}

void walk_lines(const vox_cuda_launch &launch, const ExtremePass &pass, int axis, int width) {
  constexpr int64_t kWarpsWanted = 64; // for each multiprocessor
  const int64_t *size = pass.job.box.size;
  with_bits_of(launch.job.plan->input_types[0], [&](auto pixel) {
    using Pixel = decltype(pixel);
    const int64_t across = vox_divide_up(size[0], kWarp * PackedKeys<Pixel>::kHalves),
                  warps = across * size[3 - axis];
    const int64_t runs =
        vox_max(kWarpsWanted * launch.limits.multiprocessors / (warps * launch.job.items), 1);
    const int64_t run = vox_max(vox_divide_up(size[axis], runs), 2 * width);
    start(walk_extremes<Pixel>, launch,
          vox_divide_up(warps * vox_divide_up(size[axis], run), kThreads / kWarp), kThreads,
          shared_bytes(width, *launch.job.plan),
          Params<Pixel>{{pass, *launch.job.plan}, axis, width, run, across, warps}, launch.job.items);
  });
}

} // namespace vox
