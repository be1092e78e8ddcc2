#include "track/find/probes.h"

#include <stdlib.h>

#include "core/context.h"
#include "core/threads/parallel.h"
#include "cpu/row_kernels.h"
#include "track/frame.h"

/* A block's samples stay in the nearest cache while a group of probes is compared with them. */
enum { BLOCK = 64, GROUP = 16, RING_SAMPLES = 24, RIM = 3 };
static const float RING_RADIUS = 5, FULL_TURN = 6.2831853F;

vox_gradient vox_turn(int axis, float angle) {
  const int first = (axis + 1) % 3, second = (axis + 2) % 3;
  vox_gradient turn = {{{0}}};
  turn.at[first][first] = turn.at[second][second] = cosf(angle) - 1;
  turn.at[second][first] = sinf(angle);
  turn.at[first][second] = -turn.at[second][first];
  return turn;
}

static void add_offset(vox_pattern *pattern, float x, float y, float z) {
  pattern->offsets[0][pattern->count] = x;
  pattern->offsets[1][pattern->count] = y;
  pattern->offsets[2][pattern->count++] = z;
}

/* The ball holds some 25 independent values. A larger one would allow for less error in the stretch. */
static void lay_out_patterns(vox_catalogue *catalogue, int axes) {
  const int reach = axes == 2 ? 4 : 3, deep = axes == 2 ? 0 : reach, most = axes == 2 ? 20 : 9;
  const float step = axes == 2 ? 2 : 1.6F;
  for (int z = -deep; z <= deep; ++z)
    for (int y = -reach; y <= reach; ++y)
      for (int x = -reach; x <= reach; ++x)
        if (x * x + y * y + z * z <= most)
          add_offset(&catalogue->ball, step * (float)x, step * (float)y, step * (float)z);
  for (int i = 0; i < RING_SAMPLES; ++i) {
    const float angle = (float)i * FULL_TURN / RING_SAMPLES;
    add_offset(&catalogue->ring, RING_RADIUS * cosf(angle), RING_RADIUS * sinf(angle), 0);
  }
}

static float facing(const vox_catalogue *catalogue, const vox_texture *texture, const float centre[3],
                    const vox_gradient *warp) {
  float ring[RING_SAMPLES];
  int top = 0;
  vox_sample_texture(texture, centre, warp->at, &catalogue->ring, ring);
  for (int i = 1; i < RING_SAMPLES; ++i)
    top = ring[i] > ring[top] ? i : top;
  const float before = ring[(top + RING_SAMPLES - 1) % RING_SAMPLES], after = ring[(top + 1) % RING_SAMPLES];
  const float bend = 2 * ring[top] - before - after;
  return ((float)top + (bend > 0 ? (after - before) / (2 * bend) : 0)) * FULL_TURN / RING_SAMPLES;
}

/* Sets the spot's angle, and its samples with a mean of 0 and a norm of 1. */
static void describe(const vox_catalogue *catalogue, const vox_texture *texture, vox_spot *spot,
                     const vox_gradient *warp, float *samples, int stride) {
  spot->angle = texture->extent[2] == 1 ? facing(catalogue, texture, spot->place, warp) : 0;
  const vox_gradient turn = vox_turn(2, spot->angle), both = vox_chain_gradients(&turn, warp);
  float values[VOX_MOST_SAMPLES], mean = 0, squares = 0;
  vox_sample_texture(texture, spot->place, both.at, &catalogue->ball, values);
  for (int k = 0; k < catalogue->ball.count; ++k)
    mean += values[k];
  mean /= (float)catalogue->ball.count;
  for (int k = 0; k < catalogue->ball.count; ++k)
    squares += (values[k] - mean) * (values[k] - mean);
  const float gain = squares > 0 ? 1 / sqrtf(squares) : 0;
  for (int k = 0; k < catalogue->ball.count; ++k)
    samples[k * stride] = (values[k] - mean) * gain;
}

/* Counts the spots of each kind, and places them if there is room yet. */
static void list_spots(vox_catalogue *catalogue) {
  const vox_texture *texture = catalogue->texture;
  const int *extent = texture->extent, z_rim = extent[2] > 1 ? RIM : 0;
  catalogue->count[0] = catalogue->count[1] = 0;
  for (int z = z_rim; z < extent[2] - z_rim; ++z)
    for (int y = RIM; y < extent[1] - RIM; ++y) {
      const float *row = texture->voxels + ((int64_t)z * extent[1] + y) * extent[0];
      for (int x = RIM; x < extent[0] - RIM; ++x) {
        const int bright = row[x] > row[x - 1];
        if (!(((row[x] - row[x - 1]) * (row[x] - row[x + 1]) > 0) &
              ((row[x] - row[x - extent[0]]) * (row[x] - row[x + extent[0]]) > 0)) ||
            vox_climb(texture, (int[]){x, y, z}, bright ? 1 : -1))
          continue;
        if (catalogue->spots)
          vox_place_spot(texture, (int[]){x, y, z},
                         catalogue->spots[catalogue->first[bright] + catalogue->count[bright]].place);
        ++catalogue->count[bright];
      }
    }
}

