/* What a plan's first run on a back end leaves for later ones, such as a kernel's spectrum. First runs that
 * race each make their own, and one is kept: a lock could be held across a fork. */
#ifndef VOX_CORE_KEPT_H
#define VOX_CORE_KEPT_H

#include <stdatomic.h>

typedef struct vox_kept {
  _Atomic(void *) on_host;
  _Atomic(void *) on_gpu[2]; /* for a method without FFTs, and for one with */
} vox_kept;

#endif
