// What a call's results are, for their headers and previews.
#ifndef VOXFILT_APPS_DESCRIPTIONS_H
#define VOXFILT_APPS_DESCRIPTIONS_H

#include "operations.h"

namespace voxfilt {

// Never Units::OfKernel.
Units UnitsOf(const Result &result, const Arguments &arguments, const Operands &operands);
// For each result, as in "median, radius 1,1,0 voxels, boundary wrap". It names no file, since it goes into
// outputs that may be passed on.
std::vector<std::string> DescribeResults(const Operation &operation, const Arguments &arguments,
                                         const Operands &operands);

} // namespace voxfilt

#endif
