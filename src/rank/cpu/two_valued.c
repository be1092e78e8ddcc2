/* The tile is cut into up to eight parts along y or z, and each takes one bit of a byte. So a merge needs no
 * shifts. */
#include "rank/cpu/two_valued.h"

#include <math.h>
#include <string.h>

#include "rank/cpu/kernels_order.h"

/* Fewer merged bytes than this for each output cost less than packing does. */
enum { LEAST_MERGED_BYTES = 32, MOST_PARTS = 8 };

typedef struct workspace {
  vox_rank_rows rows;
  vox_merger merger;
  const vox_order_kernels *kernels;
  int axis;
  int64_t thickness;      /* of a part */
  uint64_t winner, loser; /* pixels */
} workspace;

static const vox_merges *merges_of(const vox_plan *plan) {
  return ((const vox_rank_operation *)plan->operation)->merges;
}

/* Each part loads a halo of its own. */
static int64_t thickness_along(const vox_plan *plan, int axis, int64_t size) {
  return vox_min(vox_max(vox_divide_up(size, MOST_PARTS), plan->window.before[axis]), size);
}

static int axis_to_cut(const vox_plan *plan, const int64_t size[3]) {
  return size[2] * (plan->window.before[1] + 1) >= size[1] * (plan->window.before[2] + 1) ? 2 : 1;
}

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3]) {
  int64_t part[3] = {size[0], size[1], size[2]};
  w->axis = axis_to_cut(plan, size);
  part[w->axis] = thickness_along(plan, w->axis, size[w->axis]);
  vox_rank_lay_out(&w->rows, arena, plan, (const int64_t[]){size[0], 1, 1});
  w->merger =
      (vox_merger){.merges = merges_of(plan), .step = 1, .row_bytes = vox_merged_row_bytes(plan, size[0], 1)};
  vox_merger_lay_out(&w->merger, arena, part);
}

int64_t vox_two_valued_scratch(const vox_plan *plan, const int64_t size[3]) {
  workspace w;
  vox_arena arena = {NULL, 0};
  lay_out(&w, &arena, plan, size);
  return arena.used;
}

/* Returns false at a third value. */
static bool take_values(const workspace *w, uint64_t values[2], const void *pixels, int64_t count) {
  const vox_ordered_kernels *kernels = w->kernels->of_size[w->rows.key_size];
  if (values[0] == values[1])
    values[1] = kernels->other_label(pixels, count, values[0], values[0]);
  return values[0] == values[1] || kernels->other_label(pixels, count, values[0], values[1]) == values[1];
}

static bool find_values(workspace *w) {
  const vox_job *job = &w->rows.tile->job;
  const vox_view *input = &job->inputs[0];
  const vox_rank_operation *operation = w->rows.operation;
  const vox_row_map *map = &w->rows.map;
  const vox_box read = vox_staged_box(&job->plan->window, job->plan->extent, &job->box);
  uint64_t values[2] = {0, 0};
  for (int64_t row = 0; row < read.size[1] * read.size[2]; ++row) {
    const int64_t y = vox_locate_input(job, 1, read.start[1] + row % read.size[1]),
                  z = vox_locate_input(job, 2, read.start[2] + row / read.size[1]);
    const char *pixels =
        (const char *)input->data + (y * input->stride[1] + z * input->stride[2]) * w->rows.key_size;
    if (row == 0) {
      memcpy(&values[0], pixels + map->inner_source * w->rows.key_size, (size_t)w->rows.key_size);
      values[1] = values[0];
    }
    bool fits = take_values(w, values, pixels + map->inner_source * w->rows.key_size, map->inner_count);
    /* Under any other rule, the margins repeat voxels of the run. */
    for (int64_t entry = 0;
         job->plan->window.boundary == VOX_BOUNDARY_WRAP && entry < map->count - map->inner_count; ++entry)
      fits = fits && take_values(w, values, pixels + map->margin_sources[entry] * w->rows.key_size, 1);
    if (!fits)
      return false;
  }
  if (job->plan->window.boundary == VOX_BOUNDARY_CONSTANT && !operation->edge_never_wins &&
      !take_values(w, values, &operation->outside, 1))
    return false;
  const double first = vox_value_at(&values[0], input->type, 0),
               second = vox_value_at(&values[1], input->type, 0);
  const bool first_wins = operation->percentile.percent == 0 ? first < second : first > second;
  w->winner = values[!first_wins];
  w->loser = values[first_wins];
  /* That leaves out NaNs, and 0 beside -0. */
  return first < second || first > second || (values[0] == values[1] && !isnan(first));
}

static void load(void *method, void *row, int64_t y, int64_t z) {
  workspace *w = method;
  const vox_job *job = &w->rows.tile->job;
  const int64_t end = job->box.size[w->axis] + vox_window_width(&job->plan->window, w->axis) - 1;
  int64_t at[3] = {0, y, z};
  memset(row, 0, (size_t)w->rows.map.count);
  for (int part = 0; part < MOST_PARTS && part * w->thickness < job->box.size[w->axis] && at[w->axis] < end;
       ++part, at[w->axis] += w->thickness) {
    vox_rank_copy_line(&w->rows, at[1], at[2]);
    w->kernels->of_size[w->rows.key_size]->pack(row, w->rows.line, w->rows.flags, w->rows.map.count,
                                                w->winner, (uint8_t)(1 << part));
  }
}

static void merge(void *method, void *merged, const vox_part *parts, int terms, int64_t count) {
  ((const workspace *)method)->kernels->unite(merged, parts, terms, count);
}

static void finish(void *method, void *row, int64_t y, int64_t z) {
  workspace *w = method;
  const int64_t *size = w->rows.tile->job.box.size;
  int64_t at[3] = {0, y, z};
  for (int part = 0; at[w->axis] < size[w->axis]; ++part, at[w->axis] += w->thickness) {
    w->kernels->of_size[w->rows.key_size]->unpack(w->rows.line, row, size[0], w->winner, w->loser,
                                                  (uint8_t)(1 << part));
    vox_rank_store_line(&w->rows, at[1], at[2]);
  }
}

bool vox_run_two_valued(vox_cpu_tile *tile) {
  const vox_job *job = &tile->job;
  const int64_t *size = job->box.size;
  workspace w = {.kernels = vox_order_kernels_for(tile->kernels->set)};
  lay_out(&w, &(vox_arena){tile->scratch, 0}, job->plan, tile->full_size);
  w.thickness = thickness_along(job->plan, w.axis, size[w.axis]);
  if (merges_of(job->plan)->term_count * w.rows.key_size < LEAST_MERGED_BYTES ||
      size[w.axis] < 2 * w.thickness || job->inputs[0].stride[0] != 1)
    return false;
  vox_rank_begin(&w.rows, tile);
  if (!find_values(&w))
    return false;
  w.merger.method = &w, w.merger.load = load, w.merger.merge = merge, w.merger.finish = finish;
  vox_cpu_tile part = *tile;
  part.job.box.size[w.axis] = w.thickness;
  part.is_inner = true;
  vox_merger_run(&w.merger, &part);
  vox_count_rows(tile, size[1] * size[2]);
  return true;
}
