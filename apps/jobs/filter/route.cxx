#include "route.h"

#include "bands.h"
#include "jobs/progress.h"

namespace voxfilt {

void Route::Run(const std::vector<vox_view> &inputs, const PaddingPlaces &padding,
                const std::vector<vox_view> &outputs, int64_t runs_to_follow, const Workers &workers,
                vox_report &report) const {
  if (!marked)
    return RunPlan(plan, inputs, outputs, runs_to_follow, workers, report);
  const vox_view &image = inputs.front();
  const vox_plan_info first = InfoOf(marked), second = InfoOf(plan);
  std::vector<vox_view> first_inputs(inputs.begin(), inputs.begin() + first.input_count),
      second_inputs(inputs.begin() + first.input_count - 1, inputs.end()), between(outputs.size());
  BandRoom marked_room;
  std::vector<BandRoom> rooms(outputs.size());
  const size_t axis = BandAxis(outputs.front().box);
  const auto run_band = [&](const vox_box &band, const Workers &part) {
    const vox_box middle = InputBox(plan, band);
    first_inputs.front() = marked_room.For(FloatThatHolds(image.type), InputBox(marked, middle), image);
    CopyWithPaddingAsNan(image, padding, first_inputs.front(), part.Part(0, 0.1));
    std::transform(rooms.begin(), rooms.end(), between.begin(),
                   [&](BandRoom &room) { return room.For(first.output_type, middle, image); });
    RunPlan(marked, first_inputs, between, runs_to_follow, part.Part(0.1, 0.8), report);
    vox_report later = report;
    for (size_t index = 0; index < outputs.size(); ++index) {
      const Workers own = part.Part(0.8, 1).Step(index, outputs.size());
      second_inputs.front() = between[index];
      if (keeps_padding)
        RestorePadding(image, padding, between[index], own.Part(0, 0.5));
      RunPlan(plan, second_inputs, {PartOf(outputs[index], band)}, runs_to_follow, own.Part(0.5, 1), later);
    }
    report.warnings = later.warnings;
  };
  ForEachBand(outputs.front().box, workers, run_band, first.radius[axis] + second.radius[axis]);
}

} // namespace voxfilt
