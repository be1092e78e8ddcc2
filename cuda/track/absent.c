/* Takes the GPU matcher's place in a build without nvcc. No GPU opens there, so it is never asked for. */
#include "track/matcher.h"

vox_status vox_gpu_matcher(const vox_track_setup *setup, vox_gpu *gpu, vox_matcher **made) {
  (void)setup;
  (void)gpu;
  *made = NULL;
  return VOX_FAIL(VOX_ERROR_UNAVAILABLE, "this build of Voxfilt has no CUDA back end");
}
