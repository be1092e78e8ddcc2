// What is known of the points in one frame.
#ifndef VOXFILT_APPS_TRACK_MEASURED_H
#define VOXFILT_APPS_TRACK_MEASURED_H

#include "voxfilt.h"

#include <vector>

namespace voxfilt {

struct Measured {
  std::vector<vox_motion> motions;
  // Each is empty unless an output needs it.
  std::vector<vox_motion_details> details{};
  std::vector<vox_strain> strains{};
};

struct StrainComponent {
  const char *name;
  double vox_strain::*value;
};

// In the order of the table and of the strain images.
inline std::vector<StrainComponent> StrainComponents(size_t axes) {
  if (axes == 2)
    return {{"exx", &vox_strain::xx}, {"eyy", &vox_strain::yy}, {"exy", &vox_strain::xy}};
  return {{"exx", &vox_strain::xx}, {"eyy", &vox_strain::yy}, {"ezz", &vox_strain::zz},
          {"exy", &vox_strain::xy}, {"exz", &vox_strain::xz}, {"eyz", &vox_strain::yz}};
}

} // namespace voxfilt

#endif
