#include "track/neighbours.h"

#include <math.h>
#include <stdlib.h>

enum { LEAF_NODES = 8 };

/* Squared distances this close tie, as files keep spacings and directions to about six digits. */
static const double TIE = 1 + 1e-5;

/* Hoare's selection, which stays quick on a grid's many equal places. */
static void place_middle(vox_tree_node *nodes, int64_t count, int axis) {
  uint64_t draw = (uint64_t)count;
  for (int64_t low = 0, high = count - 1; low < high;) {
    draw = draw * 6364136223846793005U + 1442695040888963407U;
    const double pivot = nodes[low + (int64_t)(draw >> 33) % (high - low + 1)].place[axis];
    int64_t left = low, right = high;
    while (left <= right) {
      while (nodes[left].place[axis] < pivot)
        ++left;
      while (nodes[right].place[axis] > pivot)
        --right;
      if (left <= right) {
        const vox_tree_node moved = nodes[left];
        nodes[left++] = nodes[right];
        nodes[right--] = moved;
      }
    }
    low = right < count / 2 ? left : low;
    high = count / 2 < left ? right : high;
  }
}

static const vox_tree_bounds NOWHERE = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static void widen(vox_tree_bounds *bounds, const double low[3], const double high[3]) {
  for (int a = 0; a < 3; ++a) {
    bounds->low[a] = low[a] < bounds->low[a] ? low[a] : bounds->low[a];
    bounds->high[a] = high[a] > bounds->high[a] ? high[a] : bounds->high[a];
  }
}

static int longest_axis(const vox_tree_node *nodes, int64_t count) {
  vox_tree_bounds all = NOWHERE;
  for (int64_t i = 0; i < count; ++i)
    widen(&all, nodes[i].place, nodes[i].place);
  int longest = 0;
  for (int a = 1; a < 3; ++a)
    longest = all.high[a] - all.low[a] > all.high[longest] - all.low[longest] ? a : longest;
  return longest;
}

static void split(vox_tree_node *nodes, int64_t count, vox_progress *progress) {
  for (; count > LEAF_NODES && vox_progress_poll(progress); count /= 2) {
    place_middle(nodes, count, longest_axis(nodes, count));
    split(nodes + count / 2, count - count / 2, progress);
  }
}

bool vox_tree_place(const vox_point_tree *tree, const double position[3], double place[3]) {
  for (int a = 0; a < 3; ++a) {
    place[a] = 0;
    for (int b = 0; b < tree->axes; ++b)
      place[a] += tree->metric.at[a][b] * position[b];
  }
  return isfinite(place[0]) && isfinite(place[1]) && isfinite(place[2]);
}

static size_t run_count(int64_t count) {
  size_t runs = 2;
  for (; count > LEAF_NODES; count -= count / 2)
    runs *= 2;
  return runs;
}

uint64_t vox_tree_bytes(int64_t count) {
  return (uint64_t)count * sizeof(vox_tree_node) + run_count(count) * sizeof(vox_tree_bounds);
}

void vox_tree_destroy(vox_point_tree *tree) {
  free(tree->nodes);
  free(tree->bounds);
  *tree = (vox_point_tree){0};
}

vox_status vox_tree_build(vox_point_tree *tree, const vox_point *points, int64_t count, int axes,
                          const vox_matrix *metric, vox_progress *progress) {
  *tree = (vox_point_tree){calloc((size_t)count + 1, sizeof *tree->nodes),
                           malloc(run_count(count) * sizeof *tree->bounds), 0, axes, *metric};
  if (!tree->nodes || !tree->bounds) {
    vox_tree_destroy(tree);
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the points' neighbours");
  }
  for (int32_t i = 0; i < count; ++i) {
    tree->nodes[tree->count].point = i;
    tree->count += vox_tree_place(tree, points[i].position, tree->nodes[tree->count].place);
  }
  split(tree->nodes, tree->count, progress);
  const vox_status status = vox_progress_status(progress);
  if (status != VOX_OK)
    vox_tree_destroy(tree);
  return status;
}

void vox_tree_mark(vox_point_tree *tree, const vox_motion *motions, bool good) {
  for (vox_tree_node *node = tree->nodes; node < tree->nodes + tree->count; ++node)
    node->marked = (motions[node->point].status == VOX_POINT_OK) == good;
}

typedef struct run {
  const vox_tree_node *nodes;
  int64_t count, number;
} run;

static run half_of(run whole, bool second) {
  const int64_t middle = whole.count / 2;
  return second ? (run){whole.nodes + middle, whole.count - middle, 2 * whole.number + 1}
                : (run){whole.nodes, middle, 2 * whole.number};
}

static const vox_tree_bounds *bound(vox_tree_bounds *all, run r) {
  vox_tree_bounds *own = &all[r.number];
  *own = NOWHERE;
  for (int i = 0; i < 2 && r.count > LEAF_NODES; ++i) {
    const vox_tree_bounds *half = bound(all, half_of(r, i));
    widen(own, half->low, half->high);
  }
  for (int i = 0; i < r.count && r.count <= LEAF_NODES; ++i)
    if (r.nodes[i].marked)
      widen(own, r.nodes[i].place, r.nodes[i].place);
  return own;
}

void vox_tree_bound(vox_point_tree *tree) { bound(tree->bounds, (run){tree->nodes, tree->count, 1}); }

typedef struct query {
  const vox_tree_bounds *bounds;
  double place[3];
  double limit; /* only what is nearer counts */
  vox_neighbour *heap, *ties;
  int wanted, found, most_ties, tie_count;
  double furthest_tie;
} query;

