#include "cpu/direct_sums.h"

#include <math.h>
#include <string.h>

#include "cpu/kernels_fft.h"
#include "ops/correlation.h"

void vox_direct_lay_out(vox_direct_sums *sums, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                        int64_t real_size) {
  const vox_window *window = &plan->window;
  vox_slices_lay_out(&sums->input, arena, plan);
  sums->pitch = vox_padded(size[0]) + vox_round_up(vox_window_width(window, 0), 16);
  sums->slice_bytes = sums->pitch * (size[1] + vox_window_width(window, 1) - 1) * real_size;
  sums->ring = vox_arena_take(arena, vox_window_width(window, 2), (size_t)sums->slice_bytes);
  sums->taps = vox_arena_take(arena, vox_correlation_of(plan)->count, sizeof *sums->taps);
  sums->row = vox_arena_take(arena, vox_padded(size[0]), (size_t)real_size);
}

void vox_direct_start(vox_direct_sums *sums, const vox_job *job, const vox_real_kernels *real,
                      const void *weights) {
  vox_slices_start(&sums->input, job, real, &job->box);
  sums->weights = weights;
  sums->largest = 0;
}

static void load_slice(vox_direct_sums *sums, char *slice, int64_t z) {
  const vox_slices *input = &sums->input;
  const int64_t real_size = input->real->size, width = input->covered.size[0];
  for (int64_t y = 0; y < input->covered.size[1]; ++y) {
    char *row = slice + y * sums->pitch * real_size;
    vox_load_covered_row(input, row, y, z);
    if (!sums->tames)
      continue;
    bool found = false;
    memset(row + width * real_size, 0, (size_t)((sums->pitch - width) * real_size));
    sums->largest = fmax(sums->largest, input->real->fft->keep_finite(row, sums->pitch, &found));
  }
}

void vox_direct_move_to(vox_direct_sums *sums, int64_t z) {
  const vox_window *window = &sums->input.job->plan->window;
  const int64_t depth = vox_window_width(window, 2), real_size = sums->input.real->size;
  const void **tap = sums->taps;
  for (int64_t k = 0; k < depth; ++k) {
    char *slice = sums->ring + (z + k) % depth * sums->slice_bytes;
    if (z == 0 || k == depth - 1)
      load_slice(sums, slice, z + k);
    for (int64_t j = 0; j < vox_window_width(window, 1); ++j)
      for (int64_t i = 0; i < vox_window_width(window, 0); ++i)
        *tap++ = slice + (j * sums->pitch + i) * real_size;
  }
}

void *vox_direct_row(const vox_direct_sums *sums, int64_t y) {
  const vox_job *job = sums->input.job;
  sums->input.real->weighted_sum(sums->row, sums->taps, y * sums->pitch, sums->weights,
                                 vox_correlation_of(job->plan)->count, job->box.size[0]);
  return sums->row;
}
