#include "jobs.h"

#include <cmath>
#include <list>

#include "bell.h"
#include "neighbourhood.h"

namespace {

constexpr double kMotionTolerance = 0.2;

// Views of images in a setting's memory.
class Placed {
public:
  explicit Placed(Setting setting) : on_device_(setting.memory == VOX_MEMORY_DEVICE) {}

  vox_view View(const Image &image) {
    return on_device_ ? copies_.emplace_back(image).View(image.View()) : image.View();
  }
  // In the order of the views.
  void CopyBack(std::vector<Image> &images) const {
    auto image = images.begin();
    for (const DeviceCopy &copy : copies_)
      copy.CopyTo(*image++);
  }

private:
  bool on_device_;
  std::list<DeviceCopy> copies_;
};

Values ValuesOf(const std::vector<Image> &images) {
  Values values;
  for (const Image &image : images)
    image.ForEach([&](Index at) { values.push_back(image.At(at)); });
  return values;
}

void AppendDisplacements(Values &values, const Motions &motions) {
  for (const vox_motion &motion : motions)
    values.insert(values.end(), motion.displacement, motion.displacement + 2);
}

Plan Planned(Caller &caller, const Filter &filter, vox_view image) {
  vox_context *context = caller.GetContext();
  vox_plan *plan = nullptr;
  if (filter.steps.empty()) {
    caller.Call([&] { return filter.make_plan(context, &image, VOX_TYPE_DEFAULT, &plan); });
    return {plan, vox_plan_destroy};
  }
  std::vector<Plan> owned;
  std::vector<const vox_plan *> steps;
  for (const Filter &step : filter.steps) {
    steps.push_back(owned.emplace_back(Planned(caller, step, image)).get());
    image.type = InfoOf(owned.back()).output_type;
  }
  caller.Call([&] { return vox_plan_chain(steps.data(), static_cast<int32_t>(steps.size()), &plan); });
  return {plan, vox_plan_destroy};
}

Result RunPlan(Caller &caller, const Plan &plan, const Image &input) {
  const vox_plan_info info = InfoOf(plan);
  const Index size = {info.output_extent[0], info.output_extent[1], info.output_extent[2]};
  std::vector outputs(static_cast<size_t>(info.output_count), Image(info.output_type, size));
  Placed source(caller.setting), results(caller.setting);
  const vox_view in = source.View(input), first = results.View(outputs.front());
  const vox_view second = outputs.size() > 1 ? results.View(outputs.back()) : vox_view{};
  const std::array views = {&first, &second};
  caller.Call([&] {
    return vox_run(plan.get(), &in, views.data(), info.output_count, &caller.options, &caller.report);
  });
  results.CopyBack(outputs);
  return {std::move(outputs), caller.report};
}

Job PeaksJob() {
  const Image image = InType(Speckle({32, 24, 1}), VOX_UINT8);
  const Filter ncc = Ncc(image.Cut({11, 7, 0}, {7, 7, 1}), VOX_METHOD_DIRECT);
  const auto run = [=](Caller &caller) {
    const Plan plan = Planned(caller, ncc, image.View());
    const Result scores = RunPlan(caller, plan, image);
    const vox_view in = image.View(), map = scores.outputs[0].View();
    auto params = VOX_INIT(vox_peak_params);
    params.max_count = 1;
    vox_peak peak{};
    int64_t count = 0;
    caller.Call([&] { return vox_find_peaks(plan.get(), &in, &map, &params, &peak, &count); });
    return Values{static_cast<double>(count), static_cast<double>(peak.index[0]),
                  static_cast<double>(peak.index[1]), peak.score};
  };
  return {"peaks", run, {1, 11, 7, 1}, 1e-5};
}

// A stretch along x, seen at points on a grid or off it, of which one failed.
Job StrainAndFieldJob(bool on_grid) {
  const Deformation stretch = {{}, {{{1.01, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
  Points points = Lattice({2, 2, 0}, {4, 4, 0}, {5, 4, 1});
  points[3].position[1] += on_grid ? 0 : 1.3;
  Motions motions = MotionsOf(points, stretch);
  motions[6] = {{NAN, NAN, NAN}, 0, VOX_POINT_WEAK, 0};
  const Image blank(VOX_FLOAT64, {20, 16, 1});
  const auto run = [=](Caller &caller) {
    vox_context *context = caller.GetContext();
    const auto count = static_cast<int64_t>(points.size());
    const std::vector field(2, blank);
    const vox_view x = field[0].View(), y = field[1].View();
    const std::array components = {&x, &y};
    const auto field_params = VOX_INIT(vox_field_params);
    const auto strain_params = VOX_INIT(vox_strain_params);
    std::vector<vox_strain> strains(points.size());
    caller.Call([&] {
      return vox_track_field(context, points.data(), motions.data(), count, &field_params, components.data(),
                             2);
    });
    caller.Call([&] {
      return vox_track_strain(context, &x, points.data(), motions.data(), count, &strain_params,
                              strains.data());
    });
    return Values{field[0].At({6, 6, 0}), field[0].At({17, 9, 0}), field[1].At({17, 9, 0}), strains[7].xx};
  };
  return {on_grid ? "field from a grid" : "field from scattered points", run, {0.06, 0.17, 0, 0.01}, 1e-6};
}

} // namespace

void InSetting::SetUp() {
  if (GetParam().backend != VOX_BACKEND_CPU)
    SKIP_WITHOUT_GPU();
  setenv("VOXFILT_BACKEND", vox_backend_name(GetParam().backend), 1);
}

void InSetting::TearDown() { unsetenv("VOXFILT_BACKEND"); }

CallFailed::CallFailed(vox_status cause)
    : std::runtime_error("status " + std::to_string(cause) + ": " + vox_last_error()), status(cause) {}

void Caller::Call(const std::function<vox_status()> &call) const {
  vox_status status = call();
  if (status != VOX_OK && recovers(status))
    status = call();
  if (status != VOX_OK)
    throw CallFailed(status);
}

vox_context *Caller::GetContext() {
  if (!context) {
    auto chosen = VOX_INIT(vox_context_options);
    chosen.backend = setting.backend;
    chosen.threads = 3;
    chosen.device_count = setting.gpu_workers;
    chosen.gpu_memory = gpu_memory;
    vox_context *made = nullptr;
    Call([&] { return vox_context_create(&chosen, &made); });
    context.reset(made, vox_context_destroy);
  }
  return context.get();
}

Context NewContext(Setting setting) {
  Caller caller(setting);
  caller.GetContext();
  return caller.context;
}

Caller CallerWithNotice(Setting setting, Context context) {
  Caller caller(setting, std::move(context));
  caller.options.max_threads = 1;
  caller.options.runs_to_follow = 1000000000;
  return caller;
}

testing::AssertionResult AreNear(const Values &actual, const Values &expected, double tolerance) {
  for (size_t i = 0; i < expected.size(); ++i)
    if (std::isnan(expected[i]) ? !std::isnan(actual.at(i))
                                : !(std::abs(actual.at(i) - expected[i]) <= tolerance))
      return testing::AssertionFailure()
             << "value " << i << " is " << actual[i] << ", not " << expected[i] << " within " << tolerance;
  return testing::AssertionSuccess();
}

testing::AssertionResult Job::IsRight(Caller &caller) const {
  return AreNear(run(caller), expected, tolerance) << " (" << name << ")";
}

std::pair<std::vector<Image>, double> ReferenceOf(const Filter &filter, const Image &input) {
  std::vector<Image> outputs;
  double tolerance = 0;
  for (const Filter &step : filter.steps) {
    auto [images, more] = ReferenceOf(step, outputs.empty() ? input : outputs[0]);
    outputs = std::move(images);
    // In float64 the reference allows next to nothing, but the images between the steps are float32.
    tolerance += more + 1e-3;
  }
  if (filter.steps.empty()) {
    const Expected expected_at = filter.expected_of(input.View());
    outputs.assign(expected_at({}).size(), Image(VOX_FLOAT64, filter.OutputSize(input.Size())));
    outputs[0].ForEach([&](Index at) {
      auto output = outputs.begin();
      for (const ref_result &result : expected_at(at)) {
        output++->Set(at, result.value);
        tolerance = std::max(tolerance, result.tolerance);
      }
    });
  }
  return {outputs, tolerance};
}

Result Filtered(Caller &caller, const Filter &filter, const Image &input) {
  return RunPlan(caller, Planned(caller, filter, input.View()), input);
}

Job FilterJob(const Filter &filter, vox_type type, Index size) {
  const Image input = Image(type, size).FillWithNoise(1, 0, 100);
  const auto [expected, tolerance] = ReferenceOf(filter, input);
  return {filter.name, [=](Caller &caller) { return ValuesOf(Filtered(caller, filter, input).outputs); },
          ValuesOf(expected), tolerance};
}

Job TrackingJob(vox_track_method method, vox_track_reference reference, int passes, int64_t points_per_side,
                vox_type last_type) {
  Points points = Lattice({22, 22, 0}, {2, 2, 0}, {points_per_side, points_per_side, 1});
  points.push_back(PointAt({1, 1, 0}));
  const auto image_at = [](double time, vox_type type) {
    return InType(Speckle({56, 56, 1}, {{time, -time, 0}}, {1, 7}), type);
  };
  const std::vector images = {image_at(0, VOX_UINT8), image_at(1, VOX_UINT8), image_at(2, last_type)};
  Values expected;
  for (const double time : {1, 2}) {
    Motions motions = MotionsOf(points, {{time, -time, 0}});
    motions.back() = {{NAN, NAN, NAN}, NAN, VOX_POINT_OUTSIDE, 0};
    AppendDisplacements(expected, motions);
  }
  const auto run = [=](Caller &caller) {
    vox_track_params params = TrackParams(method, {6, 6, 0}, {3, 3, 0});
    params.reference = reference;
    params.passes = passes;
    params.frame_count = caller.options.runs_to_follow;
    Placed placed(caller.setting);
    vox_context *context = caller.GetContext();
    vox_view view = placed.View(images[0]);
    vox_tracker *tracker = nullptr;
    caller.Call([&] {
      return vox_tracker_create(context, &view, points.data(), static_cast<int64_t>(points.size()), &params,
                                &caller.options, &tracker);
    });
    const std::unique_ptr<vox_tracker, void (*)(vox_tracker *)> owner(tracker, vox_tracker_destroy);
    Values values;
    Motions motions(points.size());
    for (size_t frame = 1; frame < images.size(); ++frame) {
      view = placed.View(images[frame]);
      caller.Call([&] {
        const vox_status status = vox_tracker_load(tracker, &view);
        return status ? status : vox_tracker_run(tracker, motions.data(), &caller.report);
      });
      AppendDisplacements(values, motions);
    }
    return values;
  };
  return {std::string("tracking by ") + vox_track_method_name(method), run, expected, kMotionTolerance};
}

Job OneCallJob() {
  const ImagePair images = SpecklePair({24, 24, 1}, {{1, -1, 0}});
  const Image line = Image(VOX_UINT8, {3, 1, 1}).Fill([](Index at) { return 1 + 4 * at[0] * at[0]; });
  const auto run = [=](Caller &caller) {
    const std::vector outputs(3, Image(VOX_FLOAT32, line.Size()));
    const vox_view in = line.View(), mean = outputs[0].View(), spread = outputs[1].View(),
                   median = outputs[2].View(), reference = images.reference.View(),
                   frame = images.frame.View();
    auto stats_params = VOX_INIT(vox_stats_params);
    auto median_params = VOX_INIT(vox_median_params);
    stats_params.radius.along[0] = median_params.radius.along[0] = 1;
    const vox_track_params track_params = TrackParams(VOX_TRACK_QUADRATIC, {5, 5, 0}, {2, 2, 0});
    const vox_point point = PointAt({12, 12, 0});
    vox_motion motion{};
    caller.Call([&] { return vox_stats(&in, &mean, &spread, &stats_params, nullptr); });
    auto ncc_params = VOX_INIT(vox_similarity_params);
    ncc_params.radius = stats_params.radius;
    caller.Call([&] { return vox_local_ncc(&in, &in, &median, &ncc_params, nullptr); });
    const double likeness = outputs[2].At({1, 0, 0});
    caller.Call([&] { return vox_median(&in, &median, &median_params, nullptr); });
    caller.Call(
        [&] { return vox_track(&reference, &frame, &point, 1, &track_params, &motion, &caller.report); });
    return Values{outputs[0].At({1, 0, 0}),           outputs[1].At({1, 0, 0}),
                  outputs[2].At({1, 0, 0}),           std::round(motion.displacement[0]),
                  std::round(motion.displacement[1]), likeness};
  };
  return {"one call", run, {23.0 / 3, std::sqrt(208.0 / 3), 5, 1, -1, 1}, 1e-4};
}

std::vector<Job> SmallJobs() {
  const Index size = {14, 11, 3};
  const Image kernel = RandomKernel({3, 4, 2}, 1);
  const Masking masking = {Image(VOX_UINT8, size).FillWithNoise(2, 0, 9),
                           Image(VOX_UINT8, kernel.Size()).FillWithNoise(3, 0, 9), 0.3};
  std::vector filters = {
      Mean({1, 2, 1}),
      Std({2, 1, 0}),
      Stats({1, 1, 1}),
      Gaussian({1, 0.5, 0.5}),
      BesselGaussian({1, 1, 0}, {3, 3, 0}),
      Bell(REF_GRADIENT, BellParams(VOX_GAUSSIAN_SAMPLED, {1, 0.5, 0.5})),
      Bell(REF_LAPLACE, BellParams(VOX_GAUSSIAN_RECURSIVE, {1, 0.5, 0.5})),
      Separable(RandomTaps({3, 2, 0}, 1)),
      Convolution(RandomKernel({3, 3, 2}, 2, VOX_METHOD_SEPARABLE), VOX_METHOD_SEPARABLE),
      Median({1, 1, 0}),
      Median({2, 1, 0}),
      Median({9, 9, 1}),
      Percentile(20, Ball({2, 1, 1}), {VOX_BOUNDARY_CROP}),
      Rank(VOX_RANK_OPEN, Ball({1, 1, 1})),
      Rank(VOX_RANK_DESPECKLE, {{1, 1, 0}}),
      StatsOf(vox_plan_stats, Ball({2, 2, 1})),
      GaussianOf({1, 0.5, 0.5}, {VOX_BOUNDARY_CROP}, {}),
      Chain({Median({1, 1, 1}), Convolution(kernel, VOX_METHOD_FFT, VOX_SHAPE_SAME, {}, true),
             Convolution(kernel, VOX_METHOD_DIRECT, VOX_SHAPE_SAME, {}, true), Stats({1, 1, 0})})};
  for (const vox_method method : {VOX_METHOD_DIRECT, VOX_METHOD_FFT})
    filters.insert(filters.end(), {Convolution(kernel, method), Ncc(kernel, method),
                                   MaskedNcc(kernel, method, VOX_SHAPE_FULL, masking)});
  std::vector jobs = {PeaksJob(),
                      StrainAndFieldJob(true),
                      StrainAndFieldJob(false),
                      TrackingJob(VOX_TRACK_REFINED, VOX_REFERENCE_PREVIOUS, 2, 2, VOX_INT32),
                      TrackingJob(VOX_TRACK_QUADRATIC, VOX_REFERENCE_FIXED, 1, 2),
                      TrackingJob(VOX_TRACK_CPCORR, VOX_REFERENCE_FIXED, 1, 1),
                      FilterJob(Stats({1, 1, 1}), VOX_FLOAT64, size)};
  for (const Filter &filter : filters)
    jobs.push_back(FilterJob(filter, VOX_INT16, size));
  return jobs;
}

std::vector<Job> SharedJobs() {
  return {FilterJob(Chain({Median({1, 1, 0}), Separable({{{0.25, 0.75}}})}), VOX_UINT8, {512, 260, 1})};
}

std::vector<Job> HeavyJobs() {
  return {FilterJob(Median({10, 10, 0}), VOX_FLOAT32, {64, 48, 1}),
          TrackingJob(VOX_TRACK_REFINED, VOX_REFERENCE_FIXED, 1, 4)};
}
