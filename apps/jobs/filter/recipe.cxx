#include "recipe.h"

#include "saturation.h"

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
  return quantity == VOX_QUANTITY_PICKED ? Change::Picked
         : KeepsUnits(quantity)          ? Change::Blended
                                         : Change::NewQuantity;
}

bool Recipe::StaysInRange() const {
  return std::all_of(steps_.begin(), steps_.end(), [](const Step &step) {
    const std::vector<vox_result> &results = step.operation.results;
    return step.arguments.Number("value") == 0 &&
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

void Recipe::CheckLengthsFit(const ImageHeader &image) const {
  for (const Step &step : steps_)
    if (const std::string name = step.arguments.MillimetresAlongZ();
        !name.empty() && !image.irregularity.empty())
      throw std::runtime_error(Text("--", name, " is in millimetres along z, but the input has ",
                                    image.irregularity, "; give voxels, or leave z alone as in 1.5,1.5,0mm"));
}

Plan Recipe::MakePlan(vox_context *context, ImageHeader image, int64_t channel, vox_type output_type,
                      bool spares_memory, std::vector<std::array<int64_t, 3>> &step_starts) const {
  std::vector<Plan> plans;
  std::vector<const vox_plan *> in_order;
  step_starts.clear();
  for (const Step &step : steps_) {
    step_starts.push_back(image.first_voxel);
    const auto make = [&] {
      return step.MakePlan(context, image, channel, &step == &steps_.back() ? output_type : VOX_TYPE_DEFAULT,
                           spares_memory);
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

Plans Recipe::MakePlans(vox_context *context, const ImageHeader &image, vox_type output_type,
                        bool spares_memory) const {
  int64_t count = 1;
  for (const Operand *operand : Operands())
    count = std::max(count, operand->ChannelsFor(image));
  Plans plans;
  const auto make = [&](int64_t channel, vox_type type) {
    const auto plan = [&] {
      return MakePlan(context, image, channel, type, spares_memory, plans.step_starts);
    };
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
