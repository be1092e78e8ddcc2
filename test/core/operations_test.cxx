// The declared parameters, through the C interface.
#include "voxfilt.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace declared_test {

vox_argument Number(const char *name, double number) {
  auto argument = VOX_INIT(vox_argument);
  argument.name = name;
  argument.number = number;
  argument.lengths = {{number, number, number}, VOX_UNITS_VOXELS};
  return argument;
}

vox_argument Choice(const char *name, const char *choice) {
  vox_argument argument = Number(name, 0);
  argument.choice = choice;
  return argument;
}

vox_argument Picture(const char *name, const vox_view *view) {
  vox_argument argument = Number(name, 0);
  argument.image = view;
  return argument;
}

struct Call : vox_arguments {
  Call(const char *name, std::vector<vox_argument> arguments, vox_spelling spelt = VOX_SPELLING_FLAGS)
      : vox_arguments(VOX_INIT(vox_arguments)), values(std::move(arguments)), pointers(values.size() + 1) {
    for (size_t index = 0; index < values.size(); ++index)
      pointers[index] = &values[index];
    operation = vox_operation_named(name);
    given = pointers.data();
    spelling = spelt;
  }
  Call(const Call &) = delete;

  std::string Refusal() const {
    return vox_arguments_check(this) == VOX_ERROR_ARGUMENT ? vox_last_error() : "";
  }

  vox_argument Find(const char *name) const {
    auto found = VOX_INIT(vox_argument);
    EXPECT_EQ(vox_arguments_find(this, name, &found), VOX_OK) << vox_last_error();
    return found;
  }

  std::vector<vox_argument> values;
  std::vector<const vox_argument *> pointers;
};

class Declared : public testing::Test {
protected:
  Declared() {
    for (size_t index = 0; index < voxels_.size(); ++index) {
      voxels_[index] = static_cast<float>(index * index % 31);
      inside_[index] = index % 5 != 0;
    }
  }

  // The first result. It destroys the plan.
  std::vector<float> Results(vox_plan *plan) const {
    auto info = VOX_INIT(vox_plan_info);
    EXPECT_EQ(vox_plan_get_info(plan, &info), VOX_OK);
    const int64_t *size = info.output_extent;
    std::vector<float> results(static_cast<size_t>(size[0] * size[1] * size[2]));
    const vox_view output = vox_dense_view(results.data(), VOX_FLOAT32, size[0], size[1], size[2]);
    const vox_view *const inputs[] = {&image_, &mask_}, *const outputs[] = {&output};
    auto options = VOX_INIT(vox_run_options);
    options.backend = VOX_BACKEND_CPU;
    EXPECT_EQ(
        vox_run_inputs(plan, inputs, static_cast<int32_t>(info.input_count), outputs, 1, &options, nullptr),
        VOX_OK)
        << vox_last_error();
    vox_plan_destroy(plan);
    return results;
  }

  std::vector<float> Results(const Call &call) const {
    vox_plan *plan = nullptr;
    EXPECT_EQ(vox_plan_operation(nullptr, &image_, &call, &plan), VOX_OK) << vox_last_error();
    return Results(plan);
  }

  template <typename Planner, typename Params>
  std::vector<float> Results(Planner planner, const Params &params) const {
    vox_plan *plan = nullptr;
    EXPECT_EQ(planner(nullptr, &image_, VOX_TYPE_DEFAULT, &params, &plan), VOX_OK) << vox_last_error();
    return Results(plan);
  }

  std::vector<float> voxels_ = std::vector<float>(9 * 8 * 7);
  std::vector<uint8_t> inside_ = std::vector<uint8_t>(voxels_.size());
  const vox_view image_ = vox_dense_view(voxels_.data(), VOX_FLOAT32, 9, 8, 7),
                 mask_ = vox_dense_view(inside_.data(), VOX_UINT8, 9, 8, 7),
                 kernel_ = vox_dense_view(voxels_.data(), VOX_FLOAT32, 3, 4, 2);
};