typedef struct spot_job {
  const vox_catalogue *catalogue;
  const vox_texture *texture;
  vox_probe *probes;
  const vox_real_kernels *floats;
  vox_progress *progress;
} spot_job;

static void describe_spots(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const spot_job *job = user;
  const vox_catalogue *catalogue = job->catalogue;
  for (int64_t i = first; i < end && vox_progress_poll(job->progress); ++i) {
    const int bright = i >= catalogue->first[1];
    if (i - catalogue->first[bright] < catalogue->count[bright])
      describe(catalogue, catalogue->texture, &catalogue->spots[i], &(vox_gradient){{{0}}},
               catalogue->samples + (i - i % BLOCK) * catalogue->ball.count + i % BLOCK, BLOCK);
  }
}

vox_status vox_make_catalogue(vox_catalogue *catalogue, const vox_texture *texture,
                              const vox_track_setup *setup, vox_progress *progress) {
  *catalogue = (vox_catalogue){.texture = texture};
  lay_out_patterns(catalogue, setup->rules[0].axes);
  list_spots(catalogue);
  for (int bright = 0; bright < 2; ++bright)
    catalogue->first[bright + 1] = catalogue->first[bright] + vox_round_up(catalogue->count[bright], BLOCK);
  const size_t room = (size_t)catalogue->first[2] + 1;
  catalogue->spots = malloc(room * sizeof *catalogue->spots);
  catalogue->samples = calloc(room * (size_t)catalogue->ball.count, sizeof *catalogue->samples);
  if (!catalogue->spots || !catalogue->samples)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the frame's landmarks");
  list_spots(catalogue);
  spot_job job = {.catalogue = catalogue, .progress = progress};
  VOX_TRY(vox_parallel_for(setup->context, setup->threads, catalogue->first[2], 2 * BLOCK, describe_spots,
                           &job, progress));
  return vox_progress_status(progress);
}

void vox_catalogue_destroy(vox_catalogue *catalogue) {
  free(catalogue->spots);
  free(catalogue->samples);
}

static void keep_best(vox_probe *probe, const float scores[BLOCK], int64_t first) {
  int better = 0;
  for (int i = 0; i < BLOCK; ++i)
    better |= scores[i] > probe->scores[1];
  for (int i = 0; better && i < BLOCK; ++i) {
    if (!(scores[i] > probe->scores[1]))
      continue;
    const int rank = scores[i] <= probe->scores[0];
    probe->scores[1] = probe->scores[0]; /* which a second place overwrites */
    probe->matches[1] = probe->matches[0];
    probe->scores[rank] = scores[i];
    probe->matches[rank] = first + i;
  }
}

static void run_group(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const spot_job *job = user;
  const vox_catalogue *catalogue = job->catalogue;
  float samples[GROUP][VOX_MOST_SAMPLES], scores[BLOCK];
  const void *rows[VOX_MOST_SAMPLES];
  for (int64_t i = first; i < end; ++i) {
    vox_probe *probe = &job->probes[i];
    const vox_gradient back = vox_undo_gradient(&probe->guess);
    describe(catalogue, job->texture, &probe->spot, &back, samples[i - first], 1);
    probe->scores[0] = probe->scores[1] = 0;
    probe->matches[0] = probe->matches[1] = -1;
  }
  for (int k = 0; k < catalogue->ball.count; ++k)
    rows[k] = catalogue->samples + k * BLOCK;
  for (int64_t block = 0; block < catalogue->first[2] && vox_progress_poll(job->progress); block += BLOCK)
    for (int64_t i = first; i < end; ++i)
      if (job->probes[i].bright == (block >= catalogue->first[1])) {
        job->floats->weighted_sum(scores, rows, block * catalogue->ball.count, samples[i - first],
                                  catalogue->ball.count, BLOCK, &(vox_upcoming){.count = 0});
        keep_best(&job->probes[i], scores, block);
      }
}

vox_status vox_run_probes(vox_probe *probes, int count, const vox_texture *texture,
                          const vox_catalogue *catalogue, const vox_track_setup *setup,
                          vox_progress *progress) {
  const vox_instruction_set set = vox_cpu_instruction_set(vox_context_instruction_limit(setup->context));
  spot_job job = {catalogue, texture, probes, &vox_cpu_kernels_for(set)->floats, progress};
  VOX_TRY(vox_parallel_for(setup->context, setup->threads, count, GROUP, run_group, &job, progress));
  return vox_progress_status(progress);
}

vox_gradient vox_probed_gradient(const vox_probe *probe, const vox_catalogue *catalogue, int rank) {
  const vox_gradient turn = vox_turn(2, catalogue->spots[probe->matches[rank]].angle - probe->spot.angle);
  return vox_chain_gradients(&probe->guess, &turn);
}
