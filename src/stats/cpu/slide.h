/* Statistics of a sliding window, at a cost that barely grows with its width. Inexact statistics are never
 * subtracted, so a NaN or an outlier reaches only the windows that hold it, and each window is merged in an
 * order that depends on its place in the image alone, so tiling does not change the result. */
#ifndef VOX_STATS_CPU_SLIDE_H
#define VOX_STATS_CPU_SLIDE_H

#include "stats/cpu/kernels.h"
#include "stats/stats.h"

enum { VOX_SLIDE_GROUP = 8, VOX_SLIDE_TEMPORARY_ROWS = VOX_SLIDE_GROUP + 2 };

/* Returns row i along the axis, which it may build in `temporary`. */
typedef const double *(*vox_row_source)(const void *user, int64_t i, double *temporary);

/* A window that slides across rows: along y or z. */
typedef struct vox_slide {
  const vox_stats_kernels *stats;
  vox_row_shape shape;
  vox_folded_window window;
  /* Windows are taken in runs of this many, each starting at a multiple of it. */
  int64_t run;
  bool exact;             /* sums of whole numbers: each window follows from the one before, and run is 1 */
  double samples;         /* that a voxel of a source's row stands for */
  int64_t cropped_extent; /* under crop, beyond which a row stands for none; else 0 */
  vox_row_source source;
  const void *user;
  double *temporary;
} vox_slide;

int64_t vox_slide_run(int64_t radius, bool exact, bool rows_are_stored);

/* Writes the windows centred on first to end - 1, all of one run, `step` doubles apart. `continues` says
 * that `windows` still holds the window before first. */
void vox_slide_across(const vox_slide *slide, int64_t first, int64_t end, bool continues, double *windows,
                      int64_t step);

/* The rows that vox_slide_along needs after `line`. */
int vox_slide_rows(vox_folded_window window);

/* Windows along a row: each merges the places of the line from its own to 2 radius further on. Each
 * voxel of the line stands for that many samples. */
void vox_slide_along(const vox_stats_kernels *stats, double *line, double samples, vox_folded_window window,
                     vox_row_shape shape, double *windows);

#endif
