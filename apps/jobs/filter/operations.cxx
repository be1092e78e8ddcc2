#include "operations.h"

namespace voxfilt {
namespace {

// Appends what every filter takes.
std::vector<Parameter>
WithEdgesAndType(std::vector<Parameter> parameters, vox_boundary last_boundary,
                 const char *default_boundary = "nearest",
                 const char *default_type =
                     "float32, but float64 for such an input, and the input's in a PNG, BMP or JPEG") {
  parameters.push_back({"boundary", Kind::Choice, "What lies beyond the edge of the image", default_boundary,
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
  return MakePlan(planner, request.context, request.image.VolumeLayout(), request.output_type, params);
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

using Taps = std::vector<std::vector<double>>;

Image OuterProduct(Taps taps) {
  taps.resize(3, {1});
  std::vector<int64_t> size;
  double voxels = 1;
  for (const std::vector<double> &vector : taps)
    voxels *= static_cast<double>(size.emplace_back(vector.size()));
  if (voxels > VOX_MAX_KERNEL_VOXELS)
    throw UsageError(Text("--taps make a kernel of ", Join(size, " x "), ", but at most ",
                          VOX_MAX_KERNEL_VOXELS, " voxels can run by this method; leave --method out"));
  Image kernel(ImageHeader::Plain(VOX_FLOAT64, size));
  auto *weight = reinterpret_cast<double *>(kernel.Data());
  for (const double along_z : taps[2])
    for (const double along_y : taps[1])
      for (const double along_x : taps[0])
        *weight++ = along_x * along_y * along_z;
  return kernel;
}

Plan PlanKernel(const PlanRequest &request, const vox_view &kernel) {
  auto params = VOX_INIT(vox_convolve_params);
  params.kernel = &kernel;
  params.shape = request.arguments.Chosen<vox_shape>("shape");
  params.method = request.arguments.Chosen<vox_method>("method");
  params.normalize = request.arguments.Has("normalize");
  return PlanWithEdgesAndType(vox_plan_convolve, request, params);
}

Plan PlanConvolution(const PlanRequest &request) {
  const Arguments &arguments = request.arguments;
  if (!arguments.Has("taps"))
    return PlanKernel(request, *request.Operand("kernel"));
  const Taps taps = arguments.Taps("taps", request.image.Sizes());
  if (const auto method = arguments.Chosen<vox_method>("method");
      method == VOX_METHOD_DIRECT || method == VOX_METHOD_FFT)
    return PlanKernel(request, OuterProduct(taps).Volume(0));
  auto params = VOX_INIT(vox_separable_params);
  for (size_t axis = 0; axis < taps.size(); ++axis) {
    params.taps[axis] = taps[axis].data();
    params.count[axis] = static_cast<int64_t>(taps[axis].size());
  }
  params.shape = arguments.Chosen<vox_shape>("shape");
  params.normalize = arguments.Has("normalize");
  return PlanWithEdgesAndType(vox_plan_convolve_separable, request, params);
}

Plan PlanCorrelation(const PlanRequest &request) {
  const Arguments &arguments = request.arguments;
  auto params = VOX_INIT(vox_ncc_params);
  params.template_image = request.Operand("template");
  params.shape = arguments.Chosen<vox_shape>("shape");
  params.method = arguments.Chosen<vox_method>("method");
  params.mask = request.Operand("mask");
  params.template_mask = request.Operand("template-mask");
  params.min_overlap = arguments.Has("min-overlap") ? arguments.Number("min-overlap") : 0;
  return PlanWithEdgesAndType(vox_plan_ncc, request, params);
}

Parameter Shape(const char *default_shape) {
  return {
      "shape", Kind::Choice,
      "The output's extent: the image's own, wherever the two overlap, or where one lies inside the other",
      default_shape, NamedByCore(vox_shape_name, VOX_SHAPE_SAME, VOX_SHAPE_VALID)};
}

Parameter Method(vox_method last) {
  return {"method", Kind::Choice, "The algorithm; auto picks the fastest", "auto",
          NamedByCore(vox_method_name, VOX_METHOD_AUTO, last)};
}

std::vector<Parameter> ConvolutionParameters() {
  return {Parameter{"kernel", Kind::Image, "An image, or a text matrix whose rows are y and columns x"}
              .Positional()
              .Required()
              .Excludes("taps"),
          {"taps", Kind::Taps,
           "A separable kernel in place of KERNEL: a vector per axis, x first, as in \"1,2,1;1,0,-1\""},
          Shape("same"),
          Method(VOX_METHOD_SEPARABLE),
          {"normalize", Kind::Flag, "Divide the kernel by its sum"}};
}

std::vector<Parameter> CorrelationParameters() {
  const auto masked = [](Parameter parameter) { return std::move(parameter).Implies("boundary", "crop"); };
  return {Parameter{"template", Kind::Image, "The pattern to look for: an image, or a text matrix"}
              .Positional()
              .Required(),
          Shape("valid"),
          Method(VOX_METHOD_FFT),
          masked({"mask", Kind::Image, "Of the input's size; only voxels where it is above 0 count"})
              .MaskOf("image"),
          masked({"template-mask", Kind::Image, "The same, for the template"}).MaskOf("template"),
          masked({"min-overlap", Kind::Fraction,
                  "The score is 0 where the overlap is under this fraction of the largest"}),
          Parameter{"peaks", Kind::Count, "Print this many of the best separate matches, as CSV"}
              .AtMost(VOX_MAX_PEAKS)
              .Suggests("1")};
}

std::vector<Operation> MakeTable() {
  const Parameter radius = Parameter{"radius", Kind::WholeLengths,
                                     "The box is 2 radius + 1 voxels wide: 2, 2,2,1 (x, y, z) or 1.5mm"}
                               .Required()
                               .Suggests("1");
  const Parameter ddof{"ddof",
                       Kind::Choice,
                       "The variance of n voxels is divided by n minus this",
                       "1",
                       {{"1", VOX_STD_SAMPLE}, {"0", VOX_STD_POPULATION}}};
  const Parameter sigma =
      Parameter{"sigma", Kind::Lengths, "The standard deviation: 2, 2,2,1 (x, y, z) or 1.5mm"}
          .Required()
          .Suggests("1mm");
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
  const Result deviation{"std", "The image of local standard deviations", Units::Own};

  return {
      {"mean",
       "The mean of a box around every voxel",
       {mean},
       WithEdgesAndType({radius}, VOX_BOUNDARY_CROP),
       PlanStatistics<vox_plan_mean>},
      {"std",
       "The standard deviation of a box around every voxel",
       {deviation},
       WithEdgesAndType({radius, ddof}, VOX_BOUNDARY_CROP),
       PlanStatistics<vox_plan_std>},
      {"stats",
       "The mean and the standard deviation, in one pass",
       {mean, deviation},
       WithEdgesAndType({radius, ddof}, VOX_BOUNDARY_CROP),
       PlanStatistics<vox_plan_stats>},
      {"median",
       "The exact median of a box around every voxel",
       {{"median", "The image of local medians", Units::OfInput, true}},
       WithEdgesAndType({radius}, VOX_BOUNDARY_WRAP, "nearest", "the input's by default"),
       PlanMedian},
      {"gaussian",
       "A Gaussian blur",
       {{"blurred", "The blurred image"}},
       WithEdgesAndType({sigma, truncate, kernel_radius, form}, VOX_BOUNDARY_WRAP),
       PlanGaussian},
      {"convolve",
       "Convolution with any kernel",
       {{"convolved", "The convolved image", Units::OfKernel}},
       WithEdgesAndType(ConvolutionParameters(), VOX_BOUNDARY_WRAP, "constant"),
       PlanConvolution},
      {"ncc",
       "Normalized cross-correlation with a template",
       {{"scores", "The image of scores, from -1 to 1", Units::Score}},
       WithEdgesAndType(CorrelationParameters(), VOX_BOUNDARY_CROP, "constant"),
       PlanCorrelation,
       "peaks"},
  };
}

} // namespace

const std::vector<Operation> &Operations() {
  static const std::vector<Operation> table = MakeTable();
  return table;
}

const Operation *FindOperation(const std::string &name) {
  for (const Operation &operation : Operations())
    if (operation.name == name)
      return &operation;
  return nullptr;
}

} // namespace voxfilt
