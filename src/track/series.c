#include "track/series.h"

#include <stdlib.h>
#include <string.h>

enum { FOLLOWED_NEIGHBOURS = 5 };

vox_status vox_series_create(vox_series *series, const vox_track_setup *setup, const vox_point *points) {
  const size_t room = (size_t)setup->count + 1;
  const bool follows = setup->params.reference == VOX_REFERENCE_PREVIOUS;
  *series = (vox_series){.setup = setup,
                         .points = malloc(room * sizeof *series->points),
                         .guesses = malloc(room * sizeof *series->guesses),
                         .trials = malloc(room * sizeof *series->trials),
                         .first_guesses = malloc(room * sizeof *series->first_guesses),
                         .sightings = follows ? malloc(room * sizeof *series->sightings) : NULL};
  if (!series->points || !series->guesses || !series->trials || !series->first_guesses ||
      (follows && !series->sightings))
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the points");
  for (int64_t i = 0; i < setup->count; ++i) {
    series->points[i] = points[i];
    if (setup->rules[0].axes == 2)
      series->points[i].position[2] = series->points[i].guess[2] = 0;
    memcpy(&series->first_guesses[i], series->points[i].guess, sizeof(vox_shift));
  }
  vox_series_reset(series);
  return VOX_OK;
}

void vox_series_destroy(vox_series *series) {
  free(series->points);
  free(series->first_guesses);
  free(series->guesses);
  free(series->trials);
  free(series->sightings);
  vox_tree_destroy(&series->tree);
}

void vox_series_reset(vox_series *series) {
  series->started = false;
  for (int64_t i = 0; series->sightings && i < series->setup->count; ++i)
    series->sightings[i] = (vox_sighting){.slot = VOX_REFERENCE_SLOT};
}

uint64_t vox_series_bytes(const vox_series *series) {
  return (uint64_t)series->setup->count *
             (sizeof(vox_point) + 3 * sizeof(vox_shift) + (series->sightings ? sizeof(vox_sighting) : 0)) +
         vox_tree_bytes(series->setup->count);
}

void vox_series_count_sightings(const vox_series *series, int64_t counts[VOX_TRACK_SLOTS]) {
  memset(counts, 0, VOX_TRACK_SLOTS * sizeof *counts);
  for (int64_t i = 0; series->sightings && i < series->setup->count; ++i)
    ++counts[series->sightings[i].slot];
}

void vox_series_forget(vox_series *series, int slot) {
  for (int64_t i = 0; i < series->setup->count; ++i)
    if (series->sightings[i].slot == slot)
      series->sightings[i] = (vox_sighting){.slot = VOX_REFERENCE_SLOT};
}

typedef struct frame_job {
  vox_series *series;
  vox_matcher *matcher;
  int frame;
  vox_motion *motions;
  vox_progress *progress;
  const vox_shift *guesses; /* as the frame began */
  int64_t lost;             /* in the last pass */
} frame_job;

static const vox_sighting *sighting_of(const vox_series *series, int64_t point) {
  static const vox_sighting in_reference = {.slot = VOX_REFERENCE_SLOT};
  return series->sightings ? &series->sightings[point] : &in_reference;
}

/* A subset in a smaller image covers more, so near the edge it moves inwards, until a match that the full
 * one could find lies inside too. It only has to give a guess. */
static void shrink_point(double position[3], double guess[3], const vox_track_setup *setup, int level) {
  const vox_match_rules *rules = &setup->rules[level];
  for (int a = 0; a < rules->axes; ++a) {
    const double radius = rules->radius[a], middle = (rules->extent[a] - 1) / 2.0;
    const double place = (position[a] + 0.5) / setup->shrink[level][a] - 0.5;
    guess[a] /= setup->shrink[level][a];
    const double aim = place + guess[a] - middle, room = fmax(middle - radius - rules->search[a], 0);
    const double moved = place - copysign(fmin(fmax(fabs(aim) - room, 0), radius), aim);
    position[a] = fmax(radius, fmin(moved, 2 * middle - radius));
  }
}

/* The host's share of a frame on the GPU is mostly these lists, so what has not changed is not written. */
static void write_lists(const frame_job *job, vox_match_call *call, int64_t first, const vox_shift *guesses,
                        bool again) {
  vox_series *series = job->series;
  vox_matcher *matcher = job->matcher;
  call->places_changed = !series->places_sent;
  call->reads[job->frame] = call->reads[VOX_REFERENCE_SLOT] = true;
  memcpy(matcher->guesses, guesses + first, (size_t)call->count * sizeof *guesses);
  for (int64_t i = 0; call->places_changed && i < call->count; ++i) {
    const vox_sighting *seen = sighting_of(series, first + i);
    vox_place *place = &matcher->places[i];
    place->source = again && job->motions[first + i].status == VOX_POINT_OK ? VOX_NO_SOURCE : seen->slot;
    call->reads[seen->slot] = true;
    for (int a = 0; a < 3; ++a) {
      place->position[a] = series->points[first + i].position[a] + seen->displacement[a];
      matcher->guesses[i].along[a] -= seen->displacement[a];
    }
    if (call->level > 0)
      shrink_point(place->position, matcher->guesses[i].along, series->setup, call->level);
  }
}

/* A point that has left the picture finds only poor matches in what remains of its search. */
static bool aims_outside(const vox_matcher *matcher, const vox_match_rules *rules, int64_t i) {
  vox_search search;
  vox_plan_search(rules, &matcher->places[i], &matcher->guesses[i], &search);
  bool inside = true;
  for (int a = 0; a < 3; ++a)
    inside = inside && vox_fits(search.aim[a], vox_subset_width(rules, a), rules->extent[a]);
  return !inside;
}

