#include "track/find/landmarks.h"

#include <stdlib.h>

#include "track/find/looks.h"
#include "track/find/probes.h"
#include "track/find/repeats.h"

enum {
  MOST_SIZES = 5,
  USUAL_VOXELS = 1 << 19, /* a larger texture is made only where the smaller ones find nothing */
  MOST_VOXELS = 1 << 21,
  MOST_PROBES = 512, /* in a round; fewer where there are many spots to compare them with */
  SPOTS_FOR_MOST_PROBES = 4000,
  FITTED_PROBES = 12,
  FRUITLESS_ROUNDS = 30, /* if every point is sought; else in proportion */
  FEWEST_FRUITLESS_ROUNDS = 6
};

/* The images at one size, and a matcher that fits subsets between them. */
typedef struct size {
  int factor[3];
  int64_t voxels;
  vox_texture textures[2];
  vox_catalogue catalogue;
  vox_track_setup setup;
  vox_matcher *matcher;
} size;

struct vox_landmarks {
  int source;
  size sizes[MOST_SIZES]; /* the largest first */
  int size_count, rounds, fruitless_rounds;
  int64_t fewest_sought;
  uint64_t random;
  const size *in_hand;
  vox_probe probes[MOST_PROBES];
  vox_subset_request requests[FITTED_PROBES][2];
  vox_fit_answer answers[FITTED_PROBES][2];
};

static int fitted_radius(int axes) { return axes == 2 ? 11 : 5; }

/* An axis is halved while it keeps room for a few subsets. A turn survives only if all are halved alike. */
static void list_sizes(vox_landmarks *all, const vox_match_rules *rules) {
  const int shortest = 4 * fitted_radius(rules->axes);
  size next = {.factor = {1, 1, 1}, .voxels = vox_level_voxels(rules)};
  for (int a = 0; a < rules->axes; ++a)
    if (rules->extent[a] < 2 * fitted_radius(rules->axes) + 5)
      return;
  for (int halved = rules->axes; halved > 0 && all->size_count < MOST_SIZES;) {
    const bool is_large = next.voxels > USUAL_VOXELS;
    if (next.voxels <= MOST_VOXELS)
      all->sizes[all->size_count++] = next;
    halved = 0;
    next.voxels = 1;
    for (int a = 0; a < rules->axes; ++a) {
      const bool halves = rules->extent[a] / next.factor[a] >= 2 * shortest;
      halved += halves;
      next.factor[a] *= 1 + halves;
      next.voxels *= rules->extent[a] / next.factor[a];
    }
    halved = halved == rules->axes || is_large ? halved : 0;
  }
}

static vox_status prepare(size *images, const vox_frame *frame, int source) {
  const vox_track_setup *setup = frame->series->setup;
  for (int i = 0; i < 2; ++i)
    VOX_TRY(vox_make_texture(&images->textures[i], setup, frame->matcher, i ? frame->slot : source,
                             images->factor));
  VOX_TRY(vox_make_catalogue(&images->catalogue, &images->textures[1], setup, frame->progress));
  const int axes = frame->rules->axes, radius = fitted_radius(axes), *extent = images->textures[0].extent;
  images->setup = (vox_track_setup){.context = setup->context,
                                    .params.images_persist = 1,
                                    .levels = 1,
                                    .threads = setup->threads,
                                    .rules = {{.method = VOX_TRACK_REFINED,
                                               .axes = axes,
                                               .extent = {extent[0], extent[1], extent[2]},
                                               .radius = {radius, radius, axes == 3 ? radius : 0},
                                               .min_score = 0.75,
                                               .leniency = 10}}};
  VOX_TRY(vox_cpu_matcher(&images->setup, &images->matcher));
  for (int i = 0; i < 2; ++i) {
    const vox_view view =
        vox_dense_view(images->textures[i].voxels, VOX_FLOAT32, extent[0], extent[1], extent[2]);
    VOX_TRY(images->matcher->load(images->matcher, i, &view));
  }
  return VOX_OK;
}

/* From -1 to 1. */
static float draw(vox_landmarks *all) {
  all->random = all->random * 6364136223846793005U + 1442695040888963407U;
  return (float)(all->random >> 40) * 0x1p-23F - 1;
}

static vox_gradient draw_turn(vox_landmarks *all, int axes, float most) {
  vox_gradient turn = {{{0}}};
  for (int axis = axes == 3 ? 0 : 2; axis < 3; ++axis) {
    const vox_gradient more = vox_turn(axis, most * draw(all));
    turn = vox_chain_gradients(&turn, &more);
  }
  return turn;
}

