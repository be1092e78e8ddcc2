#ifndef VOXFILT_APPS_PREVIEW_NAMES_H
#define VOXFILT_APPS_PREVIEW_NAMES_H

#include "jobs/filter/filter_job.h"

namespace voxfilt {

// Gives each job its preview. In `pattern`, {} stands for the input's name. Throws UsageError if a preview
// would get the name of an output or of another preview.
void NamePreviews(const std::string &pattern, std::vector<JobFiles> &jobs);
// Throws UsageError unless the name that --preview got ends in .png.
void CheckNamesPng(const std::filesystem::path &preview);

} // namespace voxfilt

#endif
