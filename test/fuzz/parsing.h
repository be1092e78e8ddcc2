// What the targets for the parsers share.
#ifndef VOXFILT_TEST_FUZZ_PARSING_H
#define VOXFILT_TEST_FUZZ_PARSING_H

#include "io/text/text_file.h"
#include "targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <typeinfo>

namespace voxfilt::fuzz {

// `work` may throw an Error with a message, but nothing else: not even a class derived from it.
template <typename Error, typename Work>
void MayRefuse(Work work) {
  try {
    work();
  } catch (const Error &error) {
    if (typeid(error) != typeid(Error))
      throw;
    Require(*error.what() != '\0', "a refusal gives its cause");
  }
}

// The text of a file that holds these bytes.
inline std::string ReadAsFile(const std::string &bytes) {
  static const int file = memfd_create("input", 0);
  const auto size = static_cast<ssize_t>(bytes.size());
  Require(ftruncate(file, size) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == size,
          "the input can be put in a file");
  return ReadText("/proc/self/fd/" + std::to_string(file), "save it as CSV");
}

} // namespace voxfilt::fuzz

#endif
