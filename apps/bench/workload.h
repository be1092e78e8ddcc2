#ifndef VOXFILT_APPS_WORKLOAD_H
#define VOXFILT_APPS_WORKLOAD_H

#include "common/core.h"
#include "io/common/image.h"

#include <algorithm>
#include <array>

namespace voxfilt {

enum class Family : uint8_t {
  Statistics,
  Mean,
  Gaussian,
  Rank,
  Convolution,
  Ncc,
  Chain,
  Gradient,
  Laplace,
  LocalNcc,
  Ssim
};

// A chain takes the median, a Gaussian, and then the std, along every axis that its `length` is 1 on.
constexpr double chain_median_radius = 1, chain_sigma = 1.5, chain_std_radius = 2;

// Edges are nearest, but convolution has zero edges and the shape same, NCC the shape valid, and SSIM
// reflects.
struct Workload {
  std::string name;
  Family family = Family::Statistics;
  ImageHeader image;
  // The radius or sigma, in voxels.
  std::array<double, 3> length{};
  // Or the template. It is noise, so it is not separable.
  std::shared_ptr<const Image> kernel{};
  vox_method method = VOX_METHOD_AUTO;
  double percent = 50;
  vox_window_form window = VOX_WINDOW_BOX;
  // Under the ellipsoid that touches the image's faces.
  bool is_masked = false;
  // Of 0 and 1, in place of noise.
  bool has_blobs = false;

  ImageHeader Output() const;
  bool IsPlainBox() const { return window == VOX_WINDOW_BOX && !is_masked; }
  bool IsDerivative() const { return family == Family::Gradient || family == Family::Laplace; }
  bool HasOtherImage() const { return family == Family::LocalNcc || family == Family::Ssim; }
  vox_counting Counting() const;
  vox_gaussian_params GaussianParams() const;
  vox_similarity_params SimilarityParams() const;
  vox_stats_params StatsParams() const;
  vox_rank_params RankParams() const;
  // They point to `view`, which must be the kernel's.
  vox_convolve_params ConvolveParams(const vox_view &view) const;
  vox_ncc_params NccParams(const vox_view &view) const;
  // A chain's, each with its own input. The last is the family Statistics, of which the chain takes the std.
  std::array<Workload, 3> Steps() const;
  Plan MakePlan(vox_context *context) const;
};

// Uniform noise below 4096, or 256 for uint8. Floats have fractions too, so that few values repeat.
Image MakeNoise(const ImageHeader &header, int threads, uint64_t seed = 0);

// The mean of an image of noise and of other noise, so that the two are alike in part.
Image MakeLikeness(const Image &noise, int threads);
// Smoothed noise above a level, so that about a sixth of the voxels are 1.
Image MakeBlobs(const ImageHeader &header, vox_context *context);
Image MakeEllipsoid(const std::vector<int64_t> &size);

// VisitType for the types that workloads have: each adds much to the time that ITK's filters take to build.
template <typename Visitor>
auto VisitWorkloadType(vox_type type, Visitor visit) {
  switch (type) {
  case VOX_UINT8: return visit(uint8_t{});
  case VOX_UINT16: return visit(uint16_t{});
  case VOX_INT16: return visit(int16_t{});
  default: return visit(float{});
  }
}

} // namespace voxfilt

#endif