TEST_F(Declared, EveryDeclarationIsSound) {
  std::vector<const vox_operation *> operations = {vox_operation_named("track"),
                                                   vox_operation_named("strain")};
  std::set<std::string> filters;
  for (const vox_operation *const *each = vox_operations(); *each != nullptr; ++each) {
    EXPECT_TRUE(filters.insert(operations.emplace_back(*each)->name).second);
    EXPECT_NE((*each)->results[0], nullptr);
  }
  for (const char *name : {"mean", "std", "stats", "gaussian", "median", "convolve", "ncc"})
    EXPECT_EQ(filters.count(name), 1U) << name;
  EXPECT_EQ(filters.count("track"), 0U);
  EXPECT_EQ(vox_operation_named("blur"), nullptr);
  EXPECT_EQ(vox_operation_named(nullptr), nullptr);
  for (const vox_operation *operation : operations) {
    EXPECT_EQ(vox_operation_named(operation->name), operation);
    std::map<std::string, std::set<std::string>> choices;
    std::vector<vox_setting> named;
    for (const vox_parameter *const *each = operation->parameters; *each != nullptr; ++each) {
      const vox_parameter &parameter = **each;
      EXPECT_TRUE(choices.try_emplace(parameter.name).second) << parameter.name;
      EXPECT_NE(parameter.help, nullptr) << parameter.name;
      EXPECT_EQ(parameter.choices != nullptr,
                parameter.kind == VOX_KIND_CHOICE || parameter.kind == VOX_KIND_CHOICE_OR_NUMBER)
          << parameter.name;
      for (const vox_choice *choice = parameter.choices; choice != nullptr && choice->name != nullptr;
           ++choice)
        choices[parameter.name].insert(choice->name);
      named.insert(named.end(),
                   {parameter.needs[0],
                    parameter.needs[1],
                    parameter.needs[2],
                    parameter.excludes,
                    parameter.implies,
                    {parameter.name, parameter.choices != nullptr ? parameter.default_text : nullptr}});
    }
    for (const auto &[name, choice] : named)
      EXPECT_TRUE(name == nullptr ||
                  (choices.count(name) != 0 && (choice == nullptr || choices[name].count(choice) != 0)))
          << operation->name << " " << name;
  }
}

