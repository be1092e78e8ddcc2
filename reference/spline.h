/* The interpolating B-spline with mirrored edges: quintic for one slice, else cubic. */
#ifndef VOXFILT_TEST_SPLINE_H
#define VOXFILT_TEST_SPLINE_H

#include "block.h"

/* Turns samples into coefficients. */
void ref_spline_fit(ref_block *block);
double ref_spline_value(const ref_block *coefficients, const double at[3]);

#endif
