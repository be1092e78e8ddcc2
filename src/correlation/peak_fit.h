/* Where a peak of NCC lies between voxels. */
#ifndef VOX_CORRELATION_PEAK_FIT_H
#define VOX_CORRELATION_PEAK_FIT_H

#include <stdbool.h>

/* The 3 x 3 x 3 scores around a peak, x fastest. */
enum { VOX_NEIGHBOURS = 27, VOX_CENTRE = 13 };

/* The fit reads all but the corners. */
static inline bool vox_fit_reads(int which) { return which % 3 == 1 || which / 3 % 3 == 1 || which / 9 == 1; }

/* The top of a quadratic through the scores, from their centre. A score that is not known is NaN; an axis
 * that lacks one gets 0. */
void vox_fit_peak(const double scores[VOX_NEIGHBOURS], double offset[3]);

#endif
