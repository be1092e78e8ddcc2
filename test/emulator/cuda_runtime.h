// What a .cu file needs to compile as C++: see cuda_runtime_api.h.
#ifndef VOXFILT_EMULATOR_CUDA_RUNTIME_H
#define VOXFILT_EMULATOR_CUDA_RUNTIME_H

#include <math.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <functional>

#include "cuda_runtime_api.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): CUDA's own names
#define __host__
#define __device__
#define __global__
#define __shared__ __attribute__((visibility("default")))
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)

struct dim3 {
  unsigned x;
  constexpr dim3(unsigned count = 1) noexcept : x(count) {}
};
struct float2 {
  float x, y;
};
struct alignas(16) float4 {
  float x, y, z, w;
};

extern dim3 threadIdx, blockIdx, blockDim;
void __syncthreads();

int __syncthreads_or(int predicate);

using std::max;
using std::min;

inline float2 make_float2(float x, float y) { return {x, y}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
inline float rsqrtf(float value) { return 1 / sqrtf(value); }
inline float __fdividef(float a, float b) { return a / b; }
inline int __float2int_rn(float value) {
  return value == value ? static_cast<int>(rint(std::clamp<double>(value, INT_MIN, INT_MAX))) : 0;
}
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }

template <typename T>
T __ldg(const T *pointer) {
  return *pointer;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
};

// The least that a supported card offers a block.
constexpr size_t kEmulatedSharedBytes = 64 << 10;

cudaError_t QueueKernel(const cudaLaunchConfig_t &config, const std::function<void()> &kernel);
void RunBlocks(const cudaLaunchConfig_t &config, const std::function<void()> &kernel);

template <typename Params>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Params),
                               const Params &params) {
  return QueueKernel(*config, [=] { kernel(params); });
}

template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel /*kernel*/, int /*attribute*/, int /*value*/) {
  return cudaSuccess;
}

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel /*kernel*/, int /*threads*/,
                                                          size_t /*shared*/) {
  *blocks = 1;
  return cudaSuccess;
}

#endif
