#include "picture.h"

#include <algorithm>
#include <array>
#include <functional>

namespace voxfilt {

Slice MiddleSlice(const vox_view &volume) {
  const auto count = static_cast<size_t>(volume.stride[2]);
  Slice slice{volume.extent[0], volume.extent[1], std::vector<float>(count)};
  const size_t offset = static_cast<size_t>(volume.extent[2] / 2) * count * vox_type_size(volume.type);
  ConvertToFloat(static_cast<const std::byte *>(volume.data) + offset, volume.type, slice.values.data(),
                 VOX_FLOAT32, count);
  return slice;
}

Image ComposePicture(const Slice &original, const Slice &median, const Slice &mean, const Slice &deviation,
                     const Slice &gaussian) {
  Slice removed = original;
  std::transform(original.values.begin(), original.values.end(), median.values.begin(),
                 removed.values.begin(), std::minus());
  const Window shared = FitWindow(original);
  const std::array<std::pair<const Slice *, Window>, 6> panels = {{{&original, shared},
                                                                   {&median, shared},
                                                                   {&removed, FitWindow(removed)},
                                                                   {&mean, shared},
                                                                   {&deviation, FitWindow(deviation)},
                                                                   {&gaussian, shared}}};
  constexpr int64_t columns = 3, gap = 4, least_panel_size = 384;
  const int64_t zoom = std::max<int64_t>(1, least_panel_size / std::max(original.width, original.height));
  const int64_t width = original.width * zoom, height = original.height * zoom;
  const int64_t pitch = columns * (width + gap) - gap;

  Image picture(ImageHeader::Plain(VOX_UINT8, {pitch, 2 * height + gap}));
  auto *const greys = static_cast<uint8_t *>(picture.Volume(0).data);
  std::fill_n(greys, picture.Header().ValueCount(), 255);
  int64_t place = 0;
  for (const auto &[slice, window] : panels) {
    uint8_t *const corner =
        greys + place / columns * (height + gap) * pitch + place % columns * (width + gap);
    for (int64_t y = 0; y < height; ++y)
      for (int64_t x = 0; x < width; ++x)
        corner[y * pitch + x] =
            window.Grey(slice->values[static_cast<size_t>(y / zoom * slice->width + x / zoom)]);
    ++place;
  }
  return picture;
}

} // namespace voxfilt
