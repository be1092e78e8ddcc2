#include "track/series.h"

#include <stdlib.h>
#include <string.h>

enum { FOLLOWED_NEIGHBOURS = 5 };

typedef const double (*guess_list)[3];

vox_status vox_series_create(vox_series *series, const vox_track_setup *setup, const vox_point *points) {
  const size_t room = (size_t)setup->count + 1;
  const bool follows = setup->params.reference == VOX_REFERENCE_PREVIOUS, has_passes = setup->levels > 1;
  *series = (vox_series){.setup = setup,
                         .points = malloc(room * sizeof *series->points),
                         .guesses = malloc(room * sizeof *series->guesses),
                         .trials = has_passes ? malloc(room * sizeof *series->trials) : NULL,
                         .sightings = follows ? malloc(room * sizeof *series->sightings) : NULL};
  if (!series->points || !series->guesses || (has_passes && !series->trials) ||
      (follows && !series->sightings))
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the points");
  for (int64_t i = 0; i < setup->count; ++i) {
    series->points[i] = points[i];
    if (setup->rules[0].axes == 2)
      series->points[i].position[2] = series->points[i].guess[2] = 0;
  }
  vox_series_reset(series);
  return VOX_OK;
}

void vox_series_destroy(vox_series *series) {
  free(series->points);
  free(series->guesses);
  free(series->trials);
  free(series->sightings);
  free(series->tree.nodes);
}

void vox_series_reset(vox_series *series) {
  for (int64_t i = 0; i < series->setup->count; ++i) {
    memcpy(series->guesses[i], series->points[i].guess, sizeof *series->guesses);
    if (series->sightings)
      series->sightings[i] = (vox_sighting){.slot = VOX_REFERENCE_SLOT};
  }
}

uint64_t vox_series_bytes(const vox_series *series) {
  return (uint64_t)series->setup->count *
         (sizeof *series->points + sizeof *series->guesses + sizeof *series->tree.nodes +
          (series->trials ? sizeof *series->trials : 0) +
          (series->sightings ? sizeof *series->sightings : 0));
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
  int64_t lost; /* in the last pass */
} frame_job;

static const vox_sighting *sighting_of(const vox_series *series, int64_t point) {
  static const vox_sighting in_reference = {.slot = VOX_REFERENCE_SLOT};
  return series->sightings ? &series->sightings[point] : &in_reference;
}

/* A subset in a smaller image covers more, so near the edge it moves inwards. It only has to give a guess. */
static void shrink_request(vox_point *point, const vox_track_setup *setup, int level) {
  const vox_match_rules *rules = &setup->rules[level];
  for (int a = 0; a < rules->axes; ++a) {
    const double place = (point->position[a] + 0.5) / setup->shrink[level][a] - 0.5;
    point->position[a] = fmax(rules->radius[a], fmin(place, rules->extent[a] - 1 - rules->radius[a]));
    point->guess[a] /= setup->shrink[level][a];
  }
}

static void write_request(vox_match_request *request, const vox_series *series, int64_t point,
                          const double guess[3], int level) {
  const vox_sighting *seen = sighting_of(series, point);
  request->source = seen->slot;
  for (int a = 0; a < 3; ++a) {
    request->point.position[a] = series->points[point].position[a] + seen->displacement[a];
    request->point.guess[a] = guess[a] - seen->displacement[a];
  }
  if (level > 0)
    shrink_request(&request->point, series->setup, level);
}

