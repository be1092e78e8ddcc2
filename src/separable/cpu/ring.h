/* The rings that a separable filter rolls its rows and slices through. */
#ifndef VOX_SEPARABLE_CPU_RING_H
#define VOX_SEPARABLE_CPU_RING_H

#include "cpu/rows.h"

enum { VOX_NOTHING_TO_FILL = VOX_OUTSIDE };

/* The rows or slices that the window passes over, in order. Those that the edge rule repeats are filtered
 * once, so a window wider than the image takes no more slots than the image has. */
typedef struct vox_ring {
  int64_t width, band; /* the window, and how many of them are summed at once */
  int64_t slots, slot_bytes;
  char *storage;
  int64_t *slot_keys;
  const void **item; /* where each position is found */
  int64_t *fill;     /* what to filter into it when the window reaches it: a place in the input's buffer */
  void *outside;     /* the item beyond a constant edge */
} vox_ring;

void vox_lay_out_ring(vox_ring *r, vox_arena *arena, const vox_plan *plan, const int64_t size[3], int axis,
                      int64_t slot_bytes);
void vox_schedule_ring(vox_ring *r, const vox_job *job, int axis);
/* The weighted sums of a band of windows, the first at this position, for `count` values from that offset
 * into the items. */
void vox_sum_ring(const vox_ring *r, const vox_real_kernels *real, void *const *sums, int64_t position,
                  int64_t offset, const void *weights, int64_t count, const vox_upcoming *upcoming);

/* Neighbouring rows of the tile along one axis, y or z: no more than the ring's band. */
typedef struct vox_row_group {
  int axis;
  int64_t place[3], count;
} vox_row_group;

static inline int64_t vox_index_in_image(const vox_job *job, const vox_row_group *group, int axis, int i) {
  return job->box.start[axis] + group->place[axis] + (axis == group->axis ? i : 0);
}

#endif
