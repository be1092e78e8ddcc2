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

VOX_INLINE uint32_t vox_bits_of_float(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

/* These two give the nearest half, without a branch. A finite value stays finite. */
VOX_INLINE uint16_t vox_float16_bits(float value) {
  const uint32_t bits = vox_bits_of_float(value), size = bits & 0x7FFFFFFFU;
  /* Beside 1/2, a float32's last digit is the least float16. */
  const uint32_t subnormal = vox_bits_of_float(vox_float_of_bits(size) + 0.5F) - vox_bits_of_float(0.5F);
  const uint32_t normal = (size - (112U << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
  const uint32_t finite = size < 113U << 23 ? subnormal : normal < 0x7BFF ? normal : 0x7BFF;
  return (uint16_t)((bits >> 16 & 0x8000) | (size < 0x7F800000    ? finite
                                             : size == 0x7F800000 ? 0x7C00
                                                                  : 0x7E00));
}

VOX_INLINE uint16_t vox_bfloat16_bits(float value) {
  const uint32_t bits = vox_bits_of_float(value), size = bits & 0x7FFFFFFFU;
  const uint32_t rounded = (size + 0x7FFF + (size >> 16 & 1)) >> 16,
                 finite = rounded < 0x7F7F ? rounded : 0x7F7F;
  return (uint16_t)((bits >> 16 & 0x8000) | (size < 0x7F800000    ? finite
                                             : size == 0x7F800000 ? 0x7F80
                                                                  : 0x7FC0));
}

enum { VOX_FLOAT16_DIGITS = 10, VOX_BFLOAT16_DIGITS = 7 };

/* The same from float64, for the half with this many binary digits after the point. */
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
