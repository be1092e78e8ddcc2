#ifndef VOXFILT_APPS_TRACK_TABLE_H
#define VOXFILT_APPS_TRACK_TABLE_H

#include "measured.h"
#include "space.h"

#include <string>
#include <vector>

namespace voxfilt {

// The text of track's CSV.
class TrackTable {
public:
  // Those that are appended.
  struct Columns {
    bool strain, details;
  };
  TrackTable(const std::vector<vox_point> &points, const TrackSpace &space, Columns columns);

  std::string Header() const;
  // Several threads may call it at once.
  std::string Rows(int64_t frame, const Measured &measured) const;

private:
  TrackSpace space_;
  Columns columns_;
  // Lengths are rounded to this many parts of their unit.
  uint64_t length_parts_;
  // "x,y" of every point in turn, which is the same in each frame, and where each ends.
  std::string positions_;
  std::vector<size_t> position_ends_;
};

} // namespace voxfilt

#endif
