#include "track/local_fit.h"

/* A grid much finer along one axis has its nearest points on a line, so the fit may take more. */
enum { MOST_WIDENING = 8 };

typedef struct normal_equations {
  const vox_tracked_points *tracked;
  const double *position;
  double core;                   /* a squared distance beyond which weights fall; 0 for equal weights */
  double matrix[10], sums[3][4]; /* for the terms 1, x, y and z */
} normal_equations;

static void add_point(void *user, int32_t point) {
  normal_equations *equations = user;
  const vox_tracked_points *tracked = equations->tracked;
  const int axes = tracked->tree.axes;
  double terms[4] = {1, 0, 0, 0};
  for (int a = 0; a < axes; ++a)
    terms[a + 1] = (tracked->points[point].position[a] - equations->position[a]) * tracked->tree.scale[a];
  const double distance = terms[1] * terms[1] + terms[2] * terms[2] + terms[3] * terms[3];
  const double nearness = equations->core > 0 ? equations->core / (equations->core + distance) : 1;
  for (int i = 0; i <= axes; ++i) {
    const double weighted = terms[i] * nearness * nearness;
    for (int j = 0; j <= i; ++j)
      equations->matrix[vox_triangle(i, j)] += weighted * terms[j];
    for (int a = 0; a < axes; ++a)
      equations->sums[a][i] += weighted * tracked->motions[point].displacement[a];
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

bool vox_fit_locally(const vox_tracked_points *tracked, const double position[3], int neighbours,
                     bool interpolates, double displacement[3], vox_matrix *gradient) {
  const vox_point_tree *tree = &tracked->tree;
  vox_neighbour nearest[MOST_WIDENING * VOX_MOST_FITTED_POINTS];
  normal_equations equations;
  bool determined = false;
  for (int wanted = neighbours;; wanted *= 2) {
    const int found = vox_tree_nearest(tree, position, true, wanted, nearest);
    equations = (normal_equations){.tracked = tracked, .position = position};
    if (found && interpolates)
      equations.core = nearest[0].distance / 200;
    if (found)
      vox_tree_visit(tree, position, nearest[0].distance * (1 + 1e-9), add_point, &equations);
    determined = factor(equations.matrix, tree->axes);
    if (determined || found < wanted || wanted >= MOST_WIDENING * neighbours)
      break;
  }
  for (int a = 0; a < 3; ++a) {
    vox_solve_factored(equations.matrix, 4, equations.sums[a]);
    displacement[a] = equations.sums[a][0];
    for (int j = 0; j < 3; ++j)
      gradient->at[a][j] = equations.sums[a][j + 1] * tree->scale[j];
  }
  return determined;
}
