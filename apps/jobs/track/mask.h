#ifndef VOXFILT_APPS_TRACK_MASK_H
#define VOXFILT_APPS_TRACK_MASK_H

#include "common/log.h"
#include "io/common/image.h"
#include "jobs/arguments.h"

#include <optional>

namespace voxfilt {

// What --mask names, as one byte for each voxel: 1 inside, and 0 outside.
class TrackMask {
public:
  // Refuses a mask that is empty, or that does not lie on the reference.
  TrackMask(const Arguments &arguments, const ImageHeader &reference, const Log &log);

  // Null without --mask. Valid as long as this object.
  const vox_view *View() const { return inside_ ? &view_ : nullptr; }

private:
  std::optional<Image> inside_;
  vox_view view_{};
};

} // namespace voxfilt

#endif
