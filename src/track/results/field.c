/* A dense field from tracked points: displacements at the nodes of a lattice, and linear between them. */
#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/sized.h"
#include "core/threads/parallel.h"
#include "track/results/lattice.h"
#include "track/results/local_fit.h"
#include "track/setup.h"

/* A node takes about as long as this many voxels. */
enum { VOXELS_PER_NODE = 500 };

typedef struct field_job {
  vox_good_places good;
  vox_point_tree failed; /* built to keep gaps */
  vox_matrix matrix;
  int axes, written; /* a single slice may still have three components */
  vox_view components[3], mask;
  vox_lattice_axis lattice[3];
  double (*nodes)[3];
  vox_progress *progress;
} field_job;

/* Returns the distance to the nearest good point. */
static double fit_node(const field_job *job, const double position[3], double node[3]) {
  vox_neighbour nearest = {0, NULL};
  double voxels[3];
  vox_matrix gradient;
  if (vox_tree_nearest(&job->good.tree, position, 1, 0, &nearest) && nearest.distance < 1e-10)
    memcpy(voxels, vox_displacement_at(&job->good, nearest.node), sizeof voxels);
  else
    vox_fit_locally(&job->good, position, vox_usual_neighbours(job->axes), true, voxels, &gradient);
  for (int i = 0; i < 3; ++i) {
    node[i] = 0;
    for (int j = 0; j < job->axes; ++j)
      node[i] += job->matrix.at[i][j] * voxels[j];
  }
  return sqrt(nearest.distance);
}

/* Far from the points, fits are slow and say little. So they lie up to a quarter of that distance apart, at
 * multiples of a power of 2 so that neighbouring rows agree, and the nodes between them are interpolated. */
static void fit_row(const field_job *job, double y, double z, double (*nodes)[3]) {
  const double *places = job->lattice[0].places;
  const int64_t count = job->lattice[0].count;
  for (int64_t x = 0, stride = 1; x < count && vox_progress_poll(job->progress); x += stride) {
    const double distance = fit_node(job, (const double[]){places[x], y, z}, nodes[x]);
    for (int64_t last = x - stride, k = last + 1; k < x; ++k)
      for (int i = 0; i < 3; ++i)
        nodes[k][i] = nodes[last][i] + (nodes[x][i] - nodes[last][i]) * (places[k] - places[last]) /
                                           (places[x] - places[last]);
    for (stride = 1; x % (2 * stride) == 0 && x + 2 * stride < count &&
                     places[x + 2 * stride] - places[x] <= distance / 4;)
      stride *= 2;
  }
}

static void find_nodes(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const field_job *job = user;
  const vox_lattice_axis *lattice = job->lattice;
  for (int64_t row = first; row < end; ++row)
    fit_row(job, lattice[1].places[row % lattice[1].count], lattice[2].places[row / lattice[1].count],
            job->nodes + row * lattice[0].count);
  vox_progress_add(job->progress, (end - first) * lattice[0].count * VOXELS_PER_NODE);
}

/* The last node at or before the voxel. */
static int64_t node_before(const vox_lattice_axis *axis, int64_t voxel) {
  int64_t low = 0;
  for (int64_t high = axis->count; high - low > 1;)
    *(axis->places[(low + high) / 2] <= (double)voxel ? &low : &high) = (low + high) / 2;
  return low;
}

static double share_of_next(const vox_lattice_axis *axis, int64_t node, int64_t voxel) {
  const double past = (double)voxel - axis->places[node];
  return past > 0 ? past / (axis->places[node + 1] - axis->places[node]) : 0;
}

/* The rows of nodes around a row of voxels. One with no weight is left out, as it may not be there.
 */
typedef struct node_rows {
  int count;
  double (*rows[4])[3];
  double weights[4];
} node_rows;

