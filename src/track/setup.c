/* Checks tracking's parameters, and lays out its levels and its grid. */
#include "track/setup.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/sized.h"
#include "core/window.h"

enum { LONGEST_AXIS = 1 << 22, SHORTEST_HALVED_AXIS = 16 };

vox_status vox_check_points(const void *points, int64_t count, const char *name) {
  if (count < 0 || count > VOX_MAX_POINTS)
    return VOX_REFUSE("the count of points is %" PRId64 "; give 0 to %d", count, VOX_MAX_POINTS);
  return points || count == 0 ? VOX_OK : VOX_REFUSE("the list of %s is null", name);
}

vox_status vox_read_matrix(vox_matrix *matrix, const double theirs[3][3], const char *name) {
  double magnitude = 0;
  for (int i = 0; i < 9; ++i)
    magnitude += fabs(matrix->at[i / 3][i % 3] = theirs[i / 3][i % 3]);
  if (magnitude == 0)
    *matrix = vox_identity();
  return isfinite(magnitude) ? VOX_OK : VOX_REFUSE("%s is not finite", name);
}

static bool is_unset(const vox_lengths *lengths) {
  return lengths->along[0] == 0 && lengths->along[1] == 0 && lengths->along[2] == 0;
}

static vox_status read_voxels(vox_lengths *lengths, const vox_view *image, const char *name) {
  const int axes = vox_axes_of(image);
  double voxels[3];
  lengths->along[2] = axes == 3 ? lengths->along[2] : 0;
  VOX_TRY(vox_read_lengths(voxels, lengths, image, name));
  for (int a = 0; a < axes; ++a) {
    lengths->along[a] = floor(voxels[a] + 0.5);
    if (lengths->units == VOX_UNITS_VOXELS && lengths->along[a] != voxels[a])
      return VOX_REFUSE("the %s along %c is %g; in voxels it is a whole number", name, vox_axis_name(a),
                        voxels[a]);
    if (lengths->along[a] < 1)
      return VOX_REFUSE("the %s along %c is %g voxels; it must be at least 1", name, vox_axis_name(a),
                        voxels[a]);
  }
  lengths->units = VOX_UNITS_VOXELS;
  return VOX_OK;
}

static vox_status read_or_default(vox_lengths *lengths, const vox_view *image, bool given, double usual,
                                  const char *name) {
  if (!given && is_unset(lengths))
    *lengths = (vox_lengths){{usual, usual, usual}, VOX_UNITS_VOXELS};
  return read_voxels(lengths, image, name);
}

static vox_status read_sizes(vox_track_params *params, const vox_view *image) {
  const int axes = vox_axes_of(image);
  const bool cpcorr = params->method == VOX_TRACK_CPCORR;
  VOX_TRY(read_or_default(&params->radius, image, params->given & VOX_GIVEN_RADIUS,
                          cpcorr      ? 5
                          : axes == 2 ? 15
                                      : 10,
                          "radius"));
  if (!cpcorr)
    VOX_TRY(read_or_default(&params->search, image, params->given & VOX_GIVEN_SEARCH, axes == 2 ? 15 : 5,
                            "search"));
  else if (!is_unset(&params->search))
    return VOX_REFUSE("cpcorr takes no search range: it reaches the radius less 1, or further with passes");
  double covered = 1;
  for (int a = 0; a < axes; ++a) {
    const double radius = params->radius.along[a];
    const double needed = cpcorr ? 4 * radius + 1 : 2 * radius + 3;
    if (radius > VOX_MAX_SUBSET_RADIUS)
      return VOX_REFUSE("the radius along %c is %g voxels; the limit for a subset is %d", vox_axis_name(a),
                        radius, VOX_MAX_SUBSET_RADIUS);
    if (image->extent[a] > LONGEST_AXIS)
      return VOX_REFUSE("the image has %" PRId64 " voxels along %c; the limit for tracking is %d",
                        image->extent[a], vox_axis_name(a), LONGEST_AXIS);
    if (needed > (double)image->extent[a])
      return VOX_REFUSE("the image is too small for a radius of %g along %c: it has %" PRId64
                        " voxels there, and a subset needs %g; give a smaller radius",
                        radius, vox_axis_name(a), image->extent[a], needed);
    covered *= 2 * (cpcorr ? 4 * radius : radius + params->search.along[a]) + 1;
  }
  if (covered > VOX_MAX_SEARCH_VOXELS)
    return VOX_REFUSE(
        "a point's search would cover %.0f voxels; the limit is %d. Give a smaller search or radius, "
        "and more passes",
        covered, VOX_MAX_SEARCH_VOXELS);
  return VOX_OK;
}