/* The heap keeps the furthest on top. Returns the one that a full heap has no room for. */
static vox_neighbour push(query *q, vox_neighbour offered) {
  vox_neighbour *heap = q->heap, left_out = {INFINITY, NULL};
  int at = 0;
  if (q->found < q->wanted) {
    for (at = q->found++; at > 0 && heap[(at - 1) / 2].distance < offered.distance; at = (at - 1) / 2)
      heap[at] = heap[(at - 1) / 2];
  } else if (offered.distance >= heap[0].distance) {
    return offered;
  } else {
    left_out = heap[0];
    for (int child = 1; child < q->found; at = child, child = 2 * at + 1) {
      child += child + 1 < q->found && heap[child + 1].distance > heap[child].distance;
      if (heap[child].distance <= offered.distance)
        break;
      heap[at] = heap[child];
    }
  }
  heap[at] = offered;
  return left_out;
}

static void add_tie(query *q, vox_neighbour tie, double limit) {
  if (tie.distance < limit && q->tie_count < q->most_ties) {
    q->ties[q->tie_count++] = tie;
    q->furthest_tie = tie.distance > q->furthest_tie ? tie.distance : q->furthest_tie;
  }
}

static void offer(query *q, vox_neighbour offered) {
  const vox_neighbour left_out = push(q, offered);
  if (q->found < q->wanted)
    return;
  const double tying = q->heap[0].distance * TIE;
  if (q->furthest_tie >= tying) {
    const int earlier = q->tie_count;
    q->tie_count = 0;
    q->furthest_tie = 0;
    for (int i = 0; i < earlier; ++i)
      add_tie(q, q->ties[i], tying);
  }
  add_tie(q, left_out, tying);
  q->limit = q->tie_count < q->most_ties ? tying : q->heap[0].distance;
}

/* Squared, and infinite from bounds that hold nothing. */
static double distance_to(const double place[3], const double low[3], const double high[3]) {
  double sum = 0;
  for (int a = 0; a < 3; ++a) {
    const double at_least = place[a] > low[a] ? place[a] : low[a];
    const double step = place[a] - (at_least < high[a] ? at_least : high[a]);
    sum += step * step;
  }
  return sum;
}

static void search(query *q, run r) {
  if (r.count <= LEAF_NODES) {
    for (const vox_tree_node *node = r.nodes; node < r.nodes + r.count; ++node) {
      const double distance = distance_to(q->place, node->place, node->place);
      if (distance < q->limit && node->marked)
        offer(q, (vox_neighbour){distance, node});
    }
    return;
  }
  const vox_tree_bounds *halves = &q->bounds[2 * r.number];
  const double distances[2] = {distance_to(q->place, halves[0].low, halves[0].high),
                               distance_to(q->place, halves[1].low, halves[1].high)};
  const bool nearer = distances[1] < distances[0];
  if (distances[nearer] < q->limit)
    search(q, half_of(r, nearer));
  if (distances[!nearer] < q->limit)
    search(q, half_of(r, !nearer));
}

int vox_tree_nearest(const vox_point_tree *tree, const double position[3], int wanted, int most_ties,
                     vox_neighbour *found) {
  query q = {.bounds = tree->bounds,
             .limit = INFINITY,
             .heap = found,
             .ties = found + wanted,
             .wanted = wanted,
             .most_ties = most_ties};
  if (vox_tree_place(tree, position, q.place))
    search(&q, (run){tree->nodes, tree->count, 1});
  return q.found + q.tie_count;
}

typedef struct sided_query {
  const vox_tree_bounds *bounds;
  const double *place;
  int sides;
  double limits[6];
  int32_t *points;
} sided_query;

static void offer_to_side(sided_query *q, const vox_tree_node *node) {
  const double distance = distance_to(q->place, node->place, node->place);
  int axis = 0;
  for (int a = 1; a < 3; ++a)
    axis = fabs(node->place[a] - q->place[a]) > fabs(node->place[axis] - q->place[axis]) ? a : axis;
  const int side = 2 * axis + (node->place[axis] > q->place[axis]);
  if (distance > 0 && distance < q->limits[side]) {
    q->limits[side] = distance;
    q->points[side] = node->point;
  }
}

/* A point towards a side is at least as far along that axis as along each other. */
static bool may_hold_nearer(const sided_query *q, const vox_tree_bounds *bounds, double distance) {
  for (int side = 0; side < q->sides; ++side) {
    const double reach =
        side % 2 ? bounds->high[side / 2] - q->place[side / 2] : q->place[side / 2] - bounds->low[side / 2];
    if (distance < q->limits[side] && reach > 0 && reach * reach * q->sides >= 2 * distance)
      return true;
  }
  return false;
}

static void search_sides(sided_query *q, run r) {
  for (int i = 0; i < r.count && r.count <= LEAF_NODES; ++i)
    if (r.nodes[i].marked)
      offer_to_side(q, &r.nodes[i]);
  if (r.count <= LEAF_NODES)
    return;
  const vox_tree_bounds *halves = &q->bounds[2 * r.number];
  const double distances[2] = {distance_to(q->place, halves[0].low, halves[0].high),
                               distance_to(q->place, halves[1].low, halves[1].high)};
  for (int i = 0, half = distances[1] < distances[0]; i < 2; ++i, half = !half)
    if (may_hold_nearer(q, &halves[half], distances[half]))
      search_sides(q, half_of(r, half));
}

void vox_tree_nearest_by_side(const vox_point_tree *tree, const vox_tree_node *from, int32_t *points) {
  sided_query q = {tree->bounds, from->place, 2 * tree->axes, {0}, points};
  for (int side = 0; side < q.sides; ++side) {
    q.limits[side] = INFINITY;
    points[side] = -1;
  }
  search_sides(&q, (run){tree->nodes, tree->count, 1});
}
