#include "track/find/peaks.h"

#include <string.h>

typedef struct score_map {
  const vox_match_rules *rules;
  const float *scores;
  vox_search search;
} score_map;

static void place_of(const score_map *map, int window, int place[3]) {
  const int *count = map->search.count;
  place[0] = window % count[0];
  place[1] = window / count[0] % count[1];
  place[2] = window / count[0] / count[1];
}

/* Neighbours beyond the survey are NaN. Returns whether none is. */
static bool read_neighbours(const score_map *map, const int place[3], double scores[VOX_MOST_NEIGHBOURS]) {
  const int axes = map->rules->axes, *count = map->search.count;
  bool surrounded = true;
  for (int n = 0; n < vox_neighbour_count(axes); ++n) {
    int window = 0;
    bool inside = true;
    for (int a = 2; a >= 0; --a) {
      const int at = place[a] + vox_neighbour_step(n, a, axes);
      inside = inside && vox_fits(at, 1, count[a]);
      window = window * count[a] + at;
    }
    scores[n] = inside ? fmin(map->scores[window], 1) + map->scores[window] * 0 : NAN;
    surrounded = surrounded && !isnan(scores[n]);
  }
  return surrounded;
}

/* Of equal neighbours, the first. */
static bool is_summit(const score_map *map, int window) {
  const int middle = vox_neighbour_count(map->rules->axes) / 2;
  int place[3];
  double scores[VOX_MOST_NEIGHBOURS];
  if (place_of(map, window, place),
      place[0] + 1 < map->search.count[0] && map->scores[window + 1] > map->scores[window])
    return false;
  read_neighbours(map, place, scores);
  for (int n = 0; n <= 2 * middle; ++n)
    if (scores[n] > scores[middle] || (n < middle && scores[n] == scores[middle]))
      return false;
  return true;
}

static int squared_reach(const score_map *map, int window) {
  int place[3], sum = 0;
  place_of(map, window, place);
  for (int a = 0; a < 3; ++a)
    sum += (place[a] - map->rules->search[a]) * (place[a] - map->rules->search[a]);
  return sum;
}

static int list_summits(const score_map *map, int windows[VOX_MOST_PEAKS]) {
  const int all = vox_survey_windows(map->rules);
  float best = -2;
  for (int window = 0; window < all; ++window)
    if (map->scores[window] > best)
      best = map->scores[windows[0] = window];
  int count = best > -2;
  for (int window = 0; window < all && vox_minds_rivals(map->rules, best); ++window) {
    if (!(map->scores[window] >= VOX_RIVAL_SHARE * best) || window == windows[0] || !is_summit(map, window))
      continue;
    int at = count;
    count += count < VOX_MOST_PEAKS;
    for (; at > 1 && squared_reach(map, windows[at - 1]) > squared_reach(map, window); --at)
      if (at < VOX_MOST_PEAKS)
        windows[at] = windows[at - 1];
    if (at < VOX_MOST_PEAKS)
      windows[at] = window;
  }
  return count;
}

int vox_list_peaks(const vox_frame *frame, int32_t point, const vox_subset_request *request,
                   const vox_survey_answer *answer, vox_survey_peak peaks[VOX_MOST_PEAKS]) {
  const vox_match_rules *rules = frame->rules;
  score_map map = {.rules = rules, .scores = (const float *)(answer + 1)};
  for (int a = 0; a < 3; ++a) {
    map.search.first[a] = -rules->search[a];
    map.search.count[a] = vox_most_windows(rules, a);
  }
  int windows[VOX_MOST_PEAKS] = {0};
  const int count = answer->status == VOX_POINT_OK ? list_summits(&map, windows) : 0;
  for (int i = 0; i < count; ++i) {
    vox_survey_peak *peak = &peaks[i];
    int place[3];
    double scores[VOX_MOST_NEIGHBOURS], offset[3];
    place_of(&map, windows[i], place);
    const bool surrounded = read_neighbours(&map, place, scores);
    peak->motion = vox_conclude_search(rules, &map.search, place, scores, surrounded).motion;
    const bool found = peak->motion.status == VOX_POINT_OK;
    peak->height = found && peak->motion.score > 0 ? vox_shape_of_peak(scores, rules->axes).height
                                                   : (float)peak->motion.score;
    for (int a = 0; a < 3; ++a)
      offset[a] = found ? peak->motion.displacement[a] : place[a] - rules->search[a];
    vox_read_window(frame, point, request, offset, peak->displacement);
    if (found)
      memcpy(peak->motion.displacement, peak->displacement, sizeof peak->displacement);
  }
  if (count == 0)
    peaks[0] = (vox_survey_peak){
        vox_failure(answer->status ? answer->status : VOX_POINT_OUTSIDE, NAN), {0, 0, 0}, NAN};
  return (int)vox_max(count, 1);
}
