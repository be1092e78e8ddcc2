#include "cuda/runtime/transfers/upload.h"

#include "core/threads/parallel.h"
#include "cuda/runtime/transfers/host_copy.h"

/* Each thread fills one slot while its other is sent. */
enum { MOST_THREADS = VOX_SLOTS / 3, SMALLEST_CHUNK = 256 << 10 };

typedef struct upload {
  const vox_gpu *gpu;
  const vox_view *image, *staged;
  cudaStream_t stream;
  int turns[MOST_THREADS];
  cudaError_t errors[MOST_THREADS];
} upload;

static void send_chunk(void *user, int64_t first, int64_t end, int worker) {
  upload *job = user;
  const vox_ring *ring = &job->gpu->ring;
  const int slot = 2 * worker + job->turns[worker]++ % 2;
  const size_t size = vox_type_size(job->image->type);
  char *pinned = ring->memory + (size_t)slot * VOX_SLOT_BYTES;
  cudaError_t *error = &job->errors[worker];
  if (*error || (*error = cudaSetDevice(job->gpu->device)) ||
      (*error = cudaEventSynchronize(ring->copied[slot])))
    return;
  vox_gather(pinned, job->image, job->staged, first, end - first);
  *error = cudaMemcpyAsync((char *)job->staged->data + (size_t)first * size, pinned,
                           (size_t)(end - first) * size, cudaMemcpyHostToDevice, job->stream);
  if (*error == cudaSuccess)
    *error = cudaEventRecord(ring->copied[slot], job->stream);
}

vox_status vox_ring_upload(const vox_gpu *gpu, vox_context *context, int threads, const vox_view *image,
                           const vox_view *staged, cudaStream_t stream) {
  upload job = {.gpu = gpu, .image = image, .staged = staged, .stream = stream};
  const int64_t size = (int64_t)vox_type_size(image->type), voxels = vox_staged_voxels(staged);
  const int64_t chunk =
      vox_min(vox_round_up(voxels * size / (2 * MOST_THREADS) + 1, SMALLEST_CHUNK), VOX_SLOT_BYTES);
  const vox_status status = vox_parallel_for(context, (int)vox_min(threads, MOST_THREADS), voxels,
                                             chunk / size, send_chunk, &job, NULL);
  cudaError_t error = cudaStreamSynchronize(stream);
  VOX_TRY(status);
  for (int worker = 0; worker < MOST_THREADS; ++worker)
    error = job.errors[worker] ? job.errors[worker] : error;
  return vox_cuda_status(error, "sending an image to the GPU");
}

vox_status vox_gpu_upload(vox_gpu *gpu, vox_context *context, int threads, const vox_view *image, void *to,
                          cudaStream_t stream) {
  vox_view staged = *image;
  staged.data = to;
  vox_view_make_dense(&staged, image->box);
  VOX_TRY(vox_ring_acquire(gpu));
  const vox_status status = vox_ring_upload(gpu, context, threads, image, &staged, stream);
  vox_ring_release(gpu);
  return status;
}
