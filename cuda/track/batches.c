/* Cuts a call into batches, and runs them in turn in the lanes. */
#include "cuda/track/state.h"

/* The host's work on the first batch and the last is not hidden, but a smaller batch leaves the GPU half
 * idle. */
enum { BATCHES = 8, SMALLEST_BATCH = 1024, MOST_LIST_BYTES = 4 << 20 };

static int64_t item_bytes(vox_stage stage, const vox_match_rules *rules) {
  return vox_request_bytes(stage) + vox_answer_bytes(stage, rules);
}

static int64_t batch_size(int64_t count, int64_t bytes_each) {
  const int64_t batches = vox_max(1, vox_min(count / SMALLEST_BATCH, BATCHES));
  return vox_max(1, vox_min(vox_divide_up(count, batches), MOST_LIST_BYTES / bytes_each));
}

/* Pinning is slow, so the lists at least double. */
static vox_status reserve_lists(gpu_matcher *matcher, lane *way, int64_t bytes) {
  if (bytes > way->pinned.bytes) {
    const int64_t room = vox_max(bytes, vox_min(2 * way->pinned.bytes, MOST_LIST_BYTES));
    if (way->pinned.data)
      cudaFreeHost(way->pinned.data);
    way->pinned = (buffer){NULL, 0};
    VOX_TRY(vox_cuda_status(cudaMallocHost(&way->pinned.data, (size_t)room), "making room for the points"));
    way->pinned.bytes = room;
  }
  return vox_matcher_reserve(matcher, &way->lists, way->pinned.bytes);
}

/* With less room, fewer blocks run at once. */
static vox_status reserve_scratch(gpu_matcher *matcher, lane *way, const vox_match_rules *rules,
                                  int64_t floats, int64_t count) {
  const vox_gpu *gpu = matcher->gpu;
  if (floats == 0 || vox_cuda_boxes_are_shared(rules, &gpu->limits, floats))
    return VOX_OK;
  const int64_t bytes = floats * (int64_t)sizeof(float);
  const int64_t room =
      gpu->budget ? ((int64_t)gpu->budget - matcher->bytes + way->scratch.bytes) / 2 : INT64_MAX;
  const int64_t blocks = vox_min(vox_min(count, 2 * gpu->limits.multiprocessors),
                                 vox_min(room, gpu->limits.spare_memory / LANES) / bytes);
  const vox_status status = vox_matcher_reserve(matcher, &way->scratch, bytes * vox_max(blocks, 1));
  return status == VOX_ERROR_MEMORY ? vox_matcher_reserve(matcher, &way->scratch, bytes) : status;
}

vox_status vox_prepare_lanes(gpu_matcher *matcher) {
  const vox_track_setup *setup = matcher->setup;
  const bool refined = setup->params.method == VOX_TRACK_REFINED;
  const int64_t each = item_bytes(refined ? VOX_STAGE_FIT : VOX_STAGE_SEARCH, setup->rules);
  const int64_t batch = batch_size(setup->count, each);
  for (lane *way = matcher->lanes; way < matcher->lanes + LANES; ++way) {
    VOX_TRY(vox_cuda_status(cudaStreamCreateWithFlags(&way->stream, cudaStreamNonBlocking),
                            "setting up a tracker"));
    if (way > matcher->lanes && batch >= setup->count)
      continue;
    VOX_TRY(reserve_lists(matcher, way, batch * each));
    if (refined)
      VOX_TRY(reserve_scratch(matcher, way, setup->rules,
                              vox_cuda_fit_floats(setup->rules, &(vox_subset_request){0}), batch));
  }
  return VOX_OK;
}

/* Every request starts with its source. */
static bool is_skipped(const void *request) { return *(const int *)request == VOX_NO_SOURCE; }

/* Returns the most floats that a request's boxes need. */
static int64_t ask_all(const lane *way, const vox_match_call *call, const vox_match_rules *rules) {
  int64_t floats =
      call->stage == VOX_STAGE_SURVEY ? vox_cuda_survey_floats(rules) : call->stage == VOX_STAGE_FIT;
  for (int64_t item = way->first; item < way->end; ++item) {
    void *request = (char *)way->pinned.data + (item - way->first) * vox_request_bytes(call->stage);
    call->ask(call->user, item, request);
    if (call->stage == VOX_STAGE_FIT && !is_skipped(request))
      floats = vox_max(floats, vox_cuda_fit_floats(rules, request));
  }
  return floats;
}