/* Small stretches are the commonest, and so are those along the image's axes. */
static vox_gradient draw_motion(vox_landmarks *all, int axes) {
  const float spread = fminf(0.8F + 0.7F * draw(all), 1);
  const vox_gradient onto_axes = draw_turn(all, axes, draw(all) > 0 ? 1.57F : 0),
                     back = vox_undo_gradient(&onto_axes);
  vox_gradient motion = {{{0}}};
  for (int a = 0; a < axes; ++a)
    motion.at[a][a] = expf((axes == 2 ? 0.55F : 0.45F) * spread * sinf(1.2F * draw(all))) - 1;
  motion = vox_chain_gradients(&onto_axes, &motion);
  motion = vox_chain_gradients(&motion, &back);
  const vox_gradient turn = draw_turn(all, axes, axes == 3 ? 0.28F : 0);
  return vox_chain_gradients(&motion, &turn);
}

static void place_in_source(const vox_finder *finder, int32_t point, double position[3]) {
  for (int a = 0; a < 3; ++a)
    position[a] =
        finder->series->points[point].position[a] + vox_last_seen_of(finder->series, point)->displacement[a];
}

/* Climbs to a spot from a place near the point. Returns false if it leaves no room for a subset. */
static bool make_probe(vox_landmarks *all, const vox_finder *finder, int32_t point, float scatter,
                       vox_probe *probe) {
  const vox_texture *texture = &all->in_hand->textures[0];
  const int axes = finder->frame->rules->axes == 3 ? 3 : 2, rim = fitted_radius(axes) + 1;
  double position[3];
  int voxel[3] = {0, 0, 0};
  place_in_source(finder, point, position);
  for (int a = 0; a < axes; ++a) {
    const double place = (position[a] - texture->origin[a]) / texture->factor[a];
    voxel[a] = vox_nearest_voxel(fmax(rim, fmin(place, texture->extent[a] - 1 - rim)) + scatter * draw(all));
  }
  *probe = (vox_probe){.point = point, .bright = draw(all) > 0, .guess = draw_motion(all, axes)};
  do {
    for (int a = 0; a < axes; ++a)
      if (!vox_fits(voxel[a] - rim, 2 * rim + 1, texture->extent[a]))
        return false;
  } while (vox_climb(texture, voxel, probe->bright ? 1 : -1));
  vox_place_spot(texture, voxel, probe->spot.place);
  /* In a series, half of the probes start from the warp that the point last had. */
  if (!finder->series->last_seen && draw(all) > 0) {
    const vox_warp last = vox_guessed_warp(finder->frame, point);
    probe->guess = vox_chain_gradients(&last.gradient, &probe->guess);
  }
  return true;
}

/* A right match is high, and stands above the next. */
static int likeliest_first(const void *one, const void *other) {
  const vox_probe *a = one, *b = other;
  const float first = 2 * a->scores[0] - a->scores[1], second = 2 * b->scores[0] - b->scores[1];
  return first != second ? (first < second) - (first > second) : a->point - b->point;
}

static void ask_fit(void *user, int64_t item, void *asked) {
  vox_landmarks *all = user;
  const vox_probe *probe = &all->probes[item / 2];
  const int rank = (int)(item % 2);
  vox_subset_request *request = &all->requests[item / 2][rank];
  *request = (vox_subset_request){.source = VOX_NO_SOURCE};
  all->answers[item / 2][rank].status = VOX_POINT_WEAK;
  if (probe->matches[rank] >= 0 && probe->scores[rank] > probe->scores[0] - 0.1F) {
    const vox_gradient gradient = vox_probed_gradient(probe, &all->in_hand->catalogue, rank);
    const float *from = probe->spot.place, *to = all->in_hand->catalogue.spots[probe->matches[rank]].place;
    vox_place_subset(all->in_hand->setup.rules, (const double[]){from[0], from[1], from[2]},
                     (const double[]){to[0] - from[0], to[1] - from[1], to[2] - from[2]}, &gradient,
                     VOX_STAGE_FIT, 0, request);
  }
  *(vox_subset_request *)asked = *request;
}

static void tell_fit(void *user, int64_t item, const void *request, const void *answer) {
  (void)request;
  ((vox_landmarks *)user)->answers[item / 2][item % 2] = *(const vox_fit_answer *)answer;
}

/* Carries a fit from the small images to its probe's point. */
static vox_warp warp_of(const vox_landmarks *all, const vox_finder *finder, int index) {
  const vox_probe *probe = &all->probes[index];
  const vox_fit_answer *fit = &all->answers[index][0];
  const vox_texture *texture = &all->in_hand->textures[0];
  const vox_last_seen *seen = vox_last_seen_of(finder->series, probe->point);
  double position[3];
  vox_warp warp;
  place_in_source(finder, probe->point, position);
  for (int a = 0; a < 3; ++a) {
    warp.displacement[a] = seen->displacement[a] +
                           texture->factor[a] * ((double)all->requests[index][0].whole[a] + fit->rest[a]);
    for (int j = 0; j < 3; ++j) {
      warp.gradient.at[a][j] = fit->gradient[a][j] * (float)texture->factor[a] / (float)texture->factor[j];
      warp.displacement[a] += warp.gradient.at[a][j] * (position[j] - texture->origin[j] -
                                                        texture->factor[j] * (double)probe->spot.place[j]);
    }
  }
  warp.gradient = vox_chain_gradients(&seen->gradient, &warp.gradient);
  return warp;
}

