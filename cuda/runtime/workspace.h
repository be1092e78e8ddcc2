/* The GPU memory of one call: pieces that fit the budget, their buffers, and what its plans keep from run to
 * run. */
#ifndef VOX_CUDA_RUNTIME_WORKSPACE_H
#define VOX_CUDA_RUNTIME_WORKSPACE_H

#include "cuda/runtime/gpu.h"
#include "cuda/runtime/piece.h"

/* A step's plan may keep what its method prepares, and a copy of its own input. */
enum { VOX_PREPARED_PARTS_A_STEP = 2 };

typedef struct vox_workspace {
  vox_piece *piece;
  const vox_gpu *gpu;
  cudaStream_t stream;
  bool watches_for_nan;
  bool must_prepare[VOX_MAX_CHAIN_STEPS * VOX_PREPARED_PARTS_A_STEP];
  vox_tiling boxes;
  int64_t items; /* in a piece */
  void *block;
  int64_t bytes, prepared_bytes;
  vox_transforms transforms;
} vox_workspace;

/* The piece's steps have their methods. Release follows, whatever the result. */
vox_status vox_workspace_allocate(vox_workspace *w);
/* Fills what the plans did not hold yet. It waits for that, so that later runs may use any stream. */
cudaError_t vox_workspace_prepare(vox_workspace *w);
void vox_workspace_release(const vox_workspace *w);

#endif
