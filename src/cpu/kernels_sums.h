/* What the weighted sums of both types share. Only for kernels.c. */
#ifndef VOX_CPU_KERNELS_SUMS_H
#define VOX_CPU_KERNELS_SUMS_H

#include "cpu/multiply_add.h"
#include "cpu/prefetch.h"
#include "cpu/row_kernels.h"

/* A row alone takes as many sums as hide the latency of an addition and still fit the registers. */
#ifdef __AVX2__
enum { ROW_SUM_BYTES = 256 };
#else
enum { ROW_SUM_BYTES = 128 };
#endif

/* Long kernels are summed in groups, which bounds both the rounding and the rows being read at once. Several
 * groups or passes make a section. Sections are added in float64, so a longer kernel rounds no more. */
enum { TERMS_PER_GROUP = 20, TERMS_PER_SECTION = 8 * TERMS_PER_GROUP, PASSES_PER_SECTION = 16 };

/* A pass keeps its weights in registers. */
enum { HIGHEST_PASS = 9, STRETCH_BYTES = 512 };

typedef struct band_pass {
  const void *const *rows;
  const void *weights;
  int64_t offset, offset_step, column_step, weight_step, count;
} band_pass;

/* Asks for the voxels `first` to `end` - 1 of some of the rows. */
VOX_ALWAYS_INLINE void fetch_upcoming(const vox_upcoming *upcoming, int64_t first_row, int64_t rows,
                                      int64_t first, int64_t end) {
  for (int64_t i = first_row; i < vox_min(first_row + rows, upcoming->count); ++i) {
    const int64_t step = upcoming->rows[i].step;
    for (int64_t byte = first * step; byte < end * step; byte += VOX_CACHE_LINE)
      prefetch(upcoming->rows[i].first + byte);
  }
}

#define Real float
#define NAMED(name) name##_float
#include "cpu/kernels_sums_loops.h"

#define Real double
#define NAMED(name) name##_double
#include "cpu/kernels_sums_loops.h" // NOLINT(readability-duplicate-include)

#endif
