// One rule for the files that are already there.
#ifndef VOXFILT_APPS_REPLACING_H
#define VOXFILT_APPS_REPLACING_H

#include "jobs/filter/filter_job.h"

namespace voxfilt {

// Before any work, throws UsageError if an output's name is taken and may not be replaced. A job that is to
// be skipped is passed over.
void CheckReplacements(const JobSettings &settings, const std::vector<JobFiles> &jobs);
// Whether the settings skip jobs whose outputs all exist, and this is one.
bool IsSkipped(const JobSettings &settings, const JobFiles &job);

} // namespace voxfilt

#endif
