/* A dense field from tracked points: displacements at the nodes of a lattice, and linear between them. */
#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/parallel.h"
#include "core/sized.h"
#include "track/local_fit.h"
#include "track/setup.h"

/* Beyond the points, each gap between nodes is twice the last, so this many span any image. */
enum { MOST_OUTER_NODES = 50 };

typedef struct lattice_axis {
  double low, high, step; /* among the points */
  int64_t count;
  double *places;
} lattice_axis;

typedef struct field_job {
  vox_tracked_points tracked;
  vox_field_params params;
  int axes, written; /* a single slice may still have three components */
  vox_view components[3];
  lattice_axis lattice[3];
  double (*nodes)[3];
} field_job;

static bool is_in_image(const field_job *job, const double position[3]) {
  for (int a = 0; a < job->axes; ++a)
    if (!(position[a] >= 0 && position[a] <= (double)job->components[0].extent[a] - 1))
      return false;
  return true;
}

/* Returns whether the points lie at whole steps, of a voxel or more, along this axis. */
static bool measure_axis(field_job *job, int64_t count, int a) {
  const vox_point *points = job->tracked.points;
  lattice_axis *axis = &job->lattice[a];
  *axis = (lattice_axis){.low = (double)job->components[0].extent[a] - 1,
                         .step = (double)job->components[0].extent[a]};
  for (int64_t i = 0; i < count; ++i)
    if (is_in_image(job, points[i].position)) {
      axis->low = fmin(axis->low, points[i].position[a]);
      axis->high = fmax(axis->high, points[i].position[a]);
    }
  axis->low = fmin(axis->low, axis->high);
  for (int64_t i = 0; i < count; ++i)
    if (is_in_image(job, points[i].position) && points[i].position[a] > axis->low + 1e-6)
      axis->step = fmin(axis->step, points[i].position[a] - axis->low);
  for (int64_t i = 0; i < count; ++i)
    if (is_in_image(job, points[i].position) &&
        fabs(remainder(points[i].position[a] - axis->low, axis->step)) > 1e-6)
      return false;
  return axis->step > 1 - 1e-6;
}

static bool place_nodes(lattice_axis *axis, int64_t extent) {
  const int64_t inner = 1 + (int64_t)ceil((axis->high - axis->low) / axis->step - 1e-6);
  axis->places = malloc((size_t)(inner + 2 * MOST_OUTER_NODES) * sizeof *axis->places);
  if (!axis->places)
    return false;
  int before = 0;
  while (axis->low > axis->step * (ldexp(1, before) - 1))
    ++before;
  for (; before > 0; --before)
    axis->places[axis->count++] = fmax(axis->low - axis->step * (ldexp(1, before) - 1), 0);
  for (int64_t i = 0; i < inner; ++i)
    axis->places[axis->count++] = axis->low + (double)i * axis->step;
  for (int after = 0; axis->places[axis->count - 1] < (double)extent - 1; ++after, ++axis->count)
    axis->places[axis->count] =
        fmin(axis->places[axis->count - 1] + ldexp(axis->step, after), (double)extent - 1);
  return true;
}

/* A grid of points, with holes or not, is its own lattice. Scattered points get one twice as fine as they. */
static vox_status lay_out(field_job *job, int64_t count) {
  bool on_grid = true;
  double grid_nodes = 1, volume = 1;
  for (int a = 0; a < job->axes; ++a) {
    on_grid &= measure_axis(job, count, a);
    grid_nodes *= 1 + (job->lattice[a].high - job->lattice[a].low) / job->lattice[a].step;
    volume *= 1 + job->lattice[a].high - job->lattice[a].low;
  }
  size_t nodes = 1;
  bool allocated = true;
  for (int a = 0; a < 3; ++a) {
    if (a == job->axes || !on_grid || grid_nodes > 64 * (double)count)
      job->lattice[a].step = fmax(1, pow(volume / (double)count, 1.0 / job->axes) / 2);
    allocated &= place_nodes(&job->lattice[a], job->components[0].extent[a]);
    nodes *= (size_t)job->lattice[a].count;
  }
  job->nodes = allocated ? malloc(nodes * sizeof *job->nodes) : NULL;
  return job->nodes ? VOX_OK : VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the field's nodes");
}

