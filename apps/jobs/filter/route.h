// The plans that take an image through a recipe.
#ifndef VOXFILT_APPS_ROUTE_H
#define VOXFILT_APPS_ROUTE_H

#include "missing.h"

namespace voxfilt {

// Mostly one plan, which tells padding by its value. Where measured voxels or results may have that value
// too, the steps that leave padding out come first, in a plan that is given it as NaN.
struct Route {
  Plan plan;
  // Those steps, among floats, or null. The other plan then starts by restoring their type.
  Plan marked{nullptr, vox_plan_destroy};
  // Whether the padding comes out of them as it went in, unless they fill it.
  bool keeps_padding = false;

  // As RunPlan, for one image.
  void Run(const std::vector<vox_view> &inputs, const PaddingPlaces &padding,
           const std::vector<vox_view> &outputs, int64_t runs_to_follow, const Workers &workers,
           vox_report &report) const;
};

} // namespace voxfilt

#endif
