#include "track/find/repeats.h"

#include <stdlib.h>

#include "track/find/looks.h"
#include "voxfilt/correlation.h"

enum { MOST_LIKENESSES = 4096, NEAREST_TRIED = 8 };
/* A repeat that lies between the texture's voxels still scores over this. */
static const double LEAST_LIKENESS = 0.75;

typedef struct likenesses {
  vox_peak *peaks;
  int64_t count, corner[3]; /* of the patch that they are like */
} likenesses;

static vox_status find_likenesses(likenesses *found, const vox_track_setup *setup, const vox_texture *texture,
                                  const int64_t size[3], float *scores) {
  const int *extent = texture->extent;
  const vox_view image = vox_dense_view(texture->voxels, VOX_FLOAT32, extent[0], extent[1], extent[2]);
  const vox_view map = vox_dense_view(scores, VOX_FLOAT32, extent[0] - size[0] + 1, extent[1] - size[1] + 1,
                                      extent[2] - size[2] + 1),
                 *outputs = &map;
  vox_view patch = vox_dense_view(vox_view_at(&image, found->corner[0], found->corner[1], found->corner[2]),
                                  VOX_FLOAT32, size[0], size[1], size[2]);
  for (int a = 0; a < 3; ++a)
    patch.stride[a] = image.stride[a];
  const vox_ncc_params params = {.struct_size = sizeof params, .template_image = &patch};
  const vox_run_options options = {sizeof options, VOX_BACKEND_CPU, .max_threads = setup->threads};
  const vox_peak_params wanted = {sizeof wanted, MOST_LIKENESSES, LEAST_LIKENESS, .separation = {2, 2, 2}};
  vox_plan *plan = NULL;
  vox_status status = vox_plan_ncc(setup->context, &image, VOX_FLOAT32, &params, &plan);
  if (status == VOX_ERROR_ARGUMENT) /* the patch is flat at this size */
    return VOX_OK;
  if (status == VOX_OK)
    status = vox_run(plan, &image, &outputs, 1, &options, NULL);
  if (status == VOX_OK)
    status = vox_find_peaks(plan, &image, &map, &wanted, found->peaks, &found->count);
  vox_plan_destroy(plan);
  return status;
}

static int nearest_first(const void *one, const void *other) {
  const double a = ((const vox_peak *)one)->score, b = ((const vox_peak *)other)->score;
  return (a > b) - (a < b);
}

/* A peak's position becomes a displacement, and its score the distance from the guess. */
static vox_status look_at_nearest(vox_finder *finder, int32_t point, likenesses *found, const int factor[3]) {
  vox_warp warp = {.gradient = finder->series->outcomes[point].gradient};
  const double *match = finder->frame->motions[point].displacement;
  for (vox_peak *peak = found->peaks; peak < found->peaks + found->count; ++peak) {
    for (int a = 0; a < 3; ++a)
      peak->position[a] = match[a] + (peak->position[a] - (double)found->corner[a]) * factor[a];
    peak->score = vox_distance(peak->position, finder->frame->guesses[point].along);
  }
  qsort(found->peaks, (size_t)found->count, sizeof *found->peaks, nearest_first);
  for (int64_t i = -1; i < vox_min(found->count, NEAREST_TRIED); ++i) {
    for (int a = 0; a < 3; ++a)
      warp.displacement[a] = i < 0 ? match[a] : found->peaks[i].position[a];
    VOX_TRY(vox_add_look(finder, point, &warp, VOX_LOOK_PLAIN));
  }
  return vox_finish_rival_looks(finder);
}

vox_status vox_weigh_repeats(vox_finder *finder, int32_t point, const vox_texture *texture, int radius) {
  const vox_series *series = finder->series;
  likenesses found = {malloc(MOST_LIKENESSES * sizeof *found.peaks), 0, {0, 0, 0}};
  int64_t size[3] = {1, 1, 1}, voxels = 1;
  for (int a = 0; a < finder->frame->rules->axes; ++a) {
    const double place = series->points[point].position[a] + finder->frame->motions[point].displacement[a];
    /* No wider than the subset, which alone is matched, unless that leaves too little to tell by. */
    const int64_t reach =
        vox_min(radius, vox_max(finder->frame->rules->radius[a] / texture->factor[a], radius / 2));
    size[a] = 2 * reach + 1;
    found.corner[a] = vox_nearest_voxel((place - texture->origin[a]) / texture->factor[a]) - reach;
    found.corner[a] = vox_max(0, vox_min(found.corner[a], texture->extent[a] - size[a]));
    voxels *= texture->extent[a];
  }
  float *scores = malloc((size_t)voxels * sizeof *scores);
  vox_status status = scores && found.peaks
                          ? find_likenesses(&found, series->setup, texture, size, scores)
                          : VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the frame's landmarks");
  if (status == VOX_OK && found.count > 1)
    status = look_at_nearest(finder, point, &found, texture->factor);
  else if (finder->standings[point].period == 0)
    vox_hold(finder, point, point, 0);
  free(scores);
  free(found.peaks);
  return status;
}
