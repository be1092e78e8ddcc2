// Results that do not fit their output's type.
#ifndef VOXFILT_APPS_SATURATION_H
#define VOXFILT_APPS_SATURATION_H

#include "common/core.h"
#include "io/common/workers.h"

namespace voxfilt {

// Whether `type` reaches as low and as high as `other`.
bool RangeHolds(vox_type type, vox_type other);
// For each output, how many of its values were cut to its type's range. Only where one lies at an end of that
// range does this run `exact`, the outputs' plan with the default type.
std::vector<int64_t> CountSaturated(const Plan &exact, const std::vector<vox_view> &inputs,
                                    const std::vector<vox_view> &outputs, const Workers &workers);

} // namespace voxfilt

#endif
