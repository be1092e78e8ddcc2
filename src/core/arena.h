/* Carves buffers out of one block. With no block it only measures, so one function both sizes and lays out
 * a method's scratch. */
#ifndef VOX_CORE_ARENA_H
#define VOX_CORE_ARENA_H

#include <stddef.h>

#include "core/portable.h"

enum { VOX_ARENA_ALIGNMENT = 256 };

typedef struct vox_arena {
  char *block;
  int64_t used;
} vox_arena;

static inline void *vox_arena_take(vox_arena *arena, int64_t count, size_t size) {
  // NOLINTNEXTLINE(modernize-use-nullptr): C includes this too
  char *taken = arena->block ? arena->block + arena->used : NULL;
  arena->used += vox_round_up(count * (int64_t)size, VOX_ARENA_ALIGNMENT);
  return taken;
}

#endif