static vox_status begin_batch(gpu_matcher *matcher, lane *way, const vox_match_call *call) {
  const vox_match_rules *rules = &matcher->setup->rules[call->level];
  const int64_t count = way->end - way->first;
  const int64_t asked = count * vox_request_bytes(call->stage),
                told = count * vox_answer_bytes(call->stage, rules);
  VOX_TRY(reserve_lists(matcher, way, asked + told));
  vox_track_job job = {.rules = *rules,
                       .frame = call->frame,
                       .count = (int)count,
                       .mask = matcher->setup->mask,
                       .requests = way->lists.data,
                       .answers = (char *)way->lists.data + asked,
                       .floats = ask_all(way, call, rules)};
  job.mask.inside = matcher->mask.data;
  VOX_TRY(reserve_scratch(matcher, way, rules, job.floats, count));
  cudaError_t error =
      cudaMemcpyAsync(way->lists.data, way->pinned.data, (size_t)asked, cudaMemcpyHostToDevice, way->stream);
  for (int slot = 0; slot < VOX_TRACK_SLOTS && error == cudaSuccess; ++slot)
    if (slot == call->frame || call->sources >> slot & 1) {
      job.planes[slot] = matcher->images[slot].levels[call->level];
      error = cudaStreamWaitEvent(way->stream, matcher->images[slot].ready, 0);
    }
  VOX_TRY(vox_cuda_status(error, "tracking"));
  const vox_cuda_launch launch = {.stream = way->stream,
                                  .limits = matcher->gpu->limits,
                                  .scratch = way->scratch.data,
                                  .scratch_bytes = way->scratch.bytes};
  (call->stage == VOX_STAGE_SEARCH ? vox_cuda_search
   : call->stage == VOX_STAGE_FIT  ? vox_cuda_fit
                                   : vox_cuda_survey)(&launch, &job);
  VOX_TRY(vox_cuda_status(cudaGetLastError(), "tracking"));
  matcher->uploaded += asked;
  matcher->downloaded += told;
  return vox_cuda_status(cudaMemcpyAsync((char *)way->pinned.data + asked, job.answers, (size_t)told,
                                         cudaMemcpyDeviceToHost, way->stream),
                         "tracking");
}

/* After a failure it only waits. */
static vox_status finish_batch(const gpu_matcher *matcher, lane *way, const vox_match_call *call,
                               vox_status so_far) {
  const int64_t first = way->first, count = way->end - first;
  way->end = first;
  const cudaError_t error = count ? cudaStreamSynchronize(way->stream) : cudaSuccess;
  VOX_TRY(so_far);
  VOX_TRY(vox_cuda_status(error, "tracking"));
  const int64_t asked = vox_request_bytes(call->stage);
  const int64_t told = vox_answer_bytes(call->stage, &matcher->setup->rules[call->level]);
  const char *lists = way->pinned.data;
  for (int64_t i = 0; i < count; ++i)
    if (!is_skipped(lists + i * asked))
      call->tell(call->user, first + i, lists + i * asked, lists + count * asked + i * told);
  vox_progress_add(call->progress, count);
  return VOX_OK;
}

vox_status vox_run_batches(gpu_matcher *matcher, const vox_match_call *call) {
  const int64_t batch =
      batch_size(call->end - call->first, item_bytes(call->stage, &matcher->setup->rules[call->level]));
  vox_status status = VOX_OK;
  int turn = 0;
  for (int64_t first = call->first; first < call->end && status == VOX_OK && !call->progress->cancelled;
       first += batch) {
    lane *way = &matcher->lanes[turn++ % LANES];
    status = finish_batch(matcher, way, call, status);
    way->first = first;
    way->end = vox_min(first + batch, call->end);
    if (status == VOX_OK)
      status = begin_batch(matcher, way, call);
  }
  for (int i = 0; i < LANES; ++i)
    status = finish_batch(matcher, &matcher->lanes[turn++ % LANES], call, status);
  return status;
}
