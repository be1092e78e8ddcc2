// What the kernels for the minimum and the maximum share. All of them look for the highest key.
#ifndef VOX_CUDA_RANK_EXTREMES_CUH
#define VOX_CUDA_RANK_EXTREMES_CUH

#include "core/arena.h"
#include "cuda/rank/median.cuh"

namespace vox {

// A NaN has the highest key, and a voxel that does not count has 0. The default leaves bits as they are.
template <typename Bits>
struct ExtremeCoding {
  static constexpr Bits kHighest = static_cast<Bits>(~Bits{0});
  Bits flip = 0, negative_flip = 0, infinity = 0;

  ExtremeCoding() = default;
  explicit ExtremeCoding(const vox_rank_operation &operation)
      : flip(static_cast<Bits>(operation.code.flip ^ (operation.percentile.percent == 0 ? kHighest : 0))),
        negative_flip(static_cast<Bits>(operation.code.negative_flip)),
        infinity(static_cast<Bits>(operation.infinity)) {}

  // These two are for floats. Integers need only the flip.
  __device__ __forceinline__ Bits float_key(Bits pixel) const {
    return (pixel & negative_flip) > infinity ? kHighest : static_cast<Bits>(flip_negative(pixel) ^ flip);
  }
  // The lowest key is no pixel's, and only stands where the result is not wanted.
  __device__ __forceinline__ Bits float_pixel(Bits key) const {
    return static_cast<Bits>(key == 0          ? 0
                             : key == kHighest ? infinity | infinity >> 1
                                               : flip_negative(static_cast<Bits>(key ^ flip)));
  }

  __device__ __forceinline__ Bits key_of(Bits pixel) const {
    return infinity ? float_key(pixel) : static_cast<Bits>(pixel ^ flip);
  }
  __device__ __forceinline__ Bits pixel_of(Bits key) const {
    return infinity ? float_pixel(key) : static_cast<Bits>(key ^ flip);
  }

private:
  __device__ __forceinline__ Bits flip_negative(Bits bits) const {
    return bits > kHighest / 2 ? static_cast<Bits>(bits ^ negative_flip) : bits;
  }
};

// A word holds two keys of up to 16 bits, from places far apart, or one larger key.
template <typename Pixel>
struct PackedKeys {
  using Word = std::conditional_t<sizeof(Pixel) == 8, uint64_t, uint32_t>;
  static constexpr int kHalves = sizeof(Pixel) <= 2 ? 2 : 1;

  static __device__ __forceinline__ Word higher(Word a, Word b) {
    if constexpr (kHalves == 2)
      return __vmaxu2(a, b);
    else
      return a > b ? a : b;
  }

  // Both halves of a word are flipped at once, so a float's key is flipped back here.
  template <int N>
  static __device__ __forceinline__ void order_floats(const ExtremeCoding<Pixel> &coding, Word (&pixels)[N]) {
    if (sizeof(Pixel) > 1 && coding.infinity) {
#pragma unroll
      for (Word &pixel : pixels)
        pixel = coding.float_key(static_cast<Pixel>(pixel)) ^ coding.flip;
    }
  }

  static __device__ __forceinline__ Word packed(const ExtremeCoding<Pixel> &coding, Word first, Word second) {
    return kHalves == 2 ? (first + (second << 16)) ^ Word { coding.flip } * 0x10001 : first ^ coding.flip;
  }

  // Stores one half of the first `count` words, `step` apart.
  template <int N>
  static __device__ __forceinline__ void put(const MedianJob &job, const ExtremeCoding<Pixel> &coding,
                                             int64_t offset, int64_t step, const Word (&words)[N], int half,
                                             int begin, int end) {
    Pixel pixels[N];
#pragma unroll
    for (int i = 0; i < N; ++i)
      pixels[i] = static_cast<Pixel>((words[i] ^ packed(coding, 0, 0)) >> 16 * half);
    if (sizeof(Pixel) > 1 && coding.infinity) {
#pragma unroll
      for (Pixel &pixel : pixels)
        pixel = coding.float_pixel(pixel ^ coding.flip);
    }
    job.put_line(offset, step, pixels, begin, end);
  }
};

// The merges from one node, its input, to a later one, which one launch takes.
struct MergeRange {
  const vox_merges &merges;
  int first, last;

  const vox_merge_node &node(int index) const { return merges.nodes[first + index]; }
  const vox_merge_term *terms(int index) const { return merges.terms + node(index).first_term; }
  int node_count() const { return last - first + 1; }
  int margin(int index, int axis) const { return node(index).margin[axis] - merges.nodes[last].margin[axis]; }
};

// What that launch reads and writes: the job's images, or keys between two passes.
struct ExtremePass {
  Gate gate;
  MedianJob job;    // its box is that of the outputs
  int64_t first[3]; // in the source, of the first output's window
  BitVolume counted;
  int64_t counted_size[2];
  bool reads_keys, writes_keys;
};

template <typename Pixel>
struct CodedPass : ExtremePass {
  ExtremeCoding<Pixel> read_as, written_as;

  CodedPass(const ExtremePass &pass, const vox_plan &plan) : ExtremePass(pass) {
    const ExtremeCoding<Pixel> coding(rank_operation(plan));
    read_as = reads_keys ? read_as : coding;
    written_as = writes_keys ? written_as : coding;
  }
};

// In shared memory, for any merges that a tile holds.
bool fits_tiles(const MergeRange &range, const vox_plan &plan, const vox_device_limits &limits);
void merge_tiles(const vox_cuda_launch &launch, const ExtremePass &pass, const MergeRange &range);
// For a window along y or z alone, in which every voxel counts.
bool fits_lines(int width, const vox_plan &plan, const vox_device_limits &limits);
void walk_lines(const vox_cuda_launch &launch, const ExtremePass &pass, int axis, int width);
// In registers, for the whole of a small box in which every voxel counts. Returns false, having done nothing,
// for any other job.
bool march_small_box(const vox_cuda_launch &launch, const ExtremePass &pass);

// A window as one to three such passes.
class ExtremesInPasses {
public:
  ExtremesInPasses(const vox_plan &plan, const int64_t size[3], int64_t items, vox_arena &arena);
  static bool fits(const vox_plan &plan, const vox_device_limits &limits);
  void run(const vox_cuda_launch &launch, Gate gate) const;

private:
  void *between_[2] = {};
};

// The merges on bits, for an image that has two values.
class TwoValuedExtremes {
public:
  TwoValuedExtremes(const vox_plan &plan, const int64_t size[3], int64_t items, vox_arena &arena);
  // Returns a gate that is open if the image has more, and nothing has been written.
  Gate run(const vox_cuda_launch &launch) const;

private:
  void *levels_;
  vox_arena for_bits_;
};

} // namespace vox

#endif
