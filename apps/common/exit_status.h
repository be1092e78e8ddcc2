#ifndef VOXFILT_APPS_EXIT_STATUS_H
#define VOXFILT_APPS_EXIT_STATUS_H

#include "io/common/errors.h"

#include <csignal>
#include <iostream>

namespace voxfilt {

// Runs a program's whole work, and reports its failure under `name`.
template <typename Work>
int ExitStatusOf(const char *name, Work work) {
#ifdef SIGXFSZ
  // A file size limit then fails the write, which is reported and cleaned up after.
  std::signal(SIGXFSZ, SIG_IGN);
#endif
  const auto fail = [name](const char *cause, int status) {
    std::clog << name << ": " << cause << '\n';
    return status;
  };
  try {
    work();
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
