#ifndef VOXFILT_APPS_PLAN_CACHE_H
#define VOXFILT_APPS_PLAN_CACHE_H

#include "route.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <tuple>

namespace voxfilt {

enum class Purpose : uint8_t {
  Complete,   // for voxels of which none is missing, which is quicker
  Incomplete, // for any voxels
  Tracing     // gives NaN where a missing voxel spoils a result. It takes padding as NaN, among floats
};

struct Plans {
  // One for every channel, or one for each.
  std::vector<Route> typed;
  // The same with a wider output type, which shows what saturates. Empty if nothing can.
  std::vector<Route> exact;
  // The index of each step's first input voxel in the image.
  std::vector<std::array<int64_t, 3>> step_starts;

  const Route &RouteOf(int64_t channel) const { return typed[static_cast<size_t>(channel) % typed.size()]; }
  const Plan &Of(int64_t channel) const { return RouteOf(channel).plan; }
};

// The plans for the last few kinds of input. A plan keeps its kernel's spectrum, so a second image costs
// less.
class PlanCache {
public:
  explicit PlanCache(bool spacing_matters) : spacing_matters_(spacing_matters) {}

  struct Found {
    std::shared_ptr<const Plans> plans;
    bool reused;
  };

  // Other threads wait while `make` runs, since they are likely to need the same plans.
  template <typename Make>
  Found Find(const ImageHeader &image, vox_type output_type, Purpose purpose, Make make) {
    Key key{
        image.type,    output_type, purpose, image.padding, image.has_padding_map, image.FilteredChannels(),
        image.Sizes(), {}};
    if (spacing_matters_)
      for (const Axis &axis : image.axes)
        std::get<std::vector<double>>(key).push_back(axis.spacing);
    const std::lock_guard lock(mutex_);
    const auto entry = std::find_if(entries_.begin(), entries_.end(),
                                    [&](const Entry &known) { return known.first == key; });
    const bool reused = entry != entries_.end();
    if (reused)
      entries_.splice(entries_.begin(), entries_, entry);
    else
      entries_.emplace_front(key, std::make_shared<const Plans>(make()));
    if (entries_.size() > most_entries)
      entries_.pop_back();
    return {entries_.front().second, reused};
  }

private:
  using Key = std::tuple<vox_type, vox_type, Purpose, std::optional<Padding>, bool, int64_t,
                         std::vector<int64_t>, std::vector<double>>;
  using Entry = std::pair<Key, std::shared_ptr<const Plans>>;
  static constexpr size_t most_entries = 4;

  const bool spacing_matters_;
  std::mutex mutex_;
  // The last used comes first.
  std::list<Entry> entries_;
};

} // namespace voxfilt

#endif
