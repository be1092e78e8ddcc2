#include "coverage.h"

#include "jobs/interruptible.h"

#include <cmath>

namespace voxfilt {

Place PitchOf(const std::vector<vox_point> &points) {
  Place pitch{};
  double nodes = 1, axes = 0;
  for (size_t axis = 0; axis < 3; ++axis) {
    std::vector<double> places;
    for (const vox_point &point : points)
      if (std::isfinite(point.position[axis]))
        places.push_back(point.position[axis]);
    std::sort(places.begin(), places.end());
    places.erase(std::unique(places.begin(), places.end()), places.end());
    if (places.size() > 1) {
      pitch[axis] = (places.back() - places.front()) / static_cast<double>(places.size() - 1);
      nodes *= static_cast<double>(places.size());
      ++axes;
    }
  }
  // Scattered points fill few nodes of the lattice that their coordinates span.
  for (double &step : pitch)
    step *= std::pow(std::max(nodes / static_cast<double>(points.size()), 1.0), 1 / std::max(axes, 1.0));
  return pitch;
}

Image VoxelsWithStrain(vox_context *context, const ImageHeader &reference, const vox_track_params &params,
                       const std::vector<vox_point> &points, const std::vector<vox_strain> &strains) {
  const std::vector<int64_t> sizes = {reference.Size(0), reference.Size(1), reference.Size(2)};
  const Image centres(ImageHeader::Plain(VOX_UINT8, sizes));
  const size_t count = centres.Header().ValueCount();
  std::fill_n(centres.Data(), count, std::byte{0});
  std::vector<vox_point> measured;
  for (size_t index = 0; index < points.size(); ++index)
    if (!std::isnan(strains[index].xx)) {
      const auto nearest = [&](size_t axis) {
        return std::clamp<int64_t>(std::llround(points[index].position[axis]), 0, sizes[axis] - 1);
      };
      centres.Data()[(nearest(2) * sizes[1] + nearest(1)) * sizes[0] + nearest(0)] = std::byte{1};
      measured.push_back(points[index]);
    }

  // A box's mean is above 0 wherever the box holds a centre.
  auto box = VOX_INIT(vox_stats_params);
  box.boundary = VOX_BOUNDARY_CONSTANT;
  const Place pitch = PitchOf(measured);
  for (size_t axis = 0; axis < 3; ++axis)
    if (sizes[axis] > 1)
      box.radius.along[axis] =
          std::clamp<double>(std::round(pitch[axis]), params.radius.along[axis], VOX_MAX_RADIUS);
  Image covered(ImageHeader::Plain(VOX_FLOAT32, sizes));
  const vox_view input = centres.Volume(0), output = covered.Volume(0), *const outputs[] = {&output};
  const Plan plan = MakePlan(vox_plan_mean, context, input, VOX_FLOAT32, box);
  CheckFinished(vox_run(plan.get(), &input, outputs, 1, UntilInterrupted(), nullptr), "filling it in");

  if (params.mask != nullptr)
    for (size_t voxel = 0; voxel < count; ++voxel)
      if (static_cast<const uint8_t *>(params.mask->data)[voxel] == 0)
        static_cast<float *>(output.data)[voxel] = 0;
  return covered;
}

} // namespace voxfilt
