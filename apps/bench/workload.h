#ifndef VOXFILT_APPS_WORKLOAD_H
#define VOXFILT_APPS_WORKLOAD_H

#include "common/core.h"
#include "io/image.h"

#include <array>

namespace voxfilt {

enum class Family : uint8_t { Statistics, Gaussian };

// Edges are nearest, and outputs float32.
struct Workload {
  std::string name;
  Family family = Family::Statistics;
  ImageHeader image;
  // The radius or sigma, in voxels.
  std::array<double, 3> length{};

  vox_stats_params StatisticsParams() const;
  Plan MakePlan(vox_context *context) const;
};

// A full name gives that workload, and anything else the standard ones that start with it. No names give
// all the standard ones.
std::vector<Workload> SelectWorkloads(const std::vector<std::string> &names);

// Uniform noise of 12 bits, or 8 for uint8.
Image MakeNoise(const ImageHeader &header, int threads);

} // namespace voxfilt

#endif
