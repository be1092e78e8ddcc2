// How kernels read and write voxels. Types are run-time values wherever that costs little, which keeps the
// number of kernels small.
#ifndef VOX_CUDA_RUNTIME_VOXELS_CUH
#define VOX_CUDA_RUNTIME_VOXELS_CUH

#include <cfloat>
#include <cmath>

#include "cuda/runtime/launch.cuh"

namespace vox {

// Rare, and too long to inline into unrolled loops.
__device__ __noinline__ inline int64_t locate_beyond(int64_t i, vox_axis axis, vox_boundary boundary) {
  return vox_locate(i, axis, boundary);
}

struct Source {
  const void *data;
  vox_type type;
  int bytes; // of a voxel
  vox_boundary boundary;
  int64_t stride[3];
  vox_axis axis[3];

  Source(const vox_view &view, vox_boundary edge)
      : data(view.data), type(view.type), bytes(static_cast<int>(vox_type_size(view.type))), boundary(edge) {
    for (int i = 0; i < 3; ++i) {
      stride[i] = view.stride[i];
      axis[i] = vox_box_axis(&view.box, view.extent, i);
    }
  }

  __device__ __forceinline__ int64_t locate(int along, int64_t i) const {
    const int64_t place = i - axis[along].start;
    if (static_cast<uint64_t>(place) < static_cast<uint64_t>(axis[along].size))
      return place;
    if (boundary == VOX_BOUNDARY_NEAREST)
      return place < 0 ? 0 : axis[along].size - 1;
    return locate_beyond(i, axis[along], boundary);
  }
};

// In a table of offsets, a voxel beyond a constant edge.
constexpr int64_t kOutsideOffset = INT64_MIN;

// Stands for whichever type the source has.
struct AnyPixel;

// The offset is in bytes.
template <typename Real, typename Pixel>
__device__ __forceinline__ Real load_bytes(const Source &source, int64_t offset) {
  if constexpr (!std::is_same_v<Pixel, AnyPixel>) {
    return static_cast<Real>(
        __ldg(reinterpret_cast<const Pixel *>(static_cast<const char *>(source.data) + offset)));
  } else {
    switch (source.type) {
    case VOX_UINT8: return load_bytes<Real, uint8_t>(source, offset);
    case VOX_INT8: return load_bytes<Real, int8_t>(source, offset);
    case VOX_UINT16: return load_bytes<Real, uint16_t>(source, offset);
    case VOX_INT16: return load_bytes<Real, int16_t>(source, offset);
    case VOX_UINT32: return load_bytes<Real, uint32_t>(source, offset);
    case VOX_INT32: return load_bytes<Real, int32_t>(source, offset);
    case VOX_FLOAT32: return load_bytes<Real, float>(source, offset);
    default: return load_bytes<Real, double>(source, offset);
    }
  }
}

// The offset is in voxels.
template <typename Real>
__device__ __forceinline__ Real load_any(const Source &source, int64_t offset) {
  return load_bytes<Real, AnyPixel>(source, offset * source.bytes);
}

// Calls body with a value of the tuned pixel type.
template <typename Body>
void with_tuned_type(vox_type type, Body body) {
  switch (type) {
  case VOX_UINT8: return body(uint8_t{});
  case VOX_UINT16: return body(uint16_t{});
  case VOX_INT16: return body(int16_t{});
  default: return body(float{});
  }
}

// A dense buffer in scratch, for one pass to write and the next to read.
inline vox_view scratch_view(const vox_plan &plan, void *data, vox_type type, const vox_box &box) {
  vox_view view = vox_dense_view(data, type, box.size[0], box.size[1], box.size[2]);
  view.box = box;
  for (int axis = 0; axis < 3; ++axis)
    view.extent[axis] = plan.extent[axis];
  return view;
}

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

// An output. Offsets count from the first voxel of the box being computed.
struct Sink {
  void *data = nullptr; // stays null for an output that is not wanted
  vox_type type = VOX_FLOAT32;
  int bytes = 0;
  int64_t stride[3] = {};
  int low = 0, high = 0; // of an integer of up to 16 bits
  int *saw_nan = nullptr;

