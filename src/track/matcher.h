/* What a tracker asks of a back end: to hold a few images at every size, and to match points between them. */
#ifndef VOX_TRACK_MATCHER_H
#define VOX_TRACK_MATCHER_H

#include "core/executor.h"
#include "track/setup.h"

/* For the first `count` points. */
typedef struct vox_match_call {
  int level, frame;
  int64_t count;
  bool places_changed;
  bool reads[VOX_TRACK_SLOTS]; /* the frame's slot and the sources'; others may be loading */
  vox_progress *progress;
} vox_match_call;

typedef struct vox_matcher vox_matcher;

struct vox_matcher {
  /* Each has room for the setup's batch. */
  vox_place *places;
  vox_shift *guesses;
  vox_motion *matches;
  /* One thread may load a slot while another matches with the others. */
  vox_status (*load)(vox_matcher *matcher, int slot, const vox_view *image);
  vox_status (*match)(vox_matcher *matcher, const vox_match_call *call);
  /* The bytes moved are those since the last report. */
  vox_report (*report)(vox_matcher *matcher);
  void (*destroy)(vox_matcher *matcher);
};

/* The setup outlives the matcher. */
vox_status vox_cpu_matcher(const vox_track_setup *setup, vox_matcher **made);
vox_status vox_gpu_matcher(const vox_track_setup *setup, vox_gpu *gpu, vox_matcher **made);
/* Every worker holds the images, and they share the points. */
vox_status vox_team_matcher(const vox_track_setup *setup, vox_gpu *const gpus[], int count,
                            vox_matcher **made);

#endif
