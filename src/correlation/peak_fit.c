#include "correlation/peak_fit.h"

#include <math.h>

static const int stride[3] = {1, 3, 9};

/* Solves curvature offset = slope. Returns false unless that is a maximum within a voxel. */
static bool solve(double curvature[3][3], const double slope[3], double offset[3]) {
  double rest[3] = {slope[0], slope[1], slope[2]};
  for (int i = 0; i < 3; ++i) {
    if (!(curvature[i][i] > 0))
      return false;
    for (int j = i + 1; j < 3; ++j) {
      const double factor = curvature[j][i] / curvature[i][i];
      rest[j] -= factor * rest[i];
      for (int k = i; k < 3; ++k)
        curvature[j][k] -= factor * curvature[i][k];
    }
  }
  for (int i = 2; i >= 0; --i) {
    for (int k = i + 1; k < 3; ++k)
      rest[i] -= curvature[i][k] * offset[k];
    offset[i] = rest[i] / curvature[i][i];
    if (!(fabs(offset[i]) <= 1))
      return false;
  }
  return true;
}

void vox_fit_peak(const double scores[VOX_NEIGHBOURS], double offset[3]) {
  const double *centre = scores + VOX_CENTRE;
  double slope[3], bend[3], curvature[3][3];
  bool fitted[3];
  for (int i = 0; i < 3; ++i) {
    bend[i] = 2 * *centre - centre[stride[i]] - centre[-stride[i]];
    fitted[i] = bend[i] > 0;
    slope[i] = fitted[i] ? (centre[stride[i]] - centre[-stride[i]]) / 2 : 0;
    bend[i] = fitted[i] ? bend[i] : 1;
  }
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) {
      const int sum = stride[i] + stride[j], difference = stride[i] - stride[j];
      if (i == j || !fitted[i] || !fitted[j])
        curvature[i][j] = i == j ? bend[i] : 0;
      else
        curvature[i][j] = (centre[difference] + centre[-difference] - centre[sum] - centre[-sum]) / 4;
    }
  if (!solve(curvature, slope, offset))
    for (int i = 0; i < 3; ++i)
      offset[i] = fmax(-0.5, fmin(slope[i] / bend[i], 0.5));

  /* No score passes 1, which bounds how far the top can be. So an exact match stays on its voxel. */
  const double rise = (slope[0] * offset[0] + slope[1] * offset[1] + slope[2] * offset[2]) / 2;
  const double room = *centre > 1 - 1e-12 ? 0 : 1 - *centre;
  for (int i = 0; i < 3 && rise > room; ++i)
    offset[i] *= sqrt(room / rise);
}
