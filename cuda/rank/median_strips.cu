// The 3x3 median of 8- and 16-bit pixels. So small a network cannot repay a block's staging and barriers, so
// here a warp takes a strip of the image straight into registers, two keys to a word.
#include "cuda/rank/median_compiled.cuh"

namespace vox {
namespace {

constexpr int kStripWidth = 2 * kWarp, kRows = 12;
// A block's strips lie side by side.
constexpr int kWarps = 4, kResidentBlocks = 8;

struct Params {
  MedianJob job;
  int source_pitch, sink_pitch; // in bytes
  Factors factors;
};

struct Cell : Exchanger<true> {
  const uint32_t (*keys)[3];
  uint32_t *medians;

  __device__ __forceinline__ uint32_t load(int x, int y, int /*z*/) const { return keys[y][x]; }
  __device__ __forceinline__ void store(int /*x*/, int y, int /*z*/, uint32_t key) const { medians[y] = key; }
};

template <typename Pixel>
class Strip {
public:
  __device__ __forceinline__ explicit Strip(const Params &params) : params_(params), job_(params.job) {
    const auto across = static_cast<unsigned>(job_.blocks[0]), down = static_cast<unsigned>(job_.blocks[1]);
    corner_[0] = (int64_t{blockIdx.x % across} * kWarps + thread_index() / kWarp) * kStripWidth;
    corner_[1] = int64_t{blockIdx.x / across % down} * kRows;
    corner_[2] = blockIdx.x / across / down;
  }

  __device__ __forceinline__ void run() const {
    if (sizeof(Pixel) == 2 && is_plain())
      run_by_words();
    else if (corner_[0] < job_.box.size[0])
      run_by_pixels();
  }

private:
  using Keys = uint32_t[kRows + 2][3];

  static __device__ __forceinline__ int lane() { return thread_index() % kWarp; }
  __device__ __forceinline__ uint32_t flip() const { return static_cast<uint32_t>(job_.code.flip) * 0x10001; }

  // In the source's buffer.
  __device__ __forceinline__ int64_t place(int axis) const {
    return job_.box.start[axis] + corner_[axis] - job_.source.axis[axis].start;
  }
  __device__ __forceinline__ int64_t locate(int axis, int i) const {
    return job_.source.locate(axis, job_.box.start[axis] + corner_[axis] + i);
  }
  __device__ __forceinline__ const char *source_column(int64_t x) const {
    const Source &source = job_.source;
    return source.origin() + (x * source.stride[0] + place(2) * source.stride[2]) * int{sizeof(Pixel)};
  }
  __device__ __forceinline__ char *sink_column(int x) const {
    return static_cast<char *>(job_.sink.data) +
           job_.sink.offset(corner_[0] + x, corner_[1], corner_[2]) * int{sizeof(Pixel)};
  }

  // Whether the strip is whole, and clear of the source's edges even when read in aligned words.
  __device__ __forceinline__ bool is_plain() const {
    const Source &source = job_.source;
    return source.stride[0] == 1 && place(0) >= 2 && place(0) + kStripWidth + 3 <= source.axis[0].size &&
           place(1) >= 1 && place(1) + kRows < source.axis[1].size &&
           corner_[0] + kStripWidth <= job_.box.size[0] && corner_[1] + kRows <= job_.box.size[1];
  }

  template <typename Store>
  __device__ __forceinline__ void filter(const Keys &keys, Store store) const {
#pragma unroll
    for (int y = 0; y < kRows; y += 2) {
      uint32_t medians[2];
      CompiledNetwork<VOX_CUDA_NETWORKS>::run(Cell{{params_.factors}, keys + y, medians});
      store(y, medians[0] ^ flip());
      store(y + 1, medians[1] ^ flip());
    }
  }

