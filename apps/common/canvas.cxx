#include "canvas.h"

#include <algorithm>
#include <cmath>

namespace voxfilt {
namespace {

constexpr int64_t glyph_columns = 5, glyph_rows = 7, dot_size = 2;

struct Glyphs {
  std::string_view letters;
  std::array<std::string_view, glyph_rows> rows;
};

// clang-format off
constexpr Glyphs font[] = {
  {"0123456789.=", {
    " ###    #    ###  ####     #  #####  ###  #####  ###   ###             ",
    "#   #  ##   #   #     #   ##  #     #         # #   # #   #            ",
    "#  ##   #       #     #  # #  ####  #        #  #   # #   #       #####",
    "# # #   #      #   ###  #  #      # ####    #    ###   ####            ",
    "##  #   #     #       # #####     # #   #   #   #   #     #       #####",
    "#   #   #    #        #    #  #   # #   #  #    #   #     #  ##        ",
    " ###   ###  ##### ####     #   ###   ###   #     ###   ###   ##        ",
  }},
  {"adefilmoprxyz", {
    "          #         ##    #    ##                                            ",
    "          #        #            #                                            ",
    " ###   ####  ###  ####   ##     #   ## #   ###  ####  # ##  #   # #   # #####",
    "    # #   # #   #  #      #     #   # # # #   # #   # ##  #  # #  #   #    # ",
    " #### #   # #####  #      #     #   # # # #   # ####  #       #    ####   #  ",
    "#   # #   # #      #      #     #   # # # #   # #     #      # #      #  #   ",
    " ####  ####  ###   #     ###   ###  # # #  ###  #     #     #   #  ###  #####",
  }},
  {"bcghjknqstuvw", {
    "#                 #        #  #                        #                     ",
    "#                 #           #                        #                     ",
    "####   ####  #### ####    ##  #  #  ####   ####  #### ####  #   # #   # #   #",
    "#   # #     #   # #   #    #  # #   #   # #   # #      #    #   # #   # #   #",
    "#   # #      #### #   #    #  ##    #   #  ####  ###   #    #   # #   # # # #",
    "#   # #         # #   # #  #  # #   #   #     #     #  #    #   #  # #  # # #",
    "####   ####  ###  #   #  ##   #  #  #   #     # ####    ###  ####   #    # # ",
  }},
  {"ANRS-+,", {
    " ###  #   # ####   ####                  ",
    "#   # ##  # #   # #             #        ",
    "#   # ##  # #   # #             #        ",
    "##### # # # ####   ###  ##### #####      ",
    "#   # #  ## # #       #         #    ##  ",
    "#   # #  ## #  #      #         #     #  ",
    "#   # #   # #   # ####               #   ",
  }}};
// clang-format on

bool IsInked(char letter, int64_t column, int64_t row) {
  for (const Glyphs &glyphs : font)
    if (const size_t index = glyphs.letters.find(letter); index != std::string_view::npos)
      return glyphs
                 .rows[static_cast<size_t>(row)][index * (glyph_columns + 1) + static_cast<size_t>(column)] ==
             '#';
  return false;
}

ImageHeader ColourHeader(int64_t width, int64_t height) {
  ImageHeader header = ImageHeader::Plain(VOX_UINT8, {width, height});
  header.channels = 3;
  header.colour = true;
  return header;
}

// The pixels from `first` up to `second` that lie within `reach` of a stretch along one axis.
std::pair<int64_t, int64_t> PixelsNear(double from, double to, double reach, int64_t size) {
  const auto within = [size](double place) {
    return static_cast<int64_t>(std::clamp(place, 0.0, static_cast<double>(size)));
  };
  return {within(std::min(from, to) - reach), within(std::max(from, to) + reach + 1)};
}

} // namespace

Canvas::Canvas(int64_t width, int64_t height, Colour background) : image_(ColourHeader(width, height)) {
  std::fill_n(&At(0, 0), width, background);
  for (int64_t y = 1; y < height; ++y)
    std::copy_n(&At(0, 0), width, &At(0, y));
}

void Canvas::Paint(int64_t x, int64_t y, Colour colour, double opacity) {
  if (x < 0 || y < 0 || x >= Width() || y >= Height())
    return;
  Colour &pixel = At(x, y);
  if (opacity == 1) {
    pixel = colour;
    return;
  }
  for (size_t channel = 0; channel < pixel.size(); ++channel)
    pixel[channel] =
        static_cast<uint8_t>(std::lround(pixel[channel] + opacity * (colour[channel] - pixel[channel])));
}

void Canvas::Stroke(Spot from, Spot to, double width, Colour colour) {
  const double reach = (width + 1) / 2;
  const auto [left, right] = PixelsNear(from.real(), to.real(), reach, Width());
  const auto [top, bottom] = PixelsNear(from.imag(), to.imag(), reach, Height());
  const Spot along = to - from;
  const double squared_length = std::max(std::norm(along), 1e-12);
  for (int64_t y = top; y < bottom; ++y)
    for (int64_t x = left; x < right; ++x) {
      const Spot offset = Spot(static_cast<double>(x), static_cast<double>(y)) - from;
      const double share = std::clamp((offset * std::conj(along)).real() / squared_length, 0.0, 1.0);
      if (const double cover = reach - std::sqrt(std::norm(offset - share * along)); cover > 0)
        Paint(x, y, colour, std::min(cover, 1.0));
    }
}

void Canvas::Print(int64_t x, int64_t y, std::string_view text, Colour colour) {
  for (const char letter : text) {
    for (int64_t down = 0; down < glyph_rows * dot_size; ++down)
      for (int64_t across = 0; across < glyph_columns * dot_size; ++across)
        if (IsInked(letter, across / dot_size, down / dot_size))
          Paint(x + across, y + down, colour);
    x += letter_width;
  }
}

void Canvas::Paste(int64_t x, int64_t y, const Canvas &other) {
  const int64_t left = std::max<int64_t>(x, 0), right = std::min(x + other.Width(), Width());
  for (int64_t row = std::max<int64_t>(y, 0); left < right && row < std::min(y + other.Height(), Height());
       ++row)
    std::copy_n(&other.At(left - x, row - y), right - left, &At(left, row));
}

} // namespace voxfilt
