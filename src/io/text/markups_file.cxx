#include "markups_file.h"

#include "io/common/voxel_places.h"
#include "text_table.h"

#include <cmath>
#include <iomanip>
#include <utility>

namespace voxfilt {
namespace {

constexpr size_t label_cell = 11, placing_cell = 14;

// What x and y are multiplied by to give LPS. Before Slicer 4.11 the systems had numbers.
double SignOfSystem(size_t line, std::string_view comment) {
  const std::string_view name = Strip(comment.substr(comment.find('=') + 1));
  if (name != "LPS" && name != "1" && name != "RAS" && name != "0")
    Refuse(line, Excerpt(name), " is no known coordinate system; save the markups in LPS or RAS");
  return name == "LPS" || name == "1" ? 1 : -1;
}

std::string LabelIn(std::string_view cell) {
  std::string text(cell);
  if (Starts(cell, "\""))
    std::istringstream(text) >> std::quoted(text, '"', '"');
  return text;
}

} // namespace

PointsFile ParseMarkups(const std::string &utf8, const ImageHeader &image) {
  const VoxelPlaces voxels(image);
  PointsFile file;
  double sign = 0;
  std::istringstream lines(utf8);
  std::string text;
  for (size_t number = 1; std::getline(lines, text); ++number) {
    const std::string_view line = Strip(text, " \t\r");
    if (number > VOX_MAX_POINTS)
      Refuse(number, "a points file has at most ", VOX_MAX_POINTS, " lines; track its points in parts");
    if (Starts(line, "# CoordinateSystem"))
      sign = SignOfSystem(number, line);
    if (line.empty() || Starts(line, "#"))
      continue;
    if (sign == 0)
      Refuse(number,
             "no line above says '# CoordinateSystem = LPS' or RAS; save the markups from Slicer again");
    const Cells cells = Split(line, ',');
    if (cells.size() < 4)
      Refuse(number, Excerpt(line), " does not start with id,x,y,z");
    // Slicer's status for a point that has its place.
    if (cells.size() > placing_cell && !cells[placing_cell].empty() && cells[placing_cell] != "2") {
      file.warnings.push_back(Text("line ", number, " gives no point: it has not been placed"));
      continue;
    }
    const Place place = AtLine(number, [&] {
      return Place{sign * ParseNumber(cells[1]), sign * ParseNumber(cells[2]), ParseNumber(cells[3])};
    });
    vox_point &point = file.points.emplace_back();
    const Place index = voxels.IndexOf(place);
    // Without rounding, the centre of voxel 20 may come out as 19.999999999999996.
    for (size_t axis = 0; axis < 3; ++axis)
      point.position[axis] = std::round(index[axis] * 1e6) / 1e6;
    if (image.Size(2) == 1 && std::abs(std::exchange(point.position[2], 0)) > 0.5)
      Refuse(number, "the point does not lie in the image's one slice; place it there");
    file.labels.push_back(cells.size() > label_cell ? LabelIn(cells[label_cell]) : "");
  }
  if (file.points.empty())
    throw std::runtime_error("it holds no points");
  return file;
}

std::string MarkupsText(const std::vector<Markup> &markups, const ImageHeader &image) {
  const VoxelPlaces voxels(image);
  std::ostringstream text;
  text << "# Markups fiducial file version = 5.0\n# CoordinateSystem = LPS\n"
       << "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"
       << std::setprecision(12);
  size_t id = 0;
  for (const Markup &markup : markups) {
    const Place place = voxels.At(markup.index);
    text << ++id << ',' << place[0] << ',' << place[1] << ',' << place[2] << ",0,0,0,1,1,1,0,"
         << CsvCell(markup.label) << ',' << CsvCell(markup.description) << ",\n";
  }
  return text.str();
}

} // namespace voxfilt
