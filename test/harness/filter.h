// An operation with its parameters: how to plan it, and what the reference says it gives.
#ifndef VOXFILT_TEST_FILTER_H
#define VOXFILT_TEST_FILTER_H

#include <memory>
#include <optional>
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

constexpr Edge kDefaultEdge = {VOX_BOUNDARY_DEFAULT};
inline constexpr std::array kOutputShapes = {VOX_SHAPE_SAME, VOX_SHAPE_FULL, VOX_SHAPE_VALID};

// What each output should hold at a voxel.
using Expected = std::function<std::vector<ref_result>(Index)>;

struct Filter {
  std::string name;
  Index width;
  std::function<vox_status(vox_context *, const vox_view *, vox_type, vox_plan **)> make_plan;
  std::function<Expected(const vox_view &)> expected_of;
  vox_shape shape = VOX_SHAPE_SAME;
  vox_method method = VOX_METHOD_AUTO;
  std::vector<Filter> steps = {};

  Index OutputSize(Index input) const;
  // Throws the library's message.
  Plan MakePlan(vox_context *context, const vox_view &image, vox_type output_type = VOX_TYPE_DEFAULT) const;
};

Filter Mean(Index radius, Edge edge = {});
Filter Std(Index radius, Edge edge = {}, vox_std_form form = VOX_STD_SAMPLE);
Filter Stats(Index radius, Edge edge = {}, vox_std_form form = VOX_STD_SAMPLE);
Filter Gaussian(std::array<double, 3> sigma, Edge edge = {});
Filter BesselGaussian(std::array<double, 3> sigma, Index radius, Edge edge = {});
Filter Separable(const Taps &taps, Edge edge = {}, vox_shape shape = VOX_SHAPE_DEFAULT,
                 bool normalize = false);
Filter Median(Index radius, Edge edge = {});
Filter Convolution(const Image &kernel, vox_method method, vox_shape shape = VOX_SHAPE_DEFAULT,
                   Edge edge = kDefaultEdge, bool normalize = false);
Filter Ncc(const Image &pattern, vox_method method, vox_shape shape = VOX_SHAPE_DEFAULT,
           Edge edge = kDefaultEdge);

struct Masking {
  std::optional<Image> mask = {}, template_mask = {};
  double least_fraction = 0;
  int64_t least_voxels = 0;
  bool mask_is_input = false; // the plan is then told only its type and this overlap
  int64_t max_overlap = 0;
};
Filter MaskedNcc(const Image &pattern, vox_method method, vox_shape shape, const Masking &masking);

// It has no reference: tests compare it with its steps. All but the last give their default type.
Filter Chain(const std::vector<Filter> &steps);

Taps RandomTaps(Index count, unsigned seed);
// Of both signs, and of rank one only if the method is separable or the size leaves no choice.
Image RandomKernel(Index size, unsigned seed, vox_method method = VOX_METHOD_AUTO);
Image OuterProduct(const Taps &taps, vox_type type = VOX_FLOAT64);

std::string Describe(Index index);

#endif
