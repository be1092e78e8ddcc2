#ifndef VOXFILT_APPS_TRACK_JOB_H
#define VOXFILT_APPS_TRACK_JOB_H

#include "cli/parameters.h"
#include "common/log.h"
#include "io/raw_file.h"

namespace voxfilt {

struct TrackRequest {
  // The reference, then the frames.
  std::vector<std::filesystem::path> files;
  const Arguments &arguments;
  ReadOptions reading;
  vox_context *context;
  Log log;
};

// Does what `voxfilt track` is asked to.
void TrackSeries(const TrackRequest &request);

} // namespace voxfilt

#endif
