#include "correlation/cpu/kernels_fft.h"

#include <math.h>
#include <string.h>

#include "cpu/multiply_add.h"
#include "cpu/prefetch.h"

VOX_ALWAYS_INLINE void prefetch_point(const void *point) {
  prefetch(point);
  prefetch((const char *)point + VOX_FFT_LANE_BYTES);
}

/* As many sums as fit the registers. */
#ifdef __AVX512F__
enum { SPECTRA_AT_ONCE = 4 };
#else
enum { SPECTRA_AT_ONCE = 2 };
#endif

/* A table, since not every instruction set can shift each lane by its own count. */
enum { GROUP = 16 };
static const uint32_t BIT_OF[GROUP] = {0x1,   0x2,   0x4,   0x8,   0x10,   0x20,   0x40,   0x80,
                                       0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000};

// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): products of the lanes are small
#define Real float
#define LANES 16
#define NAMED(name) name##_float
#include "correlation/cpu/kernels_fft_loops.h"

#define Real double
#define LANES 8
#define NAMED(name) name##_double
#include "correlation/cpu/kernels_fft_loops.h" // NOLINT(readability-duplicate-include)
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

static bool add_bits(uint64_t *restrict to, const uint64_t *restrict from, int64_t shift, int64_t words) {
  const uint64_t down = (uint64_t)shift % 64;
  uint64_t everywhere = UINT64_MAX;
  from += shift / 64;
  for (int64_t i = 0; i < (words & -VOX_BIT_LANES); ++i) {
    to[i] |= from[i] >> down | from[i + 1] << 1 << (63 - down);
    everywhere &= to[i];
  }
  return everywhere == UINT64_MAX;
}

const vox_fft_kernels VOX_THIS_COPY(vox_float_fft) = {
    forward_float,     inverse_float,      sum_spectra_float, correlate_float,
    keep_finite_float, mark_nonzero_float, keep_marked_float, add_bits};
const vox_fft_kernels VOX_THIS_COPY(vox_double_fft) = {
    forward_double,     inverse_double,      sum_spectra_double, correlate_double,
    keep_finite_double, mark_nonzero_double, keep_marked_double, add_bits};
