// A table of points to track: x,y[,z], and perhaps dx,dy[,dz] as guesses.
#ifndef VOXFILT_IO_POINTS_FILE_H
#define VOXFILT_IO_POINTS_FILE_H

#include "io/common/image.h"

#include <filesystem>
#include <string>
#include <vector>

namespace voxfilt {

struct PointsFile {
  std::vector<vox_point> points;
  std::vector<std::string> warnings;
  // One for each point, or none.
  std::vector<std::string> labels{};
};

// `axes` is the image's: 2 or 3. Both throw, naming the line, for a table that is wrong or ambiguous.
PointsFile ParsePoints(const std::string &utf8, size_t axes);
// A name that ends in .fcsv holds markups, whose places in space become indices into `image`.
PointsFile ReadPoints(const std::filesystem::path &path, const ImageHeader &image);

} // namespace voxfilt

#endif
