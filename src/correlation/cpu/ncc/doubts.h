/* Stores a tile's NCC scores as they are settled, and keeps account of those in doubt from pass to pass. */
#ifndef VOX_CORRELATION_CPU_NCC_DOUBTS_H
#define VOX_CORRELATION_CPU_NCC_DOUBTS_H

#include "correlation/cpu/ncc/faint_overlaps.h"
#include "correlation/cpu/ncc/faint_windows.h"
#include "correlation/rescoring.h"

typedef struct vox_doubts {
  vox_cpu_tile *tile;
  vox_box box; /* the whole tile */
  vox_scorer scorer;
  uint8_t *marks; /* a bit per output, from the first doubt on; few tiles have any */
  vox_tally tally;
  int pass;
  double first_time;
} vox_doubts;

vox_doubts vox_doubts_start(vox_cpu_tile *tile);
/* Takes a row of the tile's present box, which may be a part of the whole. y and z count from its first.
 * Returns false once the run is cancelled. */
bool vox_take_scores(vox_doubts *doubts, double *scores, int64_t y, int64_t z);
/* Whether the row of the present box still holds a doubt. */
bool vox_row_is_in_doubt(const vox_doubts *doubts, int64_t y, int64_t z);
/* Starts another pass if that repays, and gives the sums of the window that it should fit. The times are in
 * nanoseconds, for a pass and for scoring one tap directly. */
bool vox_start_pass(vox_doubts *doubts, double pass_time, double tap_time, vox_window_sums *picked);
/* After the passes, scores all that it can of the masked form. Passes may then start anew for the rest. */
void vox_settle_overlaps(vox_doubts *doubts, double *row, vox_faint_overlaps *faint);
/* Scores the rest from their voxels, with a row as wide as the tile. `faint` is for the plain form. */
void vox_doubts_finish(vox_doubts *doubts, double *row, vox_faint_windows *faint);

#endif
