#ifndef VOXFILT_APPS_BATCH_NAMES_H
#define VOXFILT_APPS_BATCH_NAMES_H

#include "filter_job.h"

namespace voxfilt {

// Names each input's outputs in `folder`. Throws UsageError if one would replace another, or an input.
std::vector<JobFiles> NameBatch(const JobSettings &settings, const std::vector<std::filesystem::path> &inputs,
                                const std::filesystem::path &folder,
                                const std::optional<std::string> &format);

} // namespace voxfilt

#endif
