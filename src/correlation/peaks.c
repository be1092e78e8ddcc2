/* The best separate matches in a map of NCC's scores. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/operand.h"
#include "core/sized.h"
#include "correlation/peak_fit.h"
#include "correlation/window_score.h"

typedef struct candidate {
  double score;
  int64_t at[3];
} candidate;

typedef struct search {
  vox_scorer scorer;
  vox_view scores;
  vox_peak_params params;
  vox_progress *progress;
  candidate *candidates; /* room for twice as many as are kept */
  int64_t count, kept;
  bool dropped_some;
  /* A cell as large as the separation holds at most one match. Each has its match's number, from 1. */
  int32_t *cells;
  int64_t cell_extent[3];
} search;

/* Best first, and ties in the order of memory. */
static int by_rank(const void *first, const void *second) {
  const candidate *a = first, *b = second;
  if (a->score != b->score)
    return a->score > b->score ? -1 : 1;
  for (int axis = 2; axis >= 0; --axis)
    if (a->at[axis] != b->at[axis])
      return a->at[axis] < b->at[axis] ? -1 : 1;
  return 0;
}

/* Sets one of the 27 places around a centre, and returns whether it lies inside the extent. */
static bool neighbour(int64_t place[3], const int64_t centre[3], int which, const int64_t extent[3]) {
  bool inside = true;
  for (int axis = 0; axis < 3; ++axis, which /= 3) {
    place[axis] = centre[axis] + which % 3 - 1;
    inside &= place[axis] >= 0 && place[axis] < extent[axis];
  }
  return inside;
}

static bool is_local_maximum(const vox_view *scores, const candidate *c) {
  int64_t place[3];
  for (int which = 0; which < VOX_NEIGHBOURS; ++which)
    if (neighbour(place, c->at, (which + VOX_CENTRE - 1) % VOX_NEIGHBOURS, scores->extent) &&
        vox_view_value(scores, place[0], place[1], place[2]) > c->score)
      return false;
  return true;
}

static void keep_best(search *s) {
  qsort(s->candidates, (size_t)s->count, sizeof *s->candidates, by_rank);
  s->dropped_some |= s->count > s->kept;
  s->count = vox_min(s->count, s->kept);
}

static void list_local_maxima(search *s) {
  const int64_t *extent = s->scores.extent;
  double least = s->params.min_score;
  s->count = 0;
  s->dropped_some = false;
  for (int64_t z = 0; z < extent[2]; ++z)
    for (int64_t y = 0; y < extent[1] && vox_progress_poll(s->progress); ++y)
      for (int64_t x = 0; x < extent[0]; ++x) {
        const candidate c = {vox_view_value(&s->scores, x, y, z), {x, y, z}};
        if (!(c.score > least) || c.score == 0 || !is_local_maximum(&s->scores, &c))
          continue;
        s->candidates[s->count++] = c;
        if (s->count == 2 * s->kept) {
          keep_best(s);
          least = s->candidates[s->count - 1].score;
        }
      }
  keep_best(s);
}

static int32_t *cell_at(const search *s, const int64_t cell[3]) {
  return s->cells + (cell[2] * s->cell_extent[1] + cell[1]) * s->cell_extent[0] + cell[0];
}

static bool is_separate(const search *s, const int64_t at[3], const int64_t cell[3]) {
  int64_t place[3];
  for (int which = 0; which < VOX_NEIGHBOURS; ++which) {
    const int32_t match = neighbour(place, cell, which, s->cell_extent) ? *cell_at(s, place) : 0;
    bool near = match != 0;
    for (int axis = 0; axis < 3 && near; ++axis)
      near = imaxabs(s->candidates[match - 1].at[axis] - at[axis]) < s->params.separation[axis];
    if (near)
      return false;
  }
  return true;
}

/* Moves the matches to the front of the candidates, with their direct scores. */
static void pick_separate(search *s) {
  int64_t matches = 0;
  for (int64_t i = 0; i < s->count && matches < s->params.max_count && vox_progress_poll(s->progress); ++i) {
    candidate c = s->candidates[i];
    int64_t cell[3];
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = c.at[axis] / s->params.separation[axis];
    if (!is_separate(s, c.at, cell))
      continue;
    c.score = vox_score_window(&s->scorer, c.at);
    if (c.score > s->params.min_score && c.score != 0) {
      s->candidates[matches++] = c;
      *cell_at(s, cell) = (int32_t)matches;
    }
  }
  s->count = matches;
}

