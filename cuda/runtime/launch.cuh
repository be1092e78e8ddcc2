// Starting kernels.
#ifndef VOX_CUDA_RUNTIME_LAUNCH_CUH
#define VOX_CUDA_RUNTIME_LAUNCH_CUH

#include <cuda_runtime.h>

#include <algorithm>
#include <type_traits>

#include "core/cuda_method.h"

extern __shared__ float4 vox_shared_memory[];

namespace vox {

constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFF;
constexpr size_t kSharedWithoutAsking = 48 << 10;
// In bytes. Sizes stop here, so that their products cannot overflow.
constexpr int64_t kPastAnyCard = int64_t{1} << 42;

template <typename T>
__device__ __forceinline__ T *shared_memory() {
  return reinterpret_cast<T *>(vox_shared_memory);
}

__device__ __forceinline__ int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ __forceinline__ int thread_count() { return static_cast<int>(blockDim.x); }

__device__ __forceinline__ int64_t item_of_block() { return blockIdx.y; }

inline int64_t no_scratch(const vox_plan * /*plan*/, const vox_device_limits * /*limits*/,
                          const int64_t * /*size*/) {
  return 0;
}

// Always the device's limit, so that threads which launch one kernel with different sizes cannot race.
template <typename Params>
void allow_shared_memory(void (*kernel)(Params), const vox_cuda_launch &launch, size_t bytes) {
  if (bytes > kSharedWithoutAsking)
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, launch.limits.shared_memory);
}

// The blocks are repeated for each of `items` images. A Source or a Sink then stands for the block's own.
template <typename Params>
void start(void (*kernel)(Params), const vox_cuda_launch &launch, int64_t blocks, int threads,
           size_t shared_bytes, const Params &params, int64_t items = 1) {
  allow_shared_memory(kernel, launch, shared_bytes);
  cudaLaunchConfig_t config{};
  // Too many blocks become none, which CUDA reports.
  config.gridDim = dim3(blocks > INT32_MAX ? 0 : static_cast<unsigned>(blocks), static_cast<unsigned>(items));
  config.blockDim = dim3(static_cast<unsigned>(threads));
  config.dynamicSmemBytes = shared_bytes;
  config.stream = static_cast<cudaStream_t>(launch.stream);
  cudaLaunchKernelEx(&config, kernel, params);
}

// Lets a kernel's finding choose among the kernels queued after it, with no wait on the host.
struct Gate {
  const int *flag = nullptr; // null if the gate is always open
  bool opens_if = true;

  __device__ __forceinline__ bool is_shut() const { return flag && (*flag != 0) != opens_if; }
};

template <int Value>
struct Constant {
  __host__ __device__ constexpr operator int() const { return Value; }
};

// Calls body with a run-time value from 0 to Largest as a compile-time constant.
template <int Largest, typename Body>
__device__ __forceinline__ void with_constant(int value, Body body) {
  if constexpr (Largest == 0)
    body(Constant<0>{});
  else if (value == Largest)
    body(Constant<Largest>{});
  else
    with_constant<Largest - 1>(value, body);
}

} // namespace vox

#endif
