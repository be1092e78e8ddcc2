#ifndef VOXFILT_APPS_TRACK_TABLE_H
#define VOXFILT_APPS_TRACK_TABLE_H

#include "voxfilt.h"

#include <string>
#include <vector>

namespace voxfilt {

// The text of track's CSV.
class TrackTable {
public:
  TrackTable(const std::vector<vox_point> &points, size_t axes, bool with_strain);

  std::string Header() const;
  // `strains` is empty without strain. Several threads may call it at once.
  std::string Rows(int64_t frame, const std::vector<vox_motion> &motions,
                   const std::vector<vox_strain> &strains) const;

private:
  size_t axes_;
  bool with_strain_;
  // "x,y" of every point in turn, which is the same in each frame, and where each ends.
  std::string positions_;
  std::vector<size_t> position_ends_;
};

} // namespace voxfilt

#endif
