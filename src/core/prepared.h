/* The part of a plan that changes: what its first run on a back end leaves for later ones, such as a kernel's
 * spectrum. First runs that race each make their own, and one is kept: a lock could be held across a fork. */
#ifndef VOX_CORE_PREPARED_H
#define VOX_CORE_PREPARED_H

#include <stdatomic.h>

#include "voxfilt.h"

typedef struct vox_prepared {
  atomic_int other_owners; /* chains that hold the plan */
  _Atomic(void *) on_host;
  _Atomic(void *) on_gpu[VOX_MAX_DEVICES][2]; /* by worker; for a method without FFTs, and for one with */
} vox_prepared;

#endif
