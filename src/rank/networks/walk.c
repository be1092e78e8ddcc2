#include "rank/networks/walk.h"

#include <stdlib.h>

static int last_write(const vox_network *network, int32_t slot) {
  int step = network->step_count - 1;
  while (network->steps[step].low != slot && network->steps[step].high != slot)
    --step;
  return step;
}

bool vox_walk_network(const vox_network *network, const vox_dialect *dialect, void *text) {
  const vox_network_shape *shape = &network->shape;
  const int outputs = vox_network_outputs(shape);
  bool *is_loaded = calloc((size_t)vox_network_inputs(shape), sizeof *is_loaded);
  if (!is_loaded)
    return false;
  int ready_at[VOX_NETWORK_MAX_TILE];
  for (int output = 0; output < outputs; ++output)
    ready_at[output] = last_write(network, network->results[output]);
  for (int i = 0; i < network->step_count; ++i) {
    const int32_t operands[] = {network->steps[i].a, network->steps[i].b};
    for (int side = 0; side < 2; ++side)
      if (operands[side] < 0 && !is_loaded[~operands[side]]) {
        is_loaded[~operands[side]] = true;
        dialect->load(text, shape, operands[side]);
      }
    dialect->exchange(text, network, i);
    for (int output = 0; output < outputs; ++output)
      if (ready_at[output] == i)
        dialect->store(text, shape, output, network->results[output]);
  }
  free(is_loaded);
  return true;
}
