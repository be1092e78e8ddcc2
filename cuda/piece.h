/* A piece is a box of the output that fits the GPU memory budget, together with its input and scratch. */
#ifndef VOX_CUDA_PIECE_H
#define VOX_CUDA_PIECE_H

#include "core/arena.h"
#include "cuda/method.h"

/* The kernels take a piece of a host image in bands, each as soon as its input has arrived. */
vox_tiling vox_piece_bands(const vox_cuda_launch *launch, const int64_t full_size[3], const vox_box *piece);

/* Gives the launch its scratch and, for host images, dense buffers: enough for pieces of up to full_size. */
void vox_piece_lay_out(vox_cuda_launch *launch, vox_arena *arena, const int64_t full_size[3]);
/* Points a host image's buffers at one piece. */
void vox_piece_place(vox_cuda_launch *launch, const vox_box *piece);

/* How many voxels of the piece's input, in memory order, must have arrived for a band. */
int64_t vox_piece_input_needed(const vox_job *piece, const vox_box *band);

/* Copy voxels first to first + count - 1 of a dense box, from or to a host view. */
void vox_piece_gather(char *dense, const vox_view *host, const vox_box *box, int64_t first, int64_t count);
void vox_piece_scatter(const char *dense, const vox_view *host, const vox_box *box, int64_t first,
                       int64_t count);

#endif
