/* Sends a whole host image to the GPU through the pinned ring. */
#ifndef VOX_CUDA_RUNTIME_UPLOAD_H
#define VOX_CUDA_RUNTIME_UPLOAD_H

#include "cuda/runtime/gpu.h"

/* It arrives dense, in the order of the stream. On return, the copies are over. The caller has entered the
 * GPU. */
vox_status vox_gpu_upload(vox_gpu *gpu, vox_context *context, int threads, const vox_view *image, void *to,
                          cudaStream_t stream);

#endif
