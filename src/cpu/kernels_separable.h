/* Weighted sums of rows, which are all three passes of a separable convolution. Only for kernels.c. */
#ifndef VOX_CPU_KERNELS_SEPARABLE_H
#define VOX_CPU_KERNELS_SEPARABLE_H

#include "core/portable.h"
#include "cpu/kernels.h"
#include "cpu/multiply_add.h"

/* As many sums as hide the latency of an addition and still fit the registers. */
#ifdef __AVX2__
enum { FLOAT_LANES = 64, DOUBLE_LANES = 32 };
#else
enum { FLOAT_LANES = 32, DOUBLE_LANES = 16 };
#endif

/* Long kernels are summed in groups, which bounds both the rounding and the rows being read at once. */
enum { TERMS_PER_GROUP = 20 };

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define DEFINE_WEIGHTED_SUM(Real, LANES)                                                                     \
  static inline void sum_group_##Real(Real *restrict sum, const void *const *rows, int64_t offset,           \
                                      const Real *weights, int64_t terms, int64_t count, bool adds) {        \
    for (int64_t x = 0; x < count; x += LANES) {                                                             \
      Real lanes[LANES];                                                                                     \
      for (int i = 0; i < LANES; ++i)                                                                        \
        lanes[i] = weights[0] * ((const Real *)rows[0])[offset + x + i];                                     \
      for (int64_t k = 1; k < terms; ++k) {                                                                  \
        const Real weight = weights[k], *row = (const Real *)rows[k] + offset + x;                           \
        for (int i = 0; i < LANES; ++i)                                                                      \
          lanes[i] = multiply_add_##Real(weight, row[i], lanes[i]);                                          \
      }                                                                                                      \
      for (int i = 0; i < LANES; ++i)                                                                        \
        sum[x + i] = lanes[i] + (adds ? sum[x + i] : 0);                                                     \
    }                                                                                                        \
  }                                                                                                          \
  static void weighted_sum_##Real(void *sum, const void *const *rows, int64_t offset, const void *weights,   \
                                  int64_t terms, int64_t count) {                                            \
    sum_group_##Real(sum, rows, offset, weights, vox_min(terms, TERMS_PER_GROUP), count, false);             \
    for (int64_t k = TERMS_PER_GROUP; k < terms; k += TERMS_PER_GROUP)                                       \
      sum_group_##Real(sum, rows + k, offset, (const Real *)weights + k,                                     \
                       vox_min(terms - k, TERMS_PER_GROUP), count, true);                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_WEIGHTED_SUM(float, FLOAT_LANES)
DEFINE_WEIGHTED_SUM(double, DOUBLE_LANES)

#endif
