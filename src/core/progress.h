/* Counts finished voxels from any thread, and tells the caller from its own. */
#ifndef VOX_CORE_PROGRESS_H
#define VOX_CORE_PROGRESS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "voxfilt.h"

typedef struct vox_progress {
  vox_progress_fn callback;
  void *user;
  pthread_t caller;
  int64_t total;
  double told;
  _Atomic int64_t done;
  atomic_bool cancelled;
} vox_progress;

static inline vox_progress vox_progress_start(const vox_run_options *options) {
  return (vox_progress){
      .callback = options->progress, .user = options->progress_user, .caller = pthread_self()};
}

/* Only for the calling thread. Returns false once the run is cancelled. */
static inline bool vox_progress_tell(vox_progress *progress, double fraction) {
  progress->told = fraction;
  if (progress->callback && !progress->cancelled && progress->callback(progress->user, fraction))
    progress->cancelled = true;
  return !progress->cancelled;
}

/* Returns false once the run is cancelled. */
static inline bool vox_progress_add(vox_progress *progress, int64_t voxels) {
  if (!progress->callback)
    return true;
  const int64_t done = atomic_fetch_add(&progress->done, voxels) + voxels;
  const double fraction = (double)done / (double)progress->total;
  if (pthread_equal(pthread_self(), progress->caller) && fraction >= progress->told + 0.01 && fraction < 1)
    vox_progress_tell(progress, fraction);
  return !progress->cancelled;
}

#endif
