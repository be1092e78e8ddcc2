/* The part of a plan that changes: what its first run on a back end leaves for later ones, such as a kernel's
 * spectrum. First runs that race each make their own, and one is kept: a lock could be held across a fork. */
#ifndef VOX_CORE_PREPARED_H
#define VOX_CORE_PREPARED_H

#include <stdatomic.h>

#include "voxfilt/plan.h"

enum { VOX_PREPARED_WITHOUT_FFT, VOX_PREPARED_WITH_FFT, VOX_PREPARED_OWN_INPUT, VOX_PREPARED_KINDS };

typedef struct vox_prepared {
  atomic_int other_owners; /* chains that hold the plan */
  _Atomic(void *) on_host;
  _Atomic(void *) on_gpu[VOX_MAX_DEVICES][VOX_PREPARED_KINDS]; /* by worker */
} vox_prepared;

#endif
