/* Tracking's CPU back end: keeps the images, and shares the points among the threads. */
#include "track/matcher.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/threads/pages.h"
#include "core/threads/parallel.h"
#include "track/cpu/kernels.h"
#include "track/cpu/levels.h"

typedef struct held_image {
  vox_view levels[VOX_MAX_PASSES];
  char *block;
  int64_t bytes;
} held_image;

/* A worker's answer, and then its stage's scratch. It grows with the warps. */
typedef struct worker_memory {
  char *block;
  int64_t bytes;
} worker_memory;

typedef struct cpu_matcher {
  vox_matcher base;
  const vox_track_setup *setup;
  vox_instruction_set set;
  const vox_cpu_kernels *kernels;
  held_image images[VOX_TRACK_SLOTS];
  int threads;
  worker_memory *workers;
  _Atomic int64_t bytes;
} cpu_matcher;

static int64_t lay_out_levels(held_image *held, const vox_track_setup *setup, const vox_view *image) {
  vox_arena arena = {held->block, 0};
  held->levels[0] = *image;
  for (int level = setup->params.images_persist != 0; level < setup->levels; ++level) {
    const int *extent = setup->rules[level].extent;
    const vox_type type = level == 0 ? image->type : vox_fits_float(image->type) ? VOX_FLOAT32 : VOX_FLOAT64;
    void *data = vox_arena_take(&arena, vox_level_voxels(&setup->rules[level]), vox_type_size(type));
    held->levels[level] = vox_dense_view(data, type, extent[0], extent[1], extent[2]);
  }
  return arena.used;
}

static vox_status load_image(vox_matcher *base, int slot, const vox_view *image) {
  cpu_matcher *matcher = (cpu_matcher *)base;
  const vox_track_setup *setup = matcher->setup;
  held_image *held = &matcher->images[slot];
  const int64_t bytes = lay_out_levels(&(held_image){.block = NULL}, setup, image);
  if (bytes > 0 && bytes > held->bytes) {
    char *block = malloc((size_t)bytes);
    if (!block)
      return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a copy of the image, of %" PRId64 " bytes",
                      bytes);
    vox_pages_under((vox_span){block, (size_t)bytes});
    free(held->block);
    matcher->bytes += bytes - held->bytes;
    *held = (held_image){.block = block, .bytes = bytes};
  }
  lay_out_levels(held, setup, image);
  for (int level = setup->params.images_persist != 0; level < setup->levels; ++level)
    VOX_TRY(vox_fill_level(setup, &matcher->kernels->doubles, level ? &held->levels[level - 1] : image,
                           &held->levels[level]));
  return VOX_OK;
}

typedef struct match_job {
  cpu_matcher *matcher;
  const vox_match_call *call;
  _Atomic int64_t lacking; /* the bytes that could not be had */
} match_job;

static char *reserve(match_job *job, int worker, int64_t bytes) {
  worker_memory *memory = &job->matcher->workers[worker];
  if (bytes > memory->bytes) {
    free(memory->block);
    memory->block = calloc((size_t)bytes + VOX_ARENA_ALIGNMENT, 1);
    memory->bytes = memory->block ? bytes : 0;
  }
  if (memory->block)
    return memory->block + (VOX_ARENA_ALIGNMENT - (uintptr_t)memory->block % VOX_ARENA_ALIGNMENT);
  job->lacking = bytes;
  return NULL;
}

