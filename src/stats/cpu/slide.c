#include "stats/cpu/slide.h"

#include <math.h>

#include "core/portable.h"

static vox_part merge(const vox_stats_kernels *stats, double *merged, const vox_part *parts, int terms,
                      vox_row_shape shape) {
  vox_part whole = {merged, 0};
  for (int k = 0; k < terms; ++k)
    whole.samples += parts[k].samples;
  stats->merge(merged, parts, terms, shape);
  return whole;
}

/* Merges `repeats` copies of a part, by doubling. */
static vox_part repeat(const vox_stats_kernels *stats, double *merged, vox_part once, int64_t repeats,
                       vox_row_shape shape) {
  vox_part total = merge(stats, merged, &once, 1, shape);
  for (int bit = ilogb((double)repeats) - 1; bit >= 0; --bit)
    total = merge(stats, merged, (vox_part[]){total, total, once}, 2 + (int)(repeats >> bit & 1), shape);
  return total;
}

int64_t vox_slide_run(int64_t radius, bool exact, bool rows_are_stored) {
  const int64_t width = 2 * radius + 1;
  if (exact || width <= (rows_are_stored ? 7 : 3))
    return 1;
  /* Longer runs read fewer rows per window, but hold more. */
  return vox_min(width, vox_max(8, (int64_t)(2 * sqrt((double)width))));
}

static double *temporary_row(const vox_slide *slide, int index) {
  return slide->temporary + (int64_t)index * vox_all_channels(slide->shape) * slide->shape.pitch;
}

/* Of rows first to last. */
static double samples_of(const vox_slide *slide, int64_t first, int64_t last) {
  if (slide->cropped_extent > 0)
    first = vox_max(first, 0), last = vox_min(last, slide->cropped_extent - 1);
  return slide->samples * (double)vox_max(last - first + 1, 0);
}

static vox_part row_at(const vox_slide *slide, int64_t i, int temporary) {
  return (vox_part){slide->source(slide->user, i, temporary_row(slide, temporary)), samples_of(slide, i, i)};
}

/* Merges rows first to last in groups, which keeps the rounding of a long window small. */
static vox_part merge_range(const vox_slide *slide, int64_t first, int64_t last, double *merged) {
  vox_part whole = {NULL, 0};
  for (int64_t i = first; i <= last; i += VOX_SLIDE_GROUP) {
    vox_part parts[VOX_SLIDE_GROUP + 1];
    int terms = 0;
    for (; terms < VOX_SLIDE_GROUP && i + terms <= last; ++terms)
      parts[terms] = row_at(slide, i + terms, terms);
    if (i > first)
      parts[terms++] = whole;
    whole = merge(slide->stats, merged, parts, terms, slide->shape);
  }
  return whole;
}

/* Merges row i with the rows so far, if there are any. */
static vox_part extend(const vox_slide *slide, vox_part so_far, int64_t i, double *merged) {
  return merge(slide->stats, merged, (vox_part[]){row_at(slide, i, 0), so_far}, so_far.row ? 2 : 1,
               slide->shape);
}

/* The windows of a run share a core. Each adds a tail of the rows before it, and a head of those after. */
static void slide_run(const vox_slide *slide, int64_t first, int64_t end, double *windows, int64_t step) {
  const int64_t radius = slide->window.radius, run_first = first - first % slide->run;
  const int64_t run_last = run_first + slide->run - 1;
  double *spare = temporary_row(slide, VOX_SLIDE_GROUP + 1);
  const vox_part core =
      merge_range(slide, run_last - radius, run_first + radius, temporary_row(slide, VOX_SLIDE_GROUP));

  vox_part tail = {NULL, 0}, head = {NULL, 0};
  for (int64_t i = run_last - 1; i >= first; --i)
    tail = extend(slide, tail, i - radius, i < end ? windows + (i - first) * step : spare);
  for (int64_t i = run_first; i < end; ++i) {
    if (i > run_first)
      head = extend(slide, head, i + radius, spare);
    if (i < first)
      continue;
    double *window = windows + (i - first) * step;
    vox_part parts[3];
    int terms = 0;
    if (i < run_last)
      parts[terms++] = (vox_part){window, samples_of(slide, i - radius, run_last - radius - 1)};
    if (head.row)
      parts[terms++] = head;
    parts[terms++] = core;
    slide->stats->merge(window, parts, terms, slide->shape);
  }
}

