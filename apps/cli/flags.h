// The flags that several commands share, on CLI11.
#ifndef VOXFILT_APPS_FLAGS_H
#define VOXFILT_APPS_FLAGS_H

#include "common/log.h"
#include "io/common/options.h"
#include "jobs/arguments.h"

#include <CLI/CLI.hpp>

namespace voxfilt {

constexpr const char *input_help = "An image file, or a folder that holds a DICOM series or numbered slices";

// What the filters and track take alike.
struct Call {
  std::vector<std::string> files;
  Typed typed;
  vox_context_options options = VOX_INIT(vox_context_options);
  Log log;
  bool force = false;
};

// So that what the readers and writers advise can be typed.
void UseFlagsInMessages();
CLI::App &AddCommand(CLI::App &app, const std::string &name, const std::string &summary);
void AddParameters(CLI::App &command, const std::vector<Parameter> &parameters, Typed &typed);
void AddLogFlags(CLI::App &command, Log &log);
void AddResourceFlags(CLI::App &command, vox_context_options &options);
void AddInputFlags(CLI::App &command, Typed &typed);
CLI::Option *AddForceFlag(CLI::App &command, Call &call);
void AddSharedFlags(CLI::App &command, Call &call);

// A transform for a size such as 512M.
std::string InBytes(const std::string &size);
ReadOptions ReadOptionsFor(const Typed &typed, vox_context *context);

} // namespace voxfilt

#endif
