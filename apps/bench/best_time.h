#ifndef VOXFILT_APPS_BEST_TIME_H
#define VOXFILT_APPS_BEST_TIME_H

#include "common/itk_bridge.h"

namespace voxfilt {

// The best of up to three new filters; a slow one is not repeated.
template <typename Filter, typename Configure>
double BestTime(const Image &image, Configure configure) {
  using Input = typename Filter::InputImageType;
  const auto input = AsItkImage<typename Input::PixelType, Input::ImageDimension>(image);
  double best = HUGE_VAL, total = 0;
  for (int run = 0; run < 3 && total < 1500; ++run) {
    const auto filter = Filter::New();
    filter->SetInput(input);
    configure(*filter);
    const double ms = TimeUpdate(*filter);
    best = std::min(best, ms);
    total += ms;
  }
  return best;
}

} // namespace voxfilt

#endif
