/* The two floats of 16 bits, for every compiler. */
#ifndef VOX_CORE_HALVES_H
#define VOX_CORE_HALVES_H

#include <math.h>
#include <string.h>

#include "core/portable.h"

VOX_INLINE float vox_float_of_bits(uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

VOX_INLINE float vox_float16_value(uint16_t bits) {
#ifdef __CUDA_ARCH__
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
#else
  const uint32_t size = bits & 0x7FFFU, bias = size < 0x7C00 ? 112U << 23 : 224U << 23;
  const float value = size < 0x400 ? (float)(int32_t)size * 0x1p-24F : vox_float_of_bits((size << 13) + bias);
  return bits >> 15 ? -value : value;
#endif
}

VOX_INLINE float vox_bfloat16_value(uint16_t bits) { return vox_float_of_bits((uint32_t)bits << 16); }

enum { VOX_FLOAT16_DIGITS = 10, VOX_BFLOAT16_DIGITS = 7 };

/* The nearest half with this many binary digits after the point. A finite value stays finite. */
VOX_INLINE uint16_t vox_half_bits(double value, int digits) {
  const int infinity = 0x7FFF >> digits << digits, lowest = 2 - (1 << (14 - digits));
  const int sign = signbit(value) ? 0x8000 : 0;
  if (!(value * 0 == 0))
    return (uint16_t)(value == value ? sign | infinity : infinity | infinity >> 1);
  const int exponent = (int)vox_max(value == 0 ? lowest : ilogb(value), lowest);
  const int bits = ((exponent - lowest) << digits) + (int)rint(ldexp(fabs(value), digits - exponent));
  return (uint16_t)(sign | vox_min(bits, infinity - 1));
}

#endif
