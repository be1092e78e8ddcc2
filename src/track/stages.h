/* What a back end's kernels take and give. */
#ifndef VOX_TRACK_STAGES_H
#define VOX_TRACK_STAGES_H

#include "track/survey.h"

/* A search takes a vox_search_request and gives a vox_search_answer. The others take a vox_subset_request,
 * and give a vox_survey_answer and a vox_fit_answer. */
typedef enum vox_stage { VOX_STAGE_SEARCH, VOX_STAGE_SURVEY, VOX_STAGE_FIT, VOX_STAGES } vox_stage;

VOX_INLINE int64_t vox_request_bytes(vox_stage stage) {
  return stage == VOX_STAGE_SEARCH ? sizeof(vox_search_request) : sizeof(vox_subset_request);
}

VOX_INLINE int64_t vox_answer_bytes(vox_stage stage, const vox_match_rules *rules) {
  if (stage == VOX_STAGE_SURVEY)
    return (int64_t)sizeof(vox_survey_answer) + (int64_t)sizeof(float) * vox_survey_windows(rules);
  return stage == VOX_STAGE_SEARCH ? sizeof(vox_search_answer) : sizeof(vox_fit_answer);
}

/* Each voxel is the mean of a box of the image's. What is left over at the far edges is dropped. */
typedef struct vox_thumbnail {
  int factor[3], extent[3];
  double *voxels;
} vox_thumbnail;

#endif