static vox_status run_round(vox_landmarks *all, vox_finder *finder, int64_t sought) {
  const size *images = all->in_hand;
  const vox_frame *frame = finder->frame;
  const int64_t wanted =
      MOST_PROBES * SPOTS_FOR_MOST_PROBES / vox_max(images->catalogue.first[2], SPOTS_FOR_MOST_PROBES);
  /* Few points have few spots beside them. */
  const float scatter = (float)fitted_radius(frame->rules->axes) * (sought < 32 ? 1.5F : 0.5F);
  int count = 0;
  for (int64_t tries = 0; tries < 4 * MOST_PROBES && count < vox_max(wanted, MOST_PROBES / 8); ++tries) {
    const int32_t point = finder->list[(int64_t)((draw(all) + 1.0) / 2 * (double)sought)];
    count += vox_last_seen_of(finder->series, point)->slot == all->source &&
             make_probe(all, finder, point, scatter, &all->probes[count]);
  }
  VOX_TRY(vox_run_probes(all->probes, count, &images->textures[0], &images->catalogue, frame->series->setup,
                         frame->progress));
  qsort(all->probes, (size_t)count, sizeof *all->probes, likeliest_first);
  const vox_match_call call = {.stage = VOX_STAGE_FIT,
                               .frame = 1,
                               .end = 2 * vox_min(count, FITTED_PROBES),
                               .ask = ask_fit,
                               .tell = tell_fit,
                               .user = all,
                               .progress = frame->progress};
  VOX_TRY(images->matcher->match(images->matcher, &call));
  VOX_TRY(vox_progress_status(frame->progress));
  for (int i = 0; i < call.end / 2; ++i) {
    const vox_fit_answer *best = all->answers[i], *next = best + 1;
    /* If the next spot fits too, the pattern repeats, and neither says where the point went. */
    if (best->status != VOX_POINT_OK ||
        (next->status == VOX_POINT_OK && 1 - next->score < 3 * (1.01F - best->score) && i > 0))
      continue;
    const vox_warp warp = warp_of(all, finder, i);
    VOX_TRY(vox_add_look(finder, all->probes[i].point, &warp, VOX_LOOK_FROM_LANDMARK));
  }
  return VOX_OK;
}

/* The image in which most of the points were last found. */
static int commonest_source(const vox_finder *finder, int64_t sought) {
  int64_t counts[VOX_TRACK_SLOTS] = {0};
  int commonest = VOX_REFERENCE_SLOT;
  for (int64_t i = 0; i < sought; ++i) {
    const int slot = vox_last_seen_of(finder->series, finder->list[i])->slot;
    commonest = ++counts[slot] > counts[commonest] ? slot : commonest;
  }
  return commonest;
}

vox_status vox_seek_landmarks(vox_landmarks **landmarks, vox_finder *finder, int64_t sought, bool *more) {
  if (!*landmarks) {
    *landmarks = calloc(1, sizeof **landmarks);
    if (!*landmarks)
      return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the frame's landmarks");
    (*landmarks)->source = commonest_source(finder, sought);
    (*landmarks)->fewest_sought = sought;
    list_sizes(*landmarks, finder->frame->rules);
  }
  vox_landmarks *all = *landmarks;
  const int64_t points = finder->series->links.count;
  if (sought < all->fewest_sought - all->fewest_sought / 8) {
    all->fewest_sought = sought;
    all->fruitless_rounds = 0;
  }
  *more = all->size_count > 0 &&
          all->fruitless_rounds++ < vox_max(FRUITLESS_ROUNDS * sought / points, FEWEST_FRUITLESS_ROUNDS);
  if (!*more)
    return VOX_OK;
  /* The smallest size is the cheapest, so it comes first. */
  size *images = &all->sizes[all->size_count - 1 - all->rounds++ % all->size_count];
  if (images->voxels > USUAL_VOXELS && all->size_count > 1 &&
      (sought < points || all->rounds < FRUITLESS_ROUNDS / 3))
    return VOX_OK;
  if (!images->matcher)
    VOX_TRY(prepare(images, finder->frame, all->source));
  all->in_hand = images;
  return run_round(all, finder, sought);
}

vox_status vox_weigh_landmark(const vox_landmarks *landmarks, vox_finder *finder, int32_t point) {
  return vox_weigh_repeats(finder, point, &landmarks->in_hand->textures[1],
                           fitted_radius(finder->frame->rules->axes));
}

void vox_landmarks_destroy(vox_landmarks *landmarks) {
  for (int i = 0; landmarks && i < landmarks->size_count; ++i) {
    size *images = &landmarks->sizes[i];
    if (images->matcher)
      images->matcher->destroy(images->matcher);
    vox_catalogue_destroy(&images->catalogue);
    free(images->textures[0].voxels);
    free(images->textures[1].voxels);
  }
  free(landmarks);
}
