// Voxels that a file says are missing: NaNs, and padding.
#ifndef VOXFILT_APPS_MISSING_H
#define VOXFILT_APPS_MISSING_H

#include "common/core.h"
#include "io/common/workers.h"
#include "volumes.h"

namespace voxfilt {

// An infinity counts too, since a step may make a NaN of it for the next. It reads at the speed of memory,
// and integers without padding not at all.
bool MayLackVoxels(const Volumes &image, const std::optional<Padding> &padding, const Workers &workers);

int64_t CountNans(const vox_view &view);
// How many values in the output's box the plan, of Purpose::Tracing, finds spoiled.
int64_t CountSpoiled(const Plan &tracing, std::vector<vox_view> inputs, const std::optional<Padding> &padding,
                     const vox_view &output, const Workers &workers);

// A result's voxels that have a value of padding, by what they were in the input.
struct PaddingCounts {
  int64_t kept = 0, mistaken = 0;
};
PaddingCounts CountPadding(const Image &input, const Image &result, const Padding &padding,
                           const Workers &workers);

} // namespace voxfilt

#endif
