/* The voxels that all windows of a tile share are sorted once. The tile is then halved again and again; each
 * half merges in the plate that its windows share besides, and drops the values that are too low or too high
 * to be the result. A box's plates are sorted from smaller boxes, which neighbouring plates share in turn. */
#include "rank/networks/network.h"

#include <stdlib.h>
#include <string.h>

#include "rank/networks/wiring.h"

enum { MAX_HALVINGS = 8, MAX_REMEMBERED = 4096 };
/* The CPU deals rows into at most this many planes. */
enum { WIDEST_TILE = 4 };

/* Of the voxels that the tile reaches, or of the tile's outputs. */
typedef struct box {
  int begin[3], end[3];
} box;

typedef struct remembered {
  box voxels;
  vox_sorted sorted;
} remembered;

typedef struct builder {
  const vox_network_shape *shape;
  const uint8_t *members;
  int32_t *listed; /* room for a footprint's voxels */
  vox_wiring wiring;
  struct {
    int axis, at;
  } seams[MAX_HALVINGS]; /* where each plate on the way to this part of the tile joined the shared voxels */
  int seam_count;
  remembered boxes[MAX_REMEMBERED]; /* a cache, by hash */
  int32_t results[VOX_NETWORK_MAX_TILE];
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
      first[0] + vox_tile_reach(b->shape, 0) * (first[1] + vox_tile_reach(b->shape, 1) * first[2]);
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

/* Whether the footprints of all these outputs hold the voxel. */
static bool is_shared(const builder *b, const box *outputs, int x, int y, int z) {
  const int *window = b->shape->window;
  const box shared = shared_by(b, outputs);
  if (x < shared.begin[0] || x >= shared.end[0] || y < shared.begin[1] || y >= shared.end[1] ||
      z < shared.begin[2] || z >= shared.end[2])
    return false;
  for (int k = z - outputs->end[2] + 1; k <= z - outputs->begin[2]; ++k)
    for (int j = y - outputs->end[1] + 1; j <= y - outputs->begin[1]; ++j)
      for (int i = x - outputs->end[0] + 1; i <= x - outputs->begin[0]; ++i)
        if (!b->members[i + window[0] * (j + window[1] * k)])
          return false;
  return true;
}

static vox_sorted sort_listed(builder *b, int first, int count) {
  if (count <= 1)
    return count ? vox_wire_input(&b->wiring, b->listed[first]) : (vox_sorted){0, 0};
  const vox_sorted lower = sort_listed(b, first, count / 2),
                   upper = sort_listed(b, first + count / 2, count - count / 2);
  return vox_wire_merge(&b->wiring, lower, upper);
}

/* The voxels that the footprints of a part of the tile share, but not those of the whole, which may be NULL.
 */
static vox_sorted sort_newly_shared(builder *b, const box *part, const box *whole) {
  const box shared = shared_by(b, part);
  int count = 0;
  for (int z = shared.begin[2]; z < shared.end[2]; ++z)
    for (int y = shared.begin[1]; y < shared.end[1]; ++y)
      for (int x = shared.begin[0]; x < shared.end[0]; ++x)
        if (is_shared(b, part, x, y, z) && !(whole && is_shared(b, whole, x, y, z)))
          b->listed[count++] = x + vox_tile_reach(b->shape, 0) * (y + vox_tile_reach(b->shape, 1) * z);
  return sort_listed(b, 0, count);
}

/* Each output's result is the rank-th of the candidates and the voxels that its window does not share. */
static void find_results(builder *b, const box *outputs, vox_sorted candidates, int unshared, int rank) {
  if (b->wiring.out_of_memory)
    return;
  const int *tile = b->shape->tile;
  const box shared = shared_by(b, outputs);
  const int too_low = (int)vox_max(rank - unshared, 0);
  candidates = (vox_sorted){candidates.first + too_low, (int)vox_min(candidates.count, rank + 1) - too_low};
  if (volume(outputs) == 1) {
    const int *at = outputs->begin;
    b->results[at[0] + tile[0] * (at[1] + tile[1] * at[2])] = b->wiring.lists[candidates.first];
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
    const vox_sorted plate =
        b->members ? sort_newly_shared(b, &halves[side], outputs) : sort(b, &parts[side], axis);
    b->seams[b->seam_count].axis = axis;
    b->seams[b->seam_count++].at = seam;
    find_results(b, &halves[side], vox_wire_merge(&b->wiring, candidates, plate), unshared - plate.count,
                 rank - too_low);
    --b->seam_count;
  }
}

vox_network_shape vox_tiled_shape(const int window[3], int largest_tile) {
  vox_network_shape shape = {{window[0], window[1], window[2]}, {1, 1, 1}};
  while (vox_network_outputs(&shape) < largest_tile) {
    int best = -1;
    double best_ratio = 2.9;
    for (int axis = 2; axis >= 0; --axis) {
      const double ratio = (double)shape.window[axis] / shape.tile[axis];
      if (ratio > best_ratio && (axis > 0 || shape.tile[0] < WIDEST_TILE))
        best = axis, best_ratio = ratio;
    }
    if (best < 0)
      break;
    shape.tile[best] *= 2;
  }
  return shape;
}

vox_network *vox_network_create(const vox_network_shape *shape, const uint8_t *members, int rank) {
  const int box_voxels = shape->window[0] * shape->window[1] * shape->window[2];
  builder *b = calloc(1, sizeof *b + (size_t)box_voxels * sizeof *b->listed);
  if (!b)
    return NULL;
  b->shape = shape;
  b->members = members;
  b->listed = (int32_t *)(b + 1);
  int voxels = 0;
  for (int i = 0; i < box_voxels; ++i)
    voxels += !members || members[i];
  const box tile = {{0, 0, 0}, {shape->tile[0], shape->tile[1], shape->tile[2]}},
            shared = shared_by(b, &tile);
  const vox_sorted sorted = members ? sort_newly_shared(b, &tile, NULL) : sort(b, &shared, -1);
  find_results(b, &tile, sorted, voxels - sorted.count, rank);
  vox_network *network = vox_wiring_finish(&b->wiring, shape, b->results);
  vox_wiring_free(&b->wiring);
  free(b);
  return network;
}
