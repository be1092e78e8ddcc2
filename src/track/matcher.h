/* What a tracker asks of a back end: to hold a few images at every size, and to match subsets between them.
 */
#ifndef VOX_TRACK_MATCHER_H
#define VOX_TRACK_MATCHER_H

#include "core/run/executor.h"
#include "track/setup.h"
#include "track/stages.h"

/* The back end asks for each request when it has room, so a GPU works while the host writes the next ones.
 * Items are asked for and told of from any threads, in any order. A request whose source is VOX_NO_SOURCE is
 * skipped, and not told of. */
typedef struct vox_match_call {
  vox_stage stage;
  int level, frame;
  int64_t first, end;
  void (*ask)(void *user, int64_t item, void *request);
  void (*tell)(void *user, int64_t item, const void *request, const void *answer);
  void *user;
  unsigned sources; /* a bit for each slot that may be one; others may be loading */
  vox_progress *progress;
} vox_match_call;

typedef struct vox_matcher vox_matcher;

struct vox_matcher {
  /* One thread may load a slot while another works with the others. */
  vox_status (*load)(vox_matcher *matcher, int slot, const vox_view *image);
  vox_status (*match)(vox_matcher *matcher, const vox_match_call *call);
  vox_status (*shrink)(vox_matcher *matcher, int slot, const vox_thumbnail *thumbnail);
  /* The bytes moved are those since the last report. */
  vox_report (*report)(vox_matcher *matcher);
  void (*destroy)(vox_matcher *matcher);
};

/* The setup outlives the matcher. */
vox_status vox_cpu_matcher(const vox_track_setup *setup, vox_matcher **made);
vox_status vox_gpu_matcher(const vox_track_setup *setup, vox_gpu *gpu, vox_matcher **made);
/* Every worker holds the images, and they share the points. */
vox_status vox_shared_matcher(const vox_track_setup *setup, vox_gpu *const gpus[], int count,
                              vox_matcher **made);

#endif
