#ifndef VOXFILT_APPS_BATCH_NAMES_H
#define VOXFILT_APPS_BATCH_NAMES_H

#include "filter_job.h"

namespace voxfilt {

// Names each input's outputs in `folder`. Where two would get one name, all keep the folders that tell them
// apart. Throws UsageError if that does not help, or if the inputs are slices of one DICOM volume.
std::vector<JobFiles> NameBatch(const JobSettings &settings, const std::vector<std::filesystem::path> &inputs,
                                const std::filesystem::path &folder,
                                const std::optional<std::string> &format);

} // namespace voxfilt

#endif
