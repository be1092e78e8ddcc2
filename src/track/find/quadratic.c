/* The method quadratic: a search for every point, and the checks of those matches that it leaves in doubt. */
#include <string.h>

#include "track/find/methods.h"
#include "track/find/peaks.h"
#include "track/find/verdicts.h"
#include "track/passes.h"

/* The whole voxels tell a peak's height no better than this. */
static bool is_as_high(float height, float highest) { return 1 - height <= 1.5F * (1 - highest) + 0.03F; }

static void ask_survey(void *user, int64_t item, void *request) {
  const vox_finder *finder = user;
  const int32_t point = finder->list[item];
  const double *seen = vox_last_seen_of(finder->series, point)->displacement;
  vox_warp aim = {{0, 0, 0}, {{{0}}}};
  for (int a = 0; a < 3; ++a)
    aim.displacement[a] = seen[a] + vox_nearest_voxel(finder->frame->guesses[point].along[a] - seen[a]);
  vox_write_subset(finder->frame, point, &aim, VOX_STAGE_SURVEY, request);
}

/* Of peaks that are alike, it takes the nearest to the donor's match, or with no donor to the guess. */
static void tell_survey(void *user, int64_t item, const void *asked, const void *answer) {
  const vox_finder *finder = user;
  const vox_subset_request *request = asked;
  const int32_t point = finder->list[item];
  vox_standing *standing = &finder->standings[point];
  vox_motion *motion = &finder->frame->motions[point];
  const double *prior = standing->hops ? finder->frame->motions[standing->donor].displacement
                                       : finder->frame->guesses[point].along;
  vox_survey_peak peaks[VOX_MOST_PEAKS];
  const int count = vox_list_peaks(finder->frame, point, request, answer, peaks);
  const vox_survey_peak *highest = peaks;
  for (int i = 1; i < count; ++i)
    highest = peaks[i].height > highest->height ? &peaks[i] : highest;
  const vox_survey_peak *chosen = highest;
  for (int i = 0; i < count; ++i)
    if (is_as_high(peaks[i].height, highest->height) &&
        vox_distance(peaks[i].displacement, prior) < vox_distance(chosen->displacement, prior))
      chosen = &peaks[i];
  standing->period = 0;
  for (int i = 0; i < count; ++i) {
    const float apart = (float)vox_distance(peaks[i].displacement, chosen->displacement);
    if (is_as_high(peaks[i].height, highest->height) && apart > 1 &&
        (standing->period == 0 || apart < standing->period))
      standing->period = apart;
  }
  if (standing->hops && vox_is_clearly_nearest(vox_distance(chosen->displacement, prior), standing->period))
    standing->period = 0;
  /* The search's own result is the more exact. */
  if (request->masked || (count > 1 && !(vox_distance(motion->displacement, chosen->displacement) < 0.01)))
    *motion = chosen->motion;
}

static bool is_settled(const vox_finder *finder, int32_t point) {
  return finder->frame->motions[point].status == VOX_POINT_OK && finder->standings[point].period == 0;
}

/* Lists the repeats beside a point that was settled since the last call. Each is listed once. */
static int64_t list_ties_with_donors(vox_finder *finder) {
  const vox_links *links = &finder->series->links;
  int64_t count = 0;
  while (finder->queued > 0) {
    const int32_t point = finder->queue[--finder->queued];
    for (int32_t link = links->starts[point]; link < links->starts[point + 1] && is_settled(finder, point);
         ++link) {
      vox_standing *theirs = &finder->standings[links->neighbours[link]];
      if (theirs->period == 0 || theirs->hops)
        continue;
      theirs->hops = 1;
      theirs->donor = point;
      finder->list[count++] = links->neighbours[link];
    }
  }
  return count;
}

static vox_status choose_peaks(vox_finder *finder) {
  const vox_links *links = &finder->series->links;
  vox_match_call call = {.stage = VOX_STAGE_SURVEY, .ask = ask_survey, .tell = tell_survey, .user = finder};
  for (int64_t i = 0; i < links->count; ++i) {
    const int32_t point = links->order[i];
    if (finder->doubts[point] & VOX_SEARCH_HAS_RIVALS)
      finder->list[call.end++] = point;
    else
      finder->queue[finder->queued++] = point;
  }
  for (; call.end > 0; call.end = list_ties_with_donors(finder)) {
    VOX_TRY(vox_match_in_frame(finder->frame, call));
    memcpy(finder->queue + finder->queued, finder->list, (size_t)call.end * sizeof *finder->list);
    finder->queued += call.end;
  }
  finder->queued = 0;
  return VOX_OK;
}

