// The table of filters. Everything that offers them reads it, and has no code of its own per filter.
#ifndef VOXFILT_APPS_OPERATIONS_H
#define VOXFILT_APPS_OPERATIONS_H

#include "common/core.h"
#include "operands.h"

namespace voxfilt {

// What a result's values are, beside the input's.
enum class Units : uint8_t {
  OfInput,
  OfKernel, // the input's if the kernel sums to 1
  Own,
  Score
};

struct Result {
  std::string name;
  std::string help;
  Units units = Units::OfInput;
  // Whether each value is one of the input's.
  bool picked = false;
};

struct PlanRequest {
  vox_context *context;
  const ImageHeader &image;
  const Arguments &arguments;
  const Operands &operands;
  // Of those operands that have several.
  int64_t channel;
  vox_type output_type;

  const vox_view *Operand(const std::string &name) const { return operands.View(name, channel); }
};

struct Operation {
  std::string name;
  std::string summary;
  // In the order of the plan's outputs. A single result is named by position, and several by flags.
  std::vector<Result> results;
  std::vector<Parameter> parameters;
  Plan (*plan)(const PlanRequest &request);
  // The parameter that asks for a table of the result's highest peaks; "" for none.
  std::string peak_count{};
};

const std::vector<Operation> &Operations();
// Null if there is none of that name.
const Operation *FindOperation(const std::string &name);

} // namespace voxfilt

#endif
