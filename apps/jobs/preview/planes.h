// Which planes of an image a preview shows, and which way up.
#ifndef VOXFILT_APPS_PREVIEW_PLANES_H
#define VOXFILT_APPS_PREVIEW_PLANES_H

#include "common/slice.h"
#include "io/reader.h"

namespace voxfilt {

using Voxel = std::array<int64_t, 3>;

struct Panel {
  std::string caption;
  // The sides of the patient at the left edge and at the top, or "".
  std::string left, top;
  // One for grey, or red, green and blue.
  std::vector<Slice> channels;
};

// The three planes of a volume as a radiologist hangs them, or the one plane of a picture. It serves the
// input and its results, so that they get one scale.
class Viewpoint {
public:
  explicit Viewpoint(const ImageReader &input);

  // Of the first time point. The planes pass through `voxel`, or as near as the image reaches.
  std::vector<Panel> Panels(const Image &image, const Voxel &voxel) const;

private:
  // The image's axis that runs to the patient's left, back or feet, and whether it runs the other way.
  struct Turn {
    size_t axis;
    bool reversed;
  };
  void TurnUpright(const ImageHeader &header);
  vox_view Turned(const vox_view &volume) const;

  std::array<Turn, 3> turns_ = {{{0, false}, {1, false}, {2, false}}};
  bool volume_, anatomical_;
  // By the image's axis.
  std::array<double, 3> pixels_per_voxel_{};
};

// 3 for a colour image, else 1.
int64_t ChannelsShown(const ImageHeader &header);

} // namespace voxfilt

#endif
