#include "slice.h"

#include "io/common/image.h"

namespace voxfilt {

Slice CutSlice(const vox_view &volume, const Cut &cut, int64_t width, int64_t height) {
  Slice slice{width, height, {}};
  const auto covered = [&](size_t axis, int64_t pixel, int64_t count) {
    const int64_t first = pixel * volume.extent[axis] / count;
    return std::pair(first, std::max(first + 1, (pixel + 1) * volume.extent[axis] / count));
  };
  VisitType(volume.type, [&](auto zero) {
    const auto *voxels =
        static_cast<const decltype(zero) *>(volume.data) + cut.depth * volume.stride[cut.normal];
    for (int64_t y = 0; y < height; ++y)
      for (int64_t x = 0; x < width; ++x) {
        const auto [left, right] = covered(cut.across, x, width);
        const auto [top, bottom] = covered(cut.down, y, height);
        double sum = 0;
        for (int64_t row = top; row < bottom; ++row)
          for (int64_t column = left; column < right; ++column)
            sum += voxels[row * volume.stride[cut.down] + column * volume.stride[cut.across]];
        slice.values.push_back(
            static_cast<float>(sum / static_cast<double>((right - left) * (bottom - top))));
      }
  });
  return slice;
}

} // namespace voxfilt
