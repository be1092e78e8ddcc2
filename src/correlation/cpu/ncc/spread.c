#include "correlation/cpu/ncc/spread.h"

#include <string.h>

#include "correlation/score.h"

/* Also keeps items out of each other's cache sets. */
enum { PADDING = VOX_SPREAD_LANES + 8 };

static int64_t item_size(const vox_spread_queue *queue) { return 2 * queue->count; }

static void lay_out_queue(vox_spread_queue *queue, vox_arena *arena, int64_t width, int64_t count,
                          double samples) {
  *queue = (vox_spread_queue){.width = width, .count = vox_round_up(count, 8) + PADDING, .samples = samples};
  queue->items = vox_arena_take(arena, width * item_size(queue), sizeof(double));
  queue->start_of_run = vox_arena_take(arena, (width > 1) * item_size(queue), sizeof(double));
  queue->window = vox_arena_take(arena, (width > 1) * item_size(queue), sizeof(double));
}

void vox_spreads_lay_out(vox_window_spreads *spreads, vox_arena *arena, const vox_plan *plan,
                         const int64_t size[3]) {
  const vox_window *window = &plan->window;
  const int64_t width = vox_window_width(window, 0), height = vox_window_width(window, 1);
  vox_slices_lay_out(&spreads->input, arena, plan);
  spreads->pitch = vox_round_up(size[0], VOX_SPREAD_LANES);
  lay_out_queue(&spreads->rows, arena, height, size[0] + width - 1, 1);
  lay_out_queue(&spreads->slices, arena, vox_window_width(window, 2), spreads->pitch * size[1],
                (double)(width * height));
  spreads->spans = vox_arena_take(arena, item_size(&spreads->rows), sizeof(double));
}

void vox_spreads_start(vox_window_spreads *spreads, const vox_cpu_tile *tile, const vox_box *box) {
  spreads->kernels = vox_ncc_kernels_for(tile->kernels->set);
  vox_slices_start(&spreads->input, &tile->job, &tile->kernels->doubles, box);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the result writes to it
static vox_spreads view_of(const vox_spread_queue *queue, double *item, int64_t items) {
  return (vox_spreads){item, item + queue->count, queue->samples * (double)items};
}

/* The place of item i, or of the merge of `items` from there. */
static vox_spreads item_at(const vox_spread_queue *queue, int64_t i, int64_t items) {
  return view_of(queue, queue->items + i % queue->width * item_size(queue), items);
}

/* Takes in item i, which has been written to its place, and returns the window that ends there, if one does.
 */
static vox_spreads push(const vox_ncc_kernels *kernels, const vox_spread_queue *queue, int64_t i,
                        int64_t count) {
  const int64_t width = queue->width, place = i % width;
  vox_spreads start = item_at(queue, 0, 1);
  if (place > 0) {
    const vox_spreads before = place > 1 ? view_of(queue, queue->start_of_run, place) : start;
    start = view_of(queue, queue->start_of_run, place + 1);
    kernels->merge_spreads(start, before, item_at(queue, place, 1), count);
  }
  if (place == width - 1) {
    for (int64_t j = width - 2; j > 0; --j)
      kernels->merge_spreads(item_at(queue, j, 0), item_at(queue, j, 1), item_at(queue, j + 1, width - 1 - j),
                             count);
    return start;
  }
  const vox_spreads window = view_of(queue, queue->window, width);
  if (i >= width)
    kernels->merge_spreads(window, item_at(queue, place + 1, width - 1 - place), start, count);
  return window;
}

static vox_spreads shifted(vox_spreads row, int64_t by) {
  return (vox_spreads){row.means + by, row.spreads + by, row.samples};
}

/* Spans double in length, and a window takes one for each bit of its width. */
static void slide_along(const vox_window_spreads *s, vox_spreads windows, vox_spreads spans, int64_t width) {
  const int64_t columns = s->input.covered.size[0], count = columns - width + 1;
  for (int64_t span = 1, covered = 0;; span *= 2) {
    if (width & span) {
      if (covered) {
        s->kernels->merge_spreads(windows, windows, shifted(spans, covered), count);
      } else {
        memcpy(windows.means, spans.means, (size_t)count * sizeof(double));
        memcpy(windows.spreads, spans.spreads, (size_t)count * sizeof(double));
      }
      windows.samples = (covered ? windows.samples : 0) + spans.samples;
      covered += span;
    }
    if (covered == width)
      return;
    const vox_spreads longer = {s->spans, s->spans + s->rows.count, 2 * spans.samples};
    s->kernels->merge_spreads(longer, spans, shifted(spans, span), columns - 2 * span + 1);
    spans = longer;
  }
}

static void spread_slice(const vox_window_spreads *s, vox_spreads slice, int64_t z) {
  const int64_t *covered = s->input.covered.size, height = s->rows.width;
  const vox_plan *plan = s->input.job->plan;
  const bool may_be_tiny =
      plan->input_types[0] == VOX_FLOAT64 || vox_voxel_for_spread(plan->window.value) != plan->window.value;
  for (int64_t y = 0; y < covered[1]; ++y) {
    const vox_spreads row = item_at(&s->rows, y, 1);
    vox_load_covered_row(&s->input, row.means, y, z);
    for (int64_t x = 0; may_be_tiny && x < covered[0]; ++x)
      row.means[x] = vox_voxel_for_spread(row.means[x]);
    memset(row.spreads, 0, (size_t)covered[0] * sizeof(double));
    const vox_spreads columns = push(s->kernels, &s->rows, y, covered[0]);
    if (y >= height - 1)
      slide_along(s, shifted(slice, (y - height + 1) * s->pitch), columns,
                  vox_window_width(&plan->window, 0));
  }
}

const double *vox_spreads_of_slice(const vox_window_spreads *spreads, int64_t z) {
  const vox_spread_queue *slices = &spreads->slices;
  const int64_t last = z + slices->width - 1, rows = spreads->input.covered.size[1] - spreads->rows.width + 1;
  for (int64_t i = z == 0 ? 0 : last;; ++i) {
    spread_slice(spreads, item_at(slices, i, 1), i);
    const vox_spreads window = push(spreads->kernels, slices, i, rows * spreads->pitch);
    if (i == last)
      return window.spreads;
  }
}
