#include "targets.h"

#include <cstdint>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  voxfilt::fuzz::FUZZ_TARGET({data, data + size});
  return 0;
}

// The library reports a failed allocation, so that is no crash.
extern "C" const char *__asan_default_options() { return "allocator_may_return_null=1"; }
