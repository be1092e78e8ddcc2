/* Lets one header serve C11, C++ and device code. */
#ifndef VOX_CORE_PORTABLE_H
#define VOX_CORE_PORTABLE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define VOX_INLINE static inline __host__ __device__
#else
#define VOX_INLINE static inline
#endif

#ifdef __cplusplus
#define VOX_BEGIN_C extern "C" {
#define VOX_END_C }
#else
#define VOX_BEGIN_C
#define VOX_END_C
#endif

VOX_INLINE int64_t vox_min(int64_t a, int64_t b) { return a < b ? a : b; }
VOX_INLINE int64_t vox_max(int64_t a, int64_t b) { return a > b ? a : b; }
VOX_INLINE int64_t vox_divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
VOX_INLINE int64_t vox_round_up(int64_t a, int64_t b) { return vox_divide_up(a, b) * b; }

#endif
