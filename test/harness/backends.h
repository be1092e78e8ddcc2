// Tests that need a GPU skip without one, or fail when VOXFILT_REQUIRE_GPU=1.
#ifndef VOXFILT_TEST_BACKENDS_H
#define VOXFILT_TEST_BACKENDS_H

#include <cstdlib>
#include <string>

#include <gtest/gtest.h>

#include "voxfilt.h"

inline bool CudaIsUsable() { return vox_context_prepare(nullptr, VOX_BACKEND_CUDA) == VOX_OK; }

inline bool GpuIsRequired() {
  const char *value = std::getenv("VOXFILT_REQUIRE_GPU");
  return value && std::string(value) == "1";
}

#define SKIP_WITHOUT_GPU()                                                                                   \
  do {                                                                                                       \
    if (!CudaIsUsable()) {                                                                                   \
      ASSERT_FALSE(GpuIsRequired()) << vox_last_error();                                                     \
      GTEST_SKIP() << vox_last_error();                                                                      \
    }                                                                                                        \
  } while (false)

#endif
