// Reads the bytes as a table of points and as markups, each for a picture and for a volume.
#include "io/text/markups_file.h"
#include "io/text/points_file.h"
#include "parsing.h"

#include <cmath>

namespace voxfilt::fuzz {
namespace {

void CheckPoints(const PointsFile &file, size_t axes) {
  Require(!file.points.empty(), "a file gives points");
  Require(file.labels.empty() || file.labels.size() == file.points.size(), "all points have labels, or none");
  for (const vox_point &point : file.points)
    Require(axes == 3 || !(std::abs(point.position[2]) > 0), "a picture's points have no z");
}

} // namespace

void FuzzPointFiles(const std::string &bytes) {
  MayRefuse<std::runtime_error>([&] {
    const std::string text = ReadAsFile(bytes);
    for (const size_t axes : {2, 3}) {
      ImageHeader image = ImageHeader::Plain(VOX_UINT8, std::vector<int64_t>(axes, 100));
      image.axes[0].spacing = 0.25;
      image.axes[1].origin = -40;
      MayRefuse<std::runtime_error>([&] { CheckPoints(ParsePoints(text, axes), axes); });
      MayRefuse<std::runtime_error>([&] { CheckPoints(ParseMarkups(text, image), axes); });
    }
  });
}

} // namespace voxfilt::fuzz