static vox_status read_subset_model(vox_track_params *params, const vox_view *image) {
  vox_view mask;
  const bool refined = params->method == VOX_TRACK_REFINED;
  params->order += params->order == 0;
  if (params->order != 1 && params->order != 2)
    return VOX_REFUSE("the order of the subset is %d; give 1 or 2", params->order);
  if (params->order == 2 && !refined)
    return VOX_REFUSE("a subset of order 2 is only for the method refined");
  if (params->order == 2 && vox_axes_of(image) == 3)
    return VOX_REFUSE("a subset of order 2 is only for 2D images; a volume's is of order 1");
  if (params->any_motion && !refined)
    return VOX_REFUSE("only the method refined follows any motion");
  return vox_mask_view_read(&mask, params->mask, image);
}

static vox_status resolve(vox_track_params *ours, const vox_view *image, const vox_track_params *params) {
  VOX_TRY(vox_sized_read(ours, sizeof *ours, params, "the tracking parameters"));
  ours->struct_size = sizeof *ours;
  const bool cpcorr = ours->method == VOX_TRACK_CPCORR;
  if (!vox_track_method_name(ours->method))
    return VOX_REFUSE("the method, %d, is not a vox_track_method", (int)ours->method);
  if (!vox_track_reference_name(ours->reference))
    return VOX_REFUSE("the reference, %d, is not a vox_track_reference", (int)ours->reference);
  if (!(fabs(ours->min_score) <= 1))
    return VOX_REFUSE("the least score is %g; give -1 to 1", ours->min_score);
  if (ours->round_step != 0 && !cpcorr)
    return VOX_REFUSE("a rounding step is only for the method cpcorr");
  if (cpcorr && ours->round_step == 0 && !(ours->given & VOX_GIVEN_ROUND_STEP))
    ours->round_step = 0.1;
  if (cpcorr && !(ours->round_step >= 0.001 && ours->round_step <= 1))
    return VOX_REFUSE("the rounding step is %g; give 0.001 to 1", ours->round_step);
  if (ours->passes < 0 || ours->passes > VOX_MAX_PASSES)
    return VOX_REFUSE("%d passes were asked for; give 1 to %d", ours->passes, VOX_MAX_PASSES);
  if (ours->frame_count < 0)
    return VOX_REFUSE("the frame count, %" PRId64 ", is negative", ours->frame_count);
  if (ours->given >= 2 * VOX_GIVEN_ROUND_STEP)
    return VOX_REFUSE("given holds a bit that is no vox_given");
  if (ours->min_score == 0 && !(ours->given & VOX_GIVEN_MIN_SCORE))
    ours->min_score = cpcorr ? 0.5 : 0.7;
  VOX_TRY(read_subset_model(ours, image));
  if (ours->method == VOX_TRACK_REFINED && ours->passes == 0 && is_unset(&ours->search))
    ours->any_motion = 1;
  ours->passes += ours->passes == 0;
  return read_sizes(ours, image);
}

vox_status vox_track_resolve(const vox_view *image, const vox_track_params *params,
                             vox_track_params *resolved) {
  vox_view format;
  vox_track_params ours;
  VOX_TRY(vox_view_read_format(&format, image, "the image"));
  VOX_TRY(resolve(&ours, &format, params));
  return vox_sized_write(resolved, &ours, sizeof ours, "the resolved parameters");
}

/* Returns false if no axis is long enough. Subsets shrink with the image, so that they deform no more than
 * the full one does, until they would hold too little to match. */
