#include "shown.h"

#include "io/common/errors.h"

#include <cmath>
#include <limits>

namespace voxfilt {

const char *ShownName(Shown shown) {
  constexpr const char *names[] = {"dx",  "dy",  "dz",  "magnitude", "exx",  "eyy",
                                   "ezz", "exy", "exz", "eyz",       "score"};
  return names[static_cast<size_t>(shown)];
}

std::optional<Shown> ShownFor(const Arguments &arguments, const TrackSpace &space) {
  if (!arguments.Has("show"))
    return {};
  const auto shown = arguments.Chosen<Shown>("show");
  const std::string name = ShownName(shown);
  if (name.back() == 'z' && space.Axes() == 2)
    throw UsageError("--show " + name + " is for volumes, but the image is 2D");
  return shown;
}

ShownValues ValuesOf(Shown shown, const Measured &measured, const TrackSpace &space) {
  const auto choice = static_cast<size_t>(shown);
  const std::vector<StrainComponent> components = StrainComponents(3);
  const auto value_at = [&](size_t index) {
    const vox_motion &motion = measured.motions[index];
    if (motion.status != VOX_POINT_OK)
      return std::numeric_limits<double>::quiet_NaN();
    if (shown == Shown::Score)
      return motion.score;
    if (IsStrain(shown))
      return measured.strains[index].*components[choice - static_cast<size_t>(Shown::Exx)].value;
    const Place vector = space.Displacement(motion);
    return shown == Shown::Magnitude ? std::hypot(vector[0], vector[1], vector[2]) : vector[choice];
  };
  const char *const unit = shown > Shown::Magnitude ? "" : space.InMillimetres() ? ", mm" : ", px";
  ShownValues result{Text(ShownName(shown), unit), std::vector<double>(measured.motions.size())};
  for (size_t index = 0; index < result.values.size(); ++index)
    result.values[index] = value_at(index);
  return result;
}

} // namespace voxfilt
