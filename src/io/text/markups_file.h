// 3D Slicer's lists of points, in its .fcsv form.
#ifndef VOXFILT_IO_MARKUPS_FILE_H
#define VOXFILT_IO_MARKUPS_FILE_H

#include "points_file.h"

namespace voxfilt {

struct Markup {
  // A voxel index, which may have fractions.
  std::array<double, 3> index;
  std::string label, description;
};

// Gives indices into `image`, and labels. Throws, naming the line, for a file that is wrong.
PointsFile ParseMarkups(const std::string &utf8, const ImageHeader &image);
// In LPS millimetres.
std::string MarkupsText(const std::vector<Markup> &markups, const ImageHeader &image);

} // namespace voxfilt

#endif
