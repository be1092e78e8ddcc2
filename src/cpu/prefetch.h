#ifndef VOX_CPU_PREFETCH_H
#define VOX_CPU_PREFETCH_H

#include "core/loops.h"

/* Asks for a line in the second-level cache. */
VOX_ALWAYS_INLINE void prefetch(const void *line) {
#ifdef __GNUC__
  __builtin_prefetch(line, 0, 2);
#else
  (void)line;
#endif
}

#endif
