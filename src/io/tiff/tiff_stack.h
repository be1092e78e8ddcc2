// What a TIFF's pages stand for, and how large its pixels are, from its tags and from the descriptions that
// ImageJ, OME and tifffile write.
#ifndef VOXFILT_IO_TIFF_STACK_H
#define VOXFILT_IO_TIFF_STACK_H

#include "io/common/image.h"

#if __has_include(<itk_tiff.h>)
#include <itk_tiff.h>
#else
#include <tiffio.h>
#endif

#include <filesystem>

namespace voxfilt {

// A TIFF's calibration in its own words, which a TIFF output repeats.
struct TiffOrigin {
  // Pixels per unit along x and y; 0 if it states none.
  std::array<double, 2> resolution{};
  uint16_t resolution_unit = RESUNIT_NONE;
  // ImageJ's name for the unit, which overrides that; the rest is 0 if it is not stated.
  std::string unit;
  double slice_spacing = 0;
  double frame_seconds = 0;
  bool channel_pages = false;
};

struct TiffStack {
  struct Run {
    int64_t count = 1;
    // In pages.
    int64_t stride = 0;
  };
  Run channels, slices, frames;
  TiffOrigin calibration;

  // `calibration` comes from the tags, and the description may replace it. Throws if the pages do not fit it.
  static TiffStack Described(const std::string &description, const TiffOrigin &calibration, int64_t pages,
                             int64_t samples);

  // Returns why the spacing may not be true millimetres, or "".
  std::string Calibrate(ImageHeader &header) const;
};

// The number of pages that ImageJ says it wrote, or 0.
int64_t ImagejPageCount(const std::string &description);
// In millimetres; 0 for what is no known unit of length.
double TiffUnitLength(const TiffOrigin &calibration);
// Whether an output gets a page for each channel, in place of RGB or RGBA pixels.
bool HasChannelPages(const ImageHeader &header);

using TiffHandle = std::unique_ptr<TIFF, void (*)(TIFF *)>;
// Null on failure. libtiff prints nothing from then on.
TiffHandle OpenTiffHandle(const std::filesystem::path &path, const char *mode);

} // namespace voxfilt

#endif
