#ifndef VOXFILT_APPS_TRACKING_WORKLOAD_H
#define VOXFILT_APPS_TRACKING_WORKLOAD_H

#include "common/core.h"
#include "speckle.h"

namespace voxfilt {

// Points to follow from one image of speckle to another.
struct TrackingWorkload {
  // Throws if the parameters are wrong, or a search does not fit in the image.
  TrackingWorkload(std::string its_name, ImageHeader its_image, const vox_track_params &unresolved,
                   int64_t count);

  SpecklePair MakeImages(int threads) const;

  auto MakeTracker(vox_context *context, const vox_view &reference, const vox_run_options &options) const {
    vox_tracker *tracker = nullptr;
    Check(vox_tracker_create(context, &reference, points.data(), static_cast<int64_t>(points.size()), &params,
                             &options, &tracker));
    return std::unique_ptr<vox_tracker, decltype(&vox_tracker_destroy)>(tracker, vox_tracker_destroy);
  }

  std::string name;
  ImageHeader image;
  // As vox_track_resolve gives them.
  vox_track_params params = VOX_INIT(vox_track_params);
  // On whole voxels, evenly spread, and each with its whole search inside the image.
  std::vector<vox_point> points;
};

} // namespace voxfilt

#endif
