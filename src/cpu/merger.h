/* Takes a tile through a window's merges, slice by slice. A method says what a row holds and how rows merge.
 */
#ifndef VOX_CPU_MERGER_H
#define VOX_CPU_MERGER_H

#include "core/windows/merges.h"
#include "cpu/tile.h"

/* Longer sums are taken in groups, which keeps their rounding small. */
enum { VOX_MOST_MERGED = 17 };

/* A row, and how many samples each of its voxels stands for. */
typedef struct vox_part {
  const void *row;
  double samples;
} vox_part;

typedef struct vox_merger {
  const vox_merges *merges;
  int64_t step, row_bytes; /* from one voxel of a row to the next, and of a whole row with its padding */
  void *method;
  /* y and z count from the corner of the first window, and in `finish` from the corner of the tile. */
  void (*load)(void *method, void *row, int64_t y, int64_t z);
  /* `merged` may be the row of a part. */
  void (*merge)(void *method, void *merged, const vox_part *parts, int terms, int64_t count);
  void (*finish)(void *method, void *row, int64_t y, int64_t z);
  char **rings;
  vox_part *parts;
  char *rows;
} vox_merger;

/* After the merges and the size of a row are set. */
void vox_merger_lay_out(vox_merger *merger, vox_arena *arena, const int64_t size[3]);
void vox_merger_run(const vox_merger *merger, vox_cpu_tile *tile);

#endif
