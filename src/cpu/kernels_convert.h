/* Conversions between pixel types and the rows that the kernels work on. Only for kernels.c. */
#ifndef VOX_CPU_KERNELS_CONVERT_H
#define VOX_CPU_KERNELS_CONVERT_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "cpu/row_kernels.h"

/* These pass a NaN through. */
static inline float clamp_float(float value, float low, float high) {
  value = low > value ? low : value;
  return high < value ? high : value;
}

static inline double clamp_double(double value, double low, double high) {
  value = low > value ? low : value;
  return high < value ? high : value;
}

static inline int32_t bits_of(float value) {
  int32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

/* Floats near this one are whole numbers, and their bits count up by 1. So adding it rounds, and the bits of
 * any sum but a NaN can be clamped. */
static inline int32_t round_to_short(float value, int32_t low, int32_t high) {
  const float whole = 0x1.8p23F;
  const int32_t zero = bits_of(whole), bits = bits_of(value + whole);
  const int32_t raised = bits > zero + low ? bits : zero + low;
  return (raised < zero + high ? raised : zero + high) - zero;
}

static inline double round_double(double value, double low, double high) {
  return rint(clamp_double(value == value ? value : 0, low, high));
}

/* A finite value stays finite. */
static inline float scale_float(float value, float gain, float largest) {
  return fabsf(value) == INFINITY ? value * gain : clamp_float(value * gain, -largest, largest);
}

static inline double scale_double(double value, double gain, double largest) {
  return fabs(value) == INFINITY ? value * gain : clamp_double(value * gain, -largest, largest);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_LOAD(Pixel, Real)                                                                             \
  static void load_##Pixel##_as_##Real(void *restrict row, const void *restrict voxels, int64_t count) {     \
    for (int64_t x = 0; x < count; ++x)                                                                      \
      ((Real *)row)[x] = (Real)((const Pixel *)voxels)[x];                                                   \
  }

#define DEFINE_HALF_LOAD(half, Real)                                                                         \
  static void load_##half##_as_##Real(void *restrict row, const void *restrict voxels, int64_t count) {      \
    for (int64_t x = 0; x < count; ++x)                                                                      \
      ((Real *)row)[x] = vox_##half##_value(((const uint16_t *)voxels)[x]);                                  \
  }

#define DEFINE_HALF_STORE(half, digits)                                                                      \
  static bool store_float_as_##half(void *restrict voxels, const void *restrict row, int64_t count,          \
                                    double gain) {                                                           \
    for (int64_t x = 0; x < count; ++x)                                                                      \
      ((uint16_t *)voxels)[x] =                                                                              \
          vox_##half##_bits(scale_float(((const float *)row)[x], (float)gain, FLT_MAX));                     \
    return false;                                                                                            \
  }                                                                                                          \
  static bool store_double_as_##half(void *restrict voxels, const void *restrict row, int64_t count,         \
                                     double gain) {                                                          \
    for (int64_t x = 0; x < count; ++x)                                                                      \
      ((uint16_t *)voxels)[x] =                                                                              \
          vox_half_bits(scale_double(((const double *)row)[x], gain, DBL_MAX), digits);                      \
    return false;                                                                                            \
  }

#define DEFINE_SHORT_STORE(Pixel, low, high)                                                                 \
  static bool store_float_as_##Pixel(void *restrict voxels, const void *restrict row, int64_t count,         \
                                     double gain) {                                                          \
    int32_t highest = 0;                                                                                     \
    for (int64_t x = 0; x < count; ++x) {                                                                    \
      const float value = ((const float *)row)[x] * (float)gain;                                             \
      const int32_t magnitude = bits_of(value) & INT32_MAX;                                                  \
      highest = magnitude > highest ? magnitude : highest;                                                   \
      ((Pixel *)voxels)[x] = (Pixel)round_to_short(value, low, high);                                        \
    }                                                                                                        \
    const bool saw_nan = highest > bits_of(INFINITY);                                                        \
    for (int64_t x = 0; x < (saw_nan ? count : 0); ++x)                                                      \
      ((Pixel *)voxels)[x] =                                                                                 \
          (Pixel)(isnan(((const float *)row)[x] * (float)gain) ? 0 : ((Pixel *)voxels)[x]);                  \
    return saw_nan;                                                                                          \
  }

