/* Loops, shared among a context's threads. */
#ifndef VOX_CORE_THREADS_PARALLEL_H
#define VOX_CORE_THREADS_PARALLEL_H

#include "core/error.h"
#include "core/threads/pool.h"

typedef void (*vox_range_fn)(void *user, int64_t first, int64_t end, int worker);

/* Calls `body` on ranges of `grain` indices that cover 0 to count, from workers 0 to threads - 1. Worker 0 is
 * the calling thread. Here and below, the progress may be NULL, and is polled while others finish. */
vox_status vox_parallel_for(vox_context *context, int threads, int64_t count, int64_t grain,
                            vox_range_fn body, void *user, vox_progress *progress);

typedef vox_status (*vox_task_fn)(void *user, int64_t index, int worker);

/* Each worker takes the next task as it comes free. After a failure none is started, and the first failure is
 * returned, with its message. */
vox_status vox_share_tasks(vox_pool *pool, int workers, int64_t count, vox_task_fn task, void *user,
                           vox_progress *progress);

#endif
