// What a .cu file needs to compile as C++: see cuda_runtime_api.h.
#ifndef VOXFILT_EMULATOR_CUDA_RUNTIME_H
#define VOXFILT_EMULATOR_CUDA_RUNTIME_H

#include <math.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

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
  unsigned x, y;
  constexpr dim3(unsigned across = 1, unsigned down = 1) noexcept : x(across), y(down) {}
};
struct float2 {
  float x, y;
};
struct alignas(16) float4 {
  float x, y, z, w;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;
void __syncthreads();

int __syncthreads_or(int predicate);

// Every lane of the warp takes part in these. Each gets the values of all.
const uint64_t *ShareInWarp(uint64_t value);

inline void __syncwarp() { ShareInWarp(0); }
inline unsigned __ballot_sync(unsigned /*lanes*/, int predicate) {
  const uint64_t *votes = ShareInWarp(predicate != 0);
  unsigned ballot = 0;
  for (int lane = 0; lane < 32; ++lane)
    ballot |= static_cast<unsigned>(votes[lane]) << lane;
  return ballot;
}
template <typename T>
T __shfl_sync(unsigned /*lanes*/, T value, unsigned lane) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  std::memcpy(&value, ShareInWarp(bits) + lane % 32, sizeof value);
  return value;
}
template <typename T>
T __shfl_xor_sync(unsigned lanes, T value, unsigned bits) {
  return __shfl_sync(lanes, value, threadIdx.x ^ bits);
}
template <typename T>
T __shfl_up_sync(unsigned lanes, T value, unsigned step) {
  return __shfl_sync(lanes, value, threadIdx.x - (threadIdx.x % 32 >= step ? step : 0));
}

using std::max;
using std::min;

inline float2 make_float2(float x, float y) { return {x, y}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
inline float rsqrtf(float value) { return 1 / sqrtf(value); }
inline double rsqrt(double value) { return 1 / sqrt(value); }
inline float __fdividef(float a, float b) { return a / b; }
inline int __float2int_rn(float value) {
  return value == value ? static_cast<int>(rint(std::clamp<double>(value, INT_MIN, INT_MAX))) : 0;
}
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline double __longlong_as_double(int64_t bits) { return __builtin_bit_cast(double, bits); }
inline int64_t __double_as_longlong(double value) { return __builtin_bit_cast(int64_t, value); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(uint64_t{a} * b >> 32); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __clzll(int64_t bits) { return __builtin_clzll(bits); }
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>((uint64_t{high} << 32 | low) << min(shift, 32U) >> 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>((uint64_t{high} << 32 | low) >> shift % 32);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  unsigned word = 0;
  for (int byte = 0; byte < 4; ++byte)
    word |= static_cast<unsigned>((uint64_t{high} << 32 | low) >> 8 * (selectors >> 4 * byte & 7) & 0xFF)
            << 8 * byte;
  return word;
}
unsigned __vminu2(unsigned a, unsigned b);
unsigned __vmaxu2(unsigned a, unsigned b);
inline unsigned __vmaxu4(unsigned a, unsigned b) {
  unsigned word = 0;
  for (unsigned byte = 0xFF; byte; byte <<= 8)
    word |= max(a & byte, b & byte);
  return word;
}

template <typename T>
T atomicAdd(T *total, std::common_type_t<T> term) {
  return std::exchange(*total, *total + term);
}
inline void atomicOr(unsigned *word, unsigned bits) { *word |= bits; }
template <typename T>
T atomicCAS(T *word, T expected, T value) {
  return std::exchange(*word, *word == expected ? value : *word);
}
inline size_t __cvta_generic_to_shared(const void *pointer) { return reinterpret_cast<size_t>(pointer); }
template <typename T>
void atomicMin(T *least, T value) {
  *least = min(*least, value);
}
template <typename T>
T atomicMax(T *most, T value) {
  return std::exchange(*most, max(*most, value));
}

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

cudaError_t QueueWork(cudaStream_t stream, const std::function<void()> &work);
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