  Sink() = default;
  Sink(const vox_view &view, const vox_box &box, int *nan_flag)
      : data(vox_view_at(&view, box.start[0], box.start[1], box.start[2])), type(view.type),
        bytes(static_cast<int>(vox_type_size(view.type))), stride{view.stride[0], view.stride[1],
                                                                  view.stride[2]},
        saw_nan(nan_flag) {
    const int range = bytes == 1 ? 256 : 65536;
    low = type == VOX_INT8 || type == VOX_INT16 ? -range / 2 : 0;
    high = low + range - 1;
  }

  __device__ __forceinline__ int64_t offset(int64_t x, int64_t y, int64_t z) const {
    return x * stride[0] + y * stride[1] + z * stride[2];
  }

  // Stores values `begin` to `end` - 1, `step` apart, and returns whether a NaN became an integer. Floats go
  // to float32, or to integers of up to 16 bits.
  template <int N>
  __device__ __forceinline__ bool store(int64_t first, int64_t step, const float (&values)[N], int end,
                                        int begin = 0) const {
    if (type == VOX_FLOAT32) {
      put(static_cast<float *>(data) + first, step, values, end, begin);
      return false;
    }
    int rounded[N];
    bool nan = false;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      nan |= i >= begin && i < end && isnan(values[i]);
      rounded[i] = min(max(__float2int_rn(values[i]), low), high); // the conversion makes a NaN 0
    }
    if (bytes == 2)
      put(static_cast<uint16_t *>(data) + first, step, rounded, end, begin);
    else
      put(static_cast<uint8_t *>(data) + first, step, rounded, end, begin);
    return nan;
  }

  template <int N>
  __device__ __forceinline__ bool store(int64_t first, int64_t step, const double (&values)[N], int end,
                                        int begin = 0) const {
    bool nan = false;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (i >= begin && i < end) {
        nan |= isnan(values[i]);
        store_any(first + i * step, values[i]);
      }
    }
    return nan && !vox_type_is_float(type);
  }

  __device__ __forceinline__ void report_nan(bool nan) const {
    if (nan && saw_nan)
      *saw_nan = 1;
  }

private:
  template <typename Pixel, typename Value, int N>
  static __device__ __forceinline__ void put(Pixel *to, int64_t step, const Value (&values)[N], int end,
                                             int begin) {
#pragma unroll
    for (int i = 0; i < N; ++i, to += step)
      if (i >= begin && i < end)
        *to = static_cast<Pixel>(values[i]);
  }

  template <typename Pixel>
  __device__ __forceinline__ void store_integer(int64_t at, double value, double least, double most) const {
    static_cast<Pixel *>(data)[at] =
        static_cast<Pixel>(isnan(value) ? 0 : rint(fmin(fmax(value, least), most)));
  }

  __device__ __noinline__ void store_any(int64_t at, double value) const {
    switch (type) {
    case VOX_UINT8: return store_integer<uint8_t>(at, value, 0, UINT8_MAX);
    case VOX_INT8: return store_integer<int8_t>(at, value, INT8_MIN, INT8_MAX);
    case VOX_UINT16: return store_integer<uint16_t>(at, value, 0, UINT16_MAX);
    case VOX_INT16: return store_integer<int16_t>(at, value, INT16_MIN, INT16_MAX);
    case VOX_UINT32: return store_integer<uint32_t>(at, value, 0, UINT32_MAX);
    case VOX_INT32: return store_integer<int32_t>(at, value, INT32_MIN, INT32_MAX);
    case VOX_FLOAT32: static_cast<float *>(data)[at] = narrow(value); return;
    default: static_cast<double *>(data)[at] = value;
    }
  }
};

} // namespace vox

#endif
