/* Which voxels of a tile count, and the results of those that do not. Rows are given by their indices in the
 * image, and may lie beyond it. */
#ifndef VOX_CPU_COUNTING_H
#define VOX_CPU_COUNTING_H

#include "cpu/rows.h"

/* The tile's flags, with 1 for each voxel of this run that counts. */
const uint8_t *vox_counted_row(const vox_cpu_tile *tile, int64_t first, int64_t count, int64_t y, int64_t z);

/* The same for the row that vox_load_row loads. */
static inline const uint8_t *vox_counted_places(const vox_cpu_tile *tile, const vox_row_map *map, int64_t y,
                                                int64_t z) {
  const int64_t *start = tile->job.inputs[0].box.start;
  return vox_counted_row(tile, start[0] + map->inner_source - map->inner_first, map->count, start[1] + y,
                         start[2] + z);
}

/* Applies the rule to a run of each output. */
void vox_put_outside(vox_cpu_tile *tile, vox_outside rule, int64_t first, int64_t count, int64_t y,
                     int64_t z);
/* The same for those voxels of the tile's row that have this flag. */
void vox_put_flagged(vox_cpu_tile *tile, vox_outside rule, const uint8_t *flags, uint8_t flag, int64_t y,
                     int64_t z);

#endif
