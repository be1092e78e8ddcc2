/* The peaks of a survey. */
#ifndef VOX_TRACK_FIND_PEAKS_H
#define VOX_TRACK_FIND_PEAKS_H

#include "track/find/standing.h"

typedef struct vox_survey_peak {
  vox_motion motion;      /* as a search would give it, were this its highest peak */
  double displacement[3]; /* even if that failed */
  float height;           /* between the voxels */
} vox_survey_peak;

/* Lists the highest peak, and then its rivals from the nearest to the survey's middle. With no peak, it lists
 * one failure. Returns their count. */
int vox_list_peaks(const vox_frame *frame, int32_t point, const vox_subset_request *request,
                   const vox_survey_answer *answer, vox_survey_peak peaks[VOX_MOST_PEAKS]);

#endif
