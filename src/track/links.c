#include "track/links.h"

#include <stdlib.h>
#include <string.h>

#include "core/threads/parallel.h"

typedef struct linking {
  const vox_point_tree *tree;
  int sides;
  int32_t *nearest; /* for each point and side, or -1 */
  vox_progress *progress;
} linking;

static void find_nearest(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const linking *job = user;
  for (const vox_tree_node *node = job->tree->nodes + first;
       node < job->tree->nodes + end && vox_progress_poll(job->progress); ++node)
    if (node->marked)
      vox_tree_nearest_by_side(job->tree, node, job->nearest + (int64_t)node->point * job->sides);
}

static bool is_nearest_of(const linking *job, int64_t point, int64_t of) {
  for (int side = 0; side < job->sides; ++side)
    if (job->nearest[of * job->sides + side] == point)
      return true;
  return false;
}

static void add_link(vox_links *links, int64_t from, int64_t to) {
  if (links->neighbours)
    links->neighbours[--links->starts[from]] = (int32_t)to;
  else
    ++links->starts[from];
}

/* Counts each point's links if there is no list yet, and else fills the list from each point's end. */
static void add_links(vox_links *links, const linking *job, int64_t points) {
  for (int64_t i = 0; i < points * job->sides; ++i) {
    const int64_t from = i / job->sides, to = job->nearest[i];
    if (to >= 0)
      add_link(links, from, to);
    if (to >= 0 && !is_nearest_of(job, from, to))
      add_link(links, to, from);
  }
}

static vox_status list_links(vox_links *links, const linking *job, int64_t points) {
  add_links(links, job, points);
  for (int64_t i = 0; i < points; ++i)
    links->starts[i + 1] += links->starts[i];
  links->neighbours = malloc(((size_t)links->starts[points] + 1) * sizeof *links->neighbours);
  if (!links->neighbours)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the points' neighbours");
  add_links(links, job, points);
  for (const vox_tree_node *node = job->tree->nodes; node < job->tree->nodes + job->tree->count; ++node)
    if (node->marked)
      links->order[links->count++] = node->point;
  return VOX_OK;
}

vox_status vox_links_build(vox_links *links, const vox_point_tree *tree, int64_t points, vox_context *context,
                           int threads, vox_progress *progress) {
  const size_t room = (size_t)points + 1, bytes = room * 2 * (size_t)tree->axes * sizeof(int32_t);
  linking job = {tree, 2 * tree->axes, malloc(bytes), progress};
  *links = (vox_links){.starts = calloc(room, sizeof *links->starts),
                       .order = malloc(room * sizeof *links->order)};
  vox_status status = job.nearest && links->starts && links->order
                          ? VOX_OK
                          : VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the points' neighbours");
  if (status == VOX_OK) {
    memset(job.nearest, -1, bytes);
    status = vox_parallel_for(context, threads, tree->count, 512, find_nearest, &job, progress);
  }
  if (status == VOX_OK)
    status = progress->cancelled ? vox_progress_status(progress) : list_links(links, &job, points);
  free(job.nearest);
  if (status != VOX_OK)
    vox_links_destroy(links);
  return status;
}

void vox_links_destroy(vox_links *links) {
  free(links->starts);
  free(links->neighbours);
  free(links->order);
  *links = (vox_links){0};
}

uint64_t vox_links_bytes(int64_t points, int axes) {
  return (uint64_t)(points * (2 + 4 * axes)) * sizeof(int32_t);
}