static void find_nodes(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const field_job *job = user;
  const lattice_axis *lattice = job->lattice;
  for (int64_t n = first; n < end; ++n) {
    const int64_t row = n / lattice[0].count;
    const double position[3] = {lattice[0].places[n % lattice[0].count],
                                lattice[1].places[row % lattice[1].count],
                                lattice[2].places[row / lattice[1].count]};
    vox_neighbour nearest = {INFINITY, 0};
    vox_tree_nearest(&job->tracked.tree, position, true, 1, &nearest);
    const vox_motion *motion = &job->tracked.motions[nearest.point];
    double voxels[3];
    vox_matrix gradient;
    if (nearest.distance < 1e-10)
      memcpy(voxels, motion->displacement, sizeof voxels);
    else
      vox_fit_locally(&job->tracked, position, vox_usual_neighbours(job->axes), true, voxels, &gradient);
    for (int i = 0; i < 3; ++i) {
      job->nodes[n][i] = 0;
      for (int j = 0; j < job->axes; ++j)
        job->nodes[n][i] += job->params.matrix[i][j] * voxels[j];
    }
  }
}

/* The last node at or before the voxel. */
static int64_t node_before(const lattice_axis *axis, int64_t voxel) {
  int64_t low = 0;
  for (int64_t high = axis->count; high - low > 1;)
    *(axis->places[(low + high) / 2] <= (double)voxel ? &low : &high) = (low + high) / 2;
  return low;
}

static double share_of_next(const lattice_axis *axis, int64_t node, int64_t voxel) {
  const double past = (double)voxel - axis->places[node];
  return past > 0 ? past / (axis->places[node + 1] - axis->places[node]) : 0;
}

/* The rows of nodes round a row of voxels. One with no weight is left out, as it may not be there.
 */
typedef struct node_rows {
  int count;
  double (*rows[4])[3];
  double weights[4];
} node_rows;

static node_rows rows_round(const field_job *job, int64_t y, int64_t z) {
  const lattice_axis *lattice = job->lattice;
  const int64_t row = node_before(&lattice[1], y), slice = node_before(&lattice[2], z);
  const double down = share_of_next(&lattice[1], row, y), deeper = share_of_next(&lattice[2], slice, z);
  node_rows round = {0};
  for (int i = 0; i < 4; ++i) {
    const double weight = (i % 2 ? down : 1 - down) * (i / 2 ? deeper : 1 - deeper);
    if (weight > 0) {
      round.rows[round.count] =
          job->nodes + ((slice + i / 2) * lattice[1].count + row + i % 2) * lattice[0].count;
      round.weights[round.count++] = weight;
    }
  }
  return round;
}

static double blend(const node_rows *round, int64_t node, int component) {
  double sum = 0;
  for (int i = 0; i < round->count; ++i)
    sum += round->weights[i] * round->rows[i][node][component];
  return sum;
}

static void put(const vox_view *view, void *row, int64_t i, double value) {
  if (view->type == VOX_FLOAT32)
    ((float *)row)[i * view->stride[0]] = (float)value;
  else
    ((double *)row)[i * view->stride[0]] = value;
}

static void fill_row(const field_job *job, const node_rows *round, int component, int64_t y, int64_t z) {
  const vox_view *view = &job->components[component];
  const lattice_axis *axis = &job->lattice[0];
  const int64_t start = view->box.start[0], end = start + view->box.size[0];
  void *row = vox_view_at(view, start, y, z);
  for (int64_t x = start, node = node_before(axis, x); x < end; ++node) {
    const bool last = node + 1 == axis->count;
    const double value = blend(round, node, component), place = axis->places[node];
    const double next = last ? INFINITY : axis->places[node + 1];
    const double slope = last ? 0 : (blend(round, node + 1, component) - value) / (next - place);
    for (; x < end && (double)x < next; ++x)
      put(view, row, x - start, value + slope * ((double)x - place));
  }
}

/* The tree now marks the failed points. A voxel much nearer to a good one vouches for the next few. */
static void blank_gaps(const field_job *job, int64_t y, int64_t z) {
  const vox_box *box = &job->components[0].box;
  for (int64_t x = box->start[0]; x < box->start[0] + box->size[0]; ++x) {
    const double position[3] = {(double)x, (double)y, (double)z};
    vox_neighbour failed, any;
    if (!vox_tree_nearest(&job->tracked.tree, position, true, 1, &failed) ||
        !vox_tree_nearest(&job->tracked.tree, position, false, 1, &any))
      return;
    for (int i = 0; i < job->written && failed.distance <= any.distance; ++i)
      put(&job->components[i], vox_view_at(&job->components[i], x, y, z), 0, NAN);
    x += (int64_t)fmin((sqrt(failed.distance) - sqrt(any.distance)) * 0.499, (double)box->size[0]);
  }
}

