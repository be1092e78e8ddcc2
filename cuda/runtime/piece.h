/* A piece is a box of the output that fits the GPU memory budget, together with its input, the images between
 * a chain's steps, and scratch. */
#ifndef VOX_CUDA_RUNTIME_PIECE_H
#define VOX_CUDA_RUNTIME_PIECE_H

#include "core/arena.h"
#include "core/cuda_method.h"

typedef struct vox_piece {
  const vox_job *call;
  int64_t full_size[3];                       /* of the call's largest piece */
  vox_cuda_launch steps[VOX_MAX_CHAIN_STEPS]; /* each one's box is all that the piece needs of it */
  int64_t layers_done[VOX_MAX_CHAIN_STEPS];
} vox_piece;

static inline const vox_job *vox_piece_first(const vox_piece *piece) { return &piece->steps[0].job; }
static inline const vox_job *vox_piece_last(const vox_piece *piece) {
  return &piece->steps[piece->call->plan->step_count - 1].job;
}

/* Gives the steps their scratch and dense buffers, for pieces of up to full_size. Their plans, methods and
 * limits are set. Device images are read and written where they are. */
void vox_piece_lay_out(vox_piece *piece, vox_arena *arena, const int64_t full_size[3]);
/* Points the buffers at one piece. */
void vox_piece_place(vox_piece *piece, const vox_box *box);

/* The kernels take a piece of a host image in bands, each as soon as its input has arrived. */
vox_tiling vox_piece_bands(const vox_piece *piece);
/* How many voxels of the piece's input, in memory order, must have arrived for a band. */
int64_t vox_piece_input_needed(const vox_piece *piece, const vox_box *band);
/* Queues the kernels for the next band, or for the whole of a piece in device memory. */
void vox_piece_launch(vox_piece *piece, const vox_box *band);

#endif
