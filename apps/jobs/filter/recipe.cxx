#include "recipe.h"

#include "saturation.h"

#include <cmath>

namespace voxfilt {

std::string Recipe::Name() const { return steps_.size() > 1 ? "chain" : steps_.front().operation.name; }

// The last step that changes the units decides. A blurred score is still a score.
vox_quantity Recipe::QuantityOf(const vox_result &result) const {
  vox_quantity quantity = VOX_QUANTITY_PICKED;
  for (const Step &step : steps_) {
    const vox_quantity own = step.QuantityOf(OwnResult(step, result));
    if (quantity == VOX_QUANTITY_PICKED || !KeepsUnits(own))
      quantity = own;
  }
  return quantity;
}

Change Recipe::ChangeOf(const vox_result &result) const {
  const vox_quantity quantity = QuantityOf(result);
  // 0 and NaN stand for no label and no value, but another number is a new one.
  const bool adds_a_value = std::any_of(steps_.begin(), steps_.end(), [](const Step &step) {
    return std::abs(step.OutsideNumber().value_or(0)) > 0;
  });
  return quantity == VOX_QUANTITY_PICKED && !adds_a_value ? Change::Picked
         : KeepsUnits(quantity)                           ? Change::Blended
                                                          : Change::NewQuantity;
}

bool Recipe::StaysInRange() const {
  return std::all_of(steps_.begin(), steps_.end(), [](const Step &step) {
    const std::vector<vox_result> &results = step.operation.results;
    return step.arguments.Number("value") == 0 && step.OutsideNumber().value_or(0) == 0 &&
           std::all_of(results.begin(), results.end(),
                       [](const vox_result &result) { return KeepsUnits(result.quantity); });
  });
}

std::string Recipe::Describe(const vox_result &result) const {
  std::string text;
  for (const Step &step : steps_)
    text += (text.empty() ? "" : "; ") + step.Describe(OwnResult(step, result));
  return text;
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

std::vector<const Operand *> Recipe::Operands(bool only_inputs) const {
  std::vector<const Operand *> operands;
  for (const Step &step : steps_)
    for (const Operand &operand : step.operands)
      if (!only_inputs || operand.parameter.kind == VOX_KIND_INPUT)
        operands.push_back(&operand);
  return operands;
}

bool Recipe::Omits() const { return std::any_of(steps_.begin(), steps_.end(), std::mem_fn(&Step::Omits)); }

bool Recipe::MakesNanOnTheWay() const {
  return std::any_of(steps_.begin(), std::prev(steps_.end()), std::mem_fn(&Step::MakesNan));
}

// A spread may take any value from 0 up, which the next step would leave out with the padding.
std::optional<Padding> Recipe::PaddingAfter(const Step &step, const std::optional<Padding> &padding) const {
  const bool is_mistakable = padding && padding->highest >= 0 && &step != &steps_.back() &&
                             !KeepsUnits(step.operation.results.front().quantity);
  return step.Omits() && !step.OutsideNumber() && !is_mistakable ? padding : std::nullopt;
}

std::optional<Padding> Recipe::PaddingOfResults(std::optional<Padding> padding) const {
  for (const Step &step : steps_)
    padding = PaddingAfter(step, padding);
  return padding;
}

std::string Recipe::WhyMissingSpoil(std::optional<Padding> padding) const {
  for (const Step &step : steps_) {
    if (!step.CanOmit())
      return step.operation.name + " cannot leave voxels out";
    if (padding && step.Omits() && !step.OutsideNumber() && !PaddingAfter(step, padding))
      return "the steps after " + step.operation.name + " cannot tell padding from its results";
    padding = PaddingAfter(step, padding);
  }
  return "";
}

void Recipe::CheckLengthsFit(const ImageHeader &image) const {
  for (const Step &step : steps_)
    if (const std::string name = step.arguments.MillimetresAlongZ();
        !name.empty() && !image.irregularity.empty())
      throw std::runtime_error(Text("--", name, " is in millimetres along z, but the input has ",
                                    image.irregularity, "; give voxels, or leave z alone as in 1.5,1.5,0mm"));
}

Plan Recipe::MakePlan(Planning planning, ImageHeader image, int64_t channel, vox_type output_type,
                      std::vector<std::array<int64_t, 3>> &step_starts) const {
  std::vector<Plan> plans;
  std::vector<const vox_plan *> in_order;
  step_starts.clear();
  for (const Step &step : steps_) {
    step_starts.push_back(image.first_voxel);
    const auto make = [&] {
      if (&step == &steps_.back())
        return step.MakePlan(planning, image, channel, output_type);
      Plan plan = step.MakePlan(planning, image, channel, VOX_TYPE_DEFAULT);
      if (const vox_type type = InfoOf(plan).output_type; !RangeHolds(type, step.OutsideNumber().value_or(0)))
        throw UsageError(Text("--outside is ", step.arguments.AsTyped("outside"), ", which its result, of ",
                              vox_type_name(type), ", does not hold; give it to the last step"));
      return plan;
    };
    if (steps_.size() == 1)
      return make();
    plans.push_back(Explained(Text("step ", plans.size() + 1, ", ", step.operation.name), make));
    in_order.push_back(plans.back().get());
    const vox_plan_info info = InfoOf(plans.back());
    const std::optional<Padding> padding = PaddingAfter(step, image.padding);
    planning.lost_track |= planning.purpose == Purpose::Tracing && image.padding && !padding;
    image = image.Region(info.output_origin, info.output_extent);
    image.type = info.output_type;
    image.padding = padding;
  }
  return ChainPlans(in_order);
}

Plans Recipe::MakePlans(const Planning &planning, const ImageHeader &image, vox_type output_type) const {
  int64_t count = 1;
  for (const Operand *operand : Operands())
    count = std::max(count, operand->ChannelsFor(image));
  Plans plans;
  const auto make_all = [&](vox_type type) {
    std::vector<Plan> all;
    for (int64_t channel = 0; channel < count; ++channel) {
      const auto plan = [&] { return MakePlan(planning, image, channel, type, plans.step_starts); };
      all.push_back(count == 1 ? plan() : Explained(Text("channel ", channel), plan));
    }
    return all;
  };
  plans.typed = make_all(output_type);
  const vox_type type = InfoOf(plans.Of(0)).output_type;
  if (const double outside = steps_.back().OutsideNumber().value_or(0);
      !std::isnan(outside) && !RangeHolds(type, outside))
    plans.exact = make_all(VOX_FLOAT64);
  else if (output_type != VOX_TYPE_DEFAULT && !(StaysInRange() && RangeHolds(type, image.type)))
    plans.exact = make_all(VOX_TYPE_DEFAULT);
  if (!plans.exact.empty() && RangeHolds(type, InfoOf(plans.exact.front()).output_type))
    plans.exact.clear();
  if (PeakCount() > 0 && !IsFloat(type))
    throw UsageError("--peaks needs --output-type float32 or float64");
  return plans;
}

void Recipe::CheckMasksFit(const ImageHeader &input, const Plans &plans) const {
  auto start = plans.step_starts.begin();
  for (const Step &step : steps_) {
    const auto &[x, y, z] = *start++;
    const ImageHeader entering = input.Region({x, y, z}, {input.Size(0), input.Size(1), input.Size(2)});
    for (const Operand &mask : step.operands)
      if (const char *under = mask.parameter.lies_on)
        mask.CheckLiesOn(step.Find(under) != nullptr ? step.Find(under)->Header() : entering);
  }
}

} // namespace voxfilt
