#include "core/threads/parallel.h"

#include <stdio.h>

#include "core/context.h"

typedef struct loop {
  int64_t count, grain;
  vox_range_fn body;
  void *user;
  _Atomic int64_t next;
} loop;

static void take_ranges(void *user, int worker) {
  loop *shared = user;
  for (int64_t first; (first = atomic_fetch_add(&shared->next, shared->grain)) < shared->count;)
    shared->body(shared->user, first, vox_min(first + shared->grain, shared->count), worker);
}

vox_status vox_parallel_for(vox_context *context, int threads, int64_t count, int64_t grain,
                            vox_range_fn body, void *user, vox_progress *progress) {
  vox_pool *pool = NULL;
  VOX_TRY(vox_context_pool(context, &pool));
  loop shared = {.count = count, .grain = grain, .body = body, .user = user};
  vox_pool_run(pool, (int)vox_min(threads, vox_divide_up(count, grain)), take_ranges, &shared, progress);
  return VOX_OK;
}

typedef struct queue {
  int64_t count;
  vox_task_fn task;
  void *user;
  _Atomic int64_t next;
  _Atomic vox_status status;
  char message[VOX_MESSAGE_SIZE];
} queue;

static void take_tasks(void *user, int worker) {
  queue *shared = user;
  for (int64_t index; shared->status == VOX_OK && (index = shared->next++) < shared->count;) {
    const vox_status status = shared->task(shared->user, index, worker);
    vox_status so_far = VOX_OK;
    if (status != VOX_OK && atomic_compare_exchange_strong(&shared->status, &so_far, status))
      (void)snprintf(shared->message, sizeof shared->message, "%s", vox_last_error());
  }
}

vox_status vox_share_tasks(vox_pool *pool, int workers, int64_t count, vox_task_fn task, void *user,
                           vox_progress *progress) {
  queue shared = {.count = count, .task = task, .user = user};
  vox_pool_run(pool, (int)vox_min(workers, count), take_tasks, &shared, progress);
  const vox_status status = shared.status;
  return status == VOX_OK ? VOX_OK : VOX_FAIL(status, "%s", shared.message);
}