static bool add_level(vox_track_setup *setup) {
  const int level = setup->levels;
  const vox_match_rules *full = &setup->rules[0];
  vox_match_rules *rules = &setup->rules[level];
  *rules = setup->rules[level - 1];
  rules->method = VOX_TRACK_QUADRATIC;
  rules->min_score = fmin(full->min_score, 0.5);
  rules->only_guesses = true;
  for (int a = 0; a < 3; ++a) {
    const int factor = rules->extent[a] >= 2 * SHORTEST_HALVED_AXIS ? 2 : 1;
    const int shrink = setup->shrink[level][a] = setup->shrink[level - 1][a] * factor;
    rules->extent[a] /= factor;
    if (full->method == VOX_TRACK_CPCORR)
      rules->search[a] = full->radius[a];
    if (factor == 2)
      rules->radius[a] = (int)vox_min(
          vox_max(vox_divide_up(full->radius[a], shrink), vox_min(full->radius[a], rules->axes == 2 ? 8 : 5)),
          rules->extent[a] / 4);
  }
  const bool smaller = vox_level_voxels(rules) < vox_level_voxels(rules - 1);
  setup->levels += smaller;
  return smaller;
}

/* Whoever lowers the least score has poor images, and wants what they hold. */
static float leniency_for(double min_score) { return (float)pow(0.7 / fmax(0.01, fmin(min_score, 0.7)), 2); }

vox_status vox_read_track_params(vox_track_setup *setup, const vox_view *image,
                                 const vox_track_params *params) {
  VOX_TRY(resolve(&setup->params, image, params));
  const vox_track_params *ours = &setup->params;
  vox_match_rules *rules = &setup->rules[0];
  *rules = (vox_match_rules){.method = ours->method,
                             .axes = vox_axes_of(image),
                             .order = ours->order,
                             .min_score = ours->min_score,
                             .leniency = leniency_for(ours->min_score),
                             .round_step = ours->round_step};
  for (int a = 0; a < 3; ++a) {
    rules->extent[a] = (int)image->extent[a];
    rules->radius[a] = (int)ours->radius.along[a];
    rules->search[a] = (int)ours->search.along[a];
    setup->shrink[0][a] = 1;
  }
  for (setup->levels = 1; setup->levels < ours->passes && add_level(setup);)
    continue;
  return VOX_OK;
}

vox_status vox_track_grid(const vox_view *image, const vox_track_params *params, const vox_lengths *step,
                          vox_point *points, int64_t *count) {
  if (!step || !count)
    return VOX_REFUSE("the %s is null", step ? "pointer that receives the count" : "grid's step");
  *count = 0;
  vox_view format;
  vox_track_params ours;
  vox_lengths apart = *step;
  VOX_TRY(vox_view_read_format(&format, image, "the image"));
  VOX_TRY(resolve(&ours, &format, params));
  VOX_TRY(read_voxels(&apart, &format, "grid's step"));
  double first[3] = {0, 0, 0}, total = 1;
  int64_t along[3] = {1, 1, 1};
  for (int a = 0; a < vox_axes_of(&format); ++a) {
    const double radius = ours.radius.along[a], last = (double)format.extent[a] - 1;
    const double room = ours.method == VOX_TRACK_CPCORR ? radius : fmin(ours.search.along[a], radius);
    first[a] = fmin(radius + room, floor(last / 2));
    along[a] = 1 + (first[a] < radius + room ? 0 : (int64_t)((last - 2 * first[a]) / apart.along[a]));
    total *= (double)along[a];
  }
  if (total > VOX_MAX_POINTS)
    return VOX_REFUSE("the grid would have %.0f points; the limit is %d, so give a larger step", total,
                      VOX_MAX_POINTS);
  vox_mask mask;
  const vox_status status = vox_mask_read(&mask, ours.mask, &format);
  const int radius[3] = {(int)ours.radius.along[0], (int)ours.radius.along[1], (int)ours.radius.along[2]};
  for (int64_t i = 0; status == VOX_OK && i < (int64_t)total; ++i) {
    const int64_t index[3] = {i % along[0], i / along[0] % along[1], i / along[0] / along[1]};
    vox_point point = {{0, 0, 0}, {0, 0, 0}};
    for (int a = 0; a < 3; ++a)
      point.position[a] = first[a] + (double)index[a] * apart.along[a];
    if (vox_mask_coverage(&mask, point.position, radius) == VOX_NOT_COVERED)
      continue;
    if (points)
      points[*count] = point;
    ++*count;
  }
  free(mask.inside);
  VOX_TRY(status);
  return *count ? VOX_OK
                : VOX_REFUSE("no point of the grid has half of its subset inside the mask; give a smaller "
                             "radius or step, or a wider mask");
}
