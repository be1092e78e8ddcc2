// The table of filters. Everything that offers them reads it, and has no code of its own per filter.
#ifndef VOXFILT_APPS_OPERATIONS_H
#define VOXFILT_APPS_OPERATIONS_H

#include "common/core.h"
#include "io/image.h"
#include "parameters.h"

namespace voxfilt {

struct Result {
  std::string name;
  std::string help;
};

struct PlanRequest {
  vox_context *context;
  const ImageHeader &image;
  const Arguments &arguments;
};

struct Operation {
  std::string name;
  std::string summary;
  // In the order of the plan's outputs. A single result is named by position, and several by flags.
  std::vector<Result> results;
  std::vector<Parameter> parameters;
  Plan (*plan)(const PlanRequest &request);
};

const std::vector<Operation> &Operations();

} // namespace voxfilt

#endif