static void add_repeats(const vox_slide *slide, int64_t count, double *windows, int64_t step) {
  const vox_folded_window *window = &slide->window;
  double *merged = temporary_row(slide, VOX_SLIDE_GROUP);
  /* With no period, the radius is the extent. */
  const vox_part once = window->period > 0 ? merge_range(slide, 0, window->period - 1, merged)
                                           : extend(slide, row_at(slide, window->radius, 1), -1, merged);
  const vox_part total =
      repeat(slide->stats, temporary_row(slide, VOX_SLIDE_GROUP + 1), once, window->repeats, slide->shape);
  const double samples = samples_of(slide, 0, 2 * window->radius);
  for (double *row = windows; row < windows + count * step; row += step)
    slide->stats->merge(row, (vox_part[]){{row, samples}, total}, 2, slide->shape);
}

void vox_slide_across(const vox_slide *slide, int64_t first, int64_t end, bool continues, double *windows,
                      int64_t step) {
  const int64_t radius = slide->window.radius;
  if (slide->exact && continues && radius > 0) {
    slide->stats->exchange(windows, row_at(slide, first + radius, 0).row,
                           row_at(slide, first - radius - 1, 1).row, slide->shape);
    return;
  }
  if (slide->run == 1)
    merge_range(slide, first - radius, first + radius, windows);
  else
    slide_run(slide, first, end, windows, step);
  if (slide->window.repeats > 0)
    add_repeats(slide, end - first, windows, step);
}

/* Each level merges four spans of the level below, and a window takes up to three spans from each. */
enum { RADIX = 4, TOP_SPANS = 9 };

static int levels_for(int64_t width) {
  int levels = 0;
  for (; width > TOP_SPANS; width /= RADIX)
    ++levels;
  return levels;
}

int vox_slide_rows(vox_folded_window window) {
  return levels_for(2 * window.radius + 1) + (window.repeats > 0 ? 2 : 0);
}

static vox_part merge_along(const vox_stats_kernels *stats, double *line, double samples, int64_t width,
                            vox_row_shape shape, double *windows) {
  vox_part parts[VOX_MOST_PARTS];
  int terms = 0;
  int64_t covered = 0;
  for (int64_t span = 1;; span *= RADIX, samples *= RADIX) {
    const int64_t spans = width / span, taken = spans > TOP_SPANS ? spans % RADIX : spans;
    for (int64_t i = 0; i < taken; ++i, covered += span)
      parts[terms++] = (vox_part){line + covered * shape.items, samples};
    if (spans <= TOP_SPANS)
      break;
    vox_part quarters[RADIX];
    for (int i = 0; i < RADIX; ++i)
      quarters[i] = (vox_part){line + i * span * shape.items, samples};
    vox_row_shape level = shape;
    level.count += (width - RADIX * span) * shape.items;
    line += vox_all_channels(shape) * shape.pitch;
    stats->merge(line, quarters, RADIX, level);
  }
  return merge(stats, windows, parts, terms, shape);
}

void vox_slide_along(const vox_stats_kernels *stats, double *line, double samples, vox_folded_window window,
                     vox_row_shape shape, double *windows) {
  const int64_t width = 2 * window.radius + 1, row_size = vox_all_channels(shape) * shape.pitch;
  const vox_part folded = merge_along(stats, line, samples, width, shape, windows);
  if (window.repeats == 0)
    return;
  double *total = line + vox_slide_rows(window) * row_size, *merged = total - row_size;
  const vox_part once =
      window.period > 0
          ? merge_along(stats, line, samples, window.period, shape, merged)
          : merge(stats, merged, (vox_part[]){{line, samples}, {line + (width - 1) * shape.items, samples}},
                  2, shape);
  stats->merge(windows, (vox_part[]){folded, repeat(stats, total, once, window.repeats, shape)}, 2, shape);
}
