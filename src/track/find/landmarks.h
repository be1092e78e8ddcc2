/* Seeds for any shift, turn and stretch. Spots near the points that are sought are probed for in the whole
 * frame, at a few sizes of the images. The likeliest matches are fitted there, and those that hold become
 * looks. It runs on the host, so both back ends get the same seeds. */
#ifndef VOX_TRACK_FIND_LANDMARKS_H
#define VOX_TRACK_FIND_LANDMARKS_H

#include "track/find/standing.h"

typedef struct vox_landmarks vox_landmarks;

/* Runs one round for the points in the finder's list, and says whether another is worth its time. `landmarks`
 * starts as NULL, and serves one frame. */
vox_status vox_seek_landmarks(vox_landmarks **landmarks, vox_finder *finder, int64_t sought, bool *more);
/* Holds a match that the last round proposed, or proposes the repeat of it that is nearest to the guess. */
vox_status vox_weigh_landmark(const vox_landmarks *landmarks, vox_finder *finder, int32_t point);
void vox_landmarks_destroy(vox_landmarks *landmarks);

#endif
