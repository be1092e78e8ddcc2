#include "table.h"

#include "io/common/errors.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

namespace voxfilt {
namespace {

// Scores and voxels get 6 decimals, and strains and gradients 8.
constexpr uint64_t millionths = 1000000, hundred_millionths = 100000000;

// A length keeps a millionth of a voxel, however small that is.
uint64_t PartsOfLength(const TrackSpace &space) {
  constexpr uint64_t most = millionths * millionths * 1000;
  uint64_t parts = millionths;
  while (static_cast<double>(parts) * space.ShortestStep() < 0.999 * millionths && parts < most)
    parts *= 10;
  return parts;
}

// Cells, each after a comma.
class CsvCells {
public:
  void Add(std::string_view text) {
    *end_++ = ',';
    end_ = std::copy(text.begin(), text.end(), end_);
  }

  // With as few digits as read back the same. MATLAB, NumPy and R all read NaN and Inf.
  void AddExact(double value) {
    if (!std::isfinite(value))
      return Add(std::isnan(value) ? "NaN" : value > 0 ? "Inf" : "-Inf");
    *end_++ = ',';
    // Adding 0 turns -0 into 0.
    end_ = std::to_chars(end_, end_ + widest_cell, value + 0.0).ptr;
  }

  // As two integers, which is several times faster than formatting a double.
  void AddRounded(double value, uint64_t parts) {
    const double scaled = std::abs(value) * static_cast<double>(parts);
    if (!(scaled < 1e17))
      return AddExact(value);
    const auto count = static_cast<uint64_t>(std::llrint(scaled));
    Add(value < 0 && count > 0 ? "-" : "");
    char *const point = std::to_chars(end_, end_ + widest_cell, count / parts).ptr;
    // The leading 1 keeps the fraction's zeros, and the point takes its place.
    end_ = std::to_chars(point, point + widest_cell, parts + count % parts).ptr;
    *point = '.';
  }

  void AddRounded(const Place &values, size_t count, uint64_t parts) {
    for (size_t index = 0; index < count; ++index)
      AddRounded(values[index], parts);
  }

  void AppendTo(std::string &text) const {
    text.append(letters_.data(), static_cast<size_t>(end_ - letters_.data()));
  }

private:
  static constexpr size_t widest_cell = 32, most_cells = 24;
  std::array<char, widest_cell * most_cells> letters_;
  char *end_ = letters_.data();
};

} // namespace

TrackTable::TrackTable(const std::vector<vox_point> &points, const TrackSpace &space, Columns columns)
    : space_(space), columns_(columns), length_parts_(PartsOfLength(space)) {
  position_ends_.reserve(points.size());
  for (const vox_point &point : points) {
    CsvCells cells;
    if (space.InMillimetres())
      cells.AddRounded(space.Position(point), space.Axes(), length_parts_);
    else
      for (size_t axis = 0; axis < space.Axes(); ++axis)
        cells.AddExact(point.position[axis]);
    cells.AppendTo(positions_);
    position_ends_.push_back(positions_.size());
  }
}

std::string TrackTable::Header() const {
  const char *const unit = space_.InMillimetres() ? "_mm" : "";
  std::string header = "frame";
  const auto add_for_each_axis = [&](const std::string &before, const std::string &after) {
    for (size_t axis = 0; axis < space_.Axes(); ++axis)
      header += Text(",", before, "xyz"[axis], after);
  };
  add_for_each_axis("", unit);
  add_for_each_axis("d", unit);
  header += ",score,status";
  if (columns_.strain)
    for (const StrainComponent &component : StrainComponents(space_.Axes()))
      header += Text(",", component.name);
  if (columns_.details) {
    for (size_t axis = 0; axis < space_.Axes(); ++axis)
      add_for_each_axis(Text("d", "uvw"[axis], "d"), "");
    add_for_each_axis("d", Text("_error", unit));
  }
  return header + '\n';
}

std::string TrackTable::Rows(int64_t frame, const Measured &measured) const {
  const std::string number = std::to_string(frame), header = Header();
  const size_t axes = space_.Axes(), count = measured.motions.size();
  const std::vector<StrainComponent> components = StrainComponents(space_.Axes());
  constexpr size_t usual_cell = 12;
  std::string rows;
  rows.reserve(count * usual_cell * static_cast<size_t>(std::count(header.begin(), header.end(), ',')));
  for (size_t index = 0, start = 0; index < count; start = position_ends_[index++]) {
    const vox_motion &motion = measured.motions[index];
    CsvCells cells;
    cells.AddRounded(space_.Displacement(motion), axes, length_parts_);
    cells.AddRounded(motion.score, millionths);
    cells.Add(vox_point_status_name(motion.status));
    if (columns_.strain)
      for (const StrainComponent &component : components)
        cells.AddRounded(measured.strains[index].*component.value, hundred_millionths);
    if (columns_.details) {
      const std::array<Place, 3> gradient = space_.Gradient(measured.details[index]);
      for (size_t axis = 0; axis < axes; ++axis)
        cells.AddRounded(gradient[axis], axes, hundred_millionths);
      cells.AddRounded(space_.Error(measured.details[index]), axes, length_parts_);
    }
    rows.append(number).append(positions_, start, position_ends_[index] - start);
    cells.AppendTo(rows);
    rows += '\n';
  }
  return rows;
}

} // namespace voxfilt