static vox_peak refine(const search *s, const candidate *match) {
  double scores[VOX_NEIGHBOURS], offset[3];
  int64_t place[3];
  for (int which = 0; which < VOX_NEIGHBOURS; ++which) {
    const bool known = vox_fit_reads(which) && neighbour(place, match->at, which, s->scores.extent);
    scores[which] = known ? vox_score_window(&s->scorer, place) : NAN;
    if (scores[which] == 0) /* flat, or too small an overlap: no part of the peak's slope */
      scores[which] = NAN;
  }
  vox_fit_peak(scores, offset);
  vox_peak peak = {.score = match->score};
  for (int axis = 0; axis < 3; ++axis) {
    peak.index[axis] = match->at[axis];
    peak.position[axis] = (double)match->at[axis] + offset[axis];
  }
  return peak;
}

/* Tries again with more candidates while too many of them crowd each other. */
static vox_status find(search *s, vox_peak *peaks, int64_t *count) {
  for (s->kept = 1024 + 4 * s->params.max_count;; s->kept *= 16) {
    s->candidates = malloc((size_t)(2 * s->kept) * sizeof *s->candidates);
    s->cells = calloc((size_t)vox_volume(s->cell_extent), sizeof *s->cells);
    const bool allocated = s->candidates && s->cells;
    if (allocated) {
      list_local_maxima(s);
      pick_separate(s);
    }
    const bool complete =
        allocated && (s->count == s->params.max_count || !s->dropped_some || s->progress->cancelled);
    if (complete) {
      keep_best(s);
      s->progress->total = s->count;
      for (*count = 0; *count < s->count && vox_progress_add(s->progress, *count > 0); ++*count)
        peaks[*count] = refine(s, &s->candidates[*count]);
    }
    free(s->candidates);
    free(s->cells);
    if (complete || !allocated)
      return complete ? vox_progress_end(s->progress)
                      : VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the peaks");
  }
}

static vox_status read_params(search *s, const vox_plan *plan, const vox_peak_params *params) {
  VOX_TRY(vox_sized_read(&s->params, sizeof s->params, params, "the parameter struct"));
  if (s->params.max_count < 1 || s->params.max_count > VOX_MAX_PEAKS)
    return VOX_REFUSE("%" PRId64 " peaks were asked for; give 1 to %d", s->params.max_count, VOX_MAX_PEAKS);
  if (isnan(s->params.min_score))
    return VOX_REFUSE("the least score is NaN");
  for (int axis = 0; axis < 3; ++axis) {
    int64_t *separation = &s->params.separation[axis];
    if (*separation < 0)
      return VOX_REFUSE("the separation along %c is negative", vox_axis_name(axis));
    if (*separation == 0)
      *separation = vox_divide_up(vox_window_width(&plan->window, axis), 2);
    s->cell_extent[axis] = (plan->output_extent[axis] - 1) / *separation + 1;
  }
  return VOX_OK;
}

vox_status vox_find_peaks(const vox_plan *plan, const vox_view *input, const vox_view *scores,
                          const vox_peak_params *params, vox_peak *peaks, int64_t *count) {
  if (!plan || !peaks || !count)
    return VOX_REFUSE("the plan, the peaks or the count is null");
  *count = 0;
  if (!vox_is_ncc(plan))
    return VOX_REFUSE("peaks need a plan from vox_plan_ncc");
  search s = {0};
  vox_job whole = {.plan = plan, .inputs[1] = plan->own_input};
  VOX_TRY(read_params(&s, plan, params));
  VOX_TRY(vox_read_whole_view(&whole.inputs[0], input, "the input"));
  VOX_TRY(vox_read_whole_view(&s.scores, scores, "the map of scores"));
  if (memcmp(whole.inputs[0].extent, plan->extent, sizeof plan->extent) != 0 ||
      memcmp(s.scores.extent, plan->output_extent, sizeof plan->extent) != 0)
    return VOX_REFUSE("the input or the map of scores has another extent than the plan is for");
  if (!vox_type_is_real(s.scores.type))
    return VOX_REFUSE("peaks need scores of float32 or float64, not %s", vox_type_name(s.scores.type));
  if ((vox_further_inputs(plan) > 0) != (s.params.mask != NULL) || (s.params.mask && plan->max_overlap == 0))
    return VOX_REFUSE(
        "peaks take a mask exactly if the plan takes one as an input, and the plan then needs max_overlap");
  if (s.params.mask)
    VOX_TRY(vox_read_mask(&whole.inputs[1], s.params.mask, plan->extent, "the mask", "the image"));
  s.scorer = vox_scorer_of(&whole);
  s.scorer.least_overlap = vox_correlation_of(plan)->least_peak_overlap;
  vox_run_options options;
  vox_progress progress;
  s.progress = &progress;
  VOX_TRY(vox_read_cpu_options(&options, s.params.options, plan->context));
  VOX_TRY(vox_progress_begin(&progress, &options, 1));
  return find(&s, peaks, count);
}