static void match_range(void *user, int64_t first, int64_t end, int worker) {
  match_job *job = user;
  const cpu_matcher *matcher = job->matcher;
  const vox_match_call *call = job->call;
  const vox_track_stage *stage = call->stage == VOX_STAGE_SEARCH   ? vox_search_stage_for(matcher->set)
                                 : call->stage == VOX_STAGE_SURVEY ? vox_survey_stage_for(matcher->set)
                                                                   : vox_fit_stage_for(matcher->set);
  union {
    vox_search_request search;
    vox_subset_request subset;
  } request;
  vox_point_job point = {.rules = &matcher->setup->rules[call->level],
                         .request = &request,
                         .mask = &matcher->setup->mask,
                         .frame = &matcher->images[call->frame].levels[call->level],
                         .doubles = &matcher->kernels->doubles,
                         .progress = call->progress};
  const int64_t answer_bytes = vox_round_up(vox_answer_bytes(call->stage, point.rules), VOX_ARENA_ALIGNMENT);
  for (int64_t i = first; i < end && !call->progress->cancelled; ++i, vox_progress_add(call->progress, 1)) {
    call->ask(call->user, call->first + i, &request);
    if (request.search.source == VOX_NO_SOURCE)
      continue;
    point.answer = reserve(job, worker, answer_bytes + stage->scratch(point.rules, &request));
    if (!point.answer)
      return;
    point.scratch = (char *)point.answer + answer_bytes;
    point.source = &matcher->images[request.search.source].levels[call->level];
    stage->run(&point);
    if (!call->progress->cancelled)
      call->tell(call->user, call->first + i, &request, point.answer);
  }
}

static vox_status match(vox_matcher *base, const vox_match_call *call) {
  cpu_matcher *matcher = (cpu_matcher *)base;
  match_job job = {matcher, call, 0};
  const int64_t count = call->end - call->first,
                grain = vox_max(1, vox_min(count / (16 * matcher->threads), 32));
  VOX_TRY(vox_parallel_for(matcher->setup->context, matcher->threads, count, grain, match_range, &job,
                           call->progress));
  vox_progress_add(call->progress, 0); /* the other workers may have taken every point */
  const int64_t lacking = job.lacking;
  return lacking ? VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for %" PRId64 " bytes of scratch", lacking)
                 : VOX_OK;
}

static vox_status shrink(vox_matcher *base, int slot, const vox_thumbnail *thumbnail) {
  const cpu_matcher *matcher = (cpu_matcher *)base;
  return vox_shrink_image(matcher->setup, &matcher->kernels->doubles, &matcher->images[slot].levels[0],
                          thumbnail);
}

static vox_report report(vox_matcher *base) {
  const cpu_matcher *matcher = (cpu_matcher *)base;
  const int threads = (int)vox_min(matcher->threads, vox_max(matcher->setup->count, 1));
  int64_t scratch = 0;
  for (int worker = 0; worker < matcher->threads; ++worker)
    scratch = vox_max(scratch, matcher->workers[worker].bytes);
  return (vox_report){.backend = VOX_BACKEND_CPU,
                      .instruction_set = matcher->set,
                      .threads = threads,
                      .host_memory = (uint64_t)(matcher->bytes + threads * scratch)};
}

static void destroy(vox_matcher *base) {
  cpu_matcher *matcher = (cpu_matcher *)base;
  for (int slot = 0; slot < VOX_TRACK_SLOTS; ++slot)
    free(matcher->images[slot].block);
  for (int worker = 0; worker < matcher->threads; ++worker)
    free(matcher->workers[worker].block);
  free(matcher->workers);
  free(matcher);
}

vox_status vox_cpu_matcher(const vox_track_setup *setup, vox_matcher **made) {
  cpu_matcher *matcher = calloc(1, sizeof *matcher);
  worker_memory *workers = calloc((size_t)setup->threads, sizeof *workers);
  if (!matcher || !workers) {
    free(matcher);
    free(workers);
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a tracker");
  }
  matcher->base = (vox_matcher){load_image, match, shrink, report, destroy};
  matcher->setup = setup;
  matcher->set = vox_cpu_instruction_set(vox_context_instruction_limit(setup->context));
  matcher->kernels = vox_cpu_kernels_for(matcher->set);
  matcher->threads = setup->threads;
  matcher->workers = workers;
  *made = &matcher->base;
  return VOX_OK;
}
