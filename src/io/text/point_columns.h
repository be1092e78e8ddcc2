// Which column of a points file holds what, by its header or by its first row.
#ifndef VOXFILT_IO_POINT_COLUMNS_H
#define VOXFILT_IO_POINT_COLUMNS_H

#include "text_table.h"

#include <array>

namespace voxfilt {

// A position, then a guess.
constexpr std::array<std::string_view, 6> point_quantities = {"x", "y", "z", "dx", "dy", "dz"};

struct Heading {
  std::string_view text;
  // In lower case. "X [px]" has the name x and the unit px.
  std::string name, unit;
};

struct Headings {
  size_t line = 0;
  char separator = ' ';
  std::vector<Heading> cells;

  size_t Find(std::string_view name) const {
    const auto found =
        std::find_if(cells.begin(), cells.end(), [name](const Heading &cell) { return cell.name == name; });
    return found == cells.end() ? nowhere : static_cast<size_t>(found - cells.begin());
  }
  bool NamePositions() const { return Find("x") != nowhere && Find("y") != nowhere; }
};

// Where each value is in a row; `nowhere` for one that the file lacks.
struct PointColumns {
  std::array<size_t, point_quantities.size()> of_quantity{nowhere, nowhere, nowhere,
                                                          nowhere, nowhere, nowhere};
  size_t frame = nowhere;
  // Whether the file is an earlier result.
  bool has_status = false;
  size_t count = 0;
  // The header or the first row.
  size_t line = 0;
};

inline bool IsFilled(std::string_view cell) { return !cell.empty(); }

// Removes the header and any title from `lines`. Returns no cells if the columns have no names.
Headings TakeHeader(std::string_view text, std::vector<Line> &lines);

PointColumns NamedColumns(const Headings &header, size_t axes, std::vector<std::string> &warnings);
PointColumns UnnamedColumns(const Line &line, const Cells &first, size_t axes,
                            std::vector<std::string> &warnings);

} // namespace voxfilt

#endif
