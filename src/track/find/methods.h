/* The methods that check their matches. Each sets every motion of a frame. */
#ifndef VOX_TRACK_FIND_METHODS_H
#define VOX_TRACK_FIND_METHODS_H

#include "track/frame.h"

vox_status vox_track_refined(const vox_frame *frame);
/* `first_guesses` are those from before the passes. */
vox_status vox_track_quadratic(const vox_frame *frame, const vox_shift *first_guesses);

uint64_t vox_workspace_bytes(const vox_track_setup *setup);

#endif
