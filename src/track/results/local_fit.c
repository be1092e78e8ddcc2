#include "track/results/local_fit.h"

#include <stdlib.h>
#include <string.h>

/* A grid much finer along one axis has its nearest points on a line, so the fit may take more. */
enum { MOST_WIDENING = 8 };
/* Room for any shell of a grid, but not for all of a tight cluster that is seen from afar. */
enum { FEW_TIES = 32, MOST_TIES = 256 };
enum { NEAREST_CRACKS = 12 };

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

vox_status vox_find_cracks(vox_good_places *places, const vox_motion *motions, int64_t count,
                           vox_progress *progress) {
  int64_t found = 0;
  for (int64_t i = 0; i < count; ++i)
    found += motions[i].status == VOX_POINT_INCONSISTENT;
  if (found == 0)
    return VOX_OK;
  vox_point *points = malloc((size_t)found * sizeof *points), *next = points;
  if (!points)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the points' neighbours");
  for (int64_t i = 0; i < count; ++i)
    if (motions[i].status == VOX_POINT_INCONSISTENT)
      *next++ = places->points[i];
  vox_point_tree *tree = &places->cracks;
  const vox_status status =
      vox_tree_build(tree, points, found, places->tree.axes, &places->tree.metric, progress);
  free(points);
  VOX_TRY(status);
  for (int64_t i = 0; i < tree->count; ++i)
    tree->nodes[i].marked = true;
  vox_tree_bound(tree);
  return VOX_OK;
}

