#ifndef VOXFILT_APPS_CHANNEL_FILTER_H
#define VOXFILT_APPS_CHANNEL_FILTER_H

#include "inner_mean.h"
#include "io/common/workers.h"
#include "recipe.h"
#include "volumes.h"

namespace voxfilt {

// Runs the plans on every channel and time point, in as few batches as may be, and gathers what there is to
// tell of them all.
class ChannelFilter {
public:
  // It is asked for each kind of plans once the voxels call for them.
  using PlanSource = std::function<std::shared_ptr<const Plans>(Purpose)>;

  // The map of the padding, if the input has one, is whole and outlives this.
  ChannelFilter(const Recipe &recipe, const ImageHeader &input, const std::optional<Image> &padding_map,
                PlanSource source);

  // Alpha is copied, so that the picture stays as visible as it was. Every call gets the count of all calls,
  // so that all take one back end.
  void Run(const std::vector<Volumes> &inputs, const std::vector<Volumes> &outputs, int64_t calls,
           const Workers &workers);

  int64_t RunCount() const { return runs_; }
  // The last run's, with the warnings of all.
  const vox_report &Report() const { return report_; }
  // Whether any run had missing voxels to leave out.
  bool Omitted() const { return plans_.count(Purpose::Incomplete) != 0; }
  // Whether every voxel of every run was missing.
  bool LackedAll() const { return lacked_all_; }
  int64_t Saturated(size_t output) const { return saturated_[output]; }
  // The values that missing voxels spoiled, which no step could leave out.
  int64_t Spoiled() const { return spoiled_; }
  // If the recipe averages.
  double Mean() const { return mean_.Value(); }
  // Of the recipe's masks: those with no voxel above 0 in any run.
  std::vector<const Operand *> EmptyMasks() const;

private:
  const Plans &PlansFor(Purpose purpose);
  PaddingPlaces PlacesIn(const Volumes &image, int64_t time, int64_t channel) const;
  void Filter(const Plans &plans, const std::vector<Volumes> &inputs, const std::vector<Volumes> &outputs,
              int64_t calls, const Workers &workers);
  bool OthersMayLackVoxels(const std::vector<Volumes> &inputs, const Workers &workers) const;
  void AddToMean(const Plans &plans, bool omits, const std::vector<Volumes> &inputs, const Volumes &map);
  void CountFaults(const Plans &plans, bool spoils, const std::vector<Volumes> &inputs,
                   const std::vector<Volumes> &outputs, const Workers &workers);

  const Recipe &recipe_;
  bool has_alpha_, lacked_all_ = true;
  std::optional<Padding> padding_;
  std::optional<Volumes> padding_map_;
  PlanSource source_;
  std::map<Purpose, std::shared_ptr<const Plans>> plans_;
  int64_t runs_ = 0, spoiled_ = 0;
  vox_report report_ = VOX_INIT(vox_report);
  std::vector<int64_t> saturated_;
  InnerMean mean_;
  // The recipe's inputs. Each becomes null once it shows a voxel that counts, or that it is no mask.
  std::vector<const Operand *> masks_;
};

} // namespace voxfilt

#endif
