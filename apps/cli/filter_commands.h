// The commands that filter images: one for each operation, and chain.
#ifndef VOXFILT_APPS_FILTER_COMMANDS_H
#define VOXFILT_APPS_FILTER_COMMANDS_H

#include <CLI/CLI.hpp>

namespace voxfilt {

void AddFilterCommands(CLI::App &app);

} // namespace voxfilt

#endif
