#include "track/find/looks.h"

#include <string.h>

#include "track/find/peaks.h"
#include "track/passes.h"

enum { FAR_SEARCHES_2D = 6, FAR_SEARCHES_3D = 1 };

static vox_candidate *candidate_of(const vox_finder *finder, int64_t look, int rank) {
  return &finder->candidates[(int64_t)rank * VOX_MOST_LOOKS + look];
}

/* The quick search serves a whole subset whose corners the warp hardly moves. */
static bool needs_survey(const vox_finder *finder, const vox_look *look) {
  const vox_match_rules *rules = finder->frame->rules;
  const vox_gradient *seen = &vox_last_seen_of(finder->series, look->point)->gradient;
  bool warped = false;
  for (int a = 0; a < 3; ++a) {
    float corner = 0;
    for (int j = 0; j < 3; ++j)
      corner += fabsf(look->prior.gradient.at[a][j] - seen->at[a][j]) * (float)rules->radius[j];
    warped = warped || corner > 1;
  }
  return warped || finder->series->coverage[look->point] == VOX_PARTLY_COVERED;
}

static void ask_search(void *user, int64_t item, void *asked) {
  const vox_finder *finder = user;
  const vox_look *look = &finder->looks[item];
  vox_search_request *request = asked;
  vox_write_search(finder->frame, look->point, look->prior.displacement, request);
  if (look->surveyed)
    request->source = VOX_NO_SOURCE;
}

static void end_glance(const vox_look *look, vox_motion *peak, bool has_rivals) {
  if (look->kind == VOX_LOOK_GLANCE && peak->status == VOX_POINT_OK && (has_rivals || peak->score < 0.8))
    *peak = vox_failure(VOX_POINT_WEAK, peak->score);
}

static void tell_search(void *user, int64_t item, const void *request, const void *told) {
  (void)request;
  const vox_finder *finder = user;
  const vox_search_answer *answer = told;
  vox_look *look = &finder->looks[item];
  vox_motion *motion = &candidate_of(finder, item, 0)->motion;
  *motion = answer->motion;
  for (int a = 0; a < 3; ++a)
    motion->displacement[a] += vox_last_seen_of(finder->series, look->point)->displacement[a];
  look->candidates = 1;
  look->surveyed = answer->has_rivals && look->kind != VOX_LOOK_GLANCE;
  end_glance(look, motion, answer->has_rivals);
}

static void ask_survey(void *user, int64_t item, void *request) {
  const vox_finder *finder = user;
  vox_look *look = &finder->looks[finder->fitted[item]];
  const vox_point_status status =
      vox_write_subset(finder->frame, look->point, &look->prior, VOX_STAGE_SURVEY, request);
  if (look->candidates == 0)
    candidate_of(finder, finder->fitted[item], 0)->motion = vox_failure(status, NAN);
}

static void tell_survey(void *user, int64_t item, const void *request, const void *answer) {
  const vox_finder *finder = user;
  vox_look *look = &finder->looks[finder->fitted[item]];
  vox_survey_peak peaks[VOX_MOST_PEAKS];
  const int count = vox_list_peaks(finder->frame, look->point, request, answer, peaks);
  /* With no rival after all, the search's own result is the more exact. */
  if (count == 1 && look->candidates == 1)
    return;
  look->candidates = look->kind == VOX_LOOK_GLANCE ? 1 : count;
  end_glance(look, &peaks[0].motion, count > 1);
  for (int rank = 0; rank < look->candidates; ++rank)
    candidate_of(finder, finder->fitted[item], rank)->motion = peaks[rank].motion;
}

static void ask_fit(void *user, int64_t item, void *request) {
  const vox_finder *finder = user;
  const vox_look *look = &finder->looks[finder->fitted[item] % VOX_MOST_LOOKS];
  vox_motion *motion = &finder->candidates[finder->fitted[item]].motion;
  vox_warp start = look->prior;
  memcpy(start.displacement, motion->displacement, sizeof start.displacement);
  motion->status = vox_write_subset(finder->frame, look->point, &start, VOX_STAGE_FIT, request);
}

