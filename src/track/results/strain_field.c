/* Strain images: the tensor's components, spread over the voxels as a displacement's are. */
#include <stdlib.h>
#include <string.h>

#include "core/sized.h"
#include "track/setup.h"

/* A field has one component for each axis, so the tensor takes two fields. */
enum { FIELDS = 2 };

typedef struct shared_progress {
  vox_run_options theirs;
  int field;
} shared_progress;

static int tell_share(void *user, double fraction) {
  const shared_progress *progress = user;
  return progress->theirs.progress(progress->theirs.progress_user, (progress->field + fraction) / FIELDS);
}

static vox_motion as_motion(const vox_strain *e, int component_count, int field) {
  const double in_plane[FIELDS][3] = {{e->xx, e->yy, 0}, {e->yy, e->xy, 0}};
  const double in_space[FIELDS][3] = {{e->xx, e->yy, e->zz}, {e->xy, e->xz, e->yz}};
  vox_motion motion = {.status = isnan(e->xx) ? VOX_POINT_WEAK : VOX_POINT_OK};
  memcpy(motion.displacement, (component_count == 3 ? in_plane : in_space)[field],
         sizeof motion.displacement);
  return motion;
}

static vox_status check_components(const vox_view *const *components, int count) {
  vox_view views[6];
  if (!components || (count != 3 && count != 6))
    return VOX_REFUSE("strain images need a list of 3 or 6 components");
  for (int i = 0; i < count; ++i) {
    VOX_TRY(vox_view_read(&views[i], components[i], "a strain image"));
    if (!vox_type_is_real(views[i].type) || views[i].memory != VOX_MEMORY_HOST ||
        memcmp(views[i].extent, views[0].extent, sizeof views[0].extent) != 0)
      return VOX_REFUSE("strain images must be float32 or float64, in host memory, and of one extent");
    for (int j = 0; j < i; ++j)
      if (vox_views_may_overlap(&views[i], &views[j]))
        return VOX_REFUSE("the strain images overlap in memory");
  }
  const int needed = vox_axes_of(&views[0]) == 2 ? 3 : 6;
  return count == needed ? VOX_OK : VOX_REFUSE("a strain in %dD has %d components", needed / 3 + 1, needed);
}

vox_status vox_track_strain_field(vox_context *context, const vox_point *points, const vox_strain *strains,
                                  int64_t count, const vox_field_params *params,
                                  const vox_view *const *components, int32_t component_count) {
  vox_field_params ours;
  shared_progress progress = {VOX_INIT(vox_run_options), 0};
  VOX_TRY(vox_sized_read(&ours, sizeof ours, params, "the field parameters"));
  if (ours.options)
    VOX_TRY(vox_sized_read(&progress.theirs, sizeof progress.theirs, ours.options, "the run options"));
  VOX_TRY(check_components(components, component_count));
  VOX_TRY(vox_check_points(strains, count, "strains"));
  vox_run_options options = progress.theirs;
  options.struct_size = sizeof options;
  options.progress = options.progress ? tell_share : NULL;
  options.progress_user = &progress;
  ours = (vox_field_params){sizeof ours, {{0}}, ours.keep_gaps, &options, ours.mask};

  vox_motion *motions = malloc(((size_t)count + 1) * sizeof *motions);
  vox_status status = motions ? VOX_OK : VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the strains");
  const int axes = component_count == 3 ? 2 : 3;
  for (; progress.field < FIELDS && status == VOX_OK; ++progress.field) {
    for (int64_t i = 0; i < count; ++i)
      motions[i] = as_motion(&strains[i], component_count, progress.field);
    status = vox_track_field(context, points, motions, count, &ours,
                             components + progress.field * (component_count - axes), axes);
  }
  free(motions);
  return status;
}
