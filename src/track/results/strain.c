/* Strain at tracked points. */
#include <stdlib.h>

#include "core/context.h"
#include "core/sized.h"
#include "core/threads/parallel.h"
#include "track/results/local_fit.h"
#include "track/setup.h"

typedef struct strain_job {
  const vox_point *points;
  const vox_motion *motions;
  vox_strain_params params;
  vox_matrix frame; /* its columns are the axes of the places, along those of the tensors */
  vox_good_places places;
  vox_progress progress;
  vox_strain *strains;
} strain_job;

static vox_matrix product(vox_matrix a, vox_matrix b) {
  vox_matrix result = {{{0}}};
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j)
      for (int k = 0; k < 3; ++k)
        result.at[i][j] += a.at[i][k] * b.at[k][j];
  return result;
}

static vox_matrix transposed(vox_matrix m) {
  vox_matrix result;
  for (int i = 0; i < 9; ++i)
    result.at[i / 3][i % 3] = m.at[i % 3][i / 3];
  return result;
}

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
static vox_strain strain_of(vox_matrix gradient, vox_strain_form form, vox_matrix frame) {
  vox_matrix deformation = gradient;
  for (int i = 0; i < 3; ++i)
    deformation.at[i][i] += 1;
  const vox_matrix left = form == VOX_STRAIN_BIOT    ? rotation_of(deformation)
                          : form == VOX_STRAIN_GREEN ? deformation
                                                     : vox_identity();
  vox_matrix e = product(transposed(left), deformation);
  for (int i = 0; i < 3; ++i)
    e.at[i][i] -= 1;
  e = product(product(frame, e), transposed(frame));
  const double half = form == VOX_STRAIN_GREEN ? 0.25 : 0.5;
  return (vox_strain){2 * half * e.at[0][0],
                      2 * half * e.at[1][1],
                      2 * half * e.at[2][2],
                      half * (e.at[0][1] + e.at[1][0]),
                      half * (e.at[0][2] + e.at[2][0]),
                      half * (e.at[1][2] + e.at[2][1])};
}

static void find_strains(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  strain_job *job = user;
  for (int64_t p = first; p < end && vox_progress_poll(&job->progress); ++p) {
    double displacement[3];
    vox_matrix gradient;
    const bool known = job->motions[p].status == VOX_POINT_OK &&
                       vox_fit_locally(&job->places, job->points[p].position, job->params.neighbours, false,
                                       displacement, &gradient);
    job->strains[p] =
        known ? strain_of(product(job->places.tree.metric, gradient), job->params.form, job->frame)
              : (vox_strain){NAN, NAN, NAN, NAN, NAN, NAN};
  }
  vox_progress_add(&job->progress, end - first);
}

static double dot(const double a[3], const double b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/* Strain needs axes at right angles. Gram and Schmidt's method makes them of the image's: `metric` takes
 * voxels to lengths along them, and `frame` has them as its columns, in physical space. */
static vox_status square_axes(const vox_view *image, const vox_strain_params *params, vox_matrix *metric,
                              vox_matrix *frame) {
  vox_matrix direction;
  VOX_TRY(vox_read_matrix(&direction, params->direction, "the image's direction"));
  vox_matrix given = transposed(direction), squared = {{{0}}};
  *metric = squared;
  for (int a = 0; a < vox_axes_of(image); ++a) {
    const double spacing = image->spacing[a], length = sqrt(dot(given.at[a], given.at[a]));
    if (!isfinite(spacing) || spacing <= 0)
      return VOX_REFUSE("strain needs a positive spacing, but along %c it is %g", vox_axis_name(a), spacing);
    double *rest = given.at[a];
    for (int b = 0; b < a; ++b) {
      const double along = dot(rest, squared.at[b]);
      metric->at[b][a] = along * spacing;
      for (int i = 0; i < 3; ++i)
        rest[i] -= along * squared.at[b][i];
    }
    const double across = sqrt(dot(rest, rest));
    if (!(across > 1e-6 * length))
      return VOX_REFUSE(
          "strain needs axes that span the image, but the direction of %c adds nothing to those "
          "before it",
          vox_axis_name(a));
    metric->at[a][a] = across * spacing;
    for (int i = 0; i < 3; ++i)
      squared.at[a][i] = rest[i] / across;
  }
  *frame = params->physical_axes ? transposed(squared) : vox_identity();
  return VOX_OK;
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
  vox_matrix metric;
  vox_run_options options;
  strain_job job = {.points = points, .motions = motions, .strains = strains};
  context = vox_context_or_shared(context);
  VOX_TRY(vox_view_read_format(&format, image, "the image"));
  const int axes = vox_axes_of(&format);
  VOX_TRY(read_strain_params(&job.params, params, axes));
  VOX_TRY(vox_check_points(points, count, "points"));
  VOX_TRY(vox_check_points(motions, count, "motions"));
  VOX_TRY(vox_check_points(strains, count, "strains"));
  VOX_TRY(square_axes(&format, &job.params, &metric, &job.frame));
  VOX_TRY(vox_read_cpu_options(&options, job.params.options, context));
  VOX_TRY(vox_progress_begin(&job.progress, &options, count));
  vox_mask mask;
  vox_status status = vox_mask_read(&mask, job.params.mask, &format);
  if (status == VOX_OK)
    status = vox_find_good_places(&job.places, points, motions, count, axes, &metric, &job.progress);
  if (status == VOX_OK)
    status = vox_find_cracks(&job.places, motions, count, &job.progress);
  job.places.mask = &mask;
  if (status == VOX_OK)
    status = vox_parallel_for(context, options.max_threads, count, 256, find_strains, &job, &job.progress);
  vox_good_places_destroy(&job.places);
  free(mask.inside);
  return status == VOX_OK ? vox_progress_end(&job.progress) : status;
}
