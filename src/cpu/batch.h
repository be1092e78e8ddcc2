/* Where a batch interleaves, taking one image at a time would read a cache line for each voxel. So a thread
 * takes a group of them. Most methods filter these side by side, as one long row. For the rest, the group's
 * images are copied apart for each tile, and the results are copied back together. */
#ifndef VOX_CPU_BATCH_H
#define VOX_CPU_BATCH_H

#include "cpu/tile.h"

/* How many images the job's method can take side by side, up to `most`. */
int64_t vox_items_side_by_side(const vox_job *job, int64_t most);
/* How many images a thread takes at once. */
int64_t vox_group_size(const vox_job *job);
/* The bytes that their copies need, for tiles of this size. */
int64_t vox_group_scratch(const vox_job *job, const int64_t size[3]);
/* Runs the method on the tile of a job that holds one group. */
void vox_run_group(vox_cpu_tile *tile, const vox_job *group, char *scratch);

#endif
