#include "track/neighbours.h"

#include <math.h>
#include <stdlib.h>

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

static int longest_axis(const vox_tree_node *nodes, int64_t count, int axes) {
  int longest = 0;
  double lengths[3];
  for (int a = 0; a < axes; ++a) {
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < count; ++i) {
      low = nodes[i].place[a] < low ? nodes[i].place[a] : low;
      high = nodes[i].place[a] > high ? nodes[i].place[a] : high;
    }
    lengths[a] = high - low;
    longest = lengths[a] > lengths[longest] ? a : longest;
  }
  return longest;
}

static void split(vox_tree_node *nodes, int64_t count, int axes) {
  for (; count > 1; count /= 2) {
    const int axis = longest_axis(nodes, count, axes);
    place_middle(nodes, count, axis);
    nodes[count / 2].axis = (int8_t)axis;
    split(nodes + count / 2 + 1, (count - 1) / 2, axes);
  }
}

/* Returns whether the place is finite. */
static bool place_of(const vox_point_tree *tree, const double position[3], double place[3]) {
  for (int a = 0; a < 3; ++a)
    place[a] = a < tree->axes ? position[a] * tree->scale[a] : 0;
  return isfinite(place[0]) && isfinite(place[1]) && isfinite(place[2]);
}

vox_status vox_tree_build(vox_point_tree *tree, const vox_point *points, int64_t count, int axes,
                          const double scale[3]) {
  *tree = (vox_point_tree){
      calloc((size_t)count + 1, sizeof *tree->nodes), 0, axes, {scale[0], scale[1], scale[2]}};
  if (!tree->nodes)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the points' neighbours");
  for (int32_t i = 0; i < count; ++i) {
    tree->nodes[tree->count].point = i;
    tree->count += place_of(tree, points[i].position, tree->nodes[tree->count].place);
  }
  split(tree->nodes, tree->count, axes);
  return VOX_OK;
}

static bool mark(vox_tree_node *nodes, int64_t count, const vox_motion *motions, bool good) {
  if (count == 0)
    return false;
  vox_tree_node *root = nodes + count / 2;
  const bool before = mark(nodes, count / 2, motions, good),
             after = mark(root + 1, (count - 1) / 2, motions, good);
  root->marked = (motions[root->point].status == VOX_POINT_OK) == good;
  return root->any_marked = root->marked || before || after;
}

bool vox_tree_mark(vox_point_tree *tree, const vox_motion *motions, bool good) {
  return mark(tree->nodes, tree->count, motions, good);
}

typedef struct query {
  double place[3];
  double limit;   /* only what is nearer counts */
  double gaps[3]; /* squared, from the place to the cell that is being searched */
  bool only_marked;
  vox_neighbour *heap;
  int wanted, found;
  vox_visit_fn visit;
  void *user;
} query;

/* The heap keeps the furthest on top. */
static void keep(query *q, vox_neighbour offered) {
  vox_neighbour *heap = q->heap;
  int at = 0;
  if (q->found < q->wanted) {
    for (at = q->found++; at > 0 && heap[(at - 1) / 2].distance < offered.distance; at = (at - 1) / 2)
      heap[at] = heap[(at - 1) / 2];
  } else {
    for (int child = 1; child < q->found; at = child, child = 2 * at + 1) {
      child += child + 1 < q->found && heap[child + 1].distance > heap[child].distance;
      if (heap[child].distance <= offered.distance)
        break;
      heap[at] = heap[child];
    }
  }
  heap[at] = offered;
  if (q->found == q->wanted)
    q->limit = heap[0].distance;
}

static void search(query *q, const vox_tree_node *nodes, int64_t count) {
  const vox_tree_node *root = nodes + count / 2;
  if (count == 0 || (q->only_marked && !root->any_marked))
    return;
  const double steps[3] = {q->place[0] - root->place[0], q->place[1] - root->place[1],
                           q->place[2] - root->place[2]};
  const double step = steps[root->axis], gap = q->gaps[root->axis];
  const vox_tree_node *const sides[2] = {nodes, root + 1};
  const int64_t counts[2] = {count / 2, (count - 1) / 2};
  search(q, sides[step > 0], counts[step > 0]);

  const double distance = steps[0] * steps[0] + steps[1] * steps[1] + steps[2] * steps[2];
  if (distance < q->limit && (root->marked || !q->only_marked)) {
    if (q->heap)
      keep(q, (vox_neighbour){distance, root->point});
    else if (q->visit)
      q->visit(q->user, root->point);
  }
  q->gaps[root->axis] = step * step;
  if (q->gaps[0] + q->gaps[1] + q->gaps[2] < q->limit)
    search(q, sides[step <= 0], counts[step <= 0]);
  q->gaps[root->axis] = gap;
}

int vox_tree_nearest(const vox_point_tree *tree, const double position[3], bool only_marked, int wanted,
                     vox_neighbour *found) {
  query q = {.limit = INFINITY, .only_marked = only_marked, .heap = found, .wanted = wanted};
  if (place_of(tree, position, q.place))
    search(&q, tree->nodes, tree->count);
  return q.found;
}

void vox_tree_visit(const vox_point_tree *tree, const double position[3], double distance, vox_visit_fn visit,
                    void *user) {
  query q = {.limit = nextafter(distance, INFINITY), .only_marked = true, .visit = visit, .user = user};
  if (place_of(tree, position, q.place))
    search(&q, tree->nodes, tree->count);
}
