/* Threads that wait between runs. Several callers may share one pool. */
#ifndef VOX_CORE_THREADS_POOL_H
#define VOX_CORE_THREADS_POOL_H

#include "core/threads/progress.h"

typedef struct vox_pool vox_pool;

/* Worker 0 is the calling thread. Workers draw tasks from a queue in `user` until it is empty, because
 * only worker 0 is sure to run. */
typedef void (*vox_worker_fn)(void *user, int worker);

/* NULL when out of memory. */
vox_pool *vox_pool_create(void);
void vox_pool_destroy(vox_pool *pool);
/* Returns when every worker that started has finished, and meanwhile polls the progress, if that is not NULL.
 */
void vox_pool_run(vox_pool *pool, int workers, vox_worker_fn work, void *user, vox_progress *progress);

/* Starts the threads for this many workers now, for runs that will overlap. */
void vox_pool_reserve(vox_pool *pool, int workers);

int vox_default_threads(void);

#endif
