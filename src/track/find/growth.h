/* Spreads matches from the queued points to their neighbours, in waves. A wave is one batch of fits. It
 * reaches many points past the front, to keep a GPU full; but a match is held only once a chain of agreeing
 * neighbours joins it to a seed, so it is the one that a wave of single steps would give. */
#ifndef VOX_TRACK_FIND_GROWTH_H
#define VOX_TRACK_FIND_GROWTH_H

#include "track/find/standing.h"

/* The first wave reaches `depth` links. */
vox_status vox_grow(vox_finder *finder, int depth);

#endif