static node_rows rows_round(const field_job *job, int64_t y, int64_t z) {
  const vox_lattice_axis *lattice = job->lattice;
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
  const vox_lattice_axis *axis = &job->lattice[0];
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

/* A voxel much nearer to a good point than to a failed one, or the other way, speaks for the next few. */
static void blank_gaps(const field_job *job, int64_t y, int64_t z) {
  const vox_box *box = &job->components[0].box;
  for (int64_t x = box->start[0], end = x + box->size[0]; x < end;) {
    const double position[3] = {(double)x, (double)y, (double)z};
    vox_neighbour failed, good;
    if (!vox_tree_nearest(&job->failed, position, 1, 0, &failed) ||
        !vox_tree_nearest(&job->good.tree, position, 1, 0, &good))
      return;
    const double lead = fabs(sqrt(failed.distance) - sqrt(good.distance));
    const int64_t alike = 1 + (int64_t)fmin(lead * 0.499, (double)(end - x - 1));
    for (int i = 0; i < job->written && failed.distance <= good.distance; ++i)
      for (int64_t k = 0; k < alike; ++k)
        put(&job->components[i], vox_view_at(&job->components[i], x, y, z), k, NAN);
    x += alike;
  }
}

static void blank_masked(const field_job *job, int64_t y, int64_t z) {
  const vox_box *box = &job->components[0].box;
  for (int64_t x = box->start[0]; x < box->start[0] + box->size[0]; ++x)
    for (int i = 0; i < job->written && !(vox_view_value(&job->mask, x, y, z) > 0); ++i)
      put(&job->components[i], vox_view_at(&job->components[i], x, y, z), 0, NAN);
}

static void fill_rows(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const field_job *job = user;
  const vox_box *box = &job->components[0].box;
  for (int64_t row = first; row < end && vox_progress_poll(job->progress); ++row) {
    const int64_t y = box->start[1] + row % box->size[1], z = box->start[2] + row / box->size[1];
    const node_rows round = rows_round(job, y, z);
    for (int component = 0; component < job->written; ++component)
      fill_row(job, &round, component, y, z);
    if (job->failed.nodes)
      blank_gaps(job, y, z);
    if (job->mask.data)
      blank_masked(job, y, z);
  }
  vox_progress_add(job->progress, (end - first) * box->size[0]);
}

static vox_status read_components(field_job *job, const vox_view *const *components, int count) {
  if (!components || count < 2 || count > 3)
    return VOX_REFUSE("a field needs a list of 2 or 3 components");
  for (int i = 0; i < count; ++i) {
    vox_view *view = &job->components[i];
    VOX_TRY(vox_view_read(view, components[i], "a component of the field"));
    if (!vox_type_is_real(view->type) || view->memory != VOX_MEMORY_HOST)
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

static vox_status find_points(field_job *job, const vox_point *points, const vox_motion *motions,
                              int64_t count, bool keep_gaps) {
  const vox_matrix in_voxels = vox_identity();
  VOX_TRY(vox_find_good_places(&job->good, points, motions, count, job->axes, &in_voxels, job->progress));
  if (job->good.count == 0)
    return VOX_REFUSE("no point is good, so there is nothing to make a field from");
  if (keep_gaps) {
    VOX_TRY(vox_tree_build(&job->failed, points, count, job->axes, &in_voxels, job->progress));
    vox_tree_mark(&job->failed, motions, false);
    vox_tree_bound(&job->failed);
  }
  return vox_lay_out_lattice(job->lattice, points, count, count - job->good.repeats, &job->components[0]);
}

static vox_status fill(field_job *job, vox_context *context, int threads) {
  const int64_t nodes = job->lattice[0].count * job->lattice[1].count * job->lattice[2].count;
  job->nodes = malloc((size_t)nodes * sizeof *job->nodes);
  if (!job->nodes)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the field's nodes");
  const int64_t *size = job->components[0].box.size;
  job->progress->total = nodes * VOXELS_PER_NODE + vox_volume(size);
  VOX_TRY(vox_parallel_for(context, threads, nodes / job->lattice[0].count,
                           vox_divide_up(256, job->lattice[0].count), find_nodes, job, job->progress));
  VOX_TRY(vox_parallel_for(context, threads, size[1] * size[2], vox_divide_up(1 << 17, size[0]), fill_rows,
                           job, job->progress));
  return vox_progress_end(job->progress);
}

vox_status vox_track_field(vox_context *context, const vox_point *points, const vox_motion *motions,
                           int64_t count, const vox_field_params *params, const vox_view *const *components,
                           int32_t component_count) {
  vox_field_params ours;
  vox_run_options options;
  vox_progress progress;
  field_job job = {.written = component_count, .progress = &progress};
  context = vox_context_or_shared(context);
  VOX_TRY(vox_sized_read(&ours, sizeof ours, params, "the field parameters"));
  VOX_TRY(vox_read_matrix(&job.matrix, (const double(*)[3])ours.matrix, "the field's matrix"));
  VOX_TRY(read_components(&job, components, component_count));
  VOX_TRY(vox_mask_view_read(&job.mask, ours.mask, &job.components[0]));
  VOX_TRY(vox_check_points(points, count, "points"));
  VOX_TRY(vox_check_points(motions, count, "motions"));
  VOX_TRY(vox_read_cpu_options(&options, ours.options, context));
  VOX_TRY(vox_progress_begin(&progress, &options, 1));
  vox_status status = find_points(&job, points, motions, count, ours.keep_gaps);
  if (status == VOX_OK)
    status = fill(&job, context, options.max_threads);
  vox_good_places_destroy(&job.good);
  vox_tree_destroy(&job.failed);
  free(job.nodes);
  for (int a = 0; a < 3; ++a)
    free(job.lattice[a].places);
  return status;
}
