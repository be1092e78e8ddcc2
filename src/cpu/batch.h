/* A method takes one image at a time. Where a batch interleaves, that would read a cache line for each voxel.
 * So a group of its images is copied apart for each tile, and the results are copied back together. */
#ifndef VOX_CPU_BATCH_H
#define VOX_CPU_BATCH_H

#include "cpu/tile.h"

/* How many images a thread takes at once. */
int64_t vox_group_size(const vox_job *job);
/* The bytes that their copies need, for tiles of this size. */
int64_t vox_group_scratch(const vox_job *job, const int64_t size[3]);
/* Runs the method on the tile of each image of a job that holds one group. */
void vox_run_group(vox_cpu_tile *tile, const vox_job *group, char *scratch);

#endif
