/* Moves rows between a batch that interleaves and its separate images. Only for kernels.c. */
#ifndef VOX_CPU_KERNELS_INTERLEAVE_H
#define VOX_CPU_KERNELS_INTERLEAVE_H

#include <string.h>

#include "core/loops.h"
#include "cpu/prefetch.h"
#include "cpu/row_kernels.h"

enum { PLACES_AT_ONCE = 32 };

/* With the voxel's size and the group's width as constants, compilers make shuffles of the inner loops. */
VOX_ALWAYS_INLINE void shuffle(char *restrict apart, char *restrict together, int size, int width,
                               bool parts) {
  for (int x = 0; x < PLACES_AT_ONCE; ++x) {
    VOX_UNROLLED
    for (int item = 0; item < width; ++item) {
      char *alone = apart + (item * PLACES_AT_ONCE + x) * size, *mixed = together + (x * width + item) * size;
      memcpy(parts ? alone : mixed, parts ? mixed : alone, (size_t)size);
    }
  }
}

/* A constant length makes the copy a few moves. */
VOX_ALWAYS_INLINE void copy_runs(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t runs,
                                 int64_t bytes, int usual_bytes) {
  if (bytes == usual_bytes)
    for (int64_t i = 0; i < runs; ++i)
      memcpy(to + i * to_step, from + i * from_step, (size_t)usual_bytes);
  else
    for (int64_t i = 0; i < runs; ++i)
      memcpy(to + i * to_step, from + i * from_step, (size_t)bytes);
}

VOX_ALWAYS_INLINE void move_row(const vox_interleaved_row *row, int size, int width, bool parts) {
  _Alignas(VOX_CACHE_LINE) char apart[VOX_INTERLEAVED_ITEMS * PLACES_AT_ONCE * sizeof(double)],
      together[sizeof apart];
  const int64_t step = row->stride * size, run = row->items * size;
  const int line = PLACES_AT_ONCE * size, place = width * size;
  for (int64_t x = 0; x < row->count; x += PLACES_AT_ONCE) {
    const int64_t count = vox_min(row->count - x, PLACES_AT_ONCE);
    char *voxels = row->interleaved + x * step, *images = row->separate + x * size;
    const bool is_packed = count == PLACES_AT_ONCE && step == place && run == place;
    /* The processor does not foresee places that lie far apart. */
    for (int64_t i = PLACES_AT_ONCE; !is_packed && i < vox_min(2 * PLACES_AT_ONCE, row->count - x); ++i) {
      prefetch(voxels + i * step);
      prefetch(voxels + i * step + run - 1);
    }
    if (parts && !is_packed)
      copy_runs(together, place, voxels, step, count, run, place);
    if (!parts)
      copy_runs(apart, line, images, row->pitch * size, row->items, count * size, line);
    shuffle(apart, is_packed ? voxels : together, size, width, parts);
    if (parts)
      copy_runs(images, row->pitch * size, apart, line, row->items, count * size, line);
    if (!parts && !is_packed)
      copy_runs(voxels, step, together, place, count, run, place);
  }
}

VOX_ALWAYS_INLINE void move_sized_row(const vox_interleaved_row *row, int size, bool parts) {
  if (row->items == 3)
    move_row(row, size, 3, parts);
  else if (row->items <= 4)
    move_row(row, size, 4, parts);
  else
    move_row(row, size, VOX_INTERLEAVED_ITEMS, parts);
}

VOX_ALWAYS_INLINE void move_any_row(const vox_interleaved_row *row, bool parts) {
  switch (row->voxel_size) {
  case 1: move_sized_row(row, 1, parts); break;
  case 2: move_sized_row(row, 2, parts); break;
  case 4: move_sized_row(row, 4, parts); break;
  default: move_sized_row(row, 8, parts); break;
  }
}

static void separate_row(const vox_interleaved_row *row) { move_any_row(row, true); }
static void interleave_row(const vox_interleaved_row *row) { move_any_row(row, false); }

#endif
