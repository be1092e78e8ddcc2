#include "operations.h"

namespace voxfilt {
namespace {

// Appends what every filter takes.
std::vector<Parameter> WithEdgesAndType(std::vector<Parameter> parameters, vox_boundary last_boundary,
                                        const char *default_type = "float32 unless the input is float64") {
  parameters.push_back({"boundary", Kind::Choice, "What lies beyond the edge of the image", "nearest",
                        NamedByCore(vox_boundary_name, VOX_BOUNDARY_NEAREST, last_boundary)});
  parameters.push_back(Parameter{"value", Kind::Number, "The value beyond a constant edge", "0"}.Needs(
      "boundary", "constant"));
  parameters.push_back(
      {"output-type", Kind::Choice,
       Text("The output's pixel type; ", default_type, ". Integers are rounded and saturate"), "",
       NamedByCore(vox_type_name, VOX_UINT8, VOX_FLOAT64)});
  return parameters;
}

template <typename Params>
Plan PlanWithEdgesAndType(Planner<Params> *planner, const PlanRequest &request, Params params) {
  const Arguments &arguments = request.arguments;
  params.boundary = arguments.Chosen<vox_boundary>("boundary");
  params.value = arguments.Number("value");
  const vox_type type =
      arguments.Has("output-type") ? arguments.Chosen<vox_type>("output-type") : VOX_TYPE_DEFAULT;
  return MakePlan(planner, request.context, request.image.VolumeLayout(), type, params);
}

template <Planner<vox_stats_params> *planner>
Plan PlanStatistics(const PlanRequest &request) {
  auto params = VOX_INIT(vox_stats_params);
  params.radius = request.arguments.Lengths("radius", request.image.Sizes());
  if (request.arguments.Has("ddof"))
    params.std_form = request.arguments.Chosen<vox_std_form>("ddof");
  return PlanWithEdgesAndType(planner, request, params);
}

Plan PlanMedian(const PlanRequest &request) {
  auto params = VOX_INIT(vox_median_params);
  params.radius = request.arguments.Lengths("radius", request.image.Sizes());
  return PlanWithEdgesAndType(vox_plan_median, request, params);
}

Plan PlanGaussian(const PlanRequest &request) {
  const Arguments &arguments = request.arguments;
  auto params = VOX_INIT(vox_gaussian_params);
  params.sigma = arguments.Lengths("sigma", request.image.Sizes());
  params.form = arguments.Chosen<vox_gaussian_form>("form");
  params.truncate = arguments.Number("truncate");
  if (arguments.Has("radius")) {
    params.use_radius = 1;
    params.radius = arguments.Lengths("radius", request.image.Sizes());
  }
  return PlanWithEdgesAndType(vox_plan_gaussian, request, params);
}

std::vector<Operation> MakeTable() {
  const Parameter radius = Parameter{"radius", Kind::WholeLengths,
                                     "The box is 2 radius + 1 voxels wide: 2, 2,2,1 (x, y, z) or 1.5mm"}
                               .Required();
  const Parameter ddof{"ddof",
                       Kind::Choice,
                       "The variance of n voxels is divided by n minus this",
                       "1",
                       {{"1", VOX_STD_SAMPLE}, {"0", VOX_STD_POPULATION}}};
  const Parameter sigma =
      Parameter{"sigma", Kind::Lengths, "The standard deviation: 2, 2,2,1 (x, y, z) or 1.5mm"}.Required();
  const Parameter truncate = Parameter{"truncate", Kind::PositiveNumber, "The kernel's radius in sigmas", "4"}
                                 .Needs("form", "sampled")
                                 .Excludes("radius");
  const Parameter kernel_radius{"radius", Kind::WholeLengths, "The kernel's radius, in place of --truncate"};
  const Parameter form{"form",
                       Kind::Choice,
                       "Sampled taps, as in SciPy and MATLAB, or the Bessel taps of ITK's DiscreteGaussian",
                       "sampled",
                       {{"sampled", VOX_GAUSSIAN_SAMPLED}, {"itk", VOX_GAUSSIAN_ITK}}};
  const Result mean{"mean", "The image of local means"};
  const Result deviation{"std", "The image of local standard deviations"};

  return {
      {"mean",
       "The mean of a box round every voxel",
       {mean},
       WithEdgesAndType({radius}, VOX_BOUNDARY_CROP),
       PlanStatistics<vox_plan_mean>},
      {"std",
       "The standard deviation of a box round every voxel",
       {deviation},
       WithEdgesAndType({radius, ddof}, VOX_BOUNDARY_CROP),
       PlanStatistics<vox_plan_std>},
      {"stats",
       "The mean and the standard deviation, in one pass",
       {mean, deviation},
       WithEdgesAndType({radius, ddof}, VOX_BOUNDARY_CROP),
       PlanStatistics<vox_plan_stats>},
      {"median",
       "The exact median of a box round every voxel",
       {{"median", "The image of local medians"}},
       WithEdgesAndType({radius}, VOX_BOUNDARY_WRAP, "the input's by default"),
       PlanMedian},
      {"gaussian",
       "A Gaussian blur",
       {{"blurred", "The blurred image"}},
       WithEdgesAndType({sigma, truncate, kernel_radius, form}, VOX_BOUNDARY_WRAP),
       PlanGaussian},
  };
}

} // namespace

const std::vector<Operation> &Operations() {
  static const std::vector<Operation> table = MakeTable();
  return table;
}

} // namespace voxfilt
