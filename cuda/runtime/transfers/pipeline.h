/* Streams one piece of a host image through the pinned ring, so that filling, upload, kernels, download and
 * draining all overlap. */
#ifndef VOX_CUDA_RUNTIME_TRANSFERS_PIPELINE_H
#define VOX_CUDA_RUNTIME_TRANSFERS_PIPELINE_H

#include "core/threads/pages.h"
#include "cuda/runtime/gpu.h"
#include "cuda/runtime/piece.h"

/* What the pieces of one call share. */
typedef struct vox_transfer {
  vox_call *call;
  vox_gpu *gpu;
  vox_pages pages[VOX_MAX_OUTPUTS];
  int64_t next_page[VOX_MAX_OUTPUTS];
  int64_t voxels_done; /* in earlier pieces */
} vox_transfer;

/* On return, whatever the result, nothing is in flight. */
cudaError_t vox_pipeline_run(vox_transfer *transfer, vox_piece *piece);

#endif