TEST_F(Declared, PlansEqualThoseOfTheStructs) {
  auto stats = VOX_INIT(vox_stats_params);
  stats.radius = {{2, 2, 2}, VOX_UNITS_VOXELS};
  EXPECT_EQ(Results({"mean", {Number("radius", 2)}}), Results(vox_plan_mean, stats));
  stats.std_form = VOX_STD_POPULATION;
  stats.boundary = VOX_BOUNDARY_CROP;
  EXPECT_EQ(Results({"std", {Number("radius", 2), Choice("ddof", "0"), Choice("boundary", "crop")}}),
            Results(vox_plan_std, stats));

  auto median = VOX_INIT(vox_median_params);
  median.radius = stats.radius;
  median.boundary = VOX_BOUNDARY_CONSTANT;
  median.value = 17;
  EXPECT_EQ(Results({"median", {Number("value", 17), Choice("boundary", "constant"), Number("radius", 2)}}),
            Results(vox_plan_median, median));

  auto gaussian = VOX_INIT(vox_gaussian_params);
  gaussian.sigma = stats.radius;
  gaussian.form = VOX_GAUSSIAN_ITK;
  gaussian.max_error[0] = gaussian.max_error[1] = gaussian.max_error[2] = 0.2;
  EXPECT_EQ(Results({"gaussian", {Number("sigma", 2), Choice("form", "itk"), Number("max-error", 0.2)}}),
            Results(vox_plan_gaussian, gaussian));
  EXPECT_EQ(Results({"gaussian", {Number("sigma", 2), Number("radius", 0)}}), voxels_);

  auto derivative = VOX_INIT(vox_gaussian_params);
  derivative.fwhm = stats.radius;
  derivative.form = VOX_GAUSSIAN_RECURSIVE;
  derivative.scale_normalize = 1;
  std::vector settings = {Number("fwhm", 2), Choice("form", "recursive"), Number("scale-normalize", 1)};
  EXPECT_EQ(Results({"gradient", settings}), Results(vox_plan_gradient_magnitude, derivative));
  EXPECT_EQ(Results({"laplace", settings}), Results(vox_plan_laplace, derivative));
  std::fill_n(derivative.order, 3, 1);
  settings.push_back(Number("order", 1));
  EXPECT_EQ(Results({"gaussian", settings}), Results(vox_plan_gaussian, derivative));

  auto similarity = VOX_INIT(vox_similarity_params);
  similarity.other_type = mask_.type;
  similarity.radius = stats.radius;
  settings = {Picture("other", &mask_), Number("radius", 2)};
  EXPECT_EQ(Results({"lncc", settings}), Results(vox_plan_local_ncc, similarity));
  similarity.data_range = 31;
  similarity.other_has_padding = 1;
  settings.insert(settings.end(),
                  {Number("data-range", 31), Choice("nan", "omit"), Number("other-padding", 0)});
  EXPECT_EQ(Results({"ssim", settings}), Results(vox_plan_ssim, similarity));

  auto convolution = VOX_INIT(vox_convolve_params);
  convolution.kernel = &kernel_;
  convolution.shape = VOX_SHAPE_FULL;
  convolution.normalize = 1;
  EXPECT_EQ(
      Results({"convolve", {Picture("kernel", &kernel_), Choice("shape", "full"), Number("normalize", 1)}}),
      Results(vox_plan_convolve, convolution));

  auto ncc = VOX_INIT(vox_ncc_params);
  ncc.template_image = &kernel_;
  EXPECT_EQ(Results({"ncc", {Picture("template", &kernel_)}}), Results(vox_plan_ncc, ncc));
  ncc.mask = &mask_;
  EXPECT_EQ(Results({"ncc", {Picture("template", &kernel_), Picture("mask", &mask_)}}),
            Results(vox_plan_ncc, ncc));
}

TEST_F(Declared, DefaultsAreWhatTheySay) {
  const vox_argument sigma = Number("sigma", 9), itk = Choice("form", "itk");
  const auto usual = [](const char *name) {
    const vox_parameter *const *parameter = vox_operation_named("gaussian")->parameters;
    while (std::string((*parameter)->name) != name)
      ++parameter;
    return Number(name, std::stod((*parameter)->default_text));
  };
  EXPECT_EQ(Results({"gaussian", {sigma}}), Results({"gaussian", {sigma, usual("truncate")}}));
  EXPECT_EQ(Results({"gaussian", {sigma, itk}}),
            Results({"gaussian", {sigma, itk, usual("max-error"), usual("max-kernel-width")}}));
}

TEST_F(Declared, TapsRunByAnyMethod) {
  const double along_x[] = {1, 2, 4}, along_z[] = {-1, 3};
  vox_argument taps = Number("taps", 0);
  taps.taps[0] = along_x;
  taps.taps[2] = along_z;
  taps.tap_count[0] = 3;
  taps.tap_count[2] = 2;
  EXPECT_EQ(Results({"convolve", {taps}}), Results({"convolve", {taps, Choice("method", "direct")}}));
  const std::vector<double> many(513, 1);
  for (size_t axis = 0; axis < 3; ++axis) {
    taps.taps[axis] = many.data();
    taps.tap_count[axis] = 513;
  }
  const Call call("convolve", {taps, Choice("method", "fft")});
  vox_plan *plan = nullptr;
  EXPECT_EQ(vox_plan_operation(nullptr, &image_, &call, &plan), VOX_ERROR_ARGUMENT);
  EXPECT_NE(std::string(vox_last_error()).find("513 x 513 x 513"), std::string::npos);
}

