/* Seeds: a point is searched for around a warp, each peak that could be its match is fitted, and the best is
 * held if it stands out. If repeats score alike, the nearest is proposed. */
#ifndef VOX_TRACK_FIND_LOOKS_H
#define VOX_TRACK_FIND_LOOKS_H

#include "track/find/standing.h"

/* Looks are gathered into batches. The last runs when they are finished. */
vox_status vox_add_look(vox_finder *finder, int32_t point, const vox_warp *prior, vox_look_kind kind);
vox_status vox_finish_looks(vox_finder *finder);
/* The same for looks at one point, which are weighed against each other. */
vox_status vox_finish_rival_looks(vox_finder *finder);

/* For a point that proposes a repeat: weighs the repeats many searches away too. */
vox_status vox_look_far(vox_finder *finder, int32_t point);

#endif