/* With `again`, only the points that failed are tried, and only a success replaces their motion. */
static vox_status match_points(frame_job *job, int level, guess_list guesses, bool again) {
  const vox_series *series = job->series;
  const vox_track_setup *setup = series->setup;
  vox_matcher *matcher = job->matcher;
  job->lost = 0;
  for (int64_t first = 0; first < setup->count; first += setup->batch) {
    const int64_t count = vox_min(setup->batch, setup->count - first);
    vox_motion *motions = job->motions + first;
    vox_match_call call = {.level = level, .frame = job->frame, .count = count, .progress = job->progress};
    call.reads[job->frame] = true;
    for (int64_t i = 0; i < count; ++i) {
      write_request(&matcher->requests[i], series, first + i, guesses[first + i], level);
      call.reads[matcher->requests[i].source] = true;
      if (again && motions[i].status == VOX_POINT_OK)
        matcher->requests[i].source = VOX_NO_SOURCE;
    }
    VOX_TRY(matcher->match(matcher, &call));
    if (job->progress->cancelled)
      return VOX_FAIL(VOX_ERROR_CANCELLED, "the run was cancelled");
    for (int64_t i = 0; i < count; ++i) {
      const vox_motion *match = &matcher->matches[i];
      if (!again || (motions[i].status != VOX_POINT_OK && match->status == VOX_POINT_OK)) {
        const double *before = sighting_of(series, first + i)->displacement;
        motions[i] = *match;
        for (int a = 0; a < 3; ++a)
          motions[i].displacement[a] = before[a] + match->displacement[a] * setup->shrink[level][a];
      }
      job->lost += motions[i].status != VOX_POINT_OK;
    }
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
static vox_status follow_neighbours(const frame_job *job, double (*next)[3]) {
  vox_series *series = job->series;
  const vox_track_setup *setup = series->setup;
  if (job->lost == 0 || job->lost == setup->count)
    return VOX_OK;
  if (!series->tree.nodes)
    VOX_TRY(vox_tree_build(&series->tree, series->points, setup->count, setup->rules[0].axes,
                           (const double[]){1, 1, 1}));
  vox_tree_mark_good(&series->tree, job->motions);
  for (int64_t i = 0; i < setup->count; ++i) {
    vox_neighbour nearest[FOLLOWED_NEIGHBOURS];
    const int found =
        job->motions[i].status == VOX_POINT_OK
            ? 0
            : vox_tree_nearest(&series->tree, series->points[i].position, true, FOLLOWED_NEIGHBOURS, nearest);
    for (int a = 0; a < 3 && found; ++a) {
      double moves[FOLLOWED_NEIGHBOURS];
      for (int n = 0; n < found; ++n)
        moves[n] = job->motions[nearest[n].point].displacement[a] - series->guesses[nearest[n].point][a];
      next[i][a] = series->guesses[i][a] + median_of(moves, found);
    }
  }
  return VOX_OK;
}

static vox_status update_guesses(const frame_job *job, double (*next)[3]) {
  VOX_TRY(follow_neighbours(job, next));
  for (int64_t i = 0; i < job->series->setup->count; ++i)
    if (job->motions[i].status == VOX_POINT_OK)
      memcpy(next[i], job->motions[i].displacement, sizeof *next);
  return VOX_OK;
}

static vox_status match_in_passes(frame_job *job) {
  const vox_series *series = job->series;
  const vox_track_setup *setup = series->setup;
  memcpy(series->trials, series->guesses, (size_t)setup->count * sizeof *series->trials);
  for (int level = setup->levels - 1; level >= 0; --level) {
    VOX_TRY(match_points(job, level, (guess_list)series->trials, false));
    VOX_TRY(update_guesses(job, series->trials));
  }
  /* A false match in a small image leads a point astray, and its neighbours know better. */
  return job->lost > 0 && job->lost < setup->count ? match_points(job, 0, (guess_list)series->trials, true)
                                                   : VOX_OK;
}

vox_status vox_series_track(vox_series *series, vox_matcher *matcher, int frame, vox_motion *motions,
                            vox_progress *progress) {
  const vox_track_setup *setup = series->setup;
  frame_job job = {series, matcher, frame, motions, progress, 0};
  progress->total = setup->count * setup->levels;
  VOX_TRY(setup->levels > 1 ? match_in_passes(&job)
                            : match_points(&job, 0, (guess_list)series->guesses, false));
  VOX_TRY(update_guesses(&job, series->guesses));
  for (int64_t i = 0; series->sightings && i < setup->count; ++i)
    if (motions[i].status == VOX_POINT_OK) {
      memcpy(series->sightings[i].displacement, motions[i].displacement, sizeof motions[i].displacement);
      series->sightings[i].slot = frame;
    }
  return VOX_OK;
}
