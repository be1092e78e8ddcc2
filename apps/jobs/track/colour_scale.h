#ifndef VOXFILT_APPS_TRACK_COLOUR_SCALE_H
#define VOXFILT_APPS_TRACK_COLOUR_SCALE_H

#include "common/canvas.h"

namespace voxfilt {

// Colours that grow lighter as values rise. The few most extreme values take the colour of an end.
class ColourScale {
public:
  // NaNs do not count.
  explicit ColourScale(std::vector<double> values);

  Colour ColourOf(double value) const;
  // An upright bar, with round values marked on it.
  Canvas Draw(const std::string &title, Colour lettering, Colour background) const;
  // The least and the greatest value, in words.
  std::string Extremes() const;

private:
  std::string Label(double value, int more_decimals = 0) const;

  bool empty_;
  double least_ = 0, greatest_ = 0;
  // Of the bar.
  double low_ = 0, high_ = 0, tick_;
};

} // namespace voxfilt

#endif