static void tell_fit(void *user, int64_t item, const void *request, const void *answer) {
  const vox_finder *finder = user;
  const vox_look *look = &finder->looks[finder->fitted[item] % VOX_MOST_LOOKS];
  vox_candidate *candidate = &finder->candidates[finder->fitted[item]];
  const double peak = candidate->motion.score;
  vox_read_fit(finder->frame, look->point, request, answer, &candidate->motion, &candidate->outcome);
  if (isnan(candidate->motion.score))
    candidate->motion.score = peak;
}

static vox_status find_candidates(vox_finder *finder) {
  const vox_frame *frame = finder->frame;
  vox_match_call call = {.stage = VOX_STAGE_SEARCH, .ask = ask_search, .tell = tell_search, .user = finder};
  for (int i = 0; i < finder->look_count; ++i)
    call.end = finder->looks[i].surveyed ? call.end : i + 1;
  VOX_TRY(vox_match_in_frame(frame, call));

  call = (vox_match_call){.stage = VOX_STAGE_SURVEY, .ask = ask_survey, .tell = tell_survey, .user = finder};
  for (int i = 0; i < finder->look_count; ++i)
    if (finder->looks[i].surveyed)
      finder->fitted[call.end++] = i;
  VOX_TRY(vox_match_in_frame(frame, call));

  call = (vox_match_call){.stage = VOX_STAGE_FIT, .ask = ask_fit, .tell = tell_fit, .user = finder};
  for (int i = 0; i < finder->look_count; ++i) {
    finder->looks[i].candidates = (int)vox_max(finder->looks[i].candidates, 1);
    for (int rank = 0; rank < finder->looks[i].candidates; ++rank)
      if (candidate_of(finder, i, rank)->motion.status == VOX_POINT_OK)
        finder->fitted[call.end++] = rank * VOX_MOST_LOOKS + i;
  }
  return vox_match_in_frame(frame, call);
}

/* Noise, and the place between voxels, change what a match leaves unexplained by less than this. */
static bool scores_alike(double score, double best) { return 1 - score <= 2.5 * (1 - best) + 5e-4; }

static bool is_rival(const vox_candidate *candidate, const vox_candidate *best) {
  return candidate->motion.status == VOX_POINT_OK &&
         scores_alike(candidate->motion.score, best->motion.score) &&
         candidate->outcome.quality.evidence > fminf(best->outcome.quality.evidence / 4, VOX_ENOUGH_EVIDENCE);
}

typedef struct choice {
  const vox_candidate *match; /* or NULL */
  const vox_motion *failure;  /* the one that scores best */
  float period;
} choice;

/* The candidates are in the finder's list of those that were fitted. */
static choice choose(const vox_finder *finder, int count, const double prior[3]) {
  const vox_candidate *best = NULL;
  choice chosen = {NULL, &finder->candidates[finder->fitted[0]].motion, 0};
  for (int i = 0; i < count; ++i) {
    const vox_candidate *candidate = &finder->candidates[finder->fitted[i]];
    if (candidate->motion.status == VOX_POINT_OK && (!best || candidate->motion.score > best->motion.score))
      best = candidate;
    if (candidate->motion.score > chosen.failure->score)
      chosen.failure = &candidate->motion;
  }
  if (!best || !scores_alike(best->motion.score, fmax(chosen.failure->score, best->motion.score)))
    return chosen;
  chosen.match = best;
  for (int i = 0; i < count; ++i) {
    const vox_candidate *candidate = &finder->candidates[finder->fitted[i]];
    if (is_rival(candidate, best) && vox_distance(candidate->motion.displacement, prior) <
                                         vox_distance(chosen.match->motion.displacement, prior))
      chosen.match = candidate;
  }
  for (int i = 0; i < count; ++i) {
    const vox_candidate *candidate = &finder->candidates[finder->fitted[i]];
    const float apart =
        (float)vox_distance(candidate->motion.displacement, chosen.match->motion.displacement);
    if (is_rival(candidate, best) && apart > 1 && (chosen.period == 0 || apart < chosen.period))
      chosen.period = apart;
  }
  return chosen;
}

