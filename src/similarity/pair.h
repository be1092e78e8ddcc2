/* The moments of a part of two windows, and their score. Both back ends use them.
 *
 * A mean is held as a pivot, which is one of the part's values or lies among them, and an offset from that.
 * So only differences are rounded, whatever the images' level, and a flat window's spread is exactly 0. */
#ifndef VOX_SIMILARITY_PAIR_H
#define VOX_SIMILARITY_PAIR_H

#include <float.h>
#include <math.h>

#include "similarity/similarity.h"

/* In place of a score: the window's squares left the type's range, or it holds a NaN. */
enum { VOX_DOUBTFUL = 2 };

/* Values below FAINT are raised to it, so that no difference from 0 vanishes when squared. That cannot change
 * a score whose variances reach CLEAR, and among values from COARSE up no difference vanishes at all. A mean
 * is too uncertain for SSIM where the variance passes its square by WILD. */
#define Real float
#define NAMED(name) name##_float
#define MATH(name) name##f
#define LARGEST FLT_MAX
#define FAINT 0x1p-48F
#define CLEAR 0x1p-60F
#define COARSE 0x1p-30F
#define WILD 1e4F
#include "similarity/pair_arithmetic.h"

#define Real double
#define NAMED(name) name##_double
#define MATH(name) name
#define LARGEST DBL_MAX
#define FAINT 0x1p-480
#define CLEAR 0x1p-880
#define COARSE 0x1p-430
#define WILD DBL_MAX
#include "similarity/pair_arithmetic.h" // NOLINT(readability-duplicate-include)

#endif
