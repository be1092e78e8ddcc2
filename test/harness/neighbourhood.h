// Filters whose windows may be round, and may leave voxels out.
#ifndef VOXFILT_TEST_NEIGHBOURHOOD_H
#define VOXFILT_TEST_NEIGHBOURHOOD_H

#include "filter.h"

struct Window {
  Index radius = {};
  vox_window_form form = VOX_WINDOW_BOX;
  std::optional<Image> footprint = {};
};

inline Window Ball(Index radius) { return {radius, VOX_WINDOW_BALL}; }
inline Window Footprint(const Image &image) { return {{}, VOX_WINDOW_BOX, image}; }

// The plan is told only the mask's type, so a run must be given the mask too.
struct Counting {
  std::optional<Image> mask = {};
  vox_counting rules = {};
};

// `params` has the filter and what only it reads.
Filter Rank(vox_rank_params params, const Window &window, Edge edge = {}, const Counting &counting = {});
Filter Rank(vox_rank_filter filter, const Window &window, Edge edge = {}, const Counting &counting = {});
Filter Percentile(double percent, const Window &window, Edge edge = {}, const Counting &counting = {});
Filter StatsOf(decltype(&vox_plan_stats) planner, const Window &window, Edge edge = {},
               const Counting &counting = {}, vox_std_form form = VOX_STD_SAMPLE);
Filter GaussianOf(std::array<double, 3> sigma, Edge edge, const Counting &counting);

#endif
