#include "spline.h"

#include <math.h>

static int is_quintic(const ref_block *block) { return block->box.size[2] == 1; }

static int64_t mirrored(int64_t i, int64_t n) {
  while (i < 0 || i >= n)
    i = n == 1 ? 0 : i < 0 ? -i : 2 * n - 2 - i;
  return i;
}

/* One pole of the inverse filter, forwards and then backwards, on the line's endless mirrored extension. */
static void apply_pole(double *line, int64_t n, int64_t stride, double pole) {
  double first = 0, power = 1;
  for (int64_t i = 0; i < 2 * n - 2; ++i) {
    first += power * line[mirrored(i, n) * stride];
    power *= pole;
  }
  line[0] = first / (1 - power);
  for (int64_t i = 1; i < n; ++i)
    line[i * stride] += pole * line[(i - 1) * stride];
  line[(n - 1) * stride] = (line[(n - 1) * stride] + pole * line[(n - 2) * stride]) / (1 - pole * pole);
  for (int64_t i = n - 2; i >= 0; --i)
    line[i * stride] += pole * line[(i + 1) * stride];
  for (int64_t i = 0; i < n; ++i)
    line[i * stride] *= (1 - pole) * (1 - pole);
}

/* The root inside the unit circle of z + 1 / z = sum. */
static double pole_of(double sum) { return (sum + sqrt(sum * sum - 4)) / 2; }

void ref_spline_fit(ref_block *block) {
  const int64_t count = ref_box_volume(block->box);
  int64_t stride = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t n = block->box.size[axis];
    for (int64_t slab = 0; n > 1 && slab < count; slab += n * stride)
      for (double *line = block->values + slab; line < block->values + slab + stride; ++line) {
        if (is_quintic(block)) { /* the samples 1 26 66 26 1 */
          apply_pole(line, n, stride, pole_of(-13 + sqrt(105)));
          apply_pole(line, n, stride, pole_of(-13 - sqrt(105)));
        } else { /* 1 4 1 */
          apply_pole(line, n, stride, pole_of(-4));
        }
      }
    stride *= n;
  }
}

/* Cox and de Boor's recursion. Weight k belongs to the knot k - (degree - 1) / 2. */
static void basis(int degree, double fraction, double weights[6]) {
  weights[0] = 1;
  for (int order = 1; order <= degree; ++order)
    for (int k = order; k >= 0; --k) {
      const double left = k > 0 ? weights[k - 1] : 0, right = k < order ? weights[k] : 0;
      weights[k] = ((fraction + order - k) * left + (k + 1 - fraction) * right) / order;
    }
}

double ref_spline_value(const ref_block *coefficients, const double at[3]) {
  const vox_box *box = &coefficients->box;
  const int degree = is_quintic(coefficients) ? 5 : 3;
  const int degrees[3] = {degree, degree, is_quintic(coefficients) ? 0 : degree};
  double weights[3][6] = {{0}};
  int64_t knots[3][6] = {{0}};
  for (int axis = 0; axis < 3; ++axis) {
    basis(degrees[axis], at[axis] - floor(at[axis]), weights[axis]);
    const int64_t first = (int64_t)floor(at[axis]) - box->start[axis] - degrees[axis] / 2;
    for (int k = 0; k <= degrees[axis]; ++k)
      knots[axis][k] = mirrored(first + k, box->size[axis]);
  }
  double sum = 0;
  for (int z = 0; z <= degrees[2]; ++z)
    for (int y = 0; y <= degrees[1]; ++y)
      for (int x = 0; x <= degrees[0]; ++x)
        sum += weights[2][z] * weights[1][y] * weights[0][x] *
               coefficients->values[(knots[2][z] * box->size[1] + knots[1][y]) * box->size[0] + knots[0][x]];
  return sum;
}
