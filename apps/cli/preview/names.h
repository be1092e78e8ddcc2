#ifndef VOXFILT_APPS_PREVIEW_NAMES_H
#define VOXFILT_APPS_PREVIEW_NAMES_H

#include "cli/filter_job.h"

namespace voxfilt {

// Gives each job its preview. In `pattern`, {} stands for the input's name. Throws UsageError if a preview
// would replace an input, an output or another preview.
void NamePreviews(const std::string &pattern, const JobSettings &settings, std::vector<JobFiles> &jobs);

} // namespace voxfilt

#endif
