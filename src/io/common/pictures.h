// What the formats of single pictures share.
#ifndef VOXFILT_IO_PICTURES_H
#define VOXFILT_IO_PICTURES_H

#include "errors.h"
#include "image.h"

#include <algorithm>
#include <cmath>

namespace voxfilt {

inline double DotsPerInch(double per_metre) { return per_metre * 0.0254; }
inline uint32_t DotsPerMetre(double per_inch) {
  return static_cast<uint32_t>(std::lround(std::min(per_inch / 0.0254, 2e9)));
}

// What programs write when they know no better.
inline bool IsScreenDpi(double dpi) { return std::abs(dpi - 72) < 0.02 || std::abs(dpi - 96) < 0.02; }

inline std::string DoubtOfPicture(const ImageHeader &header) {
  return Text(header.dpi[0] > 0 ? Text(std::round(header.dpi[0]), " dpi is no calibration, so ") : "",
              "its pixel size is taken to be 1 mm");
}

// The palette that an output gets, long enough for every index among its pixels if they are given. Empty for
// none.
inline std::vector<std::array<uint8_t, 4>> PaletteToWrite(const ImageHeader &header,
                                                          const std::byte *pixels = nullptr) {
  if (header.palette.colours.empty() || header.type != VOX_UINT8 || !header.StillTrue(Lasts::WhileUnitsStay))
    return {};
  auto colours = header.palette.colours;
  const size_t needed =
      pixels == nullptr ? 256
                        : static_cast<size_t>(*std::max_element(pixels, pixels + header.ValueCount())) + 1;
  colours.resize(std::max(colours.size(), needed), {0, 0, 0, UINT8_MAX});
  return colours;
}

} // namespace voxfilt

#endif
