// How kernels read voxels. Types are run-time values wherever that costs little, which keeps the number of
// kernels small.
#ifndef VOX_CUDA_RUNTIME_SOURCE_CUH
#define VOX_CUDA_RUNTIME_SOURCE_CUH

#include "cuda/runtime/launch.cuh"

namespace vox {

// Rare, and too long to inline into unrolled loops.
__device__ __noinline__ inline int64_t locate_beyond(int64_t i, vox_axis axis, vox_boundary boundary) {
  return vox_locate(i, axis, boundary);
}

class Source {
public:
  vox_type type;
  int bytes; // of a voxel
  vox_boundary boundary;
  int64_t stride[3], item_stride;
  vox_axis axis[3];

  Source(const vox_view &view, vox_boundary edge)
      : type(view.type), bytes(static_cast<int>(vox_type_size(view.type))), boundary(edge),
        item_stride(view.batch_stride), data_(view.data), item_bytes_(item_stride * bytes) {
    for (int i = 0; i < 3; ++i) {
      stride[i] = view.stride[i];
      axis[i] = vox_box_axis(&view.box, view.extent, i);
    }
  }

  // The first voxel held.
  template <typename Pixel>
  __device__ __forceinline__ const Pixel *voxels() const {
    return static_cast<const Pixel *>(data_) + item_of_block() * item_stride;
  }
  __device__ __forceinline__ const char *origin() const {
    return static_cast<const char *>(data_) + item_of_block() * item_bytes_;
  }

  __device__ __forceinline__ int64_t locate(int along, int64_t i) const {
    const int64_t place = i - axis[along].start;
    if (static_cast<uint64_t>(place) < static_cast<uint64_t>(axis[along].size))
      return place;
    if (boundary == VOX_BOUNDARY_NEAREST)
      return place < 0 ? 0 : axis[along].size - 1;
    return locate_beyond(i, axis[along], boundary);
  }

