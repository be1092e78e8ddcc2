/* A match that was found far from its guess may be any repeat of a stamped or tiled pattern. */
#ifndef VOX_TRACK_FIND_REPEATS_H
#define VOX_TRACK_FIND_REPEATS_H

#include "track/find/standing.h"
#include "track/find/texture.h"

/* Finds the likenesses of a proposed match in the frame's texture, and decides between them and it. */
vox_status vox_weigh_repeats(vox_finder *finder, int32_t point, const vox_texture *texture, int radius);

#endif
