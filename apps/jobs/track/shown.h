// What --show colours the preview by.
#ifndef VOXFILT_APPS_TRACK_SHOWN_H
#define VOXFILT_APPS_TRACK_SHOWN_H

#include "jobs/arguments.h"
#include "measured.h"
#include "space.h"

#include <optional>

namespace voxfilt {

// The strains are in the order of StrainComponents(3).
enum class Shown : uint8_t { Dx, Dy, Dz, Magnitude, Exx, Eyy, Ezz, Exy, Exz, Eyz, Score };

inline bool IsStrain(Shown shown) { return shown >= Shown::Exx && shown <= Shown::Eyz; }

const char *ShownName(Shown shown);
// Nothing without --show. Refuses what has no column in the table, as dz in a picture.
std::optional<Shown> ShownFor(const Arguments &arguments, const TrackSpace &space);

struct ShownValues {
  // With the unit.
  std::string title;
  // One for each point; NaN where it failed.
  std::vector<double> values;
};

ShownValues ValuesOf(Shown shown, const Measured &measured, const TrackSpace &space);

} // namespace voxfilt

#endif
