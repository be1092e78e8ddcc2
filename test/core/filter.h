// An operation with its parameters: how to plan it, and what the reference says it gives.
#ifndef VOXFILT_TEST_FILTER_H
#define VOXFILT_TEST_FILTER_H

#include <memory>
#include <string>

#include "image.h"
#include "reference.h"

using Plan = std::unique_ptr<vox_plan, void (*)(vox_plan *)>;
using Taps = std::array<std::vector<double>, 3>;

struct Edge {
  vox_boundary boundary = VOX_BOUNDARY_NEAREST;
  double value = 0;
};

constexpr std::array<Edge, 6> kEdges = {{{VOX_BOUNDARY_NEAREST},
                                         {VOX_BOUNDARY_CONSTANT, 7},
                                         {VOX_BOUNDARY_REFLECT},
                                         {VOX_BOUNDARY_MIRROR},
                                         {VOX_BOUNDARY_WRAP},
                                         {VOX_BOUNDARY_CROP}}};

struct Filter {
  std::string name;
  Index width;
  std::function<vox_status(vox_context *, const vox_view *, vox_type, vox_plan **)> make_plan;
  std::function<std::vector<ref_result>(const vox_view &, Index)> expected;

  // Throws the library's message.
  Plan MakePlan(vox_context *context, const vox_view &image, vox_type output_type = VOX_TYPE_DEFAULT) const;
};

Filter Mean(Index radius, Edge edge = {});
Filter Std(Index radius, Edge edge = {}, vox_std_form form = VOX_STD_SAMPLE);
Filter Stats(Index radius, Edge edge = {}, vox_std_form form = VOX_STD_SAMPLE);
Filter Gaussian(std::array<double, 3> sigma, Edge edge = {});
Filter BesselGaussian(std::array<double, 3> sigma, Index radius, Edge edge = {});
Filter Separable(const Taps &taps, Edge edge = {});
Filter Median(Index radius, Edge edge = {});
Taps RandomTaps(Index count, unsigned seed);

std::string Describe(Index index);

#endif
