#include "track/find/standing.h"

#include <stdlib.h>

#include "core/arena.h"
#include "track/find/methods.h"
#include "track/passes.h"

static int64_t lay_out(vox_finder *finder, const vox_track_setup *setup, char *block) {
  const int64_t looks = setup->params.method == VOX_TRACK_REFINED ? VOX_MOST_LOOKS : 0;
  vox_arena arena = {block, 0};
  finder->standings = vox_arena_take(&arena, setup->count + 1, sizeof *finder->standings);
  finder->doubts = vox_arena_take(&arena, setup->count, sizeof *finder->doubts);
  finder->queue = vox_arena_take(&arena, setup->count, sizeof *finder->queue);
  finder->list = vox_arena_take(&arena, setup->count, sizeof *finder->list);
  finder->looks = vox_arena_take(&arena, looks, sizeof *finder->looks);
  finder->fitted = vox_arena_take(&arena, looks * VOX_MOST_PEAKS, sizeof *finder->fitted);
  finder->candidates = vox_arena_take(&arena, looks * VOX_MOST_PEAKS, sizeof *finder->candidates);
  return arena.used;
}

uint64_t vox_workspace_bytes(const vox_track_setup *setup) {
  vox_finder finder;
  return (uint64_t)lay_out(&finder, setup, NULL);
}

vox_status vox_begin_finding(vox_finder *finder, const vox_frame *frame) {
  vox_series *series = frame->series;
  *finder = (vox_finder){.frame = frame, .series = series};
  if (!series->workspace)
    series->workspace = malloc(vox_workspace_bytes(series->setup));
  if (!series->workspace)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the points");
  lay_out(finder, series->setup, series->workspace);
  return VOX_OK;
}

vox_point_status vox_hopeless_status(const vox_frame *frame, int64_t point) {
  const vox_point *given = &frame->series->points[point];
  bool finite = true, inside = true;
  for (int a = 0; a < frame->rules->axes; ++a) {
    const int reach = frame->rules->radius[a] + (frame->rules->method == VOX_TRACK_REFINED);
    finite = finite && vox_is_finite(given->position[a]) && vox_is_finite(given->guess[a]);
    inside = inside &&
             vox_fits(vox_nearest_voxel(given->position[a]) - reach, 2 * reach + 1, frame->rules->extent[a]);
  }
  return !finite                                             ? VOX_POINT_NON_FINITE
         : frame->series->coverage[point] == VOX_NOT_COVERED ? VOX_POINT_MASKED
         : inside                                            ? VOX_POINT_OK
                                                             : VOX_POINT_OUTSIDE;
}

vox_status vox_need_links(const vox_frame *frame) {
  vox_series *series = frame->series;
  const vox_track_setup *setup = series->setup;
  if (series->links.starts)
    return VOX_OK;
  VOX_TRY(vox_need_tree(frame));
  for (vox_tree_node *node = series->tree.nodes; node < series->tree.nodes + series->tree.count; ++node)
    node->marked = vox_hopeless_status(frame, node->point) == VOX_POINT_OK;
  vox_tree_bound(&series->tree);
  return vox_links_build(&series->links, &series->tree, setup->count, setup->context, setup->threads,
                         frame->progress);
}

void vox_hold(vox_finder *finder, int32_t point, int32_t root, float period) {
  vox_standing *standing = &finder->standings[point];
  finder->held += standing->state != VOX_HELD;
  standing->state = VOX_HELD;
  standing->root = root;
  standing->period = period;
  standing->wanted = standing->is_far = false;
  if (!standing->queued)
    finder->queue[finder->queued++] = point;
  standing->queued = true;
}

void vox_note_failure(const vox_finder *finder, int32_t point, const vox_motion *failure) {
  vox_motion *motion = &finder->frame->motions[point];
  /* A point has no score until it is tried, nor where its own subset is at fault. */
  const bool tells_more =
      isnan(motion->score) ? motion->status != VOX_POINT_FLAT : failure->score > motion->score;
  if (finder->standings[point].state == VOX_PENDING && tells_more) {
    *motion = vox_failure(failure->status, failure->score);
    motion->steps = failure->steps;
  }
}

void vox_reject(vox_finder *finder, int32_t point, vox_point_status status) {
  vox_motion *motion = &finder->frame->motions[point];
  finder->held -= finder->standings[point].state == VOX_HELD;
  finder->standings[point].state = VOX_PENDING;
  finder->standings[point].trusted = false;
  motion->displacement[0] = motion->displacement[1] = motion->displacement[2] = NAN;
  motion->status = status;
}

