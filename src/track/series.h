/* What the points carry from frame to frame, and the passes that track one frame. */
#ifndef VOX_TRACK_SERIES_H
#define VOX_TRACK_SERIES_H

#include "track/matcher.h"
#include "track/neighbours.h"

/* Where a point was last found, under the reference previous. */
typedef struct vox_sighting {
  double displacement[3];
  int slot;
} vox_sighting;

typedef struct vox_series {
  const vox_track_setup *setup;
  vox_point *points;
  /* For the first frame, for the next one, and as its passes improve them. The last two trade places. */
  vox_shift *first_guesses, *guesses, *trials;
  bool started;            /* else the first guesses stand for the next */
  bool places_sent;        /* the matcher holds every point's place in the reference */
  vox_sighting *sightings; /* NULL under the reference fixed */
  vox_point_tree tree;     /* built when a point is first lost */
} vox_series;

vox_status vox_series_create(vox_series *series, const vox_track_setup *setup, const vox_point *points);
void vox_series_destroy(vox_series *series);
void vox_series_reset(vox_series *series);
uint64_t vox_series_bytes(const vox_series *series);

/* Changes the series only if it succeeds. */
vox_status vox_series_track(vox_series *series, vox_matcher *matcher, int frame, vox_motion *motions,
                            vox_progress *progress);

/* Counts the points that were last found in each slot. */
void vox_series_count_sightings(const vox_series *series, int64_t counts[VOX_TRACK_SLOTS]);
/* Sends a slot's points back to the reference. */
void vox_series_forget(vox_series *series, int slot);

#endif