#define DEFINE_INTEGER_STORE(Real, Pixel, low, high)                                                         \
  static bool store_##Real##_as_##Pixel(void *restrict voxels, const void *restrict row, int64_t count,      \
                                        double gain) {                                                       \
    int saw_nan = 0;                                                                                         \
    for (int64_t x = 0; x < count; ++x) {                                                                    \
      const Real value = ((const Real *)row)[x] * (Real)gain;                                                \
      saw_nan |= value != value;                                                                             \
      ((Pixel *)voxels)[x] = (Pixel)round_##Real(value, low, high);                                          \
    }                                                                                                        \
    return saw_nan;                                                                                          \
  }

/* Saturating costs more than the store, so only a row that needs it is stored a second time. */
#define DEFINE_FLOAT_STORE(Real, Pixel, largest)                                                             \
  static bool store_##Real##_as_##Pixel(void *restrict voxels, const void *restrict row, int64_t count,      \
                                        double gain) {                                                       \
    int32_t highest = 0;                                                                                     \
    for (int64_t x = 0; x < count; ++x) {                                                                    \
      const Pixel value = (Pixel)(((const Real *)row)[x] * (Real)gain);                                      \
      const int32_t magnitude = bits_of((float)value) & INT32_MAX;                                           \
      highest = magnitude > highest ? magnitude : highest;                                                   \
      ((Pixel *)voxels)[x] = value;                                                                          \
    }                                                                                                        \
    for (int64_t x = 0; x < (highest >= bits_of(INFINITY) ? count : 0); ++x)                                 \
      ((Pixel *)voxels)[x] = (Pixel)scale_##Real(((const Real *)row)[x], (Real)gain, largest);               \
    return false;                                                                                            \
  }

#define DEFINE_HOLDS_NAN(Real)                                                                               \
  static bool holds_nan_##Real(const void *row, int64_t count) {                                             \
    int found = 0;                                                                                           \
    for (int64_t x = 0; x < count; ++x)                                                                      \
      found |= ((const Real *)row)[x] != ((const Real *)row)[x];                                             \
    return found;                                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_HOLDS_NAN(float)
DEFINE_HOLDS_NAN(double)

DEFINE_LOAD(uint8_t, float)
DEFINE_LOAD(uint16_t, float)
DEFINE_LOAD(int16_t, float)
DEFINE_LOAD(int8_t, float)
DEFINE_LOAD(uint32_t, float)
DEFINE_LOAD(int32_t, float)
DEFINE_LOAD(float, float)
DEFINE_HALF_LOAD(float16, float)
DEFINE_HALF_LOAD(bfloat16, float)
DEFINE_LOAD(uint8_t, double)
DEFINE_LOAD(int8_t, double)
DEFINE_LOAD(uint16_t, double)
DEFINE_LOAD(int16_t, double)
DEFINE_LOAD(uint32_t, double)
DEFINE_LOAD(int32_t, double)
DEFINE_LOAD(float, double)
DEFINE_LOAD(double, double)
DEFINE_HALF_LOAD(float16, double)
DEFINE_HALF_LOAD(bfloat16, double)

DEFINE_SHORT_STORE(uint8_t, 0, UINT8_MAX)
DEFINE_SHORT_STORE(int8_t, INT8_MIN, INT8_MAX)
DEFINE_SHORT_STORE(uint16_t, 0, UINT16_MAX)
DEFINE_SHORT_STORE(int16_t, INT16_MIN, INT16_MAX)
DEFINE_FLOAT_STORE(float, float, FLT_MAX)
DEFINE_INTEGER_STORE(double, uint8_t, 0, UINT8_MAX)
DEFINE_INTEGER_STORE(double, int8_t, INT8_MIN, INT8_MAX)
DEFINE_INTEGER_STORE(double, uint16_t, 0, UINT16_MAX)
DEFINE_INTEGER_STORE(double, int16_t, INT16_MIN, INT16_MAX)
DEFINE_INTEGER_STORE(double, uint32_t, 0, UINT32_MAX)
DEFINE_INTEGER_STORE(double, int32_t, INT32_MIN, INT32_MAX)
DEFINE_FLOAT_STORE(double, float, FLT_MAX)
DEFINE_FLOAT_STORE(double, double, DBL_MAX)
DEFINE_HALF_STORE(float16, VOX_FLOAT16_DIGITS)
DEFINE_HALF_STORE(bfloat16, VOX_BFLOAT16_DIGITS)

#endif
