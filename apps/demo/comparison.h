#ifndef VOXFILT_APPS_COMPARISON_H
#define VOXFILT_APPS_COMPARISON_H

#include "picture.h"

#include <functional>
#include <string>

namespace voxfilt {

struct Comparison {
  std::string stock_class;
  double stock_ms = 0;
  // A first run also loads code and allocates buffers, which a second finds ready.
  double first_ms = 0, second_ms = 0;
  vox_report report{};
  // Infinite if only one of the two results is finite somewhere.
  double largest_difference = 0;
  // Where stock ITK took the root of a variance that rounding had made negative.
  int64_t stock_nans = 0;
  Slice slice;
};

constexpr int demo_radius = 2;
constexpr double demo_sigma = 2;

// Mean, std and Gaussian, in that order. The image is one volume of int16 or float32.
void CompareWithStock(const Image &image, vox_backend backend, const std::function<void(Comparison)> &take);

} // namespace voxfilt

#endif
