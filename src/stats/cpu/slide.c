#include "stats/cpu/slide.h"

#include <math.h>

#include "core/portable.h"

/* Merges `repeats` copies of a row, by doubling. */
static void repeat_row(const vox_stats_kernels *stats, double *total, const double *row, int64_t repeats,
                       vox_row_shape shape) {
  stats->merge(total, &row, 1, shape);
  for (int bit = ilogb((double)repeats) - 1; bit >= 0; --bit)
    stats->merge(total, (const double *[]){total, total, row}, 2 + (int)(repeats >> bit & 1), shape);
}

int64_t vox_slide_run(int64_t radius, bool exact, bool rows_are_stored) {
  const int64_t width = 2 * radius + 1;
  if (exact || width <= (rows_are_stored ? 7 : 3))
    return 1;
  /* Longer runs read fewer rows per window, but hold more. */
  return vox_min(width, vox_max(8, (int64_t)(2 * sqrt((double)width))));
}

static double *temporary_row(const vox_slide *slide, int index) {
  return slide->temporary + (int64_t)index * slide->shape.channels * slide->shape.pitch;
}

static const double *row_at(const vox_slide *slide, int64_t i, int temporary) {
  return slide->source(slide->user, i, temporary_row(slide, temporary));
}

/* Merges rows first to last in groups, which keeps the rounding of a long window small. */
static void merge_range(const vox_slide *slide, int64_t first, int64_t last, double *merged) {
  for (int64_t i = first; i <= last; i += VOX_SLIDE_GROUP) {
    const double *rows[VOX_SLIDE_GROUP + 1];
    int terms = 0;
    for (; terms < VOX_SLIDE_GROUP && i + terms <= last; ++terms)
      rows[terms] = row_at(slide, i + terms, terms);
    if (i > first)
      rows[terms++] = merged;
    slide->stats->merge(merged, rows, terms, slide->shape);
  }
}

/* The windows of a run share a core. Each adds a tail of the rows before it, and a head of those after. */
static void slide_run(const vox_slide *slide, int64_t first, int64_t end, double *windows, int64_t step) {
  const int64_t radius = slide->window.radius, run_first = first - first % slide->run;
  const int64_t run_last = run_first + slide->run - 1;
  double *core = temporary_row(slide, VOX_SLIDE_GROUP), *spare = temporary_row(slide, VOX_SLIDE_GROUP + 1);
  merge_range(slide, run_last - radius, run_first + radius, core);

  const double *partial = NULL;
  for (int64_t i = run_last - 1; i >= first; --i) {
    const double *rows[] = {row_at(slide, i - radius, 0), partial};
    double *tail = i < end ? windows + (i - first) * step : spare;
    slide->stats->merge(tail, rows, partial ? 2 : 1, slide->shape);
    partial = tail;
  }

  partial = NULL;
  for (int64_t i = run_first; i < end; ++i) {
    if (i > run_first) {
      const double *rows[] = {row_at(slide, i + radius, 0), partial};
      slide->stats->merge(spare, rows, partial ? 2 : 1, slide->shape);
      partial = spare;
    }
    if (i < first)
      continue;
    double *window = windows + (i - first) * step;
    const double *rows[3];
    int terms = 0;
    if (i < run_last)
      rows[terms++] = window;
    if (partial)
      rows[terms++] = partial;
    rows[terms++] = core;
    slide->stats->merge(window, rows, terms, slide->shape);
  }
}

static void add_repeats(const vox_slide *slide, int64_t count, double *windows, int64_t step) {
  const vox_folded_window *window = &slide->window;
  double *once = temporary_row(slide, VOX_SLIDE_GROUP), *total = temporary_row(slide, VOX_SLIDE_GROUP + 1);
  if (window->period > 0)
    merge_range(slide, 0, window->period - 1, once);
  else /* the radius is the extent */
    slide->stats->merge(once, (const double *[]){row_at(slide, -1, 0), row_at(slide, window->radius, 1)}, 2,
                        slide->shape);
  repeat_row(slide->stats, total, once, window->repeats, slide->shape);
  for (int64_t i = 0; i < count; ++i)
    slide->stats->merge(windows + i * step, (const double *[]){windows + i * step, total}, 2, slide->shape);
}

void vox_slide_across(const vox_slide *slide, int64_t first, int64_t end, bool continues, double *windows,
                      int64_t step) {
  const int64_t radius = slide->window.radius;
  if (slide->exact && continues && radius > 0) {
    slide->stats->exchange(windows, row_at(slide, first + radius, 0), row_at(slide, first - radius - 1, 1),
                           slide->shape);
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
enum { RADIX = 4, TOP_SPANS = 9, MAX_TERMS = 48 };

static int levels_for(int64_t width) {
  int levels = 0;
  for (; width > TOP_SPANS; width /= RADIX)
    ++levels;
  return levels;
}

int vox_slide_rows(vox_folded_window window) {
  return levels_for(2 * window.radius + 1) + (window.repeats > 0 ? 2 : 0);
}

static void merge_along(const vox_stats_kernels *stats, double *line, int64_t width, vox_row_shape shape,
                        double *windows) {
  const double *terms[MAX_TERMS];
  int term_count = 0;
  int64_t covered = 0;
  for (int64_t span = 1;; span *= RADIX) {
    const int64_t spans = width / span, taken = spans > TOP_SPANS ? spans % RADIX : spans;
    for (int64_t i = 0; i < taken; ++i, covered += span)
      terms[term_count++] = line + covered;
    if (spans <= TOP_SPANS)
      break;
    const double *quarters[RADIX] = {line, line + span, line + 2 * span, line + 3 * span};
    vox_row_shape level = shape;
    level.count += width - RADIX * span;
    line += shape.channels * shape.pitch;
    stats->merge(line, quarters, RADIX, level);
  }
  stats->merge(windows, terms, term_count, shape);
}

void vox_slide_along(const vox_stats_kernels *stats, double *line, vox_folded_window window,
                     vox_row_shape shape, double *windows) {
  const int64_t width = 2 * window.radius + 1, row_size = shape.channels * shape.pitch;
  merge_along(stats, line, width, shape, windows);
  if (window.repeats == 0)
    return;
  double *total = line + vox_slide_rows(window) * row_size, *once = total - row_size;
  if (window.period > 0)
    merge_along(stats, line, window.period, shape, once);
  else
    stats->merge(once, (const double *[]){line, line + width - 1}, 2, shape);
  repeat_row(stats, total, once, window.repeats, shape);
  stats->merge(windows, (const double *[]){windows, total}, 2, shape);
}
