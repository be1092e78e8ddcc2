/* Tracking's kernels, as the C side starts them. Failures are left for cudaGetLastError. */
#ifndef VOX_CUDA_TRACK_LAUNCH_H
#define VOX_CUDA_TRACK_LAUNCH_H

#include "cuda/method.h"
#include "track/setup.h"

VOX_BEGIN_C

/* One level of an image, dense. */
typedef struct vox_plane {
  void *data;
  bool wide; /* float64, not float32 */
} vox_plane;

typedef struct vox_track_job {
  vox_match_rules rules;
  vox_plane planes[VOX_TRACK_SLOTS]; /* at the rules' level */
  int frame, count;
  const vox_place *places;
  const vox_shift *guesses;
  vox_motion *matches;
} vox_track_job;

/* Of the launch, these read the stream, the limits and, for refinement, the scratch. */
void vox_cuda_fill_plane(const vox_cuda_launch *launch, const vox_view *image, vox_plane plane);
void vox_cuda_halve_plane(const vox_cuda_launch *launch, const vox_match_rules *larger, vox_plane from,
                          const vox_match_rules *smaller, vox_plane to);
void vox_cuda_search(const vox_cuda_launch *launch, const vox_track_job *job);
void vox_cuda_refine(const vox_cuda_launch *launch, const vox_track_job *job);

/* 0 where a point's patch fits shared memory. */
int64_t vox_cuda_refine_scratch(const vox_match_rules *rules, const vox_device_limits *limits, int64_t count);

VOX_END_C

#endif
