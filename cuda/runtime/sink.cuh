// How kernels write voxels.
#ifndef VOX_CUDA_RUNTIME_SINK_CUH
#define VOX_CUDA_RUNTIME_SINK_CUH

#include <cfloat>
#include <cmath>

#include "cuda/runtime/launch.cuh"

namespace vox {

// These three keep a finite value finite.
__device__ __forceinline__ float scaled(float value, float gain) {
  const float product = value * gain;
  return fabsf(product) == INFINITY && fabsf(value) != INFINITY ? copysignf(FLT_MAX, product) : product;
}

__device__ __forceinline__ double scaled(double value, double gain) {
  const double product = value * gain;
  return fabs(product) == INFINITY && fabs(value) != INFINITY ? copysign(DBL_MAX, product) : product;
}

__device__ __forceinline__ float narrow(double value) {
  const auto rounded = static_cast<float>(value);
  return fabsf(rounded) == INFINITY && fabs(value) != INFINITY ? copysignf(FLT_MAX, rounded) : rounded;
}

// A factor with more digits than float32, so that an exact sum gives the nearest float32 to its mean.
template <typename Real>
struct Gain {
  Real high, low = 0;

  explicit Gain(double gain) : high(static_cast<Real>(gain)) {
    if constexpr (std::is_same_v<Real, float>) {
      // The parts have one sign and neither is 0, so an infinity stays one.
      high = std::abs(high) > std::abs(gain) ? std::nextafter(high, 0.0F) : high;
      low = std::copysign(std::max(static_cast<float>(std::abs(gain - high)), FLT_TRUE_MIN), high);
    }
  }

  __device__ __forceinline__ Real times(Real value) const {
    if constexpr (std::is_same_v<Real, float>) {
      const float product = fmaf(value, high, value * low);
      return fabsf(product) == INFINITY && fabsf(value) != INFINITY ? copysignf(FLT_MAX, product) : product;
    } else {
      return scaled(value, high);
    }
  }
};

// An output. Offsets count from the first voxel of the box being computed, in the first image of the batch.
struct Sink {
  void *data = nullptr; // stays null for an output that is not wanted
  vox_type type = VOX_FLOAT32;
  int bytes = 0;
  int64_t stride[3] = {}, item_stride = 0;
  int low = 0, high = 0; // of an integer of up to 16 bits
  int *saw_nan = nullptr;

  Sink() = default;
  Sink(const vox_view &view, const vox_box &box, int *nan_flag)
      : data(vox_view_at(&view, box.start[0], box.start[1], box.start[2])), type(view.type),
        bytes(static_cast<int>(vox_type_size(view.type))), stride{view.stride[0], view.stride[1],
                                                                  view.stride[2]},
        item_stride(view.batch_stride), saw_nan(nan_flag) {
    const int range = bytes == 1 ? 256 : 65536;
    low = type == VOX_INT8 || type == VOX_INT16 ? -range / 2 : 0;
    high = low + range - 1;
  }

  __device__ __forceinline__ int64_t offset(int64_t x, int64_t y, int64_t z) const {
    return x * stride[0] + y * stride[1] + z * stride[2] + item_of_block() * item_stride;
  }

  // Stores values `begin` to `end` - 1, `step` apart, and returns whether a NaN became an integer. Floats go
  // to float32, or to a type of up to 16 bits.
  template <typename Real, int N>
  __device__ __forceinline__ bool store(int64_t first, int64_t step, const Real (&values)[N], int end,
                                        int begin = 0) const {
    return store_where(first, step, values, [=](int i) { return i >= begin && i < end; });
  }

  template <int N, typename IsWanted>
  __device__ __forceinline__ bool store_where(int64_t first, int64_t step, const float (&values)[N],
                                              IsWanted is_wanted) const {
    if (type == VOX_FLOAT32) {
      put(static_cast<float *>(data) + first, step, values, is_wanted);
      return false;
    }
    if (vox_type_is_half(type)) {
      uint16_t halves[N];
#pragma unroll
      for (int i = 0; i < N; ++i)
        halves[i] = type == VOX_FLOAT16 ? vox_float16_bits(values[i]) : vox_bfloat16_bits(values[i]);
      put(static_cast<uint16_t *>(data) + first, step, halves, is_wanted);
      return false;
    }
    int rounded[N];
    bool nan = false;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      nan |= is_wanted(i) && isnan(values[i]);
      rounded[i] = min(max(__float2int_rn(values[i]), low), high); // the conversion makes a NaN 0
    }
    if (bytes == 2)
      put(static_cast<uint16_t *>(data) + first, step, rounded, is_wanted);
    else
      put(static_cast<uint8_t *>(data) + first, step, rounded, is_wanted);
    return nan;
  }

  template <int N, typename IsWanted>
  __device__ __forceinline__ bool store_where(int64_t first, int64_t step, const double (&values)[N],
                                              IsWanted is_wanted) const {
    if (type == VOX_FLOAT64) {
      put(static_cast<double *>(data) + first, step, values, is_wanted);
      return false;
    }
    if (type == VOX_FLOAT32) {
      float narrowed[N];
#pragma unroll
      for (int i = 0; i < N; ++i)
        narrowed[i] = narrow(values[i]);
      put(static_cast<float *>(data) + first, step, narrowed, is_wanted);
      return false;
    }
    bool nan = false;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (is_wanted(i)) {
        nan |= isnan(values[i]);
        store_rounded(first + i * step, values[i]);
      }
    }
    return nan && !vox_type_is_float(type);
  }

  __device__ __forceinline__ void report_nan(bool nan) const {
    if (nan && saw_nan)
      *saw_nan = 1;
  }

private:
  template <typename Pixel, typename Value, int N, typename IsWanted>
  static __device__ __forceinline__ void put(Pixel *to, int64_t step, const Value (&values)[N],
                                             IsWanted is_wanted) {
#pragma unroll
    for (int i = 0; i < N; ++i, to += step)
      if (is_wanted(i))
        *to = static_cast<Pixel>(values[i]);
  }

  template <typename Pixel>
  __device__ __forceinline__ void store_integer(int64_t at, double value, double least, double most) const {
    static_cast<Pixel *>(data)[at] =
        static_cast<Pixel>(isnan(value) ? 0 : rint(fmin(fmax(value, least), most)));
  }

  __device__ __noinline__ void store_rounded(int64_t at, double value) const {
    switch (type) {
    case VOX_UINT8: return store_integer<uint8_t>(at, value, 0, UINT8_MAX);
    case VOX_INT8: return store_integer<int8_t>(at, value, INT8_MIN, INT8_MAX);
    case VOX_UINT16: return store_integer<uint16_t>(at, value, 0, UINT16_MAX);
    case VOX_INT16: return store_integer<int16_t>(at, value, INT16_MIN, INT16_MAX);
    case VOX_UINT32: return store_integer<uint32_t>(at, value, 0, UINT32_MAX);
    case VOX_INT32: return store_integer<int32_t>(at, value, INT32_MIN, INT32_MAX);
    default:
      static_cast<uint16_t *>(data)[at] =
          vox_half_bits(value, type == VOX_FLOAT16 ? VOX_FLOAT16_DIGITS : VOX_BFLOAT16_DIGITS);
    }
  }
};

template <typename Real>
__device__ __forceinline__ void store_one(const Sink &sink, int64_t at, Real value) {
  const Real values[1] = {value};
  sink.report_nan(sink.store(at, 0, values, 1));
}

} // namespace vox

#endif
