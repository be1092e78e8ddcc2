/* How the derivatives along the axes make one result. Both back ends use it. */
#ifndef VOX_SEPARABLE_COMBINATION_H
#define VOX_SEPARABLE_COMBINATION_H

#include <math.h>

#include "core/portable.h"

/* But for the first, each axis has a term: the derivative along it, smoothed along the others. */
typedef enum vox_combination { VOX_ONE_TERM, VOX_MAGNITUDE_OF_TERMS, VOX_SUM_OF_TERMS } vox_combination;

/* Extreme terms are scaled first, so that their squares neither overflow nor vanish. */
VOX_INLINE float vox_magnitude_float(float a, float b, float c) {
  const float size = fabsf(a) + fabsf(b) + fabsf(c);
  const float scale = size > 0x1p40F ? 0x1p-90F : size < 0x1p-40F ? 0x1p90F : 1;
  const float undo = size > 0x1p40F ? 0x1p90F : size < 0x1p-40F ? 0x1p-90F : 1;
  a *= scale, b *= scale, c *= scale;
  return sqrtf(a * a + b * b + c * c) * undo;
}

VOX_INLINE double vox_magnitude_double(double a, double b, double c) {
  const double size = fabs(a) + fabs(b) + fabs(c);
  const double scale = size > 0x1p400 ? 0x1p-600 : size < 0x1p-400 ? 0x1p600 : 1;
  const double undo = size > 0x1p400 ? 0x1p600 : size < 0x1p-400 ? 0x1p-600 : 1;
  a *= scale, b *= scale, c *= scale;
  return sqrt(a * a + b * b + c * c) * undo;
}

#endif
