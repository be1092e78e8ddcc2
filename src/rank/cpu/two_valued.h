/* Extremes of a tile that holds only two values, at a bit for each voxel. */
#ifndef VOX_RANK_CPU_TWO_VALUED_H
#define VOX_RANK_CPU_TWO_VALUED_H

#include "rank/cpu/rows.h"

int64_t vox_two_valued_scratch(const vox_plan *plan, const int64_t size[3]);
/* Returns false, with nothing written, if the tile has other values or would gain nothing. */
bool vox_run_two_valued(vox_cpu_tile *tile);

#endif
