/* The 3x3 median of 8- and 16-bit pixels. Staging would cost as much as so small a network, so it runs
 * straight from the input's rows to the output's, two at a time. */
#include "cpu/median.h"

enum { WIDTH = 3, ROWS = 2, FOOTPRINT = WIDTH * (ROWS + 2) };

/* Filters `count` neighbouring columns. Unless that is one, no window crosses the input's edge along x. */
static void filter_columns(const vox_cpu_tile *tile, int64_t x, int64_t count, int64_t y, int64_t z) {
  const vox_job *job = &tile->job;
  const vox_view *input = &job->input, *output = &job->outputs[0];
  const vox_median_operation *operation = job->plan->operation;
  const vox_key_kernels *kernels = tile->kernels->median->keys[vox_type_size(input->type)];
  int64_t columns[WIDTH], inputs[FOOTPRINT];
  for (int i = 0; i < WIDTH; ++i)
    columns[i] = vox_locate_input(job, 0, x - 1 + i) + (z - input->box.start[2]) * input->stride[2];
  for (int row = 0; row < ROWS + 2; ++row) {
    const int64_t offset = vox_locate_input(job, 1, y - 1 + row) * input->stride[1];
    for (int i = 0; i < WIDTH; ++i)
      inputs[row * WIDTH + i] = offset + columns[i];
  }
  kernels->strip(vox_view_at(output, x, y, z), (vox_planes){ROWS, count, output->stride[1]}, input->data,
                 inputs, operation->code.flip ^ kernels->network_flip);
}

/* The last vectors of a row, and the last pair of rows, overlap those before them. */
static void run(vox_cpu_tile *tile) {
  const vox_job *job = &tile->job;
  const int64_t *start = job->box.start, *size = job->box.size;
  const int64_t first = vox_max(start[0], job->input.box.start[0] + 1);
  const int64_t end = vox_min(start[0] + size[0], job->input.box.start[0] + job->input.box.size[0] - 1);
  if (job->input.stride[0] != 1 || job->outputs[0].stride[0] != 1 || size[1] < ROWS ||
      end - first < VOX_STRIP_LANES) {
    vox_cpu_median_network.run(tile);
    return;
  }
  for (int64_t z = start[2]; z < start[2] + size[2]; ++z)
    for (int64_t row = 0; row < size[1]; row += ROWS) {
      const int64_t y = start[1] + vox_min(row, size[1] - ROWS);
      if (first > start[0])
        filter_columns(tile, start[0], 1, y, z);
      filter_columns(tile, first, (end - first) / VOX_STRIP_LANES * VOX_STRIP_LANES, y, z);
      if ((end - first) % VOX_STRIP_LANES != 0)
        filter_columns(tile, end - VOX_STRIP_LANES, VOX_STRIP_LANES, y, z);
      if (end < start[0] + size[0])
        filter_columns(tile, end, 1, y, z);
      if (!vox_count_rows(tile, vox_min(size[1] - row, ROWS)))
        return;
    }
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  return vox_cpu_median_network.scratch(plan, size);
}

const vox_cpu_method vox_cpu_median_strips = {.name = "network", .scratch = scratch, .run = run};
