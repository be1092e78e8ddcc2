/* For arithmetic that both back ends inline into their loops, with the number of axes as a constant. */
#ifndef VOX_TRACK_INLINE_H
#define VOX_TRACK_INLINE_H

#include <math.h>

#include "core/portable.h"

#ifdef __CUDA_ARCH__
#define VOX_UNROLLED _Pragma("unroll")
#elif defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__) && !defined(__SANITIZE_ADDRESS__)
#define VOX_UNROLLED _Pragma("GCC unroll 16")
#else
#define VOX_UNROLLED
#endif

/* A loop over lanes must reach the vectoriser before it is unrolled. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__) && !defined(__SANITIZE_ADDRESS__)
#define VOX_ROLLED _Pragma("GCC unroll 4")
#else
#define VOX_ROLLED
#endif

#if defined(__GNUC__) && !defined(__SANITIZE_ADDRESS__)
#define VOX_ALWAYS_INLINE VOX_INLINE __attribute__((always_inline))
#else
#define VOX_ALWAYS_INLINE VOX_INLINE
#endif

VOX_ALWAYS_INLINE float vox_multiply_add(float a, float b, float c) {
#if defined(__CUDACC__) || defined(FP_FAST_FMAF)
  return fmaf(a, b, c);
#else
  return a * b + c;
#endif
}

#endif
