#include "colour_scale.h"

#include "io/common/errors.h"

#include <algorithm>
#include <cmath>

namespace voxfilt {
namespace {

// With no red and no grey, which are the failed points' and the image's.
constexpr Colour ramp[] = {{50, 10, 110}, {35, 80, 190}, {15, 150, 170}, {90, 205, 90}, {255, 240, 70}};
// At most one value in this many lies beyond each end.
constexpr size_t values_per_outlier = 20;

// 1, 2 or 5 times a power of ten, which marks a span three to eight times.
double TickFor(double span) {
  const double power = std::pow(10, std::floor(std::log10(span / 3)));
  return power * (span >= 15 * power ? 5 : span >= 6 * power ? 2 : 1);
}

} // namespace

ColourScale::ColourScale(std::vector<double> values) {
  values.erase(
      std::remove_if(values.begin(), values.end(), [](double value) { return !std::isfinite(value); }),
      values.end());
  std::sort(values.begin(), values.end());
  empty_ = values.empty();
  if (!empty_) {
    const size_t outliers = std::max<size_t>(values.size() / values_per_outlier, values.size() >= 10 ? 1 : 0);
    least_ = values.front();
    greatest_ = values.back();
    const double bottom = values[outliers], top = values[values.size() - 1 - outliers];
    // The tail near the bulk is often the point of the picture, as at a hole's rim.
    const double tail = top - bottom;
    low_ = *std::lower_bound(values.begin(), values.end(), bottom - tail);
    high_ = *(std::upper_bound(values.begin(), values.end(), top + tail) - 1);
  }
  // Equal values still need a bar.
  const double lack = std::max(1e-5 * std::abs(high_), 1e-9) - (high_ - low_);
  low_ -= std::max(lack, 0.0) / 2;
  high_ += std::max(lack, 0.0) / 2;
  tick_ = TickFor(high_ - low_);
}

Colour ColourScale::ColourOf(double value) const {
  constexpr size_t last = std::size(ramp) - 1;
  const double place = std::clamp((value - low_) / (high_ - low_), 0.0, 1.0) * last;
  const size_t below = std::min(static_cast<size_t>(place), last - 1);
  Colour colour{};
  for (size_t channel = 0; channel < colour.size(); ++channel)
    colour[channel] = static_cast<uint8_t>(
        std::lround(ramp[below][channel] + (place - static_cast<double>(below)) *
                                               (ramp[below + 1][channel] - ramp[below][channel])));
  return colour;
}

std::string ColourScale::Label(double value, int more_decimals) const {
  return Fixed(value, std::max(0, static_cast<int>(std::ceil(-std::log10(tick_) - 1e-3)) + more_decimals));
}

Canvas ColourScale::Draw(const std::string &title, Colour lettering, Colour background) const {
  constexpr int64_t bar_top = 2 * Canvas::letter_height, bar_width = 24, bar_height = 400, label_left = 36;
  std::vector<std::pair<int64_t, std::string>> labels;
  int64_t width = Canvas::WidthOf(title);
  for (auto count = static_cast<int64_t>(std::ceil(low_ / tick_));
       !empty_ && static_cast<double>(count) * tick_ <= high_; ++count) {
    const double value = static_cast<double>(count) * tick_;
    labels.emplace_back(bar_top + std::llround((high_ - value) / (high_ - low_) * (bar_height - 1)),
                        Label(value));
    width = std::max(width, label_left + Canvas::WidthOf(labels.back().second));
  }
  Canvas canvas(width, bar_top + bar_height + Canvas::letter_height / 2, background);
  canvas.Print(0, 0, title, lettering);
  for (int64_t y = 0; y < bar_height && !empty_; ++y)
    for (int64_t x = 0; x < bar_width; ++x)
      canvas.Paint(x, bar_top + y,
                   ColourOf(high_ - (high_ - low_) * static_cast<double>(y) / (bar_height - 1)));
  for (const auto &[y, label] : labels) {
    for (int64_t x = bar_width; x < (bar_width + label_left) / 2; ++x)
      canvas.Paint(x, y, lettering);
    canvas.Print(label_left, y - Canvas::letter_height / 2, label, lettering);
  }
  return canvas;
}

std::string ColourScale::Extremes() const {
  return empty_ ? "no values" : Text("min ", Label(least_, 1), ", max ", Label(greatest_, 1));
}

} // namespace voxfilt
