#ifndef VOXFILT_APPS_INFO_H
#define VOXFILT_APPS_INFO_H

#include "common/log.h"

#include <filesystem>

namespace voxfilt {

void PrintDevices();
void PrintImageInfo(const std::filesystem::path &input, const Log &log);

} // namespace voxfilt

#endif
