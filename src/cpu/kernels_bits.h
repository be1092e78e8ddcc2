/* Planes of bits. Only for kernels.c. */
#ifndef VOX_CPU_KERNELS_BITS_H
#define VOX_CPU_KERNELS_BITS_H

#include "cpu/kernels.h"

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

#endif
