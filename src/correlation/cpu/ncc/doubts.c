#include "correlation/cpu/ncc/doubts.h"

#include <stdlib.h>

#include "correlation/cpu/ncc/scores.h"

static bool is_marked(const uint8_t *marks, int64_t index) { return marks[index >> 3] >> (index & 7) & 1; }

vox_doubts vox_doubts_start(vox_cpu_tile *tile) {
  return (vox_doubts){.tile = tile, .box = tile->job.box, .scorer = vox_scorer_of(&tile->job)};
}

/* Of the first output in a row of the present box. */
static int64_t row_index(const vox_doubts *doubts, int64_t y, int64_t z) {
  const int64_t *start = doubts->tile->job.box.start, *first = doubts->box.start, *size = doubts->box.size;
  return ((start[2] + z - first[2]) * size[1] + start[1] + y - first[1]) * size[0] + start[0] - first[0];
}

bool vox_row_is_in_doubt(const vox_doubts *doubts, int64_t y, int64_t z) {
  const int64_t first = row_index(doubts, y, z), end = first + doubts->tile->job.box.size[0];
  for (int64_t i = first; doubts->marks && i < end; i = doubts->marks[i >> 3] ? i + 1 : (i | 7) + 1)
    if (is_marked(doubts->marks, i))
      return true;
  return false;
}

static void keep_in_doubt(vox_doubts *doubts, int64_t index, const int64_t at[3]) {
  const vox_box overlap = vox_overlap_box(&doubts->scorer, at);
  const unsigned long long lot = vox_draw_lot(index, vox_volume(overlap.size), doubts->pass);
  doubts->marks[index >> 3] |= (uint8_t)(1 << (index & 7));
  doubts->tally.taps += (unsigned long long)vox_volume(overlap.size);
  doubts->tally.pick = lot > doubts->tally.pick ? lot : doubts->tally.pick;
}

/* Returns false once the run is cancelled. */
static bool store_stretch(vox_cpu_tile *tile, const double *scores, int64_t begin, int64_t end,
                          const int64_t at[3]) {
  if (begin == end)
    return true;
  const vox_box box = tile->job.box;
  tile->job.box.start[0] += begin;
  tile->job.box.size[0] = end - begin;
  vox_store_row(tile, 0, &tile->kernels->doubles, scores + begin, 1, at[1], at[2]);
  const bool goes_on = vox_count_rows(tile, 1);
  tile->job.box = box;
  return goes_on;
}

/* Stores those of the open scores that are settled. Only exact ones can be NaN. */
static bool settle(vox_doubts *doubts, const double *scores, bool are_exact, int64_t y, int64_t z) {
  const vox_box box = doubts->tile->job.box;
  const int64_t first = row_index(doubts, y, z);
  int64_t at[3] = {0, box.start[1] + y, box.start[2] + z}, begin = 0;
  for (int64_t x = 0; x < box.size[0]; ++x) {
    const int64_t index = first + x;
    const bool is_open = doubts->pass == 0 || is_marked(doubts->marks, index);
    if (is_open && (vox_is_settled(scores[x]) || (are_exact && isnan(scores[x])))) {
      doubts->marks[index >> 3] &= (uint8_t) ~(1 << (index & 7));
      continue;
    }
    at[0] = box.start[0] + x;
    if (is_open)
      keep_in_doubt(doubts, index, at);
    if (!store_stretch(doubts->tile, scores, begin, x, at))
      return false;
    begin = x + 1;
  }
  return store_stretch(doubts->tile, scores, begin, box.size[0], at) &&
         vox_progress_poll(doubts->tile->progress);
}

bool vox_take_scores(vox_doubts *doubts, double *scores, int64_t y, int64_t z) {
  bool in_doubt = doubts->pass > 0;
  for (int64_t x = 0; x < doubts->tile->job.box.size[0]; ++x)
    in_doubt |= scores[x] == VOX_DOUBTFUL;
  if (in_doubt && !doubts->marks)
    doubts->marks = calloc((size_t)vox_divide_up(vox_volume(doubts->box.size), 8), 1);
  /* Without the memory, doubts are settled at once. */
  return in_doubt && doubts->marks ? settle(doubts, scores, doubts->pass == 0, y, z)
                                   : vox_store_scores(doubts->tile, scores, in_doubt, y, z);
}

bool vox_start_pass(vox_doubts *doubts, double pass_time, double tap_time, vox_window_sums *picked) {
  const double time_left = (double)doubts->tally.taps * tap_time;
  doubts->tile->job.box = doubts->box;
  ++doubts->pass;
  if (doubts->first_time == 0)
    doubts->first_time = time_left;
  if (doubts->tile->progress->cancelled ||
      !vox_pass_repays(doubts->first_time, time_left, pass_time, doubts->pass))
    return false;
  int64_t at[3];
  vox_place_of_pick(&doubts->tally, &doubts->box, at);
  *picked =
      vox_add_window(vox_no_window_sums(), &doubts->scorer, at, vox_overlap_box(&doubts->scorer, at), false);
  doubts->tally = (vox_tally){0, 0};
  return true;
}

/* Fills a row with what is in doubt, and returns whether anything is. */
static bool load_doubts(const vox_doubts *doubts, double *row, int64_t y, int64_t z) {
  if (!vox_row_is_in_doubt(doubts, y, z))
    return false;
  const int64_t first = row_index(doubts, y, z);
  for (int64_t x = 0; x < doubts->box.size[0]; ++x)
    row[x] = is_marked(doubts->marks, first + x) ? VOX_DOUBTFUL : 0;
  return true;
}

void vox_settle_overlaps(vox_doubts *doubts, double *row, vox_faint_overlaps *faint) {
  const int64_t *size = doubts->box.size;
  doubts->tally = (vox_tally){0, 0};
  for (int64_t i = 0; i < size[1] * size[2] && !doubts->tile->progress->cancelled; ++i) {
    const int64_t y = i % size[1], z = i / size[1];
    if (!load_doubts(doubts, row, y, z))
      continue;
    vox_score_overlaps(faint, doubts->tile, row, y, z);
    settle(doubts, row, false, y, z);
  }
  doubts->pass = 1;
  doubts->first_time = 0;
}

void vox_doubts_finish(vox_doubts *doubts, double *row, vox_faint_windows *faint) {
  vox_cpu_tile *tile = doubts->tile;
  const int64_t *size = doubts->box.size;
  for (int64_t i = 0; doubts->tally.taps > 0 && i < size[1] * size[2] && !tile->progress->cancelled; ++i) {
    const int64_t y = i % size[1], z = i / size[1];
    if (!load_doubts(doubts, row, y, z))
      continue;
    if (faint)
      vox_score_faint(faint, tile, row, y, z);
    vox_score_doubtful(tile, row, y, z);
    settle(doubts, row, true, y, z);
  }
  free(doubts->marks);
}