static void read_matches(frame_job *job, const vox_match_call *call, int64_t first, const vox_shift *guesses,
                         bool again) {
  const vox_series *series = job->series;
  const int *shrink = series->setup->shrink[call->level];
  const vox_motion *matches = job->matcher->matches;
  vox_motion *motions = job->motions + first;
  vox_shift *trials = series->trials + first;
  const bool as_found = call->level == 0 && !series->sightings;
  int64_t lost = 0;
  for (int64_t i = 0; i < call->count; ++i) {
    if (!again || (motions[i].status != VOX_POINT_OK && matches[i].status == VOX_POINT_OK)) {
      motions[i] = matches[i];
      for (int a = 0; a < 3 && !as_found; ++a)
        motions[i].displacement[a] =
            sighting_of(series, first + i)->displacement[a] + matches[i].displacement[a] * shrink[a];
    }
    if (motions[i].status == VOX_POINT_OK) {
      memcpy(&trials[i], motions[i].displacement, sizeof *trials);
    } else {
      trials[i] = guesses[first + i];
      ++lost;
      if (motions[i].status == VOX_POINT_WEAK &&
          aims_outside(job->matcher, &series->setup->rules[call->level], i))
        motions[i].status = VOX_POINT_OUTSIDE;
    }
  }
  job->lost += lost;
}

/* With `again`, only the points that failed are tried, and only a success replaces their motion. */
static vox_status match_points(frame_job *job, int level, const vox_shift *guesses, bool again) {
  vox_series *series = job->series;
  const vox_track_setup *setup = series->setup;
  job->lost = 0;
  for (int64_t first = 0; first < setup->count; first += setup->batch) {
    vox_match_call call = {.level = level,
                           .frame = job->frame,
                           .count = vox_min(setup->batch, setup->count - first),
                           .progress = job->progress};
    write_lists(job, &call, first, guesses, again);
    VOX_TRY(job->matcher->match(job->matcher, &call));
    series->places_sent = !series->sightings && setup->levels == 1 && call.count == setup->count;
    VOX_TRY(vox_progress_status(job->progress));
    read_matches(job, &call, first, guesses, again);
  }
  return VOX_OK;
}

static double median_of(double *values, int count) {
  for (int i = 1; i < count; ++i)
    for (int j = i; j > 0 && values[j] < values[j - 1]; --j) {
      const double moved = values[j];
      values[j] = values[j - 1];
      values[j - 1] = moved;
    }
  return (values[count / 2] + values[(count - 1) / 2]) / 2;
}

/* Each lost point's next guess is the frame's first, moved as far as its neighbours were from theirs. */
static vox_status follow_neighbours(const frame_job *job) {
  vox_series *series = job->series;
  const vox_track_setup *setup = series->setup;
  /* MATLAB's loop leaves a refused point where it was, and cpcorr's result depends on the guess. */
  const bool as_matlab = setup->params.method == VOX_TRACK_CPCORR && setup->levels == 1;
  if (job->lost == 0 || job->lost == setup->count || as_matlab)
    return VOX_OK;
  const vox_matrix in_voxels = vox_identity();
  if (!series->tree.nodes)
    VOX_TRY(vox_tree_build(&series->tree, series->points, setup->count, setup->rules[0].axes, &in_voxels,
                           job->progress));
  vox_tree_mark(&series->tree, job->motions, true);
  vox_tree_bound(&series->tree);
  for (int64_t i = 0; i < setup->count; ++i) {
    vox_neighbour nearest[FOLLOWED_NEIGHBOURS];
    if (job->motions[i].status == VOX_POINT_OK || !vox_progress_poll(job->progress))
      continue;
    const int found =
        vox_tree_nearest(&series->tree, series->points[i].position, FOLLOWED_NEIGHBOURS, 0, nearest);
    for (int a = 0; a < 3 && found; ++a) {
      double moves[FOLLOWED_NEIGHBOURS];
      for (int n = 0; n < found; ++n) {
        const int32_t point = nearest[n].node->point;
        moves[n] = job->motions[point].displacement[a] - job->guesses[point].along[a];
      }
      series->trials[i].along[a] = job->guesses[i].along[a] + median_of(moves, found);
    }
  }
  return vox_progress_status(job->progress);
}

static vox_status run_pass(frame_job *job, int level, const vox_shift *guesses, bool again) {
  VOX_TRY(match_points(job, level, guesses, again));
  return follow_neighbours(job);
}

vox_status vox_series_track(vox_series *series, vox_matcher *matcher, int frame, vox_motion *motions,
                            vox_progress *progress) {
  const vox_track_setup *setup = series->setup;
  frame_job job = {series,  matcher,  frame,
                   motions, progress, series->started ? series->guesses : series->first_guesses,
                   0};
  for (int level = setup->levels - 1; level >= 0; --level)
    VOX_TRY(run_pass(&job, level, level == setup->levels - 1 ? job.guesses : series->trials, false));
  /* A false match in a small image leads a point astray, and its neighbours know better. */
  if (setup->levels > 1 && job.lost > 0 && job.lost < setup->count)
    VOX_TRY(run_pass(&job, 0, series->trials, true));
  /* If every point is lost, small images' matches are no guide. */
  if (job.lost == setup->count)
    return VOX_OK;

  vox_shift *spent = series->guesses;
  series->guesses = series->trials;
  series->trials = spent;
  series->started = true;
  for (int64_t i = 0; series->sightings && i < setup->count; ++i)
    if (motions[i].status == VOX_POINT_OK) {
      memcpy(series->sightings[i].displacement, motions[i].displacement, sizeof motions[i].displacement);
      series->sightings[i].slot = frame;
    }
  return VOX_OK;
}
