/* A network as straight-line code, in any language. */
#ifndef VOX_RANK_NETWORKS_WALK_H
#define VOX_RANK_NETWORKS_WALK_H

#include "rank/networks/network.h"

VOX_BEGIN_C

typedef struct vox_dialect {
  void (*load)(void *text, const vox_network_shape *shape, int32_t operand);
  void (*exchange)(void *text, const vox_network *network, int index);
  void (*store)(void *text, const vox_network_shape *shape, int output, int32_t slot);
} vox_dialect;

/* Loads come late and stores early, which spares registers. Returns false when out of memory. */
bool vox_walk_network(const vox_network *network, const vox_dialect *dialect, void *text);

/* On the GPU, two steps in three find their maximum as a + b - minimum, by multiply-adds, whose unit would
 * otherwise idle. That takes more instructions, which in a long network would overflow their cache. */
static inline bool vox_step_adds(const vox_network *network, int index) {
  const vox_exchange *step = &network->steps[index];
  return step->low != VOX_UNREAD_SLOT && step->high != VOX_UNREAD_SLOT && index % 3 != 0 &&
         network->step_count <= 3000;
}

VOX_END_C

#endif
