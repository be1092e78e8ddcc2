/* Strain at tracked points. */
#include <stdlib.h>

#include "core/context.h"
#include "core/parallel.h"
#include "core/sized.h"
#include "track/local_fit.h"
#include "track/setup.h"

typedef struct strain_job {
  vox_tracked_points tracked;
  vox_strain_params params;
  vox_strain *strains;
} strain_job;

/* Of F = R U, by Newton's iteration, which doubles the digits at each step. */
static vox_matrix rotation_of(vox_matrix m) {
  double change = 1;
  for (int step = 0; step < 60 && change > 1e-9; ++step) {
    vox_matrix inverse;
    vox_invert(&m, &inverse);
    change = 0;
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j < 3; ++j) {
        change += fabs(m.at[i][j] - inverse.at[j][i]);
        m.at[i][j] = (m.at[i][j] + inverse.at[j][i]) / 2;
      }
  }
  return m;
}

/* Each form is the symmetric part of A'F, less I, for some A. */
static vox_strain strain_of(const vox_matrix *deformation, vox_strain_form form) {
  const vox_matrix identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const vox_matrix left = form == VOX_STRAIN_BIOT    ? rotation_of(*deformation)
                          : form == VOX_STRAIN_GREEN ? *deformation
                                                     : identity;
  double e[3][3];
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) {
      e[i][j] = -identity.at[i][j];
      for (int k = 0; k < 3; ++k)
        e[i][j] += left.at[k][i] * deformation->at[k][j];
      e[i][j] /= form == VOX_STRAIN_GREEN ? 2 : 1;
    }
  return (vox_strain){
      e[0][0], e[1][1], e[2][2], (e[0][1] + e[1][0]) / 2, (e[0][2] + e[2][0]) / 2, (e[1][2] + e[2][1]) / 2};
}

static void find_strains(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const strain_job *job = user;
  const vox_tracked_points *tracked = &job->tracked;
  for (int64_t p = first; p < end; ++p) {
    double displacement[3];
    vox_matrix m;
    if (tracked->motions[p].status != VOX_POINT_OK ||
        !vox_fit_locally(tracked, tracked->points[p].position, job->params.neighbours, false, displacement,
                         &m)) {
      job->strains[p] = (vox_strain){NAN, NAN, NAN, NAN, NAN, NAN};
      continue;
    }
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j < 3; ++j)
        m.at[i][j] = m.at[i][j] * tracked->tree.scale[i] / tracked->tree.scale[j] + (i == j);
    job->strains[p] = strain_of(&m, job->params.form);
  }
}

static vox_status read_strain_params(vox_strain_params *ours, const vox_strain_params *params, int axes) {
  VOX_TRY(vox_sized_read(ours, sizeof *ours, params, "the strain parameters"));
  if (!vox_strain_form_name(ours->form))
    return VOX_REFUSE("the form, %d, is not a vox_strain_form", (int)ours->form);
  if (ours->neighbours == 0)
    ours->neighbours = vox_usual_neighbours(axes);
  if (ours->neighbours <= axes || ours->neighbours > VOX_MOST_FITTED_POINTS)
    return VOX_REFUSE("a strain from %d neighbours was asked for; give %d to %d", ours->neighbours, axes + 1,
                      VOX_MOST_FITTED_POINTS);
  return VOX_OK;
}

vox_status vox_track_strain(vox_context *context, const vox_view *image, const vox_point *points,
                            const vox_motion *motions, int64_t count, const vox_strain_params *params,
                            vox_strain *strains) {
  vox_view format;
  strain_job job = {.tracked = {.points = points, .motions = motions}, .strains = strains};
  VOX_TRY(vox_view_read_format(&format, image, "the image"));
  const int axes = vox_axes_of(&format);
  VOX_TRY(read_strain_params(&job.params, params, axes));
  VOX_TRY(vox_check_points(points, count, "points"));
  VOX_TRY(vox_check_points(motions, count, "motions"));
  VOX_TRY(vox_check_points(strains, count, "strains"));
  format.spacing[2] = axes == 3 ? format.spacing[2] : 1;
  for (int a = 0; a < 3; ++a)
    if (!isfinite(format.spacing[a]) || format.spacing[a] <= 0)
      return VOX_REFUSE("strain needs a positive spacing, but along %c it is %g", vox_axis_name(a),
                        format.spacing[a]);
  VOX_TRY(vox_tree_build(&job.tracked.tree, points, count, axes, format.spacing));
  vox_tree_mark(&job.tracked.tree, motions, true);
  context = vox_context_or_shared(context);
  const vox_status status =
      vox_parallel_for(context, vox_context_threads(context), count, 256, find_strains, &job);
  free(job.tracked.tree.nodes);
  return status;
}
