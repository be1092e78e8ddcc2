/* The voxels that all windows of a tile share are sorted once. The tile is then halved again and again; each
 * half merges in the plate that its windows share besides, and drops the values that are too low or too high
 * to be a median. Plates are sorted from smaller boxes, which neighbouring plates share in turn. */
#include "rank/networks/network.h"

#include <stdlib.h>
#include <string.h>

#include "rank/networks/wiring.h"

enum { MAX_HALVINGS = 8, MAX_REMEMBERED = 4096 };

/* Of the footprint's voxels, or of the tile's outputs. */
typedef struct box {
  int begin[3], end[3];
} box;

typedef struct remembered {
  box voxels;
  vox_sorted sorted;
} remembered;

typedef struct builder {
  const vox_network_shape *shape;
  vox_wiring wiring;
  struct {
    int axis, at;
  } seams[MAX_HALVINGS]; /* where each plate on the way to this part of the tile joined the shared voxels */
  int seam_count;
  remembered boxes[MAX_REMEMBERED]; /* a cache, by hash */
  int32_t medians[VOX_NETWORK_MAX_TILE];
} builder;

static int length(const box *b, int axis) { return b->end[axis] - b->begin[axis]; }
static int volume(const box *b) { return length(b, 0) * length(b, 1) * length(b, 2); }

static int longest_axis(const box *b) {
  int longest = 0;
  for (int axis = 1; axis < 3; ++axis)
    if (length(b, axis) >= length(b, longest))
      longest = axis;
  return longest;
}

static void cut(const box *whole, int axis, int at, box parts[2]) {
  parts[0] = parts[1] = *whole;
  parts[0].end[axis] = parts[1].begin[axis] = at;
}

/* Cuts a plate into layers first, and those at the latest seam, since those parts recur. */
static void cut_for_sharing(const builder *b, const box *voxels, int plate_axis, box parts[2]) {
  int axis = plate_axis;
  if (axis < 0 || length(voxels, axis) == 1) {
    for (int i = b->seam_count - 1; i >= 0; --i) {
      const int along = b->seams[i].axis, at = b->seams[i].at;
      if (voxels->begin[along] < at && at < voxels->end[along]) {
        cut(voxels, along, at, parts);
        return;
      }
    }
    axis = longest_axis(voxels);
  }
  cut(voxels, axis, voxels->begin[axis] + length(voxels, axis) / 2, parts);
}

static vox_sorted sort(builder *b, const box *voxels, int plate_axis) {
  const int *first = voxels->begin;
  const int index =
      first[0] + vox_footprint(b->shape, 0) * (first[1] + vox_footprint(b->shape, 1) * first[2]);
  if (volume(voxels) == 1)
    return vox_wire_input(&b->wiring, index);

  uint32_t hash = (uint32_t)index;
  for (int axis = 0; axis < 3; ++axis)
    hash = (hash * 1021 + (uint32_t)length(voxels, axis)) * 0x9E3779B1U;
  remembered *known = &b->boxes[(hash >> 16) % MAX_REMEMBERED];
  if (memcmp(&known->voxels, voxels, sizeof *voxels) != 0) {
    box parts[2];
    cut_for_sharing(b, voxels, plate_axis, parts);
    const vox_sorted lower = sort(b, &parts[0], plate_axis), upper = sort(b, &parts[1], plate_axis);
    *known = (remembered){*voxels, vox_wire_merge(&b->wiring, lower, upper)};
  }
  return known->sorted;
}

static box shared_by(const builder *b, const box *outputs) {
  box shared;
  for (int axis = 0; axis < 3; ++axis) {
    shared.begin[axis] = outputs->end[axis] - 1;
    shared.end[axis] = outputs->begin[axis] + b->shape->window[axis];
  }
  return shared;
}

/* Each output's median is the rank-th of the candidates and the voxels that its window does not share. */
static void find_medians(builder *b, const box *outputs, vox_sorted candidates, int rank) {
  if (b->wiring.out_of_memory)
    return;
  const int *window = b->shape->window, *tile = b->shape->tile;
  const box shared = shared_by(b, outputs);
  const int unshared = window[0] * window[1] * window[2] - volume(&shared);
  const int too_low = (int)vox_max(rank - unshared, 0);
  candidates = (vox_sorted){candidates.first + too_low, (int)vox_min(candidates.count, rank + 1) - too_low};
  if (volume(outputs) == 1) {
    const int *at = outputs->begin;
    b->medians[at[0] + tile[0] * (at[1] + tile[1] * at[2])] = b->wiring.lists[candidates.first];
    return;
  }

  const int axis = longest_axis(outputs);
  box halves[2];
  cut(outputs, axis, outputs->begin[axis] + length(outputs, axis) / 2, halves);
  for (int side = 0; side < 2; ++side) {
    const box widened = shared_by(b, &halves[side]);
    const int seam = side == 0 ? shared.begin[axis] : shared.end[axis];
    box parts[2];
    cut(&widened, axis, seam, parts);
    const vox_sorted plate = sort(b, &parts[side], axis);
    b->seams[b->seam_count].axis = axis;
    b->seams[b->seam_count++].at = seam;
    find_medians(b, &halves[side], vox_wire_merge(&b->wiring, candidates, plate), rank - too_low);
    --b->seam_count;
  }
}

vox_network *vox_network_create(const vox_network_shape *shape) {
  builder *b = calloc(1, sizeof *b);
  if (!b)
    return NULL;
  b->shape = shape;
  const box tile = {{0, 0, 0}, {shape->tile[0], shape->tile[1], shape->tile[2]}},
            shared = shared_by(b, &tile);
  find_medians(b, &tile, sort(b, &shared, -1), shape->window[0] * shape->window[1] * shape->window[2] / 2);
  vox_network *network = vox_wiring_finish(&b->wiring, shape, b->medians);
  vox_wiring_free(&b->wiring);
  free(b);
  return network;
}
