#include "track/find/verdicts.h"

#include <string.h>

/* The share of a point's subset that is its own, were all the points as close as these. */
static float novelty(const vox_finder *finder, int32_t point, int32_t neighbour) {
  const float apart = fminf(vox_separation(finder, point, neighbour) / 2, 1);
  return apart * apart * (finder->frame->rules->axes == 3 ? apart : 1);
}

/* Lists the matches of too little evidence that a chain of agreement joins to this one, and weighs them
 * together. */
static void weigh_group(vox_finder *finder, int32_t first) {
  const vox_links *links = &finder->series->links;
  const vox_outcome *outcomes = finder->series->outcomes;
  float most = outcomes[first].evidence, added = 0;
  int64_t count = 1;
  finder->list[0] = first;
  finder->standings[first].listed = true;
  for (int64_t i = 0; i < count; ++i) {
    const int32_t point = finder->list[i];
    for (int32_t link = links->starts[point]; link < links->starts[point + 1]; ++link) {
      const int32_t other = links->neighbours[link];
      vox_standing *theirs = &finder->standings[other];
      if (theirs->state != VOX_HELD || theirs->listed || vox_disagreement_of(finder, point, other) > 1)
        continue;
      most = fmaxf(most, outcomes[other].evidence);
      if (outcomes[other].evidence >= VOX_ENOUGH_EVIDENCE)
        continue;
      added += novelty(finder, point, other) * outcomes[other].evidence;
      theirs->listed = true;
      finder->list[count++] = other;
    }
  }
  for (int64_t i = 0; i < count; ++i)
    finder->standings[finder->list[i]].trusted = most + added >= VOX_ENOUGH_EVIDENCE;
}

int64_t vox_mark_trusted(vox_finder *finder) {
  const int32_t count = (int32_t)finder->series->setup->count;
  int64_t trusted = 0;
  bool weighed = false;
  for (int32_t point = 0; point < count; ++point) {
    vox_standing *standing = &finder->standings[point];
    if (standing->state != VOX_HELD || finder->series->outcomes[point].evidence >= VOX_ENOUGH_EVIDENCE) {
      standing->trusted = standing->state == VOX_HELD;
    } else if (!standing->listed) {
      weigh_group(finder, point);
      weighed = true;
    }
    trusted += standing->trusted;
  }
  for (int32_t point = 0; weighed && point < count; ++point)
    finder->standings[point].listed = false;
  return trusted;
}

static bool is_contradicted(const vox_finder *finder, int32_t point) {
  const vox_series *series = finder->series;
  for (int32_t link = series->links.starts[point]; link < series->links.starts[point + 1]; ++link) {
    const int32_t other = series->links.neighbours[link];
    if (finder->standings[other].trusted && vox_separation(finder, point, other) <= 1 &&
        vox_disagreement_of(finder, other, point) > 2 &&
        !vox_is_clearly_better(vox_cost_of(finder, point), vox_cost_of(finder, other)) &&
        vox_mask_joins(&series->setup->mask, series->points[point].position, series->points[other].position))
      return true;
  }
  return false;
}

void vox_reject_doubtful(vox_finder *finder) {
  int64_t contradicted = 0;
  vox_mark_trusted(finder);
  for (int32_t point = 0; point < finder->series->setup->count; ++point) {
    const vox_standing *standing = &finder->standings[point];
    if (standing->state == VOX_HELD && !standing->trusted)
      vox_reject(finder, point, VOX_POINT_WEAK);
    else if (standing->state == VOX_HELD && standing->disputed && is_contradicted(finder, point))
      finder->list[contradicted++] = point;
  }
  for (int64_t i = 0; i < contradicted; ++i)
    vox_reject(finder, finder->list[i], VOX_POINT_INCONSISTENT);
}

void vox_reject_ambiguous(vox_finder *finder) {
  const int32_t count = (int32_t)finder->series->setup->count;
  int32_t *votes = memset(finder->list, 0, (size_t)count * sizeof *finder->list);
  for (int32_t point = 0; point < count; ++point) {
    const vox_standing *standing = &finder->standings[point];
    if (standing->state != VOX_HELD || standing->period == 0)
      continue;
    const double moved =
        vox_distance(finder->frame->motions[point].displacement, finder->frame->guesses[point].along);
    votes[standing->root] += vox_is_clearly_nearest(moved, standing->period) ? 1 : -1;
  }
  for (int32_t point = 0; point < count; ++point) {
    const vox_standing *standing = &finder->standings[point];
    if (standing->state == VOX_HELD && standing->period > 0 && votes[standing->root] <= 0)
      vox_reject(finder, point, VOX_POINT_AMBIGUOUS);
  }
}
