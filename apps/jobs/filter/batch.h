#ifndef VOXFILT_APPS_BATCH_H
#define VOXFILT_APPS_BATCH_H

#include "filter_job.h"

namespace voxfilt {

// Both show a progress bar on a terminal, and stop at Ctrl-C.

void RunAlone(const JobSettings &settings, const JobFiles &files, const Log &log);
// Creates `folder` and runs several jobs at a time, so that reading, filtering and writing overlap. A job
// that fails is reported, and fails the whole at the end.
void RunBatch(const JobSettings &settings, const std::vector<JobFiles> &jobs,
              const std::filesystem::path &folder, const Log &log);

} // namespace voxfilt

#endif