/* Among the candidates of some looks at one point. */
static void decide(vox_finder *finder, int first, int end, const double prior[3]) {
  const int32_t point = finder->looks[first].point;
  vox_standing *standing = &finder->standings[point];
  int count = 0;
  for (int i = first; i < end; ++i)
    for (int rank = 0; rank < finder->looks[i].candidates; ++rank)
      finder->fitted[count++] = rank * VOX_MOST_LOOKS + i;
  choice chosen = choose(finder, count, prior);
  if (!chosen.match) {
    vox_note_failure(finder, point, chosen.failure);
    return;
  }
  if (finder->looks[first].kind == VOX_LOOK_FROM_NEIGHBOUR &&
      vox_is_clearly_nearest(vox_distance(chosen.match->motion.displacement, prior), chosen.period))
    chosen.period = 0;
  const float cost = vox_match_cost(&chosen.match->motion, &chosen.match->outcome, chosen.period);
  if (standing->state == VOX_HELD &&
      (chosen.period > 0 || !vox_is_clearly_better(cost, vox_cost_of(finder, point))))
    return;
  finder->frame->motions[point] = chosen.match->motion;
  finder->series->outcomes[point] = chosen.match->outcome;
  standing->period = chosen.period;
  standing->is_far = finder->looks[first].kind == VOX_LOOK_FROM_LANDMARK;
  finder->held -= standing->is_far && standing->state == VOX_HELD;
  standing->trusted = standing->trusted && !standing->is_far;
  if (chosen.period > 0 || standing->is_far)
    standing->state = VOX_PROPOSED;
  else
    vox_hold(finder, point, point, 0);
}

vox_status vox_finish_looks(vox_finder *finder) {
  VOX_TRY(find_candidates(finder));
  for (int i = 0; i < finder->look_count; ++i)
    decide(finder, i, i + 1, finder->looks[i].prior.displacement);
  finder->look_count = 0;
  return VOX_OK;
}

vox_status vox_add_look(vox_finder *finder, int32_t point, const vox_warp *prior, vox_look_kind kind) {
  if (finder->look_count == VOX_MOST_LOOKS)
    VOX_TRY(vox_finish_looks(finder));
  vox_look *look = &finder->looks[finder->look_count++];
  *look = (vox_look){.point = point, .kind = kind, .prior = *prior};
  look->surveyed = needs_survey(finder, look);
  return VOX_OK;
}

vox_status vox_finish_rival_looks(vox_finder *finder) {
  VOX_TRY(find_candidates(finder));
  decide(finder, 0, finder->look_count, finder->frame->guesses[finder->looks[0].point].along);
  finder->look_count = 0;
  return VOX_OK;
}

vox_status vox_look_far(vox_finder *finder, int32_t point) {
  const vox_match_rules *rules = finder->frame->rules;
  const int reach = rules->axes == 2 ? FAR_SEARCHES_2D : FAR_SEARCHES_3D, side = 2 * reach + 1;
  const double *guess = finder->frame->guesses[point].along;
  vox_warp prior = {.gradient = finder->series->outcomes[point].gradient};
  for (int i = 0; i < (rules->axes == 2 ? side * side : side * side * side); ++i) {
    /* A peak on a search's rim does not count, so the searches overlap. */
    for (int a = 0, digits = i; a < 3; ++a, digits /= side)
      prior.displacement[a] =
          guess[a] + (a < rules->axes ? (digits % side - reach) * (2 * rules->search[a] - 1) : 0);
    VOX_TRY(vox_add_look(finder, point, &prior, VOX_LOOK_PLAIN));
  }
  return vox_finish_rival_looks(finder);
}
