/* Sends a host image to the GPU through the pinned ring. */
#ifndef VOX_CUDA_RUNTIME_TRANSFERS_UPLOAD_H
#define VOX_CUDA_RUNTIME_TRANSFERS_UPLOAD_H

#include "cuda/runtime/gpu.h"

/* It arrives dense, in the order of the stream. On return, the copies are over. The caller has entered the
 * GPU. */
vox_status vox_gpu_upload(vox_gpu *gpu, vox_context *context, int threads, const vox_view *image, void *to,
                          cudaStream_t stream);
/* The same for the part that a staged view holds, by a caller who holds the ring. */
vox_status vox_ring_upload(const vox_gpu *gpu, vox_context *context, int threads, const vox_view *image,
                           const vox_view *staged, cudaStream_t stream);

#endif
