/* The minimum or the maximum of any window, by merging its runs and then its planes. */
#include "rank/cpu/kernels_order.h"
#include "rank/cpu/two_valued.h"

typedef struct workspace {
  vox_rank_rows rows;
  vox_merger merger;
  const vox_ordered_kernels *kernels;
  vox_ordering ordering;
} workspace;

static void load(void *method, void *row, int64_t y, int64_t z) {
  workspace *w = method;
  vox_rank_copy_line(&w->rows, y, z);
  w->kernels->encode(row, w->rows.line, w->rows.flags, w->rows.map.count, w->ordering);
}

static void merge(void *method, void *merged, const vox_part *parts, int terms, int64_t count) {
  ((const workspace *)method)->kernels->find_highest(merged, parts, terms, count);
}

static void finish(void *method, void *row, int64_t y, int64_t z) {
  workspace *w = method;
  const vox_job *job = &w->rows.tile->job;
  const vox_view *output = &job->outputs[0];
  const int64_t *start = job->box.start;
  const bool is_direct = output->type == job->inputs[0].type && output->stride[0] == 1;
  w->kernels->decode(is_direct ? vox_view_at(output, start[0], start[1] + y, start[2] + z) : w->rows.line,
                     row, job->box.size[0], w->ordering);
  if (!is_direct)
    vox_rank_store_line(&w->rows, y, z);
}

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3]) {
  vox_rank_lay_out(&w->rows, arena, plan, (const int64_t[]){size[0], 1, 1});
  w->merger = (vox_merger){.merges = ((const vox_rank_operation *)plan->operation)->merges,
                           .step = w->rows.key_size,
                           .row_bytes = vox_merged_row_bytes(plan, size[0], w->rows.key_size),
                           .method = w,
                           .load = load,
                           .merge = merge,
                           .finish = finish};
  vox_merger_lay_out(&w->merger, arena, size);
}

static void run(vox_cpu_tile *tile) {
  if (vox_run_two_valued(tile))
    return;
  workspace w;
  lay_out(&w, &(vox_arena){tile->scratch, 0}, tile->job.plan, tile->full_size);
  vox_rank_begin(&w.rows, tile);
  w.kernels = vox_order_kernels_for(tile->kernels->set)->of_size[w.rows.key_size];
  w.ordering = vox_ordering_of(w.rows.operation, w.rows.operation->percentile.percent == 0);
  vox_merger_run(&w.merger, tile);
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  workspace w;
  vox_arena arena = {NULL, 0};
  lay_out(&w, &arena, plan, size);
  return vox_max(arena.used, vox_two_valued_scratch(plan, size));
}

const vox_cpu_method vox_cpu_extremes = {.name = "extremes", .scratch = scratch, .run = run};
