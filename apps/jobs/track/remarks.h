// What `track` tells before its work and after it.
#ifndef VOXFILT_APPS_TRACK_REMARKS_H
#define VOXFILT_APPS_TRACK_REMARKS_H

#include "frames.h"
#include "job.h"
#include "recorder.h"

namespace voxfilt {

// Milliseconds on the tracking thread, but for the last three.
struct TrackTimes {
  double start = 0, track = 0, wait_for_frames = 0, wait_for_output = 0, wait_for_reads = 0, load = 0,
         field = 0;
};

// Warns of what makes lengths, strains or the order of frames doubtful.
void AnnounceTracking(const TrackRequest &request, const ImageReader &reference,
                      const vox_track_params &params, size_t point_count);
void TellTimes(const TrackRequest &request, const TrackTimes &ms, const FrameSeries &series,
               const Recorder::Totals &written);

} // namespace voxfilt

#endif
