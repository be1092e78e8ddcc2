#include "planes.h"

#include "io/common/errors.h"
#include "jobs/filter/operand.h"

namespace voxfilt {
namespace {

// In pixels. A full convolution may be far larger than the input that sets the scale.
constexpr double longest_of_volume = 512, longest_of_picture = 960, thinnest_panel = 8, largest_panel = 2048;

struct Aspect {
  const char *name, *left, *top;
  size_t across, down, normal;
};

constexpr Aspect aspects[] = {
    {"axial", "R", "A", 0, 1, 2}, {"coronal", "R", "S", 0, 2, 1}, {"sagittal", "A", "S", 1, 2, 0}};

} // namespace

int64_t ChannelsShown(const ImageHeader &header) { return header.colour && header.channels >= 3 ? 3 : 1; }

Viewpoint::Viewpoint(const ImageReader &input)
    : volume_(input.Header().Size(2) > 1),
      anatomical_(HoldsGeometry(input) && input.Header().axes.size() >= 3) {
  if (anatomical_)
    TurnUpright(input.Header());
  vox_view layout = input.Header().VolumeLayout();
  if (volume_ && !input.SpacingDoubt().empty())
    std::fill_n(layout.spacing, 3, 1);
  double longest = 0;
  for (size_t axis = 0; axis < (volume_ ? 3 : 2); ++axis)
    longest = std::max(longest, static_cast<double>(layout.extent[axis]) * layout.spacing[axis]);
  for (size_t axis = 0; axis < 3; ++axis)
    pixels_per_voxel_[axis] =
        (volume_ ? longest_of_volume : longest_of_picture) * layout.spacing[axis] / longest;
}

// An oblique volume is shown along its own axes, each taken for the nearest of the patient's.
void Viewpoint::TurnUpright(const ImageHeader &header) {
  std::array<size_t, 3> order = {0, 1, 2};
  double best = 0;
  do {
    const auto cosine = [&](size_t along) { return header.axes[order[along]].direction[along]; };
    if (const double fit = std::abs(cosine(0)) + std::abs(cosine(1)) + std::abs(cosine(2)); fit > best) {
      best = fit;
      turns_ = {{{order[0], cosine(0) < 0}, {order[1], cosine(1) < 0}, {order[2], cosine(2) > 0}}};
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

vox_view Viewpoint::Turned(const vox_view &volume) const {
  vox_view turned = volume;
  int64_t first = 0;
  for (size_t along = 0; along < 3; ++along) {
    const auto [axis, reversed] = turns_[along];
    turned.extent[along] = volume.extent[axis];
    turned.stride[along] = reversed ? -volume.stride[axis] : volume.stride[axis];
    first += reversed ? (volume.extent[axis] - 1) * volume.stride[axis] : 0;
  }
  turned.data =
      static_cast<std::byte *>(volume.data) + static_cast<size_t>(first) * vox_type_size(volume.type);
  return turned;
}

std::vector<Panel> Viewpoint::Panels(const Image &image, const Voxel &voxel) const {
  const ImageHeader &header = image.Header();
  const auto pixels = [&](size_t along) {
    const size_t axis = turns_[along].axis;
    return std::llround(std::clamp(static_cast<double>(header.Size(axis)) * pixels_per_voxel_[axis],
                                   thinnest_panel, largest_panel));
  };
  std::vector<Panel> panels;
  for (const Aspect &aspect : aspects) {
    const auto [axis, reversed] = turns_[aspect.normal];
    if (!volume_ && axis != 2)
      continue;
    const int64_t last = header.Size(axis) - 1, index = std::clamp<int64_t>(voxel[axis], 0, last);
    Panel &panel = panels.emplace_back();
    // A single slice gets no sides: a radiograph's direction is only a default.
    if (volume_ && anatomical_)
      panel = {Text(aspect.name, " ", "xyz"[axis], "=", index), aspect.left, aspect.top, {}};
    else if (volume_)
      panel.caption = Text("xyz"[aspect.across], "xyz"[aspect.down], " ", "xyz"[axis], "=", index);
    const Cut cut{aspect.across, aspect.down, aspect.normal, reversed ? last - index : index};
    for (int64_t channel = 0; channel < ChannelsShown(header); ++channel)
      panel.channels.push_back(
          CutSlice(Turned(image.Volume(channel)), cut, pixels(aspect.across), pixels(aspect.down)));
  }
  return panels;
}

} // namespace voxfilt
