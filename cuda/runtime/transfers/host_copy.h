/* Copies voxels first to first + count - 1 of a staged buffer, from or to a host view. `staged` is dense, and
 * tells the buffer's box and the order of its batch. */
#ifndef VOX_CUDA_RUNTIME_TRANSFERS_HOST_COPY_H
#define VOX_CUDA_RUNTIME_TRANSFERS_HOST_COPY_H

#include "core/view.h"

static inline int64_t vox_staged_voxels(const vox_view *staged) {
  return vox_volume(staged->box.size) * vox_max(staged->batch_size, 1);
}

void vox_gather(char *dense, const vox_view *host, const vox_view *staged, int64_t first, int64_t count);
void vox_scatter(const char *dense, const vox_view *host, const vox_view *staged, int64_t first,
                 int64_t count);

#endif
