/* Rows of which only some voxels count. Only for kernels.c. */
#ifndef VOX_CPU_KERNELS_COUNTING_H
#define VOX_CPU_KERNELS_COUNTING_H

#include "core/windows/counted.h"
#include "cpu/row_kernels.h"

static void flag_nonzero(uint8_t *restrict flags, const uint8_t *restrict bytes, int64_t count) {
  for (int64_t x = 0; x < count; ++x)
    flags[x] = bytes[x] != 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define DEFINE_COUNTING(Real)                                                                                \
  static void leave_out_##Real(uint8_t *restrict flags, const void *restrict row, int64_t count, double low, \
                               double high, bool omits_nan) {                                                \
    const Real *values = row, least = (Real)low, most = (Real)high;                                          \
    const int nan_counts = !omits_nan;                                                                       \
    for (int64_t x = 0; x < count; ++x)                                                                      \
      flags[x] &=                                                                                            \
          (uint8_t)((values[x] < least) | (values[x] > most) | (nan_counts & (values[x] != values[x])));     \
  }                                                                                                          \
  static void weigh_##Real(void *restrict row, void *restrict weights, const uint8_t *restrict flags,        \
                           int64_t count) {                                                                  \
    for (int64_t x = 0; x < count; ++x) {                                                                    \
      const Real value = ((Real *)row)[x], weight = flags[x];                                                \
      ((Real *)weights)[x] = weight;                                                                         \
      ((Real *)row)[x] = weight > 0 ? value : 0;                                                             \
    }                                                                                                        \
  }                                                                                                          \
  static bool normalize_##Real(void *restrict sums, const void *restrict weights,                            \
                               uint8_t *restrict is_empty, int64_t count, double gain) {                     \
    int empty = 0;                                                                                           \
    for (int64_t x = 0; x < count; ++x) {                                                                    \
      const Real weight = ((const Real *)weights)[x] * (Real)gain;                                           \
      ((Real *)sums)[x] /= vox_divisor_##Real(weight);                                                       \
      empty |= weight == 0;                                                                                  \
    }                                                                                                        \
    for (int64_t x = 0; x < (empty ? count : 0); ++x)                                                        \
      is_empty[x] = ((const Real *)weights)[x] * (Real)gain == 0;                                            \
    return empty;                                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_COUNTING(float)
DEFINE_COUNTING(double)

#endif