TEST_F(Declared, RefusalsInBothSpellings) {
  struct Case {
    const char *operation;
    std::vector<vox_argument> given;
    const char *flags, *keywords;
  };
  const vox_argument radius = Number("radius", 1), sigma = Number("sigma", 1),
                     pattern = Picture("template", nullptr);
  const Case cases[] = {
      {"mean", {}, "--radius or --footprint is required", "radius or footprint is required"},
      {"convolve", {}, "KERNEL or --taps is required", "kernel or taps is required"},
      {"mean", {radius, radius}, "--radius is given twice", "radius is given twice"},
      {"std", {radius, Choice("ddof", "2")}, "--ddof is 2; give one of 1, 0", "ddof is 2; give one of 1, 0"},
      {"gaussian",
       {sigma, Choice("form", "x")},
       "--form is 'x'; give one of sampled, itk, recursive",
       "form is 'x'; give one of 'sampled', 'itk', 'recursive'"},
      {"laplace", {}, "--sigma or --fwhm is required", "sigma or fwhm is required"},
      {"gaussian",
       {sigma, Number("fwhm", 3)},
       "give either --sigma or --fwhm, not both",
       "give either sigma or fwhm, not both"},
      {"gaussian",
       {sigma, Number("order", 3)},
       "--order is 3; give a whole number from 0 to 2",
       "order is 3; give a whole number from 0 to 2"},
      {"gaussian",
       {sigma, Number("order", 0.5)},
       "--order is 0.5; give a whole number from 0 to 2",
       "order is 0.5; give a whole number from 0 to 2"},
      {"gradient",
       {sigma, radius, Choice("form", "recursive")},
       "--radius has no effect with --form recursive",
       "radius has no effect with form='recursive'"},
      {"lncc", {radius}, "OTHER is required", "other is required"},
      {"mean",
       {radius, Number("value", 0)},
       "--value has no effect without --boundary constant",
       "value has no effect without boundary='constant'"},
      {"gaussian",
       {sigma, radius, Number("truncate", 3)},
       "give either --truncate or --radius, not both",
       "give either truncate or radius, not both"},
      {"gaussian",
       {sigma, Number("truncate", 0)},
       "--truncate is 0; give a finite number above 0",
       "truncate is 0; give a finite number above 0"},
      {"gaussian",
       {sigma, Choice("form", "itk"), Number("max-error", 1)},
       "--max-error is 1; give a number above 0 and below 1",
       "max_error is 1; give a number above 0 and below 1"},
      {"ncc",
       {pattern, Number("min-overlap", 0.5), Choice("boundary", "wrap")},
       "--min-overlap works only with --boundary crop; leave --boundary out",
       "min_overlap works only with boundary='crop'; leave boundary out"},
      {"track",
       {Number("passes", 1.5)},
       "--passes is 1.5; give a whole number from 1 to 12",
       "passes is 1.5; give a whole number from 1 to 12"},
      {"track",
       {Number("search", 4), Choice("method", "cpcorr")},
       "--search has no effect with --method cpcorr",
       "search has no effect with method='cpcorr'"},
      {"track", {Number("details", 0), Choice("method", "cpcorr")}, "", ""}};
  for (const Case &each : cases) {
    EXPECT_EQ(Call(each.operation, each.given).Refusal(), each.flags);
    EXPECT_EQ(Call(each.operation, each.given, VOX_SPELLING_KEYWORDS).Refusal(), each.keywords);
  }
  for (const double length : {-1.0, 1.5, double{NAN}, double{INFINITY}})
    EXPECT_EQ(Call("mean", {Number("radius", length)}).Refusal().rfind("the radius along x is", 0), 0U);
  EXPECT_EQ(Call("mean", {radius, sigma}).Refusal(), "there is no parameter 'sigma'");
}

