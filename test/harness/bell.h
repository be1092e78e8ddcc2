// The Gaussian with an order or in its recursive form, the gradient's magnitude and the Laplacian.
#ifndef VOXFILT_TEST_BELL_H
#define VOXFILT_TEST_BELL_H

#include "filter.h"

using AxisNumbers = std::array<double, 3>;

vox_gaussian_params BellParams(vox_gaussian_form form, AxisNumbers sigma, Index order = {}, Edge edge = {});
// Its images are taken to have this spacing.
Filter Bell(ref_gaussian_kind kind, const vox_gaussian_params &params, AxisNumbers spacing = {1, 1, 1});

#endif
