// Arguments for the C interface, drawn from a fuzzer's bytes. Most are sound, so that a call gets past its
// first check. The memory behind each is exactly as large as the library is told, and lasts as long as this.
#ifndef VOXFILT_TEST_FUZZ_DRAW_H
#define VOXFILT_TEST_FUZZ_DRAW_H

#include "voxfilt.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <string_view>
#include <vector>

namespace voxfilt::fuzz {

inline double Voxels(const int64_t (&size)[3]) {
  return static_cast<double>(size[0]) * static_cast<double>(size[1]) * static_cast<double>(size[2]);
}

class Draw {
public:
  static constexpr double most_stored_voxels = 8192;

  explicit Draw(std::string_view bytes) : bytes_(bytes) {}

  // Zero once the bytes have run out.
  template <typename Value>
  Value Raw() {
    Value value{};
    bytes_.remove_prefix(bytes_.copy(reinterpret_cast<char *>(&value), sizeof value));
    return value;
  }
  int Below(int count) { return Raw<uint8_t>() % count; }
  bool Rarely() { return Raw<uint8_t>() >= 248; }
  template <typename Value, size_t count>
  Value OneOf(const Value (&values)[count]) {
    return values[Below(count)];
  }

  // Mostly from 0 to count - 1.
  int64_t Integer(int count) {
    const int choice = Raw<uint8_t>();
    if (choice < 224)
      return choice % count;
    if (choice < 240)
      return (int64_t{1} << Below(63)) + Raw<int8_t>();
    if (choice < 248)
      return OneOf<int64_t>(
          {-1, 50, 511, VOX_MAX_RADIUS, 2 * VOX_MAX_RADIUS, INT32_MIN, INT64_MIN, INT64_MAX});
    return Raw<int64_t>();
  }
  template <typename Enum>
  Enum Choice(int count) {
    return static_cast<Enum>(Rarely() ? Raw<int32_t>() : Below(count));
  }
  double Real(int count) {
    const int choice = Raw<uint8_t>();
    if (choice < 192)
      return choice % count;
    if (choice < 216)
      return Raw<int8_t>() / 32.0;
    if (choice < 232)
      return static_cast<double>(Integer(224));
    if (choice < 248)
      return OneOf<double>({NAN, HUGE_VAL, -HUGE_VAL, DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, FLT_MAX,
                            1e-160, 1e-17, 1e-3, 25000, VOX_MAX_RADIUS, 1e160});
    return Raw<double>();
  }
  vox_lengths Lengths(int count) {
    return {{Real(count), Real(count), Below(2) ? Real(count) : 0}, Choice<vox_units>(2)};
  }

  // An image's type, extent and spacing, with no voxels.
  vox_view Format(int longest) {
    vox_view view = vox_dense_view(nullptr, static_cast<vox_type>(1 + Below(10)), 1, 1, 1);
    if (Rarely())
      view.type = Choice<vox_type>(1);
    for (int axis = 0, axes = 1 + Below(3); axis < axes; ++axis) {
      const int64_t extent = Integer(longest);
      view.box.size[axis] = view.extent[axis] = extent == 0 && !Rarely() ? longest : extent;
      view.spacing[axis] = Below(2) ? Real(4) : 1;
    }
    return view;
  }

  // Gives the view's box its voxels, in any order of the axes and either direction.
  void Store(vox_view &view) {
    const auto voxel = static_cast<int64_t>(vox_type_size(view.type));
    int64_t count = 1, first = 0;
    for (int index = 0, fastest = Below(3); index < 3; ++index) {
      const int axis = (fastest + index) % 3;
      const bool backwards = Rarely();
      view.stride[axis] = backwards ? -count : count;
      first += backwards ? count * (view.box.size[axis] - 1) : 0;
      count *= view.box.size[axis];
    }
    char *data = Allocate(static_cast<size_t>(count * voxel));
    view.data = data + first * voxel;
    // A few values, repeated.
    const int64_t period = std::min<int64_t>(count, 1 + Below(16));
    for (int64_t index = 0; index < count; ++index)
      if (index >= period)
        std::copy_n(data + (index - period) * voxel, voxel, data + index * voxel);
      else if (view.type == VOX_FLOAT64)
        reinterpret_cast<double *>(data)[index] = Real(8);
      else if (view.type == VOX_FLOAT32)
        reinterpret_cast<float *>(data)[index] = Rarely() ? Raw<float>() : static_cast<float>(Below(8));
      else
        std::generate_n(data + index * voxel, voxel, [this] { return Raw<char>(); });
  }

  // A kernel, a template or a mask. One that is too large to store is a single voxel, with strides of 0.
  const vox_view *Operand(vox_view view) {
    const bool has_voxels = *std::min_element(view.extent, view.extent + 3) > 0;
    const double voxels = Voxels(view.extent);
    if (has_voxels && voxels <= most_stored_voxels) {
      Store(view);
    } else if (has_voxels && voxels > 2 * VOX_MAX_RADIUS + 2 && voxels <= VOX_MAX_KERNEL_VOXELS) {
      return nullptr; // It would rightly take long.
    } else {
      view.data = std::memset(Allocate(sizeof(double)), 1, sizeof(double));
      std::fill_n(view.stride, 3, 0);
    }
    if (Rarely()) {
      view.memory = Choice<vox_memory>(2);
      view.box.start[Below(3)] = Integer(2);
      view.data = Below(2) ? nullptr : view.data;
    }
    return Sized(view);
  }

  // As a caller might pass it who was built with an older or a newer header, or forgot it or its size.
  template <typename Struct>
  Struct *Sized(Struct value) {
    const bool odd = Rarely();
    if (odd && Rarely())
      return nullptr;
    value.struct_size = odd ? static_cast<size_t>(Integer(224)) : sizeof value;
    const size_t size = std::clamp<size_t>(value.struct_size, sizeof(size_t), 8192);
    char *copy = Allocate(size);
    if (size > sizeof value)
      copy[size - 1] = Raw<char>();
    return static_cast<Struct *>(std::memcpy(copy, &value, std::min(size, sizeof value)));
  }

  char *Allocate(size_t bytes) { return blocks_.emplace_back(bytes).data(); }

private:
  std::string_view bytes_;
  std::vector<std::vector<char>> blocks_;
};

} // namespace voxfilt::fuzz

#endif
