// What a TIFF's planes stand for. Each program that writes stacks says so in a way of its own.
#ifndef VOXFILT_IO_LAYOUT_H
#define VOXFILT_IO_LAYOUT_H

#include "pages.h"
#include "tiff_origin.h"

namespace voxfilt {

struct TiffLayout {
  // Counted in planes.
  int64_t channels = 1, slices = 1, frames = 1;
  // The channels run fastest, and then the slices.
  std::vector<Plane> planes;
  // Where the planes do not lie along x and y: the sizes along channels, x, y, z and time, and the strides as
  // Reorder takes them. The planes then only count as slices.
  std::vector<int64_t> array_sizes;
  std::vector<size_t> array_strides;

  TiffOrigin origin;
  std::vector<Extra> extras;
  std::vector<std::string> warnings;
  Rescale rescale;
  // Whether any palette only colours a display, and whether the samples may be any data that is tagged as
  // colour.
  bool measures = false, samples_are_data = false;
  // Of channels that came as pages.
  bool colour = false, alpha = false;

  // `axes` are named C, Z or T, the fastest first, and their sizes make as many planes as are given.
  void Arrange(const std::vector<std::pair<char, int64_t>> &axes, const std::vector<Plane> &in_order);
};

// One of the separate images in a file.
struct TiffImage {
  std::string name;
  // As in "512 x 512 x 20".
  std::string size;
  // Starts from a layout that has the tags' calibration.
  std::function<void(TiffLayout &)> describe;
};

// Each returns none unless its program wrote the file. A layout that is not understood is refused.
std::vector<TiffImage> ImagejImages(const TiffPages &file);
std::vector<TiffImage> OmeImages(const TiffPages &file);
std::vector<TiffImage> ArrayImages(const TiffPages &file);
std::vector<TiffImage> MetamorphImages(const TiffPages &file);
// Those of the first of these that knows the file, or else its pages as slices.
std::vector<TiffImage> ImagesOf(const TiffPages &file);

// 1 unless the text starts with a greater number.
int64_t CountOrOne(const std::string &text);

} // namespace voxfilt

#endif