TEST_F(Declared, AZeroThatIsGivenIsNoDefault) {
  auto params = VOX_INIT(vox_track_params), resolved = params;
  const vox_view image = vox_dense_view(nullptr, VOX_UINT8, 99, 99, 1);
  const Call score("track", {Number("min-score", 0)}), radius("track", {Number("radius", 0)});
  ASSERT_EQ(vox_arguments_read(&score, &params), VOX_OK);
  ASSERT_EQ(vox_track_resolve(&image, &params, &resolved), VOX_OK);
  EXPECT_EQ(resolved.min_score, 0);
  ASSERT_EQ(vox_arguments_read(&radius, &params), VOX_OK);
  EXPECT_EQ(vox_track_resolve(&image, &params, &resolved), VOX_ERROR_ARGUMENT);

  auto strain = VOX_INIT(vox_strain_params);
  const Call green("strain", {Choice("strain-form", "green"), Number("strain-neighbours", 9)});
  ASSERT_EQ(vox_arguments_read(&green, &strain), VOX_OK);
  EXPECT_EQ(strain.form, VOX_STRAIN_GREEN);
  EXPECT_EQ(strain.neighbours, 9);
}

TEST_F(Declared, AFormsIdleValuesAreDropped) {
  Call call("ncc", {Picture("template", nullptr), Picture("mask", nullptr), Choice("boundary", "constant"),
                    Number("value", 3)});
  EXPECT_NE(call.Refusal(), "");
  call.from_form = 1;
  EXPECT_EQ(call.Find("value").name, nullptr);
  EXPECT_STREQ(call.Find("mask").name, "mask");
  EXPECT_STREQ(call.Find("boundary").choice, "crop");
  EXPECT_EQ(call.Find("shape").number, VOX_SHAPE_VALID);
}

TEST_F(Declared, AProgramsOwnParameters) {
  vox_parameter fast{}, laps{};
  fast.name = "fast";
  fast.kind = VOX_KIND_FLAG;
  laps.name = "laps";
  laps.kind = VOX_KIND_COUNT;
  laps.needs[0].parameter = "fast";
  const vox_parameter *parameters[] = {&laps, &fast, nullptr};
  Call call(nullptr, {Number("laps", 3)});
  EXPECT_NE(call.Refusal().find("either an operation or"), std::string::npos);
  call.parameters = parameters;
  EXPECT_NE(call.Refusal().find("parameter_size"), std::string::npos);
  call.parameter_size = sizeof(vox_parameter);
  EXPECT_EQ(call.Refusal(), "--laps has no effect without --fast");
  parameters[1] = nullptr;
  EXPECT_EQ(call.Refusal(), "the parameter laps names fast, which is none");
}

TEST_F(Declared, WrongCallsMakeNoPlan) {
  const auto refusal = [&](const Call &call) -> std::string {
    vox_plan *plan = nullptr;
    EXPECT_EQ(vox_plan_operation(nullptr, &image_, &call, &plan), VOX_ERROR_ARGUMENT);
    EXPECT_EQ(plan, nullptr);
    return vox_last_error();
  };
  EXPECT_EQ(refusal({"track", {}}), "track makes no plan; see vox_arguments_read");
  EXPECT_EQ(refusal({"ncc", {Picture("template", &kernel_), Picture("mask", nullptr)}}), "the mask is null");
  EXPECT_EQ(refusal({"ncc", {Picture("template", &kernel_), Picture("mask", &kernel_)}}),
            "the mask is 3x4x2, but the image is 9x8x7; they must have the same size");
  Call copied("mean", {Number("radius", 1)});
  const vox_operation copy = *copied.operation;
  copied.operation = &copy;
  EXPECT_NE(refusal(copied).find("not one of the library's"), std::string::npos);
  EXPECT_EQ(vox_arguments_check(nullptr), VOX_ERROR_ARGUMENT);
}

} // namespace declared_test
