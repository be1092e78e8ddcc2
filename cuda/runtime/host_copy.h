/* Copies voxels first to first + count - 1 of a dense box, from or to a host view. */
#ifndef VOX_CUDA_RUNTIME_HOST_COPY_H
#define VOX_CUDA_RUNTIME_HOST_COPY_H

#include "core/view.h"

void vox_gather(char *dense, const vox_view *host, const vox_box *box, int64_t first, int64_t count);
void vox_scatter(const char *dense, const vox_view *host, const vox_box *box, int64_t first, int64_t count);

#endif
