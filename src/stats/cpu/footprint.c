/* Mean and std of a ball or a footprint, by merging its runs and then its planes. */
#include "core/windows/footprint.h"
#include "stats/cpu/rows.h"

typedef struct workspace {
  vox_stats_rows rows;
  vox_merger merger;
  vox_row_shape shape;
} workspace;

static vox_row_shape shape_of(const workspace *w, int64_t count) {
  vox_row_shape shape = w->shape;
  shape.count = count;
  return shape;
}

static void load(void *method, void *row, int64_t y, int64_t z) {
  const workspace *w = method;
  const vox_job *job = &w->rows.tile->job;
  const vox_window *window = &job->plan->window;
  y = vox_locate_input(job, 1, job->box.start[1] - window->before[1] + y);
  z = vox_locate_input(job, 2, job->box.start[2] - window->before[2] + z);
  if (y == VOX_OUTSIDE || z == VOX_OUTSIDE)
    vox_stats_load_constant(&w->rows, row, shape_of(w, w->rows.map.count),
                            window->boundary == VOX_BOUNDARY_CONSTANT);
  else
    vox_stats_load(&w->rows, row, shape_of(w, w->rows.map.count), y, z);
}

static void merge(void *method, void *merged, const vox_part *parts, int terms, int64_t count) {
  const workspace *w = method;
  w->rows.kernels->merge(merged, parts, terms, shape_of(w, count));
}

static void finish(void *method, void *row, int64_t y, int64_t z) {
  const workspace *w = method;
  const vox_box *box = &w->rows.tile->job.box;
  vox_stats_store(&w->rows, row, shape_of(w, box->size[0]), box->start[1] + y, box->start[2] + z);
}

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3]) {
  w->shape = vox_stats_shape(
      plan, vox_round_up(size[0] + vox_window_width(&plan->window, 0), VOX_STATS_SKEW) + VOX_STATS_LANES);
  w->merger = (vox_merger){.merges = ((const vox_stats_operation *)plan->operation)->merges,
                           .step = sizeof(double),
                           .row_bytes = vox_all_channels(w->shape) * w->shape.pitch * (int64_t)sizeof(double),
                           .method = w,
                           .load = load,
                           .merge = merge,
                           .finish = finish};
  vox_stats_lay_out(&w->rows, arena, plan, size);
  vox_merger_lay_out(&w->merger, arena, size);
}

static void run(vox_cpu_tile *tile) {
  const vox_job *job = &tile->job;
  const vox_box covered = vox_covered_box(&job->plan->window, &job->box);
  workspace w;
  lay_out(&w, &(vox_arena){tile->scratch, 0}, job->plan, tile->full_size);
  w.shape.counts = tile->is_mixed;
  vox_stats_begin(&w.rows, tile, covered.start[0], covered.size[0]);
  vox_stats_count(&w.rows, 0, job->box.size[0], (double)vox_window_voxels(job->plan));
  vox_merger_run(&w.merger, tile);
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  workspace w;
  vox_arena arena = {NULL, 0};
  lay_out(&w, &arena, plan, size);
  return arena.used;
}

const vox_cpu_method vox_cpu_stats_merges = {.name = "merges", .scratch = scratch, .run = run};
