/* One way of computing an operation on the CPU, a tile at a time. */
#ifndef VOX_CORE_CPU_METHOD_H
#define VOX_CORE_CPU_METHOD_H

#include "core/plan.h"

typedef struct vox_cpu_tile vox_cpu_tile;
struct vox_call;

struct vox_cpu_method {
  const char *name;
  /* Bytes that a tile of this size needs, wherever it lies. */
  int64_t (*scratch)(const vox_plan *plan, const int64_t size[3]);
  void (*run)(vox_cpu_tile *tile);
  /* Set by methods whose tiles must have a certain size. */
  void (*tile_size)(const vox_plan *plan, const vox_box *box, int threads, int64_t size[3]);
  /* Set by methods that keep data from run to run. The first run fills it, with a tile's scratch. */
  int64_t (*prepared_bytes)(const vox_plan *plan);
  void (*prepare)(vox_cpu_tile *tile);
  /* Set by methods that can take a job of several images whose voxels lie side by side: whether that is quick
   * for so many. Their rows then hold a value for each image at each place. */
  bool (*takes_items)(const vox_plan *plan, int64_t items);
  /* Set in place of all those by a method that needs whole lines, and so shares out a call by itself. */
  int64_t (*call_scratch)(const vox_plan *plan, const vox_box *box, int threads);
  vox_status (*run_call)(struct vox_call *call, vox_instruction_set set);
};

#endif
