/* A network while it is built: wires that are written once, and Batcher's merges between them. */
#ifndef VOX_RANK_NETWORKS_WIRING_H
#define VOX_RANK_NETWORKS_WIRING_H

#include "rank/networks/network.h"

VOX_BEGIN_C

/* A wire is ~i for input i. Pair j's minimum is wire 2j, and its maximum 2j + 1. */
typedef struct vox_wiring {
  int32_t (*pairs)[2];
  int32_t *lists;
  int pair_count, pair_capacity, list_count, list_capacity;
  bool out_of_memory; /* from then on, new lists are empty */
} vox_wiring;

/* Wires whose values ascend: a part of `lists`. */
typedef struct vox_sorted {
  int first, count;
} vox_sorted;

vox_sorted vox_wire_input(vox_wiring *wiring, int input);
vox_sorted vox_wire_merge(vox_wiring *wiring, vox_sorted a, vox_sorted b);
/* Drops the pairs that the medians do not depend on, and gives the other wires slots. NULL when out of
 * memory. */
vox_network *vox_wiring_finish(const vox_wiring *wiring, const vox_network_shape *shape,
                               const int32_t *median_wires);
void vox_wiring_free(vox_wiring *wiring);

VOX_END_C

#endif
