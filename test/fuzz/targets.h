// Each target takes any bytes. It aborts, or lets an exception out, if the product mishandles them.
#ifndef VOXFILT_TEST_FUZZ_TARGETS_H
#define VOXFILT_TEST_FUZZ_TARGETS_H

#include <cstdio>
#include <cstdlib>
#include <string>

namespace voxfilt::fuzz {

void FuzzChainSteps(const std::string &bytes);
void FuzzLengths(const std::string &bytes);
void FuzzPlans(const std::string &bytes);
void FuzzPointFiles(const std::string &bytes);
void FuzzTextKernels(const std::string &bytes);

inline void Require(bool holds, const char *promise) {
  if (holds)
    return;
  std::fprintf(stderr, "It is not so that %s.\n", promise);
  std::abort();
}

} // namespace voxfilt::fuzz

#endif
