/* Cuts a call into pieces that fit the GPU memory budget, and runs them in turn. */
#include <inttypes.h>
#include <math.h>

#include "core/chain.h"
#include "core/prepared.h"
#include "cuda/runtime/piece.h"
#include "cuda/runtime/pipeline.h"

/* Short rows make for slow transfers and idle lanes. In voxels. */
enum { ROW_OVERHEAD = 512 };

typedef struct workspace {
  vox_piece *piece;
  const vox_gpu *gpu;
  cudaStream_t stream;
  int step_count;
  bool watches_for_nan;
  bool must_prepare[VOX_MAX_CHAIN_STEPS];
  vox_tiling pieces;
  void *block;
  int64_t bytes, prepared_bytes;
  vox_transforms transforms;
} workspace;

static int64_t lay_out(const workspace *w, void *block, const int64_t size[3]) {
  vox_arena arena = {block, 0};
  int *saw_nan = w->watches_for_nan ? vox_arena_take(&arena, 1, sizeof *saw_nan) : NULL;
  for (int i = 0; i < w->step_count; ++i)
    w->piece->steps[i].saw_nan = saw_nan;
  vox_piece_lay_out(w->piece, &arena, size);
  return arena.used;
}

static double piece_bytes(const void *user, const int64_t size[3]) {
  const workspace *w = user;
  return (double)(lay_out(w, NULL, size) + w->prepared_bytes);
}

static vox_status choose_pieces(workspace *w) {
  const vox_job *job = w->piece->call;
  const vox_gpu *gpu = w->gpu;
  const bool is_chain = w->step_count > 1;
  w->pieces = is_chain ? vox_chain_tiling(job->plan, &job->box, ROW_OVERHEAD)
                       : vox_tiling_start(&job->box, &job->plan->window, ROW_OVERHEAD);
  /* Methods with scratch take z first, so pieces cut along z repeat only reads. A host image's also cross the
   * bus. */
  if (job->inputs[0].memory == VOX_MEMORY_DEVICE && !is_chain)
    w->pieces.halo[2] /= 8;
  /* Without a budget, a window too large for the default one may take more. A large kernel's spectra
   * must leave room for pieces of its own size, since each piece transforms whole tiles. */
  if (!gpu->budget)
    vox_tiling_shrink(&w->pieces, piece_bytes, w,
                      (double)vox_max(VOX_DEFAULT_GPU_BUDGET, 4 * w->prepared_bytes),
                      is_chain ? VOX_CHAIN_WORK : 8);
  const uint64_t limit = gpu->budget ? gpu->budget : gpu->memory;
  if (!vox_tiling_shrink(&w->pieces, piece_bytes, w, (double)limit, 4096))
    return VOX_FAIL(VOX_ERROR_MEMORY,
                    "this window needs at least %.0f bytes of GPU memory, but %s %" PRIu64
                    "; allow more, or use the cpu back end",
                    piece_bytes(w, w->pieces.size), gpu->budget ? "the budget is" : "the GPU has", limit);
  return VOX_OK;
}

/* Takes smaller pieces when others have filled the GPU. */
static vox_status allocate_scratch(workspace *w) {
  for (;;) {
    w->bytes = lay_out(w, NULL, w->pieces.size);
    if (w->bytes == 0)
      return VOX_OK;
    const cudaError_t error = cudaMallocFromPoolAsync(&w->block, (size_t)w->bytes, w->gpu->pool, w->stream);
    if (error != cudaErrorMemoryAllocation ||
        !vox_tiling_shrink(&w->pieces, piece_bytes, w, 0.6 * (double)w->bytes + (double)w->prepared_bytes,
                           64))
      return vox_cuda_status(error, "allocating GPU memory");
    (void)cudaGetLastError();
  }
}

static _Atomic(void *) *place_of_prepared(const workspace *w, const vox_cuda_launch *step) {
  return &step->job.plan->prepared->on_gpu[w->gpu->worker][step->method->prepares->needs_fft];
}

/* What the plans keep comes first, as only the scratch can shrink. */
static vox_status allocate(workspace *w) {
  VOX_TRY(choose_pieces(w));
  for (int i = 0; i < w->step_count; ++i) {
    vox_cuda_launch *step = &w->piece->steps[i];
    if (!step->method->prepares || (step->prepared = *place_of_prepared(w, step)))
      continue;
    const size_t bytes = (size_t)vox_cuda_prepared_bytes(step->method, step->job.plan);
    VOX_TRY(vox_cuda_status(cudaMallocFromPoolAsync(&step->prepared, bytes, w->gpu->pool, w->stream),
                            "allocating GPU memory"));
    w->must_prepare[i] = true;
  }
  VOX_TRY(allocate_scratch(w));
  lay_out(w, w->block, w->pieces.size);
  return VOX_OK;
}

static void release(const workspace *w) {
  for (int i = 0; i < w->step_count; ++i)
    if (w->must_prepare[i])
      cudaFreeAsync(w->piece->steps[i].prepared, w->stream);
  if (w->block)
    cudaFreeAsync(w->block, w->stream);
}

static cudaError_t run_device_pieces(vox_call *call, const workspace *w) {
  cudaError_t error = cudaSuccess;
  for (int64_t i = 0; i < vox_tile_count(&w->pieces) && error == cudaSuccess && !call->progress->cancelled;
       ++i) {
    const vox_box box = vox_tile(&w->pieces, i);
    vox_piece_place(w->piece, &box);
    vox_piece_launch(w->piece, &box);
    error = cudaGetLastError();
    vox_progress_add(call->progress, vox_volume(box.size) * call->job.plan->output_count);
  }
  return error;
}

