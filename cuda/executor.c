/* Cuts a call into pieces that fit the GPU memory budget, and runs them in turn. */
#include <inttypes.h>
#include <math.h>

#include "core/kept.h"
#include "cuda/piece.h"
#include "cuda/pipeline.h"

/* Short rows make for slow transfers and idle lanes. In voxels. */
enum { ROW_OVERHEAD = 512 };

static void lay_out(vox_cuda_launch *launch, vox_arena *arena, const int64_t size[3], bool watches_for_nan) {
  launch->saw_nan = watches_for_nan ? vox_arena_take(arena, 1, sizeof *launch->saw_nan) : NULL;
  vox_piece_lay_out(launch, arena, size);
}

typedef struct workspace {
  vox_cuda_launch launch;
  bool watches_for_nan, fills_kept;
  vox_tiling pieces;
  void *block;
  int64_t bytes, kept_bytes;
  vox_transforms transforms;
} workspace;

static double piece_bytes(const void *user, const int64_t size[3]) {
  const workspace *w = user;
  vox_cuda_launch launch = w->launch;
  vox_arena arena = {NULL, 0};
  lay_out(&launch, &arena, size, w->watches_for_nan);
  return (double)(arena.used + w->kept_bytes);
}

static vox_status choose_pieces(workspace *w, const vox_gpu *gpu) {
  const vox_job *job = &w->launch.job;
  w->pieces = vox_tiling_start(&job->box, &job->plan->window, ROW_OVERHEAD);
  /* Methods with scratch take z first, so slabs repeat only reads. A host image's also cross the bus. */
  if (job->input.memory == VOX_MEMORY_DEVICE)
    w->pieces.halo[2] /= 8;
  /* Without a budget, a window too large for the default one may take more. */
  if (!gpu->budget)
    vox_tiling_shrink(&w->pieces, piece_bytes, w, (double)VOX_DEFAULT_GPU_BUDGET, 8);
  const uint64_t limit = gpu->budget ? gpu->budget : gpu->memory;
  if (!vox_tiling_shrink(&w->pieces, piece_bytes, w, (double)limit, 4096))
    return VOX_FAIL(VOX_ERROR_MEMORY,
                    "this window needs at least %.0f bytes of GPU memory, but %s %" PRIu64
                    "; allow more, or use the cpu back end",
                    piece_bytes(w, w->pieces.size), gpu->budget ? "the budget is" : "the GPU has", limit);
  return VOX_OK;
}

/* Takes smaller pieces when others have filled the GPU. */
static vox_status allocate_scratch(workspace *w, const vox_gpu *gpu) {
  for (;;) {
    w->bytes = (int64_t)piece_bytes(w, w->pieces.size) - w->kept_bytes;
    if (w->bytes == 0)
      return VOX_OK;
    const cudaError_t error =
        cudaMallocFromPoolAsync(&w->block, (size_t)w->bytes, gpu->pool, w->launch.stream);
    if (error != cudaErrorMemoryAllocation ||
        !vox_tiling_shrink(&w->pieces, piece_bytes, w, 0.6 * (double)w->bytes + (double)w->kept_bytes, 64))
      return vox_cuda_status(error, "allocating GPU memory");
    (void)cudaGetLastError();
  }
}

static _Atomic(void *) *place_of_kept(const vox_cuda_launch *launch) {
  return &launch->job.plan->kept->on_gpu[launch->method->keeps->needs_fft];
}

/* What the plan keeps comes first, as only the scratch can shrink. */
static vox_status allocate(workspace *w, const vox_gpu *gpu) {
  vox_cuda_launch *launch = &w->launch;
  VOX_TRY(choose_pieces(w, gpu));
  w->fills_kept = launch->method->keeps && !(launch->kept = *place_of_kept(launch));
  if (w->fills_kept)
    VOX_TRY(vox_cuda_status(
        cudaMallocFromPoolAsync(&launch->kept, (size_t)w->kept_bytes, gpu->pool, launch->stream),
        "allocating GPU memory"));
  const vox_status status = allocate_scratch(w, gpu);
  if (status != VOX_OK && w->fills_kept)
    cudaFreeAsync(launch->kept, launch->stream);
  return status;
}

static cudaError_t run_device_pieces(vox_call *call, const workspace *w) {
  vox_cuda_launch launch = w->launch;
  cudaError_t error = cudaSuccess;
  for (int64_t i = 0; i < vox_tile_count(&w->pieces) && error == cudaSuccess && !call->progress.cancelled;
       ++i) {
    launch.job.box = vox_tile(&w->pieces, i);
    launch.method->launch(&launch);
    error = cudaGetLastError();
    vox_progress_add(&call->progress, vox_volume(launch.job.box.size) * launch.job.plan->output_count, 0);
  }
  return error;
}

static cudaError_t run_host_pieces(vox_call *call, vox_gpu *gpu, const workspace *w) {
  vox_transfer transfer = {.call = call, .gpu = gpu, .full_size = w->pieces.size};
  for (int i = 0; i < call->job.plan->output_count; ++i)
    transfer.pages[i] = vox_pages_of(&call->job.outputs[i]);
  vox_cuda_launch launch = w->launch;
  /* The memory was allocated on the compute stream, and the other two use it as well. */
  cudaError_t error = cudaStreamSynchronize(launch.stream);
  for (int64_t i = 0; i < vox_tile_count(&w->pieces) && error == cudaSuccess && !call->progress.cancelled;
       ++i) {
    const vox_box piece = vox_tile(&w->pieces, i);
    vox_piece_place(&launch, &piece);
    error = vox_pipeline_run(&transfer, &launch);
  }
  call->report.host_memory = (uint64_t)VOX_SLOTS * VOX_SLOT_BYTES;
  return error;
}

