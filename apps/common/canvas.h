#ifndef VOXFILT_APPS_CANVAS_H
#define VOXFILT_APPS_CANVAS_H

#include "io/common/image.h"

#include <array>
#include <complex>
#include <string_view>

namespace voxfilt {

using Colour = std::array<uint8_t, 3>;
// x + iy in pixels, with y downwards. A pixel's centre is whole.
using Spot = std::complex<double>;

// An RGB picture to draw on. What falls outside it is left out.
class Canvas {
public:
  static constexpr int64_t letter_width = 12, letter_height = 14;

  Canvas(int64_t width, int64_t height, Colour background);

  int64_t Width() const { return image_.Header().Size(0); }
  int64_t Height() const { return image_.Header().Size(1); }

  void Paint(int64_t x, int64_t y, Colour colour, double opacity = 1);
  // Smooth, with round ends.
  void Stroke(Spot from, Spot to, double width, Colour colour);
  // From the top left corner. The font has digits, small letters and the few other signs that captions use.
  void Print(int64_t x, int64_t y, std::string_view text, Colour colour);
  static int64_t WidthOf(std::string_view text) { return static_cast<int64_t>(text.size()) * letter_width; }
  void Paste(int64_t x, int64_t y, const Canvas &other);

  Image Finish() && { return std::move(image_); }

private:
  Colour &At(int64_t x, int64_t y) const {
    return reinterpret_cast<Colour *>(image_.Data())[y * Width() + x];
  }

  Image image_;
};

} // namespace voxfilt

#endif
