/* Host memory for arenas. */
#ifndef VOX_CPU_SCRATCH_H
#define VOX_CPU_SCRATCH_H

#include <stdlib.h>

#include "core/arena.h"
#include "core/threads/pages.h"

/* A block for free, with that many bytes from vox_aligned of it on. NULL when out of memory. */
static inline char *vox_allocate_block(int64_t bytes, bool zeroed) {
  const size_t padded = (size_t)bytes + VOX_ARENA_ALIGNMENT;
  char *block = zeroed ? calloc(padded, 1) : malloc(padded);
  if (block)
    (void)vox_pages_under((vox_span){block, padded});
  return block;
}

static inline char *vox_allocate_scratch(int64_t bytes) { return vox_allocate_block(bytes, false); }

static inline char *vox_aligned(char *block) {
  return block ? block + VOX_ARENA_ALIGNMENT - (uintptr_t)block % VOX_ARENA_ALIGNMENT : NULL;
}

#endif