void vox_good_places_destroy(vox_good_places *places) {
  vox_tree_destroy(&places->cracks);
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

/* Neighbours that move in one piece with the point differ from its nearest ones' plane by less than this. */
static double largest_step(double distance) { return 0.5 + 0.05 * distance; }

typedef struct local_fit {
  const vox_good_places *places;
  const double *position;
  int ahead[3]; /* the way to the side that is being tried */
  double centre[3];
  vox_neighbour *nearest;
  int count;
  const vox_neighbour *cracks;
  int crack_count;
  normal_equations equations;
} local_fit;

static bool solve(local_fit *fit, double core) {
  fit->equations = (normal_equations){{0}, {{0}}};
  for (int i = 0; i < fit->count; ++i)
    add_neighbour(&fit->equations, fit->places, fit->centre, fit->nearest[i], core);
  const bool determined = factor(fit->equations.matrix, fit->places->tree.axes);
  for (int a = 0; a < 3; ++a)
    vox_solve_factored(fit->equations.matrix, 4, fit->equations.sums[a]);
  return determined;
}

/* In voxels. */
static double residual_of(const local_fit *fit, const vox_tree_node *node) {
  double squares = 0;
  for (int a = 0; a < 3; ++a) {
    double residual = vox_displacement_at(fit->places, node)[a] - fit->equations.sums[a][0];
    for (int j = 0; j < 3; ++j)
      residual -= fit->equations.sums[a][j + 1] * (node->place[j] - fit->centre[j]);
    squares += residual * residual;
  }
  return sqrt(squares);
}

static bool is_across_mask(const local_fit *fit, const vox_tree_node *node) {
  return !vox_mask_joins(fit->places->mask, fit->position, fit->places->points[node->point].position);
}

/* Whether the way to the node passes an inconsistent point, with a turn of under 60 degrees there. */
static bool is_across_crack(const local_fit *fit, const vox_tree_node *node) {
  for (const vox_neighbour *crack = fit->cracks; crack < fit->cracks + fit->crack_count; ++crack) {
    double onward = 0, beyond = 0;
    for (int a = 0; a < 3; ++a) {
      const double step = node->place[a] - crack->node->place[a];
      onward += step * (crack->node->place[a] - fit->centre[a]);
      beyond += step * step;
    }
    if (onward > 0 && 4 * onward * onward > beyond * crack->distance)
      return true;
  }
  return false;
}

static bool is_across_break(const local_fit *fit, const vox_tree_node *node) {
  double squares = 0;
  for (int a = 0; a < fit->places->tree.axes; ++a)
    squares += pow(fit->places->points[node->point].position[a] - fit->position[a], 2);
  return residual_of(fit, node) > largest_step(sqrt(squares));
}

/* Those that are dropped follow the others. */
static void drop(local_fit *fit, bool (*is_apart)(const local_fit *, const vox_tree_node *)) {
  int kept = 0;
  for (int i = 0; i < fit->count; ++i) {
    const vox_neighbour neighbour = fit->nearest[i];
    if (!is_apart(fit, neighbour.node)) {
      fit->nearest[i] = fit->nearest[kept];
      fit->nearest[kept++] = neighbour;
    }
  }
  fit->count = kept;
}

static double largest_residual(const local_fit *fit) {
  double largest = 0;
  for (int i = 0; i < fit->count; ++i)
    largest = fmax(largest, residual_of(fit, fit->nearest[i].node));
  return largest;
}

static bool is_enough(const local_fit *part, const local_fit *all) {
  return part->count >= 2 * (all->places->tree.axes + 1) && 3 * part->count >= all->count;
}

static bool is_behind(const local_fit *fit, const vox_tree_node *node) {
  double along = 0;
  for (int a = 0; a < fit->places->tree.axes; ++a)
    along += fit->ahead[a] * (fit->places->points[node->point].position[a] - fit->position[a]);
  return along < 0;
}

/* Of the fits to the neighbours on one side of the point, the one that they lie nearest to. */
static normal_equations fit_smoothest_side(const local_fit *fit) {
  const int axes = fit->places->tree.axes, reach = axes == 2 ? 2 : 1, width = 2 * reach + 1;
  double least = INFINITY;
  normal_equations best = fit->equations;
  for (int way = 0; way < (axes == 2 ? width * width : width * width * width); ++way) {
    local_fit side = *fit;
    for (int a = 0, digits = way; a < axes; ++a, digits /= width)
      side.ahead[a] = digits % width - reach;
    drop(&side, is_behind);
    if (is_enough(&side, fit) && solve(&side, 0) && largest_residual(&side) < least) {
      least = largest_residual(&side);
      best = side.equations;
    }
  }
  return best;
}

/* A crack or another body is no strain. Where the neighbours do not lie near one plane, the smoothest side
 * says which belong to the point. That is a break, and not noise or a bend, if those lie far nearer to
 * theirs. */
static bool fit_one_body(local_fit *fit) {
  drop(fit, is_across_mask);
  drop(fit, is_across_crack);
  const bool determined = solve(fit, 0);
  const double spread = largest_residual(fit);
  if (!determined || spread <= largest_step(0))
    return determined;
  local_fit body = *fit;
  body.equations = fit_smoothest_side(fit);
  drop(&body, is_across_break);
  if (is_enough(&body, fit) && solve(&body, 0) && largest_residual(&body) < spread / 6)
    *fit = body;
  return true;
}

bool vox_fit_locally(const vox_good_places *places, const double position[3], int neighbours,
                     bool interpolates, double displacement[3], vox_matrix *gradient) {
  vox_neighbour nearest[MOST_WIDENING * VOX_MOST_FITTED_POINTS + MOST_TIES];
  vox_neighbour cracks[NEAREST_CRACKS];
  local_fit fit = {.places = places, .position = position, .nearest = nearest, .cracks = cracks};
  if (places->cracks.count > 0)
    fit.crack_count = vox_tree_nearest(&places->cracks, position, NEAREST_CRACKS, 0, cracks);
  vox_tree_place(&places->tree, position, fit.centre);
  bool determined = false;
  for (int wanted = neighbours;; wanted *= 2) {
    const int found = fit.count = vox_tree_nearest(&places->tree, position, wanted,
                                                   (int)vox_min(wanted + FEW_TIES, MOST_TIES), nearest);
    if (found == 0)
      break;
    determined = interpolates ? solve(&fit, nearest[0].distance / 200) : fit_one_body(&fit);
    if ((determined && 2 * fit.count >= neighbours) || found < wanted || wanted >= MOST_WIDENING * neighbours)
      break;
  }
  for (int a = 0; a < 3; ++a) {
    displacement[a] = fit.equations.sums[a][0];
    memcpy(gradient->at[a], fit.equations.sums[a] + 1, sizeof gradient->at[a]);
  }
  return determined;
}
