#include "track/results/local_fit.h"

#include <stdlib.h>
#include <string.h>

/* A grid much finer along one axis has its nearest points on a line, so the fit may take more. */
enum { MOST_WIDENING = 8 };
/* Room for any shell of a grid, but not for all of a tight cluster that is seen from afar. */
enum { FEW_TIES = 32, MOST_TIES = 256 };

static uint64_t hash_of(const double place[3]) {
  uint64_t hash = 0, bits = 0;
  for (int a = 0; a < 3; ++a) {
    memcpy(&bits, &place[a], sizeof bits);
    hash = (hash ^ hash >> 32 ^ bits) * 0x9E3779B97F4A7C15U;
  }
  return (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U >> 32;
}

static bool is_same_place(const double a[3], const double b[3]) {
  return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

/* The table is open-addressed, and holds the number of each place's first node, counted from 1. */
static void merge_repeats(vox_good_places *places, const vox_motion *motions, int32_t *table, uint64_t slots,
                          vox_progress *progress) {
  vox_tree_node *nodes = places->tree.nodes;
  for (int32_t i = 0; i < places->tree.count && vox_progress_poll(progress); ++i) {
    if (!nodes[i].marked)
      continue;
    uint64_t slot = hash_of(nodes[i].place) % slots;
    while (table[slot] && !is_same_place(nodes[table[slot] - 1].place, nodes[i].place))
      slot = (slot + 1) % slots;
    nodes[i].marked = !table[slot];
    ++*(nodes[i].marked ? &places->count : &places->repeats);
    if (nodes[i].marked)
      table[slot] = i + 1;
    vox_mean_motion *mean = &places->means[table[slot] - 1];
    ++mean->points;
    for (int a = 0; a < places->tree.axes; ++a)
      mean->displacement[a] +=
          (motions[nodes[i].point].displacement[a] - mean->displacement[a]) / mean->points;
  }
}

vox_status vox_find_good_places(vox_good_places *places, const vox_point *points, const vox_motion *motions,
                                int64_t count, int axes, const vox_matrix *metric, vox_progress *progress) {
  *places = (vox_good_places){.points = points};
  VOX_TRY(vox_tree_build(&places->tree, points, count, axes, metric, progress));
  const size_t slots = 2 * (size_t)count + 1;
  int32_t *table = calloc(slots, sizeof *table);
  places->means = calloc((size_t)count + 1, sizeof *places->means);
  const bool allocated = table && places->means;
  if (allocated) {
    vox_tree_mark(&places->tree, motions, true);
    merge_repeats(places, motions, table, slots, progress);
    vox_tree_bound(&places->tree);
  }
  free(table);
  return allocated ? vox_progress_status(progress)
                   : VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the points' neighbours");
}

void vox_good_places_destroy(vox_good_places *places) {
  vox_tree_destroy(&places->tree);
  free(places->means);
}

typedef struct normal_equations {
  double matrix[10], sums[3][4]; /* for the terms 1, x, y and z */
} normal_equations;

/* `core` is a squared distance beyond which weights fall, or 0 for equal weights. */
static void add_neighbour(normal_equations *equations, const vox_good_places *places, const double centre[3],
                          vox_neighbour neighbour, double core) {
  const double *place = neighbour.node->place, *displacement = vox_displacement_at(places, neighbour.node);
  const double terms[4] = {1, place[0] - centre[0], place[1] - centre[1], place[2] - centre[2]};
  const double nearness = core > 0 ? core / (core + neighbour.distance) : 1;
  for (int i = 0; i < 4; ++i) {
    const double weighted = terms[i] * nearness * nearness;
    for (int j = 0; j <= i; ++j)
      equations->matrix[vox_triangle(i, j)] += weighted * terms[j];
    for (int a = 0; a < 3; ++a)
      equations->sums[a][i] += weighted * displacement[a];
  }
}

/* A spread across a line of under a hundredth of that along it would only magnify noise. */
static bool factor(double *matrix, int axes) {
  double spread = 0, squares = 0;
  for (int i = 1; i <= axes; ++i) {
    squares += matrix[vox_triangle(i, i)];
    spread +=
        matrix[vox_triangle(i, i)] - matrix[vox_triangle(i, 0)] * matrix[vox_triangle(i, 0)] / matrix[0];
  }
  bool determined = vox_factor_row(matrix, 0, 0);
  for (int i = 1; i <= axes; ++i)
    determined &= vox_factor_row(matrix, i, 1e-4 * spread + 1e-12 * squares);
  return determined;
}

bool vox_fit_locally(const vox_good_places *places, const double position[3], int neighbours,
                     bool interpolates, double displacement[3], vox_matrix *gradient) {
  const vox_point_tree *tree = &places->tree;
  vox_neighbour nearest[MOST_WIDENING * VOX_MOST_FITTED_POINTS + MOST_TIES];
  double centre[3];
  vox_tree_place(tree, position, centre);
  normal_equations equations;
  bool determined = false;
  for (int wanted = neighbours;; wanted *= 2) {
    const int found =
        vox_tree_nearest(tree, position, wanted, (int)vox_min(wanted + FEW_TIES, MOST_TIES), nearest);
    equations = (normal_equations){{0}, {{0}}};
    int counted = 0;
    for (int i = 0; i < found; ++i)
      if (!places->mask ||
          vox_mask_joins(places->mask, position, places->points[nearest[i].node->point].position)) {
        add_neighbour(&equations, places, centre, nearest[i], interpolates ? nearest[0].distance / 200 : 0);
        ++counted;
      }
    determined = factor(equations.matrix, tree->axes);
    if ((determined && 2 * counted >= neighbours) || found < wanted || wanted >= MOST_WIDENING * neighbours)
      break;
  }
  for (int a = 0; a < 3; ++a) {
    vox_solve_factored(equations.matrix, 4, equations.sums[a]);
    displacement[a] = equations.sums[a][0];
    memcpy(gradient->at[a], equations.sums[a] + 1, sizeof gradient->at[a]);
  }
  return determined;
}