static cudaError_t read_nan_flag(vox_call *call, const vox_cuda_launch *launch) {
  int saw_nan = 0;
  cudaError_t error =
      cudaMemcpyAsync(&saw_nan, launch->saw_nan, sizeof saw_nan, cudaMemcpyDeviceToHost, launch->stream);
  if (error == cudaSuccess)
    error = cudaStreamSynchronize(launch->stream);
  if (saw_nan)
    call->report.warnings |= VOX_WARNING_NAN_TO_ZERO;
  return error;
}

/* A host image's pieces are dense, so its slices are at most as large as the image's. */
static const vox_cuda_method *choose_method(const vox_job *job) {
  const vox_plan *plan = job->plan;
  const vox_view dense = vox_dense_view(NULL, plan->input_type, plan->extent[0], plan->extent[1], 1);
  const bool narrow = vox_slice_is_narrow(job->input.memory == VOX_MEMORY_DEVICE ? &job->input : &dense);
  return narrow || !plan->cuda->for_wide_slices ? plan->cuda : plan->cuda->for_wide_slices;
}

static vox_status open_transforms(workspace *w, const vox_gpu *gpu) {
  const vox_cuda_keeping *keeps = w->launch.method->keeps;
  const vox_cuda_method *instead = w->launch.job.plan->cuda_without_fft;
  w->launch.transforms = &w->transforms;
  const vox_status status =
      keeps && keeps->needs_fft ? vox_transforms_open(&w->transforms, gpu->cufft) : VOX_OK;
  if (status == VOX_OK || !instead)
    return status;
  w->launch.method = instead;
  return VOX_OK;
}

/* A plan's first run waits for this, so that later ones may use any stream. */
static cudaError_t fill_kept(workspace *w) {
  vox_cuda_launch *launch = &w->launch;
  _Atomic(void *) *kept = place_of_kept(launch);
  launch->method->keeps->fill(launch);
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess)
    error = cudaStreamSynchronize(launch->stream);
  void *none = NULL;
  if (error != cudaSuccess || w->transforms.failure ||
      !atomic_compare_exchange_strong(kept, &none, launch->kept)) {
    cudaFreeAsync(launch->kept, launch->stream);
    launch->kept = *kept;
  }
  return error;
}

static vox_status run(vox_call *call, vox_gpu *gpu, cudaStream_t stream) {
  const vox_plan *plan = call->job.plan;
  const bool may_hold_nan = vox_type_is_float(plan->input_type) || !isfinite(plan->window.value);
  workspace w = {.launch = {.method = choose_method(&call->job),
                            .job = call->job,
                            .stream = stream,
                            .limits = gpu->limits},
                 .watches_for_nan =
                     call->wants_report && may_hold_nan && !vox_type_is_float(plan->output_type)};
  VOX_TRY(open_transforms(&w, gpu));
  w.kept_bytes = vox_cuda_kept_bytes(w.launch.method, plan);
  VOX_TRY(allocate(&w, gpu));
  lay_out(&w.launch, &(vox_arena){w.block, 0}, w.pieces.size, w.watches_for_nan);
  call->report = (vox_report){.backend = VOX_BACKEND_CUDA,
                              .method = w.launch.method->name,
                              .threads = 1,
                              .gpu_memory = (uint64_t)(w.bytes + w.kept_bytes)};

  cudaError_t error = w.fills_kept ? fill_kept(&w) : cudaSuccess;
  if (error == cudaSuccess && w.watches_for_nan)
    error = cudaMemsetAsync(w.launch.saw_nan, 0, sizeof(int), stream);
  if (error == cudaSuccess && !w.transforms.failure)
    error = call->job.input.memory == VOX_MEMORY_DEVICE ? run_device_pieces(call, &w)
                                                        : run_host_pieces(call, gpu, &w);
  if (error == cudaSuccess && w.watches_for_nan)
    error = read_nan_flag(call, &w.launch);
  if (w.block)
    cudaFreeAsync(w.block, stream);
  VOX_TRY(vox_cuda_status(error, "filtering"));
  return vox_transforms_status(&w.transforms);
}

static vox_status execute(vox_call *call, vox_gpu *gpu) {
  VOX_TRY(vox_gpu_check_pointer(gpu, &call->job.input, "the input"));
  for (int i = 0; i < call->job.plan->output_count; ++i)
    VOX_TRY(vox_gpu_check_pointer(gpu, &call->job.outputs[i], "an output"));
  if (call->job.input.memory == VOX_MEMORY_DEVICE)
    return run(call, gpu, call->stream);

  VOX_TRY(vox_ring_acquire(gpu));
  const vox_status status = run(call, gpu, gpu->ring.compute);
  cudaStreamSynchronize(gpu->ring.compute); /* so that the pool has its memory back */
  vox_ring_release(gpu);
  return status;
}

vox_status vox_gpu_execute(vox_call *call, vox_gpu *gpu) {
  const int previous = vox_gpu_enter(gpu);
  const vox_status status = execute(call, gpu);
  vox_gpu_leave(gpu, previous);
  return status;
}
