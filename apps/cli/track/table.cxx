#include "table.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

namespace voxfilt {
namespace {

// Displacements and scores get 6 decimals, and strains 8.
constexpr uint64_t millionths = 1000000, hundred_millionths = 100000000;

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
  template <uint64_t parts>
  void AddRounded(double value) {
    if (!(std::abs(value) < 1e9))
      return AddExact(value);
    const auto count = static_cast<uint64_t>(std::llrint(std::abs(value) * parts));
    Add(value < 0 && count > 0 ? "-" : "");
    char *const point = std::to_chars(end_, end_ + widest_cell, count / parts).ptr;
    // The leading 1 keeps the fraction's zeros, and the point takes its place.
    end_ = std::to_chars(point, point + widest_cell, parts + count % parts).ptr;
    *point = '.';
  }

  void AppendTo(std::string &text) const {
    text.append(letters_.data(), static_cast<size_t>(end_ - letters_.data()));
  }

private:
  static constexpr size_t widest_cell = 32, most_cells = 12;
  std::array<char, widest_cell * most_cells> letters_;
  char *end_ = letters_.data();
};

void AddStrain(CsvCells &cells, const vox_strain &strain, size_t axes) {
  const auto add = [&cells](auto... parts) { (cells.AddRounded<hundred_millionths>(parts), ...); };
  if (axes == 2)
    add(strain.xx, strain.yy, strain.xy);
  else
    add(strain.xx, strain.yy, strain.zz, strain.xy, strain.xz, strain.yz);
}

} // namespace

TrackTable::TrackTable(const std::vector<vox_point> &points, size_t axes, bool with_strain)
    : axes_(axes), with_strain_(with_strain) {
  position_ends_.reserve(points.size());
  for (const vox_point &point : points) {
    CsvCells cells;
    for (size_t axis = 0; axis < axes; ++axis)
      cells.AddExact(point.position[axis]);
    cells.AppendTo(positions_);
    position_ends_.push_back(positions_.size());
  }
}

std::string TrackTable::Header() const {
  std::string header = axes_ == 2 ? "frame,x,y,dx,dy,score,status" : "frame,x,y,z,dx,dy,dz,score,status";
  if (with_strain_)
    header += axes_ == 2 ? ",exx,eyy,exy" : ",exx,eyy,ezz,exy,exz,eyz";
  return header + '\n';
}

std::string TrackTable::Rows(int64_t frame, const std::vector<vox_motion> &motions,
                             const std::vector<vox_strain> &strains) const {
  const std::string number = std::to_string(frame);
  constexpr size_t usual_cell = 12;
  std::string rows;
  rows.reserve(positions_.size() +
               motions.size() * usual_cell * (axes_ + 2 + (with_strain_ ? 3 * (axes_ - 1) : 0)));
  for (size_t index = 0, start = 0; index < motions.size(); start = position_ends_[index++]) {
    const vox_motion &motion = motions[index];
    CsvCells cells;
    for (size_t axis = 0; axis < axes_; ++axis)
      cells.AddRounded<millionths>(motion.displacement[axis]);
    cells.AddRounded<millionths>(motion.score);
    cells.Add(vox_point_status_name(motion.status));
    if (with_strain_)
      AddStrain(cells, strains[index], axes_);
    rows.append(number).append(positions_, start, position_ends_[index] - start);
    cells.AppendTo(rows);
    rows += '\n';
  }
  return rows;
}

} // namespace voxfilt
