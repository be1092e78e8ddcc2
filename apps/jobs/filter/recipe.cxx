#include "recipe.h"

#include "descriptions.h"
#include "saturation.h"

namespace voxfilt {

void Recipe::Add(const Operation &operation, const Typed &typed, const Log &log) {
  const Arguments arguments(operation.parameters, typed);
  steps_.push_back({operation, arguments, Operands(operation.parameters, arguments, log)});
}

std::string Recipe::Name() const { return steps_.size() > 1 ? "chain" : steps_.front().operation.name; }

// The last step that changes the units decides. A blurred score is still a score.
Units Recipe::UnitsOf(const Result &result) const {
  Units units = Units::OfInput;
  for (const Step &step : steps_) {
    const Result &own = &step == &steps_.back() ? result : step.operation.results.front();
    if (const Units given = voxfilt::UnitsOf(own, step.arguments, step.operands); given != Units::OfInput)
      units = given;
  }
  return units;
}

Change Recipe::ChangeOf(const Result &result) const {
  if (UnitsOf(result) != Units::OfInput)
    return Change::NewQuantity;
  const bool picked = std::all_of(steps_.begin(), steps_.end(),
                                  [](const Step &step) { return step.operation.results.front().picked; });
  return picked ? Change::Picked : Change::Blended;
}

vox_type Recipe::OutputType() const {
  const Arguments &arguments = steps_.back().arguments;
  return arguments.Has("output-type") ? arguments.Chosen<vox_type>("output-type") : VOX_TYPE_DEFAULT;
}

bool Recipe::StaysInRange() const {
  return std::all_of(steps_.begin(), steps_.end(), [](const Step &step) {
    const std::vector<Result> &results = step.operation.results;
    return step.arguments.Number("value") == 0 &&
           std::all_of(results.begin(), results.end(),
                       [](const Result &result) { return result.units == Units::OfInput; });
  });
}

std::vector<std::string> Recipe::Descriptions() const {
  std::vector<std::string> descriptions;
  for (const Step &step : steps_) {
    const std::string before = descriptions.empty() ? "" : descriptions.front() + "; ";
    descriptions = DescribeResults(step.operation, step.arguments, step.operands);
    for (std::string &description : descriptions)
      description.insert(0, before);
  }
  return descriptions;
}

bool Recipe::UsesMillimetres() const {
  return std::any_of(steps_.begin(), steps_.end(),
                     [](const Step &step) { return step.arguments.UseMillimetres(); });
}

bool Recipe::KeepsSize() const {
  return std::all_of(steps_.begin(), steps_.end(), [](const Step &step) {
    return !step.arguments.Has("shape") || step.arguments.Chosen<vox_shape>("shape") == VOX_SHAPE_SAME;
  });
}

int64_t Recipe::PeakCount() const {
  const Step &last = steps_.back();
  const std::string &name = last.operation.peak_count;
  return last.arguments.Has(name) ? static_cast<int64_t>(last.arguments.Number(name)) : 0;
}

void Recipe::CheckLengthsFit(const ImageHeader &image) const {
  for (const Step &step : steps_)
    if (const std::string name = step.arguments.MillimetresAlongZ();
        !name.empty() && !image.irregularity.empty())
      throw std::runtime_error(Text("--", name, " is in millimetres along z, but the input has ",
                                    image.irregularity, "; give voxels, or leave z alone as in 1.5,1.5,0mm"));
}

Plan Recipe::MakePlan(vox_context *context, ImageHeader image, int64_t channel, vox_type output_type,
                      std::vector<std::array<int64_t, 3>> &step_starts) const {
  std::vector<Plan> plans;
  std::vector<const vox_plan *> in_order;
  step_starts.clear();
  for (const Step &step : steps_) {
    step_starts.push_back(image.first_voxel);
    const auto make = [&] {
      return step.operation.plan({context, image, step.arguments, step.operands, channel,
                                  &step == &steps_.back() ? output_type : VOX_TYPE_DEFAULT});
    };
    if (steps_.size() == 1)
      return make();
    plans.push_back(Explained(Text("step ", plans.size() + 1, ", ", step.operation.name), make));
    in_order.push_back(plans.back().get());
    const vox_plan_info info = InfoOf(plans.back());
    image = image.Region(info.output_origin, info.output_extent);
    image.type = info.output_type;
  }
  return ChainPlans(in_order);
}

Plans Recipe::MakePlans(vox_context *context, const ImageHeader &image, vox_type output_type) const {
  int64_t count = 1;
  for (const Step &step : steps_)
    count = std::max(count, step.operands.ChannelsFor(image));
  Plans plans;
  const auto make = [&](int64_t channel, vox_type type) {
    const auto plan = [&] { return MakePlan(context, image, channel, type, plans.step_starts); };
    return count == 1 ? plan() : Explained(Text("channel ", channel), plan);
  };
  const bool may_saturate =
      output_type != VOX_TYPE_DEFAULT && !(StaysInRange() && RangeHolds(output_type, image.type));
  for (int64_t channel = 0; channel < count; ++channel) {
    plans.typed.push_back(make(channel, output_type));
    if (may_saturate)
      plans.exact.push_back(make(channel, VOX_TYPE_DEFAULT));
  }
  if (may_saturate && RangeHolds(output_type, InfoOf(plans.exact.front()).output_type))
    plans.exact.clear();
  const vox_type type = InfoOf(plans.Of(0)).output_type;
  if (PeakCount() > 0 && type != VOX_FLOAT32 && type != VOX_FLOAT64)
    throw UsageError(
        Text("--", steps_.back().operation.peak_count, " needs --output-type float32 or float64"));
  return plans;
}

std::vector<std::filesystem::path> Recipe::OperandPaths() const {
  std::vector<std::filesystem::path> paths;
  for (const Step &step : steps_)
    for (const std::filesystem::path &path : step.operands.Paths())
      paths.push_back(path);
  return paths;
}

void Recipe::CheckMasksFit(const ImageHeader &input, const Plans &plans) const {
  auto start = plans.step_starts.begin();
  for (const Step &step : steps_) {
    const auto &[x, y, z] = *start++;
    step.operands.CheckMasksFit(input.Region({x, y, z}, {input.Size(0), input.Size(1), input.Size(2)}));
  }
}

std::vector<std::string> Recipe::CompareGrids(const ImageReader &input) const {
  std::vector<std::string> warnings;
  for (const Step &step : steps_)
    for (const std::string &warning : step.operands.CompareGrids(input))
      warnings.push_back(warning);
  return warnings;
}

} // namespace voxfilt
