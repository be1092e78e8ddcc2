/* Planes of bits. Only for kernels.c. */
#ifndef VOX_CPU_KERNELS_BITS_H
#define VOX_CPU_KERNELS_BITS_H

#include "core/loops.h"
#include "cpu/kernels.h"

static bool add_bits(uint64_t *to, const uint64_t *from, int64_t shift, int64_t words) {
  const uint64_t down = (uint64_t)shift % 64;
  uint64_t missing[VOX_BIT_LANES] = {0};
  from += shift / 64;
  for (int64_t word = 0; word < words; word += VOX_BIT_LANES) {
    uint64_t bits[VOX_BIT_LANES];
    VOX_ROLLED
    for (int i = 0; i < VOX_BIT_LANES; ++i)
      bits[i] = to[word + i] | from[word + i] >> down | from[word + i + 1] << 1 << (63 - down);
    VOX_ROLLED
    for (int i = 0; i < VOX_BIT_LANES; ++i)
      missing[i] |= ~(to[word + i] = bits[i]);
  }
  for (int i = 1; i < VOX_BIT_LANES; ++i)
    missing[0] |= missing[i];
  return missing[0] == 0;
}

#endif
