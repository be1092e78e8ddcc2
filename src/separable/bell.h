/* The taps of a Gaussian and of its derivatives. A side is the centre tap and those after it. */
#ifndef VOX_SEPARABLE_BELL_H
#define VOX_SEPARABLE_BELL_H

#include "core/portable.h"

void vox_bell_side(double *side, int64_t radius, double sigma);
void vox_bessel_side(double *side, int64_t radius, double sigma);
/* ITK's rule: at least one tap on each side, then more until at most max_error of the weight is left out. */
int64_t vox_itk_radius(const double *side, int64_t available, double max_error, bool *complete);
/* Mirrors the side that starts at `centre`, and makes the taps sum to 1. */
void vox_complete_taps(double *centre, int64_t radius);

/* A convolution's taps for the first or second derivative per voxel, which is exact for a parabola. The
 * radius is at least 1. */
void vox_derivative_taps(double *centre, int64_t radius, double sigma, int order);

#endif