static cudaError_t run_host_pieces(vox_call *call, vox_gpu *gpu, const workspace *w) {
  vox_transfer transfer = {.call = call, .gpu = gpu};
  for (int i = 0; i < call->job.plan->output_count; ++i)
    transfer.pages[i] = vox_pages_of(&call->job.outputs[i]);
  /* The memory was allocated on the compute stream, and the other two use it as well. */
  cudaError_t error = cudaStreamSynchronize(w->stream);
  for (int64_t i = 0; i < vox_tile_count(&w->pieces) && error == cudaSuccess && !call->progress->cancelled;
       ++i) {
    const vox_box box = vox_tile(&w->pieces, i);
    vox_piece_place(w->piece, &box);
    error = vox_pipeline_run(&transfer, w->piece);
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

/* Our own buffers are dense, so their slices are at most as large as the image's. */
static const vox_cuda_method *choose_method(const vox_plan *plan, const vox_view *device_input) {
  const vox_view dense = vox_dense_view(NULL, plan->input_types[0], plan->extent[0], plan->extent[1], 1);
  const bool narrow = vox_slice_is_narrow(device_input ? device_input : &dense);
  return narrow || !plan->cuda->for_wide_slices ? plan->cuda : plan->cuda->for_wide_slices;
}

static vox_status open_transforms(workspace *w, vox_cuda_launch *step, bool may_substitute) {
  const vox_cuda_preparation *prepares = step->method->prepares;
  const vox_cuda_method *instead = step->job.plan->cuda_without_fft;
  const vox_status status =
      prepares && prepares->needs_fft ? vox_transforms_open(&w->transforms, w->gpu->cufft) : VOX_OK;
  if (status == VOX_OK || !instead || !may_substitute)
    return status;
  step->method = instead;
  return VOX_OK;
}

static vox_status set_up_steps(workspace *w, const vox_call *call) {
  const vox_view *input = &call->job.inputs[0];
  for (int i = 0; i < w->step_count; ++i) {
    const vox_plan *plan = vox_step(call->job.plan, i);
    vox_cuda_launch *step = &w->piece->steps[i];
    *step = (vox_cuda_launch){
        .method = choose_method(plan, i == 0 && input->memory == VOX_MEMORY_DEVICE ? input : NULL),
        .job = {.plan = plan},
        .transforms = &w->transforms,
        .stream = w->stream,
        .limits = w->gpu->limits};
    VOX_TRY(open_transforms(w, step, !call->may_take_cpu));
    w->prepared_bytes += vox_cuda_prepared_bytes(step->method, plan);
    const bool may_hold_nan = vox_type_is_float(plan->input_types[0]) || !isfinite(plan->window.value);
    w->watches_for_nan |= call->wants_report && may_hold_nan && !vox_type_is_float(plan->output_type);
  }
  return VOX_OK;
}

/* A plan's first run waits for this, so that later ones may use any stream. */
static cudaError_t prepare(workspace *w, int index) {
  vox_cuda_launch *step = &w->piece->steps[index];
  _Atomic(void *) *prepared = place_of_prepared(w, step);
  step->method->prepares->fill(step);
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess)
    error = cudaStreamSynchronize(w->stream);
  void *none = NULL;
  if (error != cudaSuccess || w->transforms.failure ||
      !atomic_compare_exchange_strong(prepared, &none, step->prepared)) {
    cudaFreeAsync(step->prepared, w->stream);
    step->prepared = *prepared;
  }
  w->must_prepare[index] = false;
  return error;
}

static vox_status run_pieces(vox_call *call, vox_gpu *gpu, workspace *w) {
  const vox_cuda_launch *first = &w->piece->steps[0];
  call->report = (vox_report){.backend = VOX_BACKEND_CUDA,
                              .method = (w->step_count > 1 ? call->job.plan->cuda : first->method)->name,
                              .threads = 1,
                              .gpu_memory = (uint64_t)(w->bytes + w->prepared_bytes),
                              .gpu_workers = 1};
  cudaError_t error = cudaSuccess;
  for (int i = 0; i < w->step_count && error == cudaSuccess; ++i)
    if (w->must_prepare[i])
      error = prepare(w, i);
  if (error == cudaSuccess && w->watches_for_nan)
    error = cudaMemsetAsync(first->saw_nan, 0, sizeof(int), w->stream);
  if (error == cudaSuccess && !w->transforms.failure)
    error = call->job.inputs[0].memory == VOX_MEMORY_DEVICE ? run_device_pieces(call, w)
                                                            : run_host_pieces(call, gpu, w);
  if (error == cudaSuccess && w->watches_for_nan)
    error = read_nan_flag(call, first);
  VOX_TRY(vox_cuda_status(error, "filtering"));
  return vox_transforms_status(&w->transforms);
}

static vox_status run(vox_call *call, vox_gpu *gpu, cudaStream_t stream) {
  vox_piece piece; /* large, and mostly unused, so it is not cleared */
  piece.call = &call->job;
  workspace w = {.piece = &piece, .gpu = gpu, .stream = stream, .step_count = call->job.plan->step_count};
  VOX_TRY(set_up_steps(&w, call));
  vox_status status = allocate(&w);
  if (status == VOX_OK)
    status = run_pieces(call, gpu, &w);
  release(&w);
  return status;
}

static vox_status execute(vox_call *call, vox_gpu *gpu) {
  VOX_TRY(vox_gpu_check_pointer(gpu, &call->job.inputs[0], "the input"));
  for (int i = 0; i < call->job.plan->output_count; ++i)
    VOX_TRY(vox_gpu_check_pointer(gpu, &call->job.outputs[i], "an output"));
  if (call->job.inputs[0].memory == VOX_MEMORY_DEVICE)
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