float vox_separation(const vox_finder *finder, int32_t point, int32_t other) {
  const vox_match_rules *rules = finder->frame->rules;
  const double *from = finder->series->points[point].position, *to = finder->series->points[other].position;
  float most = 0;
  for (int a = 0; a < rules->axes; ++a) {
    const float radii = (float)fabs(to[a] - from[a]) / (float)rules->radius[a];
    most = radii > most ? radii : most;
  }
  return most;
}

/* With the mean of the two gradients, any warp of the second order joins exactly. quadratic has no gradient,
 * so its neighbours may differ by as much strain as it can follow. */
VOX_ALWAYS_INLINE float disagreement(const vox_finder *finder, int32_t neighbour, int32_t point,
                                     const vox_motion *motion, const vox_outcome *outcome, const int axes) {
  const vox_match_rules *rules = finder->frame->rules;
  const double *from = finder->series->points[neighbour].position,
               *to = finder->series->points[point].position;
  const double *displacement = finder->frame->motions[neighbour].displacement;
  const vox_gradient *theirs = &finder->series->outcomes[neighbour].gradient, *ours = &outcome->gradient;
  float step[3], gap = 0, bend = 0, distance = 0;
  for (int a = 0; a < axes; ++a) {
    step[a] = (float)(to[a] - from[a]);
    distance += step[a] * step[a];
  }
  for (int a = 0; a < axes; ++a) {
    float apart = (float)(motion->displacement[a] - displacement[a]), bent = 0;
    for (int j = 0; j < axes; ++j) {
      apart -= (theirs->at[a][j] + ours->at[a][j]) * step[j] / 2;
      bent += (theirs->at[a][j] - ours->at[a][j]) * (theirs->at[a][j] - ours->at[a][j]);
    }
    gap += apart * apart;
    bend += bent;
  }
  const float loose = 0.5F + (rules->method == VOX_TRACK_REFINED ? 0.03F : 0.1F) * sqrtf(distance);
  const float tolerance = rules->leniency * (loose < 3 ? loose : 3);
  return gap / (tolerance * tolerance) + bend * (1 / (0.3F * 0.3F));
}

float vox_disagreement(const vox_finder *finder, int32_t neighbour, int32_t point, const vox_motion *motion,
                       const vox_outcome *outcome) {
  return finder->frame->rules->axes == 2 ? disagreement(finder, neighbour, point, motion, outcome, 2)
                                         : disagreement(finder, neighbour, point, motion, outcome, 3);
}

static bool is_same_shift(const vox_shift *a, const vox_shift *b) {
  return a->along[0] == b->along[0] && a->along[1] == b->along[1] && a->along[2] == b->along[2];
}

/* In a series the two keep the difference that they had, and at first they keep that of their guesses. */
vox_warp vox_predicted_warp(const vox_finder *finder, int32_t donor, int32_t point) {
  const vox_series *series = finder->series;
  const double *from = series->points[donor].position, *to = series->points[point].position;
  const double *displacement = finder->frame->motions[donor].displacement;
  const vox_shift *before = series->frames ? series->guesses : series->first_guesses;
  const vox_outcome *last = series->last_outcomes;
  const bool remembered = series->frames && last[donor].found && last[point].found;
  const bool guessed = !series->frames && !is_same_shift(&before[donor], &before[point]);
  const vox_gradient *gradient = &series->outcomes[donor].gradient;
  const double step[3] = {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
  vox_warp warp = {.gradient = *gradient};
  for (int a = 0; a < 3; ++a) {
    const float *row = gradient->at[a];
    warp.displacement[a] =
        displacement[a] + (guessed ? 0 : row[0] * step[0] + row[1] * step[1] + row[2] * step[2]);
  }
  for (int a = 0; a < 3 && (remembered || guessed); ++a) {
    warp.displacement[a] += before[point].along[a] - before[donor].along[a];
    for (int j = 0; j < 3 && remembered; ++j) {
      warp.displacement[a] -= last[donor].gradient.at[a][j] * step[j];
      warp.gradient.at[a][j] += last[point].gradient.at[a][j] - last[donor].gradient.at[a][j];
    }
  }
  return warp;
}
