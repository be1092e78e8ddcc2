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

/* On the GPU, up to two steps in three find their maximum as a + b - minimum, by multiply-adds, whose unit
 * would otherwise idle. That takes an instruction more, so a long network adds only as often as leaves it
 * inside the instruction cache. */
static inline bool vox_step_adds(const vox_network *network, int index) {
  const vox_exchange *step = &network->steps[index];
  const int64_t cached_instructions = 6450, steps = network->step_count,
                spare = cached_instructions - 2 * steps;
  const bool has_turn = 3 * spare >= 2 * steps
                            ? index % 3 != 0
                            : spare > 0 && (index + 1) * spare / steps > index * spare / steps;
  return has_turn && step->low != VOX_UNREAD_SLOT && step->high != VOX_UNREAD_SLOT;
}

VOX_END_C

#endif