static void ask_check(void *user, int64_t item, void *request) {
  const vox_finder *finder = user;
  const int32_t point = finder->list[item];
  vox_warp match = {{0, 0, 0}, {{{0}}}};
  memcpy(match.displacement, finder->frame->motions[point].displacement, sizeof match.displacement);
  vox_write_subset(finder->frame, point, &match, VOX_STAGE_FIT, request);
}

static void tell_check(void *user, int64_t item, const void *request, const void *answer) {
  const vox_finder *finder = user;
  const int32_t point = finder->list[item];
  vox_motion *motion = &finder->frame->motions[point], fitted;
  vox_outcome outcome;
  vox_read_fit(finder->frame, point, request, answer, &fitted, &outcome);
  /* The spline reads further than the search did. A NaN or a hot voxel there, which spoils the score of the
   * same place, is no fault of the match. */
  if (fitted.status == VOX_POINT_NON_FINITE || fitted.score < motion->score - 0.1)
    return;
  if (fitted.status != VOX_POINT_OK)
    *motion = vox_failure(fitted.status, motion->score);
  else if (vox_distance(fitted.displacement, motion->displacement) > 0.5 * finder->frame->rules->leniency)
    *motion = vox_failure(VOX_POINT_NOT_CONVERGED, motion->score);
  else
    finder->series->outcomes[point].quality = outcome.quality;
}

static vox_status check_matches(vox_finder *finder) {
  const vox_frame *frame = finder->frame;
  const int32_t count = (int32_t)finder->series->setup->count;
  vox_match_call call = {.stage = VOX_STAGE_FIT, .ask = ask_check, .tell = tell_check, .user = finder};
  for (int32_t point = 0; point < count; ++point) {
    finder->series->outcomes[point] =
        (vox_outcome){.quality = {.evidence = INFINITY, .features = INFINITY, .contrast = NAN}};
    if (finder->doubts[point] && frame->motions[point].status == VOX_POINT_OK)
      finder->list[call.end++] = point;
  }
  VOX_TRY(vox_match_in_frame(frame, call));
  for (int32_t point = 0; point < count; ++point) {
    vox_standing *standing = &finder->standings[point];
    standing->state = frame->motions[point].status == VOX_POINT_OK ? VOX_HELD : VOX_PENDING;
    finder->held += standing->state == VOX_HELD;
    standing->disputed = finder->doubts[point];
  }
  /* The repeats that no neighbour decided have one root, and so stand or fall together. */
  vox_reject_ambiguous(finder);
  for (int32_t point = 0; point < count; ++point)
    if (finder->standings[point].state == VOX_HELD && finder->standings[point].period > 0 &&
        !vox_is_clearly_nearest(vox_distance(frame->motions[point].displacement, frame->guesses[point].along),
                                finder->standings[point].period))
      vox_reject(finder, point, VOX_POINT_AMBIGUOUS);
  vox_mark_trusted(finder);
  vox_reject_doubtful(finder);
  return VOX_OK;
}

vox_status vox_track_quadratic(const vox_frame *frame, const vox_shift *first_guesses) {
  const vox_series *series = frame->series;
  vox_finder finder;
  VOX_TRY(vox_begin_finding(&finder, frame));
  VOX_TRY(vox_search_all(frame, first_guesses, finder.doubts));
  bool any = false;
  for (int64_t i = 0; i < series->setup->count; ++i) {
    /* Only a survey can leave the masked voxels out. */
    finder.doubts[i] |= series->coverage[i] == VOX_PARTLY_COVERED ? VOX_SEARCH_HAS_RIVALS : 0;
    any |= finder.doubts[i] != 0;
  }
  if (!any)
    return VOX_OK;
  VOX_TRY(vox_need_links(frame));
  memset(finder.standings, 0, (size_t)series->setup->count * sizeof *finder.standings);
  VOX_TRY(choose_peaks(&finder));
  return check_matches(&finder);
}
