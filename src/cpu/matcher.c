/* Tracking's CPU back end: keeps the images, halves them, and shares the points among the threads. */
#include "track/matcher.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/pages.h"
#include "core/parallel.h"
#include "cpu/kernels_track.h"

enum { VOXELS_PER_TASK = 1 << 18, HALVED_RUN = 256 };

typedef struct held_image {
  vox_view levels[VOX_MAX_PASSES];
  char *block;
  int64_t bytes;
} held_image;

typedef struct cpu_matcher {
  vox_matcher base;
  const vox_track_setup *setup;
  vox_instruction_set set;
  const vox_cpu_kernels *kernels;
  held_image images[VOX_TRACK_SLOTS];
  int threads;
  char *scratch;
  int64_t scratch_per_thread;
  _Atomic int64_t bytes;
} cpu_matcher;

typedef struct level_job {
  const vox_view *from, *to;
  const vox_real_kernels *doubles;
} level_job;

static void copy_rows(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const level_job *job = user;
  const int64_t *extent = job->to->extent;
  for (int64_t row = first; row < end; ++row)
    vox_copy_row(vox_view_at(job->to, 0, row % extent[1], row / extent[1]), 1,
                 vox_view_at(job->from, 0, row % extent[1], row / extent[1]), job->from->stride[0], extent[0],
                 vox_type_size(job->to->type));
}

static int taps_along(const level_job *job, int axis) {
  return job->to->extent[axis] < job->from->extent[axis] ? 4 : 1;
}

static int source_along(const level_job *job, int axis, int i, int tap) {
  return taps_along(job, axis) > 1 ? vox_halving_source(i, tap, (int)job->from->extent[axis]) : i;
}

static double weight_along(const level_job *job, int axis, int tap) {
  return taps_along(job, axis) > 1 ? vox_halving_weight(tap) : 1;
}

static void halve_run(const level_job *job, int x, int y, int z, int count) {
  const int first = source_along(job, 0, x, 0), length = source_along(job, 0, x + count - 1, 3) - first + 1;
  double row[2 * HALVED_RUN + 2], sums[2 * HALVED_RUN + 2] = {0};
  for (int deep = 0; deep < taps_along(job, 2); ++deep)
    for (int down = 0; down < taps_along(job, 1); ++down) {
      const double weight = weight_along(job, 1, down) * weight_along(job, 2, deep);
      vox_load_doubles(row, job->from, job->doubles, first, source_along(job, 1, y, down),
                       source_along(job, 2, z, deep), length);
      for (int i = 0; i < length; ++i)
        sums[i] += weight * row[i];
    }
  const int last = (int)job->from->extent[0];
  for (int i = 0; i < count && taps_along(job, 0) > 1; ++i) {
    row[i] = 0;
    for (int tap = 0; tap < 4; ++tap)
      row[i] += vox_halving_weight(tap) * sums[vox_halving_source(x + i, tap, last) - first];
  }
  job->doubles->store[job->to->type](vox_view_at(job->to, x, y, z), taps_along(job, 0) > 1 ? row : sums,
                                     count, 1);
}

static void halve_rows(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const level_job *job = user;
  const int64_t *extent = job->to->extent;
  for (int64_t row = first; row < end; ++row)
    for (int x = 0; x < extent[0]; x += HALVED_RUN)
      halve_run(job, x, (int)(row % extent[1]), (int)(row / extent[1]),
                (int)vox_min(HALVED_RUN, extent[0] - x));
}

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
  for (int level = setup->params.images_persist != 0; level < setup->levels; ++level) {
    level_job job = {level ? &held->levels[level - 1] : image, &held->levels[level],
                     &matcher->kernels->doubles};
    const int64_t *extent = job.to->extent;
    VOX_TRY(vox_parallel_for(setup->context, setup->threads, extent[1] * extent[2],
                             vox_divide_up(level ? VOXELS_PER_TASK / 8 : VOXELS_PER_TASK, extent[0]),
                             level ? halve_rows : copy_rows, &job, NULL));
  }
  return VOX_OK;
}

typedef struct match_job {
  const cpu_matcher *matcher;
  const vox_match_call *call;
} match_job;

