#ifndef VOXFILT_APPS_STEP_H
#define VOXFILT_APPS_STEP_H

#include "common/core.h"
#include "operand.h"

#include <list>

namespace voxfilt {

inline bool KeepsUnits(vox_quantity quantity) {
  return quantity == VOX_QUANTITY_PICKED || quantity == VOX_QUANTITY_BLENDED;
}

// One filter, with what was typed for it.
struct Step {
  Step(const Operation &its_operation, const Typed &typed, const Log &log);

  // Null if it was not given.
  const Operand *Find(const std::string &name) const;
  // A weighted result is blended if its kernel sums to 1.
  vox_quantity QuantityOf(const vox_result &result) const;
  // As in "median, radius 1,1,0 voxels, boundary wrap". It names no file, as outputs may be passed on.
  std::string Describe(const vox_result &result) const;
  // To spare memory, it may go through a mask in parts.
  Plan MakePlan(vox_context *context, const ImageHeader &image, int64_t channel, vox_type output_type,
                bool spares_memory) const;

  const Operation &operation;
  Arguments arguments;
  std::list<Operand> operands;
};

} // namespace voxfilt

#endif