  // A word's pixels are neighbours.
  __device__ __forceinline__ void run_by_words() const {
    const char *from = source_column(place(0) + 2 * lane() - 1) + (place(1) - 1) * params_.source_pitch;
    Keys keys;
#pragma unroll
    for (int y = 0; y < kRows + 2; ++y) {
      const char *row = from + int64_t{y} * params_.source_pitch;
      const auto skew = static_cast<unsigned>(reinterpret_cast<uintptr_t>(row) & 2);
      const auto *words = reinterpret_cast<const uint32_t *>(row - skew);
      const uint32_t middle = __ldg(words + 1);
      keys[y][0] = __funnelshift_r(__ldg(words), middle, 8 * skew) ^ flip();
      keys[y][2] = __funnelshift_r(middle, __ldg(words + 2), 8 * skew) ^ flip();
      keys[y][1] = __funnelshift_r(keys[y][0], keys[y][2], 16);
    }
    char *to = sink_column(2 * lane());
    filter(keys, [&](int y, uint32_t pair) {
      char *row = to + int64_t{y} * params_.sink_pitch;
      if (reinterpret_cast<uintptr_t>(row) % 4 == 0) {
        *reinterpret_cast<uint32_t *>(row) = pair;
      } else {
        reinterpret_cast<uint16_t *>(row)[0] = static_cast<uint16_t>(pair);
        reinterpret_cast<uint16_t *>(row)[1] = static_cast<uint16_t>(pair >> 16);
      }
    });
  }

  // A word's pixels are a warp's width apart. Lane y finds row y, and the two pixels beyond its ends.
  __device__ __forceinline__ void run_by_pixels() const {
    const auto load_pair = [&](const char *first, const char *second, int row) {
      const int64_t offset = int64_t{row} * params_.source_pitch;
      const uint32_t low = __ldg(reinterpret_cast<const Pixel *>(first + offset));
      const uint32_t high = __ldg(reinterpret_cast<const Pixel *>(second + offset));
      return (low + (high << 16)) ^ flip();
    };
    const auto column = [&](int x) { return source_column(locate(0, x)); };
    const auto my_row = static_cast<int>(locate(1, min(lane(), kRows + 1) - 1));
    const char *first = column(lane()), *second = column(lane() + kWarp);
    const uint32_t my_ends = load_pair(column(-1), column(kStripWidth), my_row);
    Keys keys;
#pragma unroll
    for (int y = 0; y < kRows + 2; ++y)
      keys[y][1] = load_pair(first, second, __shfl_sync(~0U, my_row, y));
    // The outer lanes pass their neighbours around the warp one key of their own, and one from the ends.
    const unsigned rightwards = lane() == kWarp - 1 ? 0x1054 : 0x3210,
                   leftwards = lane() == 0 ? 0x7632 : 0x3210;
#pragma unroll
    for (int y = 0; y < kRows + 2; ++y) {
      const uint32_t ends = __shfl_sync(~0U, my_ends, y);
      keys[y][0] = __shfl_sync(~0U, __byte_perm(keys[y][1], ends, rightwards), lane() - 1);
      keys[y][2] = __shfl_sync(~0U, __byte_perm(keys[y][1], ends, leftwards), lane() + 1);
    }

    const int64_t width = job_.box.size[0] - corner_[0];
    const auto height = static_cast<int>(vox_min(job_.box.size[1] - corner_[1], kRows));
    const int first_height = lane() < width ? height : 0, second_height = lane() + kWarp < width ? height : 0;
    char *to = sink_column(lane());
    filter(keys, [&](int y, uint32_t pair) {
      auto *row = reinterpret_cast<Pixel *>(to + int64_t{y} * params_.sink_pitch);
      if (y < first_height)
        row[0] = static_cast<Pixel>(pair);
      if (y < second_height)
        row[kWarp] = static_cast<Pixel>(pair >> 16);
    });
  }

  const Params &params_;
  const MedianJob &job_;
  int64_t corner_[3] = {}; // in the job's box
};

template <typename Pixel>
__global__ void __launch_bounds__(kWarps *kWarp, kResidentBlocks)
    filter_strips(const __grid_constant__ Params params) {
  Strip<Pixel>(params).run();
}

void launch_strips(const vox_cuda_launch *launch) {
  const MedianJob job(*launch, {kWarps * kStripWidth, kRows, 1});
  const int64_t source_pitch = job.source.stride[1] * job.source.bytes,
                sink_pitch = job.sink.stride[1] * job.sink.bytes;
  if (!packs(*launch) || job.sink.stride[0] != 1 ||
      std::max({imaxabs(source_pitch), imaxabs(sink_pitch), job.source.axis[1].size}) > INT32_MAX)
    return vox_cuda_median_network.launch(launch);
  start(job.source.bytes == 1 ? filter_strips<uint8_t> : filter_strips<uint16_t>, *launch,
        vox_volume(job.blocks), kWarps * kWarp, 0,
        Params{job, static_cast<int>(source_pitch), static_cast<int>(sink_pitch), {}}, launch->job.items);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_median_strips = {
    "network", VOX_TAKES_PLANAR_BATCH, vox::no_scratch, vox::launch_strips, nullptr, nullptr, nullptr};
