#ifndef VOXFILT_APPS_PROGRAM_H
#define VOXFILT_APPS_PROGRAM_H

#include <CLI/CLI.hpp>

#include "io/errors.h"
#include "voxfilt.h"

#include <csignal>
#include <iostream>

namespace voxfilt {

// `define` adds the options and the callbacks that do the work. Returns the exit status.
inline int RunProgram(const char *name, int argc, char **argv, void (*define)(CLI::App &)) {
#ifdef SIGXFSZ
  // A file size limit then fails the write, which is reported and cleaned up after.
  std::signal(SIGXFSZ, SIG_IGN);
#endif
  const auto fail = [name](const char *cause, int status) {
    std::clog << name << ": " << cause << '\n';
    return status;
  };
  try {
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
      throw UsageError(Text(error.what(), "; see '", name, command, " --help'"));
    }
    return std::cout.flush() ? 0 : fail("cannot write to standard output", 1);
  } catch (const UsageError &error) {
    return fail(error.what(), 2);
  } catch (const std::bad_alloc &) {
    return fail("out of memory", 1);
  } catch (const std::exception &error) {
    return fail(error.what(), 1);
  }
}

} // namespace voxfilt

#endif
