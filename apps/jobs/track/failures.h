#ifndef VOXFILT_APPS_TRACK_FAILURES_H
#define VOXFILT_APPS_TRACK_FAILURES_H

#include "voxfilt.h"

#include <array>
#include <string>
#include <vector>

namespace voxfilt {

size_t CountFailed(const std::vector<vox_motion> &motions);

// Counts the points that failed, frame by frame.
class Failures {
public:
  void Add(const std::vector<vox_motion> &motions);
  // A line for each status, with its likely cause and what might help; "" if none failed.
  std::string Summary(const vox_track_params &params) const;

private:
  std::array<int64_t, VOX_POINT_MASKED + 1> by_status_{};
  int64_t frames_ = 0, frames_with_any_ = 0, first_frame_ = 0;
};

} // namespace voxfilt

#endif
