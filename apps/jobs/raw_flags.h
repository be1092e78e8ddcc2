// The flags that describe raw files.
#ifndef VOXFILT_APPS_RAW_FLAGS_H
#define VOXFILT_APPS_RAW_FLAGS_H

#include "jobs/filter/filter_job.h"

namespace voxfilt {

const std::vector<Parameter> &RawParameters();
RawLayout ReadRawFlags(const Typed &typed);

// Throws UsageError if a raw input lacks a flag, or a flag has no raw file to describe.
void CheckRawFlagsFit(const RawLayout &raw, const std::vector<JobFiles> &jobs, bool millimetres);

} // namespace voxfilt

#endif
