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
  // Where a median's window holds a NaN, and so stock ITK's result is arbitrary.
  int64_t unordered = 0;
  // Whether any difference at all is wrong.
  bool exact = false;
  Slice slice;
};

// Stock ITK would take several seconds over a larger median.
constexpr int demo_median_radius = 1;
constexpr int demo_radius = 2;
constexpr double demo_sigma = 2;

// Median, mean, std and Gaussian, in that order. The image is one volume of int16 or float32.
void CompareWithStock(const Image &image, vox_backend backend, const std::function<void(Comparison)> &take);

} // namespace voxfilt

#endif
