#ifndef VOXFILT_APPS_INFO_H
#define VOXFILT_APPS_INFO_H

#include "common/log.h"
#include "io/raw/raw_file.h"

#include <filesystem>

namespace voxfilt {

void PrintDevices();
void PrintImageInfo(const std::filesystem::path &input, const ReadOptions &options, const Log &log);

} // namespace voxfilt

#endif
