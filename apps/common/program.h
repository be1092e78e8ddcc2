#ifndef VOXFILT_APPS_PROGRAM_H
#define VOXFILT_APPS_PROGRAM_H

#include <CLI/CLI.hpp>

#include "exit_status.h"
#include "unknown_word.h"
#include "voxfilt.h"

namespace voxfilt {

// `define` adds the options and the callbacks that do the work. Returns the exit status.
inline int RunProgram(const char *name, int argc, char **argv, void (*define)(CLI::App &)) {
  return ExitStatusOf(name, [&] {
    CLI::App app("", name);
    app.set_version_flag("--version", Text(name, " ", vox_version()));
    define(app);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success &request) {
      app.exit(request);
    } catch (const CLI::ParseError &error) {
      const std::vector<CLI::App *> commands = app.get_subcommands();
      const std::string command = commands.empty() ? "" : " " + commands.front()->get_name();
      const std::string unknown = NameUnknownWord(commands.empty() ? app : *commands.front());
      throw UsageError(Text(unknown.empty() ? error.what() : unknown, "; see '", name, command, " --help'"));
    }
  });
}

} // namespace voxfilt

#endif
