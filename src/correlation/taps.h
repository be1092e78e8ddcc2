/* Convolution with a vector of taps for each axis, by any method. */
#ifndef VOX_CORRELATION_TAPS_H
#define VOX_CORRELATION_TAPS_H

#include "core/declared/declaration.h"

/* The request's vox_convolve_params has no kernel. */
vox_status vox_plan_taps(const vox_plan_request *request, const double *const taps[3],
                         const int64_t count[3]);

#endif
