/* The 3x3 median. Staging would cost as much as so small a network, so it runs
 * straight from the input's rows to the output's, two at a time. */
#include "rank/cpu/rows.h"

enum { ROWS = 2, FOOTPRINT = ROWS + 2 };

static bool holds_nan(const vox_cpu_tile *tile, const vox_strip *strip, int first_row) {
  const vox_type type = tile->job.inputs[0].type;
  const vox_real_kernels *real = type == VOX_FLOAT32 ? &tile->kernels->floats : &tile->kernels->doubles;
  for (int i = first_row; i < FOOTPRINT; ++i) {
    const char *row = strip->rows[i];
    if (real->holds_nan(row, strip->count) ||
        real->holds_nan(row + strip->before * real->size, strip->items) ||
        real->holds_nan(row + strip->after * real->size, strip->items))
      return true;
  }
  return false;
}

/* The network method marks the windows that hold a NaN, and settles doubts. */
static bool stage_rest_of_slice(const vox_cpu_tile *tile, int64_t first_row, int64_t z) {
  vox_cpu_tile rest = *tile;
  vox_box *box = &rest.job.box;
  box->start[1] += first_row;
  box->size[1] -= first_row;
  box->start[2] = z;
  box->size[2] = 1;
  vox_cpu_rank_network.run(&rest);
  return !tile->progress->cancelled;
}

/* The last pair of rows may overlap the one before. Returns false once the run is cancelled. */
static bool filter_slice(vox_cpu_tile *tile, int64_t z) {
  const vox_job *job = &tile->job;
  const vox_view *input = &job->inputs[0], *output = &job->outputs[0];
  const int64_t *start = job->box.start, *size = job->box.size, pixel = (int64_t)vox_type_size(input->type);
  const vox_rank_kernels *kernels = vox_rank_kernels_for(tile->kernels->set);
  const vox_key_code code = ((const vox_rank_operation *)job->plan->operation)->code;
  const char *pixels = vox_view_at(input, start[0], input->box.start[1], z);
  char *medians = vox_view_at(output, start[0], start[1], z);
  const int64_t first_column = start[0] - input->box.start[0];
  vox_strip strip = {.count = vox_row_values(job),
                     .items = job->items,
                     .before = (vox_locate_input(job, 0, start[0] - 1) - first_column) * job->items,
                     .after = (vox_locate_input(job, 0, start[0] + size[0]) - first_column) * job->items};
  for (int64_t row = 0; row < size[1]; row += ROWS) {
    const int64_t y = vox_min(row, size[1] - ROWS), next = vox_min(y + ROWS, size[1] - ROWS);
    for (int i = 0; i < FOOTPRINT; ++i)
      strip.rows[i] = pixels + vox_locate_input(job, 1, start[1] + y - 1 + i) * input->stride[1] * pixel;
    for (int i = 0; i < ROWS; ++i) {
      strip.medians[i] = medians + (y + i) * output->stride[1] * pixel;
      strip.next[i] = pixels + vox_locate_input(job, 1, start[1] + next + 1 + i) * input->stride[1] * pixel;
      strip.next[ROWS + i] = medians + (next + i) * output->stride[1] * pixel;
    }
    if (vox_type_is_real(input->type) && holds_nan(tile, &strip, row > 0 ? FOOTPRINT - ROWS : 0))
      return stage_rest_of_slice(tile, row, z);
    kernels->keys[pixel]->strip(&strip, code);
    for (int i = 0; i < ROWS && input->type == VOX_FLOAT64; ++i)
      if (kernels->holds_doubt(strip.medians[i], strip.count))
        return stage_rest_of_slice(tile, y, z);
    if (!vox_count_rows(tile, vox_min(size[1] - row, ROWS)))
      return false;
  }
  return true;
}

static void run(vox_cpu_tile *tile) {
  const vox_job *job = &tile->job;
  const vox_box *box = &job->box;
  if (!vox_row_is_dense(&job->inputs[0], job->items) || !vox_row_is_dense(&job->outputs[0], job->items) ||
      box->size[1] < ROWS ||
      (box->size[0] - 2) * job->items * (int64_t)vox_type_size(job->inputs[0].type) < VOX_CACHE_LINE) {
    vox_cpu_rank_network.run(tile);
    return;
  }
  for (int64_t z = box->start[2]; z < box->start[2] + box->size[2]; ++z)
    if (!filter_slice(tile, z))
      return;
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  return vox_cpu_rank_network.scratch(plan, size);
}

const vox_cpu_method vox_cpu_median_strips = {
    .name = "network", .scratch = scratch, .run = run, .takes_items = vox_takes_any_items};
