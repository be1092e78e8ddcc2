#ifndef VOXFILT_APPS_TRACK_JOB_H
#define VOXFILT_APPS_TRACK_JOB_H

#include "common/log.h"
#include "io/raw/raw_file.h"
#include "io/text/points_file.h"
#include "jobs/arguments.h"

namespace voxfilt {

struct TrackRequest {
  // The reference, then the frames.
  std::vector<std::filesystem::path> files;
  const Arguments &arguments;
  ReadOptions reading;
  vox_context *context;
  Log log;
  // Whether outputs may take the place of files.
  bool replace = false;
  // Gets the share of the frames that is tracked, in place of the progress bar. It must not throw.
  std::function<void(double)> progress{};
  // Whether the field goes on beyond the mask, as a transform must: VTK cannot invert one that holds a NaN.
  bool field_everywhere = false;
};

// Of the last frame.
struct TrackResult {
  // A point's position plus its displacement is an index into this.
  ImageHeader last_frame;
  std::vector<vox_point> points;
  // The points' names, if their file gave any.
  std::vector<std::string> labels;
  std::vector<vox_motion> motions;
};

// Does what `voxfilt track` is asked to.
TrackResult TrackSeries(const TrackRequest &request);

} // namespace voxfilt

#endif
