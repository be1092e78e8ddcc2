// Copies to shared memory, which here are done at once: see cuda_runtime_api.h.
#ifndef VOXFILT_EMULATOR_CUDA_PIPELINE_PRIMITIVES_H
#define VOXFILT_EMULATOR_CUDA_PIPELINE_PRIMITIVES_H

#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): CUDA's own names
inline void __pipeline_memcpy_async(void *to, const void *from, size_t bytes) {
  std::memcpy(to, from, bytes);
}
inline void __pipeline_commit() {}
inline void __pipeline_wait_prior(size_t /*batches*/) {}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#endif
