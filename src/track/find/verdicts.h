/* The checks that need a match's neighbours. */
#ifndef VOX_TRACK_FIND_VERDICTS_H
#define VOX_TRACK_FIND_VERDICTS_H

#include "track/find/standing.h"

/* A held match is trusted if it has evidence enough, alone or with the neighbours that agree with it. Returns
 * how many are. */
int64_t vox_mark_trusted(vox_finder *finder);
/* Once they are marked, rejects the matches that are not trusted, the worse of two that share most of their
 * voxels and disagree, and those that fit far worse than others nearby. */
void vox_reject_doubtful(vox_finder *finder);
/* Matches that grew from the nearest of several repeats stand if that was clear for most of them. */
void vox_reject_ambiguous(vox_finder *finder);

#endif
