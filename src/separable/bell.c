#include "separable/bell.h"

#include <math.h>

/* From here the Bessel taps within the largest radius equal the bell curve's to 1e-11. */
static const double BESSEL_IS_BELL_SIGMA = 2e5;

void vox_bell_side(double *side, int64_t radius, double sigma) {
  for (int64_t i = 0; i <= radius; ++i)
    side[i] = exp(-0.5 * pow((double)i / sigma, 2));
}

/* exp(-t) I_i(t) for the variance t. The ratios of neighbouring taps obey a recurrence that is stable
 * downwards and never overflows; the taps' sum of 1 then fixes the centre. */
void vox_bessel_side(double *side, int64_t radius, double sigma) {
  if (sigma >= BESSEL_IS_BELL_SIGMA) {
    vox_bell_side(side, radius, sigma);
    for (int64_t i = 0; i <= radius; ++i)
      side[i] /= sigma * sqrt(2 * acos(-1));
    return;
  }
  const double variance = sigma * sigma;
  double ratio = 0, tail = 0;
  for (int64_t i = radius + (int64_t)(10 * sigma) + 30; i > 0; --i) {
    ratio = variance / (2 * (double)i + variance * ratio);
    tail = ratio * (1 + tail);
    if (i <= radius)
      side[i] = ratio;
  }
  side[0] = 1 / (1 + 2 * tail);
  for (int64_t i = 1; i <= radius; ++i)
    side[i] *= side[i - 1];
}

int64_t vox_itk_radius(const double *side, int64_t available, double max_error, bool *complete) {
  int64_t radius = 1;
  double sum = side[0] + 2 * side[1];
  while (sum < 1 - max_error && radius < available && side[radius] > 0)
    sum += 2 * side[++radius];
  *complete = sum >= 1 - max_error || side[radius] <= 1e-17 * side[0];
  return radius;
}

void vox_complete_taps(double *centre, int64_t radius) {
  double sum = 0;
  for (int64_t i = radius; i > 0; --i)
    sum += 2 * centre[i];
  sum += centre[0];
  for (int64_t i = 0; i <= radius; ++i)
    centre[-i] = centre[i] /= sum;
}

/* Of the bell curve's samples at all whole numbers: their sum, and their mean second and fourth powers. */
typedef struct moments {
  double sum, second, fourth;
} moments;

static moments moments_of(double sigma) {
  enum { FARTHEST = 20 };
  if (sigma >= 2) /* they equal the integrals to 1e-30 */
    return (moments){sigma * sqrt(2 * acos(-1)), pow(sigma, 2), 3 * pow(sigma, 4)};
  double side[FARTHEST + 1];
  vox_bell_side(side, FARTHEST, sigma);
  moments total = {1, 0, 0};
  for (int i = FARTHEST; i > 0; --i) {
    total.sum += 2 * side[i];
    total.second += 2 * side[i] * pow(i, 2);
    total.fourth += 2 * side[i] * pow(i, 4);
  }
  return (moments){total.sum, total.second / total.sum, total.fourth / total.sum};
}

/* The inner taps are those of an endless kernel, which is the bell curve times the polynomial that makes it
 * exact. The last stands for all that are cut off, so that the others need no change. */
void vox_derivative_taps(double *centre, int64_t radius, double sigma, int order) {
  /* Beyond these the taps do not change, but the powers of sigma leave float64. */
  sigma = fmin(fmax(sigma, 0.05), 1e30);
  const moments bell = moments_of(sigma);
  vox_bell_side(centre, radius, sigma);
  double lacking = order == 1 ? 0.5 : 1; /* of the side's moment of that order */
  for (int64_t i = 1; i < radius; ++i) {
    const double offset = (double)i;
    centre[i] *=
        (order == 1 ? offset / bell.second
                    : 2 * (offset * offset - bell.second) / (bell.fourth - bell.second * bell.second)) /
        bell.sum;
    lacking -= centre[i] * pow(offset, order);
  }
  centre[radius] = lacking / pow((double)radius, order);
  centre[0] = 0;
  for (int64_t i = radius; i > 0; --i) {
    centre[-i] = centre[i];
    centre[i] = order == 1 ? -centre[i] : centre[i];
    centre[0] -= centre[-i] + centre[i];
  }
}
