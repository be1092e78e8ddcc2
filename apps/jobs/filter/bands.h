// Going through a box a few layers at a time, so that a look at its values takes little memory.
#ifndef VOXFILT_APPS_BANDS_H
#define VOXFILT_APPS_BANDS_H

#include "io/common/image.h"
#include "io/common/workers.h"

#include <algorithm>

namespace voxfilt {

// Bands are runs of slices, or of rows if the box has one slice.
inline size_t BandAxis(const vox_box &box) { return box.size[2] > 1 ? 2 : 1; }

// Calls visit(band, workers). They are thick enough to repay a window that reaches so far beyond them.
template <typename Visit>
void ForEachBand(const vox_box &box, const Workers &workers, Visit visit, int64_t reach = 0) {
  constexpr int64_t voxels_in_band = int64_t{4} << 20;
  const size_t axis = BandAxis(box);
  const int64_t layers = box.size[axis], layer = box.size[0] * (axis == 2 ? box.size[1] : 1);
  const int64_t thickness = std::clamp<int64_t>(std::max(voxels_in_band / layer, 8 * reach), 1, layers);
  for (int64_t done = 0; done < layers; done += thickness) {
    vox_box band = box;
    band.start[axis] += done;
    band.size[axis] = std::min(thickness, layers - done);
    visit(band, workers.Part(Fraction(done, layers), Fraction(done + band.size[axis], layers)));
  }
}

// `part` lies within the view's box.
inline vox_view PartOf(vox_view view, const vox_box &part) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < 3; ++axis)
    offset += (part.start[axis] - view.box.start[axis]) * view.stride[axis];
  view.data = static_cast<std::byte *>(view.data) + offset * static_cast<int64_t>(vox_type_size(view.type));
  view.box = part;
  return view;
}

// Memory for one band after another.
class BandRoom {
public:
  // For that box of an image with the extent of `whole`.
  vox_view For(vox_type type, const vox_box &band, const vox_view &whole) {
    const ImageHeader header = ImageHeader::Plain(type, {band.size[0], band.size[1], band.size[2]});
    if (!voxels_ || voxels_->Header().ByteCount() < header.ByteCount())
      voxels_.emplace(header);
    vox_view view = header.VolumeLayout();
    view.data = voxels_->Data();
    view.box = band;
    std::copy_n(whole.extent, 3, view.extent);
    return view;
  }

private:
  std::optional<Image> voxels_;
};

// Calls `visit` with each value, as a double, x fastest. `part` lies within the view's box.
template <typename Visit>
void ForEachValue(const vox_view &view, const vox_box &part, Visit visit) {
  VisitType(view.type, [&](auto zero) {
    const auto *const first = static_cast<const decltype(zero) *>(PartOf(view, part).data);
    for (int64_t z = 0; z < part.size[2]; ++z)
      for (int64_t y = 0; y < part.size[1]; ++y) {
        const auto *const row = first + z * view.stride[2] + y * view.stride[1];
        for (int64_t x = 0; x < part.size[0]; ++x)
          visit(static_cast<double>(row[x * view.stride[0]]));
      }
  });
}

template <typename Test>
int64_t CountIn(const vox_view &view, const vox_box &part, Test test) {
  int64_t count = 0;
  ForEachValue(view, part, [&](double value) { count += test(value) ? 1 : 0; });
  return count;
}

} // namespace voxfilt

#endif