static void match_range(void *user, int64_t first, int64_t end, int worker) {
  const cpu_matcher *matcher = ((const match_job *)user)->matcher;
  const vox_match_call *call = ((const match_job *)user)->call;
  char *aligned =
      matcher->scratch + (VOX_ARENA_ALIGNMENT - (uintptr_t)matcher->scratch % VOX_ARENA_ALIGNMENT);
  vox_point_job point = {.rules = &matcher->setup->rules[call->level],
                         .frame = &matcher->images[call->frame].levels[call->level],
                         .doubles = &matcher->kernels->doubles,
                         .scratch = aligned + worker * matcher->scratch_per_thread,
                         .progress = call->progress};
  for (int64_t i = first; i < end && !call->progress->cancelled; ++i, vox_progress_add(call->progress, 1)) {
    point.place = &matcher->base.places[i];
    point.guess = &matcher->base.guesses[i];
    vox_motion *motion = &matcher->base.matches[i];
    if (point.place->source == VOX_NO_SOURCE)
      continue;
    point.source = &matcher->images[point.place->source].levels[call->level];
    matcher->kernels->search->run(&point, motion);
    if (point.rules->method == VOX_TRACK_REFINED && motion->status == VOX_POINT_OK)
      matcher->kernels->refine->run(&point, motion);
  }
}

static vox_status match(vox_matcher *base, const vox_match_call *call) {
  const cpu_matcher *matcher = (cpu_matcher *)base;
  match_job job = {matcher, call};
  const int64_t grain = vox_max(1, vox_min(call->count / (16 * matcher->threads), 32));
  VOX_TRY(vox_parallel_for(matcher->setup->context, matcher->threads, call->count, grain, match_range, &job,
                           call->progress));
  vox_progress_add(call->progress, 0); /* the other workers may have taken every point */
  return VOX_OK;
}

static vox_report report(vox_matcher *base) {
  const cpu_matcher *matcher = (cpu_matcher *)base;
  return (vox_report){.backend = VOX_BACKEND_CPU,
                      .instruction_set = matcher->set,
                      .threads = matcher->threads,
                      .host_memory = (uint64_t)matcher->bytes};
}

static void destroy(vox_matcher *base) {
  cpu_matcher *matcher = (cpu_matcher *)base;
  for (int slot = 0; slot < VOX_TRACK_SLOTS; ++slot)
    free(matcher->images[slot].block);
  free(matcher->scratch);
  free(base->places);
  free(base->guesses);
  free(base->matches);
  free(matcher);
}

vox_status vox_cpu_matcher(const vox_track_setup *setup, vox_matcher **made) {
  cpu_matcher *matcher = calloc(1, sizeof *matcher);
  if (!matcher)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a tracker");
  matcher->setup = setup;
  matcher->set = vox_cpu_instruction_set(vox_context_instruction_limit(setup->context));
  matcher->kernels = vox_cpu_kernels_for(matcher->set);
  matcher->threads = (int)vox_min(setup->threads, setup->batch);
  int64_t scratch =
      setup->params.method == VOX_TRACK_REFINED ? matcher->kernels->refine->scratch(setup->rules) : 0;
  for (int level = 0; level < setup->levels; ++level)
    scratch = vox_max(scratch, matcher->kernels->search->scratch(&setup->rules[level]));
  const int64_t bytes = scratch * matcher->threads + VOX_ARENA_ALIGNMENT;
  matcher->scratch_per_thread = scratch;
  matcher->bytes = bytes;
  matcher->scratch = calloc((size_t)bytes, 1);
  matcher->base = (vox_matcher){calloc((size_t)setup->batch, sizeof(vox_place)),
                                calloc((size_t)setup->batch, sizeof(vox_shift)),
                                calloc((size_t)setup->batch, sizeof(vox_motion)),
                                load_image,
                                match,
                                report,
                                destroy};
  if (!matcher->scratch || !matcher->base.places || !matcher->base.guesses || !matcher->base.matches) {
    destroy(&matcher->base);
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for %" PRId64 " bytes of scratch", bytes);
  }
  *made = &matcher->base;
  return VOX_OK;
}
