/* A piece is a box of the output, for some images of the batch, that fits the GPU memory budget, together
 * with its inputs, the images between a chain's steps, and scratch. */
#ifndef VOX_CUDA_RUNTIME_PIECE_H
#define VOX_CUDA_RUNTIME_PIECE_H

#include "core/arena.h"
#include "core/cuda_method.h"

typedef struct vox_piece {
  const vox_job *call;
  vox_job share;                              /* the call, cut down to the piece's images */
  int64_t full_size[3], full_items;           /* of the call's largest piece */
  vox_cuda_launch steps[VOX_MAX_CHAIN_STEPS]; /* each one's box is all that the piece needs of it */
  void *own_inputs[VOX_MAX_CHAIN_STEPS];      /* the plans' copies on the GPU, in a call on device memory */
  int64_t band_depth, layers_done[VOX_MAX_CHAIN_STEPS];
  void *room_for_repacking;
} vox_piece;

static inline const vox_job *vox_piece_first(const vox_piece *piece) { return &piece->steps[0].job; }
static inline const vox_job *vox_piece_last(const vox_piece *piece) {
  return &piece->steps[piece->call->plan->step_count - 1].job;
}

/* The piece's own buffers keep the order of the call's input. */
static inline bool vox_piece_interleaves(const vox_piece *piece) {
  return vox_view_interleaves(&piece->call->inputs[0]);
}

/* Gives the steps their scratch and dense buffers, for pieces of up to this size. Their plans, methods and
 * limits are set. Device images are read and written where they are. */
void vox_piece_lay_out(vox_piece *piece, vox_arena *arena, const int64_t full_size[3], int64_t full_items);
/* Points the buffers at one piece. */
void vox_piece_place(vox_piece *piece, const vox_box *box, int64_t first_item);

/* The kernels take a piece of a host image in bands, each as soon as its input has arrived. A band is one run
 * of the outputs' memory: some layers of the box, or some images of a planar batch. A piece in device memory
 * is one band. */
int64_t vox_piece_band_count(const vox_piece *piece);
/* How many voxels of the piece's input, in memory order, must have arrived for a band. */
int64_t vox_piece_input_needed(const vox_piece *piece, int64_t band);
/* Queues the kernels for the next band, and returns its voxels. */
int64_t vox_piece_launch(vox_piece *piece, int64_t band);

#endif
