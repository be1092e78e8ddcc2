#ifndef VOXFILT_APPS_FILTER_JOB_H
#define VOXFILT_APPS_FILTER_JOB_H

#include "common/log.h"
#include "operations.h"

#include <filesystem>

namespace voxfilt {

// Reads, filters and writes one image; `outputs` has a path for each of the operation's results.
void RunFilterJob(const Operation &operation, const Arguments &arguments, const std::filesystem::path &input,
                  const std::vector<std::filesystem::path> &outputs, vox_context *context, const Log &log);

} // namespace voxfilt

#endif