  __device__ __forceinline__ bool holds(int along, int64_t first, int64_t count) const {
    return first >= axis[along].start && first + count <= axis[along].start + axis[along].size;
  }

private:
  const void *data_;
  int64_t item_bytes_;
};

// In a table of offsets, a voxel beyond a constant edge.
constexpr int64_t kOutsideOffset = INT64_MIN;

__device__ __forceinline__ int64_t offset_along(const Source &source, int axis, int64_t i) {
  const int64_t place = source.locate(axis, i);
  return place == VOX_OUTSIDE ? kOutsideOffset : place * source.stride[axis];
}

__device__ __forceinline__ int64_t add_offsets(int64_t a, int64_t b) {
  return a == kOutsideOffset || b == kOutsideOffset ? kOutsideOffset : a + b;
}

__device__ __forceinline__ int64_t offset_in(const Source &source, int64_t x, int64_t y, int64_t z) {
  return add_offsets(offset_along(source, 0, x),
                     add_offsets(offset_along(source, 1, y), offset_along(source, 2, z)));
}

// Loads pixels of up to 32 bits, whatever their type. offset_of(i) counts voxels from `first`.
template <int N, typename OffsetOf>
__device__ __forceinline__ void load_bits(const Source &source, const char *first, uint32_t (&bits)[N],
                                          OffsetOf offset_of) {
  const auto load_as = [&](auto pixel) {
#pragma unroll
    for (int i = 0; i < N; ++i)
      bits[i] = __ldg(reinterpret_cast<const decltype(pixel) *>(first) + offset_of(i));
  };
  if (source.bytes == 4)
    load_as(uint32_t{});
  else if (source.bytes == 2)
    load_as(uint16_t{});
  else
    load_as(uint8_t{});
}

// Calls body with the function that turns such bits into a value, and with whether the type has all of
// float32's range.
template <typename Real, typename Body>
__device__ __forceinline__ void with_decoder(vox_type type, Body body) {
  if (type == VOX_FLOAT32) {
    body([](uint32_t bits) -> Real { return vox_float_of_bits(bits); }, std::true_type{});
  } else if (type <= VOX_INT16) {
    const int sign = type == VOX_INT16 ? 0x8000 : type == VOX_INT8 ? 0x80 : 0;
    // As the low bits of a float32 near 2^23, a small integer needs none of the slow conversions.
    const int offset = std::is_same_v<Real, float> ? 0x4B000000 + sign : sign;
    body(
        [=](uint32_t bits) -> Real {
          if constexpr (std::is_same_v<Real, float>)
            return vox_float_of_bits(bits ^ offset) - vox_float_of_bits(offset);
          else
            return static_cast<int>(bits ^ offset) - offset;
        },
        std::false_type{});
  } else if (type == VOX_INT32) {
    body([](uint32_t bits) { return static_cast<Real>(static_cast<int32_t>(bits)); }, std::false_type{});
  } else if (type == VOX_UINT32) {
    body([](uint32_t bits) { return static_cast<Real>(bits); }, std::false_type{});
  } else if (type == VOX_FLOAT16) {
    body([](uint32_t bits) -> Real { return vox_float16_value(static_cast<uint16_t>(bits)); },
         std::false_type{});
  } else {
    body([](uint32_t bits) -> Real { return vox_float_of_bits(bits << 16); }, std::true_type{});
  }
}

// Stands for whichever type the source has. As a float, that is not float64.
struct AnyPixel {};

// Loads together, so that all are in flight at once. offset_of(i) counts voxels from the one at `base`.
template <typename Pixel = AnyPixel, typename Real, int N, typename OffsetOf>
__device__ __forceinline__ void load_voxels(const Source &source, int64_t base, Real (&values)[N],
                                            OffsetOf offset_of) {
  if constexpr (!std::is_same_v<Pixel, AnyPixel>) {
    const Pixel *const first = source.voxels<Pixel>() + base;
#pragma unroll
    for (int i = 0; i < N; ++i)
      values[i] = static_cast<Real>(__ldg(first + offset_of(i)));
  } else {
    if constexpr (std::is_same_v<Real, double>)
      if (source.type == VOX_FLOAT64)
        return load_voxels<double>(source, base, values, offset_of);
    uint32_t bits[N];
    load_bits(source, source.origin() + base * source.bytes, bits, offset_of);
    with_decoder<Real>(source.type, [&](auto decode, auto /*has_full_range*/) {
#pragma unroll
      for (int i = 0; i < N; ++i)
        values[i] = decode(bits[i]);
    });
  }
}

// The same, where an offset may be kOutsideOffset.
template <typename Pixel = AnyPixel, typename Real, int N, typename OffsetOf>
__device__ __forceinline__ void load_or_fill(const Source &source, int64_t base, Real outside,
                                             Real (&values)[N], OffsetOf offset_of) {
  if constexpr (!std::is_same_v<Pixel, AnyPixel>) {
    const Pixel *const first = source.voxels<Pixel>() + base;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const int64_t offset = offset_of(i);
      values[i] = offset == kOutsideOffset ? outside : static_cast<Real>(__ldg(first + offset));
    }
  } else {
    int64_t offsets[N];
#pragma unroll
    for (int i = 0; i < N; ++i)
      offsets[i] = offset_of(i);
    load_voxels(source, base, values, [&](int i) { return offsets[i] == kOutsideOffset ? 0 : offsets[i]; });
#pragma unroll
    for (int i = 0; i < N; ++i)
      values[i] = offsets[i] == kOutsideOffset ? outside : values[i];
  }
}

template <typename Real, typename Pixel = AnyPixel>
__device__ __forceinline__ Real load_one(const Source &source, int64_t offset) {
  Real value[1];
  load_voxels<Pixel>(source, offset, value, [](int /*i*/) { return 0; });
  return value[0];
}

// Calls body with a value of the source's type, if that is common enough to repay a kernel of its own.
template <typename Real, typename Body>
void with_common_type(vox_type type, Body body) {
  if constexpr (std::is_same_v<Real, double>) {
    if (type == VOX_FLOAT64)
      return body(double{});
  } else {
    switch (type) {
    case VOX_UINT8: return body(uint8_t{});
    case VOX_UINT16: return body(uint16_t{});
    case VOX_INT16: return body(int16_t{});
    case VOX_FLOAT32: return body(float{});
    default: break;
    }
  }
  body(AnyPixel{});
}

} // namespace vox

#endif