static void fill_rows(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const field_job *job = user;
  const vox_box *box = &job->components[0].box;
  for (int64_t row = first; row < end; ++row) {
    const int64_t y = box->start[1] + row % box->size[1], z = box->start[2] + row / box->size[1];
    const node_rows round = rows_round(job, y, z);
    for (int component = 0; component < job->written; ++component)
      fill_row(job, &round, component, y, z);
    if (job->params.keep_gaps)
      blank_gaps(job, y, z);
  }
}

static vox_status read_components(field_job *job, const vox_view *const *components, int count) {
  if (!components || count < 2 || count > 3)
    return VOX_REFUSE("a field needs a list of 2 or 3 components");
  for (int i = 0; i < count; ++i) {
    vox_view *view = &job->components[i];
    VOX_TRY(vox_view_read(view, components[i], "a component of the field"));
    if (!vox_type_is_float(view->type) || view->memory != VOX_MEMORY_HOST)
      return VOX_REFUSE("the field's components must be float32 or float64, in host memory");
    if (memcmp(&view->box, &job->components[0].box, sizeof view->box) != 0 ||
        memcmp(view->extent, job->components[0].extent, sizeof view->extent) != 0)
      return VOX_REFUSE("the field's components must have the same extent, and hold the same box");
    for (int j = 0; j <= i; ++j)
      if (j == i ? vox_view_overlaps_itself(view) : vox_views_may_overlap(view, &job->components[j]))
        return VOX_REFUSE("the field's components overlap in memory");
  }
  job->axes = vox_axes_of(&job->components[0]);
  return count < job->axes ? VOX_REFUSE("the field of a volume needs 3 components") : VOX_OK;
}

static vox_status read_field_params(vox_field_params *ours, const vox_field_params *params) {
  VOX_TRY(vox_sized_read(ours, sizeof *ours, params, "the field parameters"));
  double magnitude = 0;
  for (int i = 0; i < 9; ++i)
    magnitude += fabs(ours->matrix[i / 3][i % 3]);
  for (int i = 0; i < 3 && magnitude == 0; ++i)
    ours->matrix[i][i] = 1;
  return isfinite(magnitude) ? VOX_OK : VOX_REFUSE("the field's matrix is not finite");
}

static vox_status fill(field_job *job, vox_context *context, int64_t count) {
  if (!vox_tree_mark(&job->tracked.tree, job->tracked.motions, true))
    return VOX_REFUSE("no point is good, so there is nothing to make a field from");
  VOX_TRY(lay_out(job, count));
  const int threads = vox_context_threads(context);
  const int64_t *size = job->components[0].box.size;
  VOX_TRY(vox_parallel_for(context, threads,
                           job->lattice[0].count * job->lattice[1].count * job->lattice[2].count, 256,
                           find_nodes, job));
  vox_tree_mark(&job->tracked.tree, job->tracked.motions, false);
  return vox_parallel_for(context, threads, size[1] * size[2], vox_divide_up(1 << 17, size[0]), fill_rows,
                          job);
}

vox_status vox_track_field(vox_context *context, const vox_point *points, const vox_motion *motions,
                           int64_t count, const vox_field_params *params, const vox_view *const *components,
                           int32_t component_count) {
  field_job job = {.tracked = {.points = points, .motions = motions}, .written = component_count};
  VOX_TRY(read_field_params(&job.params, params));
  VOX_TRY(read_components(&job, components, component_count));
  VOX_TRY(vox_check_points(points, count, "points"));
  VOX_TRY(vox_check_points(motions, count, "motions"));
  VOX_TRY(vox_tree_build(&job.tracked.tree, points, count, job.axes, (const double[]){1, 1, 1}));
  const vox_status status = fill(&job, vox_context_or_shared(context), count);
  free(job.tracked.tree.nodes);
  free(job.nodes);
  for (int a = 0; a < 3; ++a)
    free(job.lattice[a].places);
  return status;
}
