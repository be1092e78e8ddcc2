// How the median's kernels turn pixels into keys, and keys into output.
#ifndef VOX_CUDA_RANK_MEDIAN_CUH
#define VOX_CUDA_RANK_MEDIAN_CUH

#include "cuda/runtime/bits.cuh"
#include "cuda/runtime/sink.cuh"
#include "cuda/runtime/source.cuh"
#include "rank/rank.h"

namespace vox {

inline const vox_rank_operation &rank_operation(const vox_plan &plan) {
  return *static_cast<const vox_rank_operation *>(plan.operation);
}

struct MedianJob {
  Source source;
  Sink sink;
  vox_box box;
  WantedOutputs wanted;
  vox_key_code code;
  uint64_t outside;                       // a pixel
  uint64_t infinity;                      // a pixel; 0 for integers
  uint64_t nan;                           // likewise
  int spare_bits = 32 - 8 * source.bytes; // in a word that holds a pixel
  int64_t blocks[3] = {};

  MedianJob(const vox_cuda_launch &launch, const int (&block)[3])
      : source(launch.job.inputs[0], launch.job.plan->window.boundary),
        sink(launch.job.outputs[0], launch.job.box, launch.saw_nan), box(launch.job.box), wanted(launch),
        code(rank_operation(*launch.job.plan).code), outside(rank_operation(*launch.job.plan).outside),
        infinity(rank_operation(*launch.job.plan).infinity),
        nan(vox_nan_pixel(&rank_operation(*launch.job.plan))) {
    for (int axis = 0; axis < 3; ++axis)
      blocks[axis] = vox_divide_up(box.size[axis], block[axis]);
  }

  // A pixel may be narrower than Bits, and is then not extended.
  template <typename Bits>
  __device__ __forceinline__ Bits flip_negative(Bits bits) const {
    if constexpr (sizeof bits > 1) {
      const Bits highest = sizeof bits == 4 ? static_cast<Bits>(bits << spare_bits) : bits;
      bits ^= static_cast<Bits>(static_cast<std::make_signed_t<Bits>>(highest) >> (8 * sizeof bits - 1)) &
              static_cast<Bits>(code.negative_flip);
    }
    return bits;
  }

  template <typename Bits>
  __device__ __forceinline__ Bits key_of(Bits pixel) const {
    return flip_negative(pixel) ^ static_cast<Bits>(code.flip);
  }

  template <typename Bits>
  __device__ __forceinline__ Bits pixel_of(Bits key) const {
    return flip_negative(static_cast<Bits>(key ^ code.flip));
  }

  template <typename Bits>
  __device__ __forceinline__ bool is_nan(Bits pixel) const {
    return sizeof pixel > 1 && (pixel & static_cast<Bits>(code.negative_flip)) > static_cast<Bits>(infinity);
  }

  // To an output of any type.
  __device__ __noinline__ void store(int64_t offset, uint64_t pixel) const {
    if (sink.type == VOX_FLOAT32 && source.type == VOX_FLOAT32) {
      static_cast<uint32_t *>(sink.data)[offset] = static_cast<uint32_t>(pixel);
      return;
    }
    store_one(sink, offset, value_of(pixel));
  }

  // The same, where Bits has the pixel's size.
  template <typename Bits>
  __device__ __forceinline__ void put(int64_t offset, Bits pixel) const {
    if (sink.type == source.type)
      static_cast<Bits *>(sink.data)[offset] = pixel;
    else
      store(offset, pixel);
  }

  // Pixels `begin` to `end` - 1, `step` apart.
  template <typename Bits, int N>
  __device__ __forceinline__ void put_line(int64_t offset, int64_t step, const Bits (&pixels)[N], int begin,
                                           int end) const {
    Bits *to = static_cast<Bits *>(sink.data) + offset;
    if (sink.type == source.type && begin <= 0 && end >= N) {
#pragma unroll
      for (int i = 0; i < N; ++i, to += step)
        *to = pixels[i];
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i)
        if (i >= begin && i < end)
          put(offset + i * step, pixels[i]);
    }
  }

private:
  __device__ __forceinline__ double value_of(uint64_t pixel) const {
    switch (source.type) {
    case VOX_INT8: return static_cast<int8_t>(pixel);
    case VOX_INT16: return static_cast<int16_t>(pixel);
    case VOX_INT32: return static_cast<int32_t>(pixel);
    case VOX_FLOAT32: return __int_as_float(static_cast<int>(pixel));
    case VOX_FLOAT64: return __longlong_as_double(static_cast<int64_t>(pixel));
    case VOX_FLOAT16: return vox_float16_value(static_cast<uint16_t>(pixel));
    case VOX_BFLOAT16: return vox_bfloat16_value(static_cast<uint16_t>(pixel));
    default: return static_cast<uint32_t>(pixel);
    }
  }
};

} // namespace vox

#endif
