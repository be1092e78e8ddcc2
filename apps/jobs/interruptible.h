// For the library's calls whose progress nobody shows, but which Ctrl-C must still stop.
#ifndef VOXFILT_APPS_INTERRUPTIBLE_H
#define VOXFILT_APPS_INTERRUPTIBLE_H

#include "common/core.h"
#include "common/interruption.h"

namespace voxfilt {

inline const vox_run_options *UntilInterrupted() {
  static const vox_run_options options = [] {
    auto made = VOX_INIT(vox_run_options);
    made.progress = [](void *, double) { return Interruption::Requested() ? 1 : 0; };
    return made;
  }();
  return &options;
}

// As Check, for a call with those options. `work` says what was under way.
inline void CheckFinished(vox_status status, const std::string &work) {
  if (status == VOX_ERROR_CANCELLED)
    throw std::runtime_error("interrupted while " + work);
  Check(status);
}

} // namespace voxfilt

#endif
