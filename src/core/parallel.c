#include "core/parallel.h"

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
                            vox_range_fn body, void *user) {
  vox_pool *pool = NULL;
  VOX_TRY(vox_context_pool(context, &pool));
  loop shared = {.count = count, .grain = grain, .body = body, .user = user};
  vox_pool_run(pool, (int)vox_min(threads, vox_divide_up(count, grain)), take_ranges, &shared);
  return VOX_OK;
}
