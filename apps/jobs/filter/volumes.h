#ifndef VOXFILT_APPS_VOLUMES_H
#define VOXFILT_APPS_VOLUMES_H

#include "io/common/image.h"

#include <algorithm>

namespace voxfilt {

// One box of an image at some time points, with all its channels. A single time point or channel serves for
// any.
struct Volumes {
  vox_view first;
  int64_t time_points, channels;

  // Alpha follows the channels that count.
  static Volumes Of(const Image &image) {
    return {image.Volume(0), image.Header().TimePoints(), image.Header().FilteredChannels()};
  }

  vox_view At(int64_t time, int64_t channel) const { return Stored(time % time_points, channel % channels); }
  vox_view Alpha(int64_t time) const { return Stored(time, channels); }

  Volumes During(int64_t time, int64_t count) const {
    return {At(time, 0), std::min(count, time_points), channels};
  }

  // A batch of one channel's time points, or of one time point's channels.
  vox_view Batch(bool of_channels, int64_t index) const {
    vox_view view = of_channels ? At(index, 0) : At(0, index);
    view.batch_size = of_channels ? channels : time_points;
    view.batch_stride = of_channels ? 1 : TimeStride();
    return view;
  }

  // They lie side by side, with those of alpha.
  size_t ValueCount() const { return static_cast<size_t>(TimeStride() * time_points); }
  int64_t TimeStride() const { return first.stride[1] * first.box.size[1] * first.box.size[2]; }

private:
  vox_view Stored(int64_t time, int64_t channel) const {
    vox_view view = first;
    view.data = static_cast<std::byte *>(view.data) +
                static_cast<size_t>(time * TimeStride() + channel) * vox_type_size(view.type);
    return view;
  }
};

} // namespace voxfilt

#endif
