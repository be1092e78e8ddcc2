/* Several GPU workers as one matcher. */
#include <stdlib.h>

#include "core/context.h"
#include "core/threads/parallel.h"
#include "track/matcher.h"

/* Fewer points leave a GPU half idle, so only larger shares are cut for balance. */
enum { FILLING_POINTS = 2048, SHARES_PER_WORKER = 4 };

typedef struct shared_matcher {
  vox_matcher base;
  const vox_track_setup *setup;
  int count;
  vox_matcher *members[VOX_MAX_DEVICES];
  bool took_points[VOX_MAX_DEVICES];
} shared_matcher;

static vox_status load_image(vox_matcher *base, int slot, const vox_view *image) {
  const shared_matcher *all = (shared_matcher *)base;
  for (int i = 0; i < all->count; ++i)
    VOX_TRY(all->members[i]->load(all->members[i], slot, image));
  return VOX_OK;
}

typedef struct sharing {
  shared_matcher *all;
  const vox_match_call *call;
  int64_t share;
} sharing;

static vox_status match_share(void *user, int64_t index, int worker) {
  const sharing *shared = user;
  if (shared->call->progress->cancelled)
    return VOX_OK;
  vox_matcher *member = shared->all->members[worker];
  vox_match_call part = *shared->call;
  part.first += index * shared->share;
  part.end = vox_min(part.first + shared->share, part.end);
  VOX_TRY(member->match(member, &part));
  shared->all->took_points[worker] = true;
  return VOX_OK;
}

static vox_status match(vox_matcher *base, const vox_match_call *call) {
  shared_matcher *all = (shared_matcher *)base;
  const int64_t count = call->end - call->first, even = vox_max(vox_divide_up(count, all->count), 1);
  sharing shared = {all, call,
                    vox_max(vox_divide_up(even, SHARES_PER_WORKER), vox_min(even, FILLING_POINTS))};
  vox_pool *pool = NULL;
  VOX_TRY(vox_context_pool(all->setup->context, &pool));
  VOX_TRY(vox_share_tasks(pool, all->count, vox_divide_up(count, shared.share), match_share, &shared,
                          call->progress));
  vox_progress_add(call->progress, 0); /* the other workers may have taken every point */
  return VOX_OK;
}

static vox_status shrink(vox_matcher *base, int slot, const vox_thumbnail *thumbnail) {
  vox_matcher *first = ((shared_matcher *)base)->members[0];
  return first->shrink(first, slot, thumbnail);
}

static vox_report report(vox_matcher *base) {
  shared_matcher *all = (shared_matcher *)base;
  vox_report total = {0};
  for (int i = 0; i < all->count; ++i) {
    vox_report part = all->members[i]->report(all->members[i]);
    part.gpu_workers = all->took_points[i];
    all->took_points[i] = false;
    vox_report_add_beside(&total, &part);
  }
  return total;
}

static void destroy(vox_matcher *base) {
  shared_matcher *all = (shared_matcher *)base;
  for (int i = 0; i < all->count; ++i)
    all->members[i]->destroy(all->members[i]);
  free(all);
}

static vox_status set_up(shared_matcher *all, vox_gpu *const gpus[], int count) {
  for (; all->count < count; ++all->count)
    VOX_TRY(vox_gpu_matcher(all->setup, gpus[all->count], &all->members[all->count]));
  return VOX_OK;
}

vox_status vox_shared_matcher(const vox_track_setup *setup, vox_gpu *const gpus[], int count,
                              vox_matcher **made) {
  shared_matcher *all = calloc(1, sizeof *all);
  if (!all)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a tracker");
  all->base = (vox_matcher){load_image, match, shrink, report, destroy};
  all->setup = setup;
  const vox_status status = set_up(all, gpus, count);
  if (status == VOX_OK)
    *made = &all->base;
  else
    destroy(&all->base);
  return status;
}
