#include "correlation/cpu/direct_sums.h"

#include <math.h>
#include <string.h>

#include "correlation/cpu/kernels_fft.h"

void vox_direct_lay_out(vox_direct_sums *sums, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                        int64_t real_size) {
  for (int axis = 0; axis < 3; ++axis)
    sums->widths[axis] = vox_window_width(&plan->window, axis);
  const int64_t width = sums->widths[0], height = sums->widths[1], depth = sums->widths[2];
  vox_slices_lay_out(&sums->input, arena, plan);
  sums->pitch = vox_padded(size[0] * plan->row_items) + vox_round_up(width * plan->row_items, 16);
  sums->held_rows = (depth > 1 ? size[1] : vox_min(size[1], VOX_BAND)) + height - 1;
  sums->ring = vox_arena_take(arena, depth * sums->held_rows * sums->pitch, (size_t)real_size);
  sums->rows = vox_arena_take(arena, height + VOX_BAND, sizeof *sums->rows);
  sums->columns = vox_arena_take(arena, width * depth, sizeof *sums->columns);
  sums->taps =
      vox_arena_take(arena, height < VOX_LOWEST_BAND ? width * height * depth : 0, sizeof *sums->taps);
  for (int i = 0; i < VOX_BAND; ++i)
    sums->results[i] =
        vox_arena_take(arena, vox_padded(size[0] * plan->row_items) + VOX_ROW_PADDING, (size_t)real_size);
}

void vox_direct_start(vox_direct_sums *sums, const vox_cpu_tile *tile, const vox_real_kernels *real,
                      const void *weights) {
  vox_slices_start(&sums->input, &tile->job, real, &tile->job.box);
  vox_turned_weight_steps(&tile->job.plan->window, tile->row_axis, sums->weight_steps);
  sums->weights = weights;
  sums->largest = 0;
}

static char *row_at(const vox_direct_sums *sums, int64_t y, int64_t slot) {
  return sums->ring + (slot * sums->held_rows + y % sums->held_rows) * sums->pitch * sums->input.real->size;
}

static void load_row(vox_direct_sums *sums, int64_t y, int64_t z) {
  const vox_slices *input = &sums->input;
  const int64_t real_size = input->real->size, width = input->covered.size[0];
  char *row = row_at(sums, y, z % sums->widths[2]);
  vox_load_covered_row(input, row, y, z);
  if (!sums->tames)
    return;
  memset(row + width * real_size, 0, (size_t)((sums->pitch - width) * real_size));
  sums->largest = fmax(sums->largest, vox_fft_of(input->real)->keep_finite(row, sums->pitch).largest);
}

void vox_direct_move_to(vox_direct_sums *sums, int64_t z) {
  const int64_t width = sums->widths[0], depth = sums->widths[2];
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t y = 0; z == 0 && k < depth - 1 && y < sums->input.covered.size[1]; ++y)
      load_row(sums, y, k);
    const int64_t slice = (z + k) % depth * sums->held_rows * sums->pitch;
    for (int64_t i = 0; i < width; ++i)
      sums->columns[k * width + i] = (vox_column){slice + i * sums->input.job->items,
                                                  k * sums->weight_steps[2] + i * sums->weight_steps[0]};
  }
  sums->z = z;
  sums->loaded_rows = 0;
}

static void sum_row_alone(const vox_direct_sums *sums, int row, const vox_upcoming *upcoming) {
  const vox_real_kernels *real = sums->input.real;
  const int64_t width = sums->widths[0], height = sums->widths[1], columns = width * sums->widths[2];
  for (const vox_column *column = sums->columns; column < sums->columns + columns; ++column)
    for (int64_t j = 0; j < height; ++j)
      sums->taps[column->first_weight + j * sums->weight_steps[1]] =
          (const char *)sums->rows[row + j] + column->offset * real->size;
  real->weighted_sum(sums->results[row], sums->taps, 0, sums->weights, columns * height,
                     vox_row_values(sums->input.job), upcoming);
}

/* A band that passes the tile's last row reads stale rows for sums that nobody asks for. */
static void sum_band(vox_direct_sums *sums, int64_t y) {
  const vox_job *job = sums->input.job;
  const vox_box *covered = &sums->input.covered;
  const int64_t width = sums->widths[0], height = sums->widths[1], depth = sums->widths[2];
  const int64_t count = vox_min(VOX_BAND, job->box.size[1] - y), last_slice = sums->z + depth - 1;
  for (; sums->loaded_rows < y + count + height - 1; ++sums->loaded_rows)
    load_row(sums, sums->loaded_rows, last_slice);
  for (int64_t j = 0; j < height + VOX_BAND - 1; ++j)
    sums->rows[j] = row_at(sums, y + j, 0);

  vox_upcoming upcoming;
  upcoming.count = 0;
  for (int i = 0; i < count; ++i) {
    vox_expect_load(&upcoming, job, vox_locate_input(job, 1, covered->start[1] + sums->loaded_rows + i),
                    vox_locate_input(job, 2, covered->start[2] + last_slice));
    vox_expect_store(&upcoming, job, job->box.start[1] + y + i, job->box.start[2] + sums->z);
  }
  if (height >= VOX_LOWEST_BAND) {
    const vox_band band = {sums->rows, sums->columns, sums->weights,        width,
                           height,     width * depth, sums->weight_steps[1]};
    sums->input.real->sum_band(sums->results, &band, vox_row_values(job), &upcoming);
    return;
  }
  for (int i = 0; i < count; ++i, upcoming.count = 0)
    sum_row_alone(sums, i, &upcoming);
}

void *vox_direct_row(vox_direct_sums *sums, int64_t y) {
  if (y % VOX_BAND == 0)
    sum_band(sums, y);
  return sums->results[y % VOX_BAND];
}
