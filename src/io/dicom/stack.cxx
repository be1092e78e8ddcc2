#include "stack.h"

#include "file.h"
#include "io/common/errors.h"

#include <algorithm>
#include <iomanip>

namespace voxfilt::dicom {
namespace {

// How far a slice may lie from its place on the grid, in voxels. Headers round their positions.
constexpr double position_tolerance = 0.05;
// Likewise in time, in intervals. Some clocks count whole seconds.
constexpr double time_tolerance = 0.5;

double PixelsAcross(const Grid &grid, const Vector &shift) {
  return std::hypot(shift.Dot(grid.x) / grid.spacing[0], shift.Dot(grid.y) / grid.spacing[1]);
}

std::string Rounded(double value) { return Text(std::setprecision(3), value); }

std::string DescribeSteps(const Stack &stack) {
  const Vector normal = stack.planes.front().grid.Normal();
  std::vector<double> steps;
  for (size_t index = 1; index < stack.slices; ++index)
    steps.push_back((stack.planes[index].position - stack.planes[index - 1].position).Dot(normal));
  const auto [shortest, longest] = std::minmax_element(steps.begin(), steps.end());
  const double unit = *shortest;
  const bool gaps = *longest > 1.5 * unit && std::all_of(steps.begin(), steps.end(), [&](double step) {
    return std::abs(std::remainder(step, unit)) < position_tolerance * unit;
  });
  const std::string &name = stack.planes[static_cast<size_t>(longest - steps.begin())].file->name;
  if (gaps)
    return Text("a gap between slices (", Rounded(*longest), " mm instead of ", Rounded(unit),
                name.empty() ? "" : ", after " + Quoted(name), ")");
  return Text("uneven steps between slices (", Rounded(unit), " to ", Rounded(*longest), " mm)");
}

void FitSteps(Stack &stack) {
  const Plane &first = stack.planes.front();
  const Vector normal = first.grid.Normal();
  if (stack.slices == 1) {
    stack.step = normal * (first.thickness > 0 ? first.thickness : 1);
    return;
  }
  const Vector span = stack.planes[stack.slices - 1].position - first.position;
  const double depth = span.Dot(normal), slant = (span - normal * depth).Length() / depth;
  if (PixelsAcross(first.grid, span) > position_tolerance && slant > cosine_rounding)
    stack.tilt = std::atan(slant) * 45 / std::atan(1.0);
  stack.step = (stack.tilt > 0 ? span : normal * depth) * (1 / static_cast<double>(stack.slices - 1));

  bool uneven = false, crooked = false;
  for (size_t index = 0; index < stack.planes.size(); ++index) {
    const Vector shift = stack.planes[index].position - first.position;
    const Vector miss = shift - stack.step * static_cast<double>(index % stack.slices);
    stack.deviation = std::max(stack.deviation, miss.Length());
    uneven |= std::abs(miss.Dot(normal)) > position_tolerance * stack.step.Dot(normal);
    crooked |= PixelsAcross(first.grid, shift - span * (shift.Dot(normal) / depth)) > position_tolerance;
  }
  std::vector<std::string> causes;
  if (uneven)
    causes.push_back(DescribeSteps(stack));
  if (crooked)
    causes.emplace_back("slices that are shifted sideways against each other");
  else if (uneven && stack.tilt > 0)
    causes.push_back("a gantry tilt of " + Rounded(stack.tilt) + " degrees");
  stack.irregularity = Join(causes, " and ");
}

void FitTimes(const Planes &times, Stack &stack) {
  if (times.size() < 2)
    return;
  for (const auto timer : {&Moment::elapsed, &Moment::delay, &Moment::clock}) {
    const auto since_first = [&](size_t index) {
      return times[index].moment.*timer - times[0].moment.*timer;
    };
    const double mean = since_first(times.size() - 1) / static_cast<double>(times.size() - 1);
    if (mean <= 0)
      continue;
    stack.interval = std::round(mean * 1e5) / 1e5;
    for (size_t index = 1; index < times.size(); ++index)
      stack.uneven_times |= std::abs(since_first(index) / mean - static_cast<double>(index)) > time_tolerance;
    return;
  }
  stack.interval = std::max(times.front().repetition_time, 0.0);
}

// Philips may number the diffusion images of each position in another order.
void MatchDiffusion(std::vector<Planes> &positions) {
  const Planes &model = positions.front();
  for (Planes &times : positions)
    for (auto time = times.begin(); time != times.end(); ++time) {
      const std::string &wanted = model[static_cast<size_t>(time - times.begin())].diffusion;
      const auto match =
          std::find_if(time, times.end(), [&](const Plane &plane) { return plane.diffusion == wanted; });
      if (match != times.end())
        std::rotate(time, match, match + 1);
    }
}

std::string NameOf(const Plane &plane) { return Quoted(plane.file->path.filename()); }

std::string BothNames(const Planes &times, size_t second) {
  return NameOf(times[second - 1]) + " and " + NameOf(times[second]);
}

std::string FindFault(const std::vector<Planes> &positions) {
  const auto [fewest, most] =
      std::minmax_element(positions.begin(), positions.end(),
                          [](const Planes &a, const Planes &b) { return a.size() < b.size(); });
  if (fewest->size() != most->size())
    return Text("it repeats positions unevenly, with ", most->size(), " images at that of ",
                BothNames(*most, 1), " but ", fewest->size(), " at that of ", NameOf(fewest->front()),
                "; restore the files of an incomplete time point, or remove those that are too many");
  const Planes &model = positions.front();
  const bool numbered = model.front().moment.time_point != model.back().moment.time_point;
  for (const Planes &times : positions)
    for (size_t index = 0; index < times.size(); ++index) {
      const Plane &plane = times[index];
      if (numbered && plane.moment.time_point != model[index].moment.time_point)
        return "its time points are incomplete, at the position of " + NameOf(plane) +
               "; restore the missing files";
      if (index > 0 && plane.grid.states_place && !SamePosition(times[index - 1], plane))
        return BothNames(times, index) +
               " lie in one plane, but are shifted sideways; read each file by itself";
      if (index > 0 && positions.size() > 1 && !(times[index - 1].moment < plane.moment))
        return BothNames(times, index) +
               " repeat a position, and nothing tells which comes first; remove one of them";
    }
  return "";
}

bool SameLevel(const Plane &a, const Plane &b) {
  const double pixel = std::min(a.grid.spacing[0], a.grid.spacing[1]);
  return std::abs((a.position - b.position).Dot(a.grid.Normal())) <= 0.02 * std::min(pixel, 1.0);
}

} // namespace

const char *Mismatch(const Plane &first, const Plane &second) {
  const Grid &a = first.grid, &b = second.grid;
  constexpr double spacing_rounding = 2e-4;
  if (a.states_place != b.states_place)
    return "images with and without a position";
  if ((a.x - b.x).Length() > cosine_rounding || (a.y - b.y).Length() > cosine_rounding)
    return "mixed orientations";
  if (a.columns != b.columns || a.rows != b.rows)
    return "mixed sizes";
  if (std::abs(a.spacing[0] / b.spacing[0] - 1) > spacing_rounding ||
      std::abs(a.spacing[1] / b.spacing[1] - 1) > spacing_rounding)
    return "mixed pixel spacings";
  if (a.channels != b.channels || first.file->inverted != second.file->inverted)
    return "mixed colour models";
  return nullptr;
}

std::vector<Planes> SplitByGrid(Planes planes) {
  std::vector<Planes> groups;
  for (Plane &plane : planes) {
    const auto group = std::find_if(groups.begin(), groups.end(), [&](const Planes &other) {
      return Mismatch(other.front(), plane) == nullptr;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(std::move(plane));
  }
  return groups;
}

bool SamePosition(const Plane &a, const Plane &b) {
  return SameLevel(a, b) && PixelsAcross(a.grid, a.position - b.position) <= position_tolerance;
}

std::vector<Planes> ByPosition(Planes planes) {
  const Vector normal = planes.front().grid.Normal();
  std::stable_sort(planes.begin(), planes.end(), [&](const Plane &a, const Plane &b) {
    return a.position.Dot(normal) < b.position.Dot(normal);
  });
  std::vector<Planes> positions;
  for (Plane &plane : planes) {
    if (positions.empty() || !SameLevel(positions.back().front(), plane))
      positions.emplace_back();
    positions.back().push_back(std::move(plane));
  }
  for (Planes &times : positions)
    std::stable_sort(times.begin(), times.end(),
                     [](const Plane &a, const Plane &b) { return a.moment < b.moment; });
  return positions;
}

Stack MakeStack(Planes planes) {
  Stack stack;
  std::vector<Planes> positions = ByPosition(planes);
  stack.slices = positions.size();
  stack.fault = FindFault(positions);
  if (!stack.fault.empty()) {
    stack.planes = std::move(planes);
    return stack;
  }
  MatchDiffusion(positions);
  FitTimes(positions.front(), stack);
  for (size_t volume = 0; volume < positions.front().size(); ++volume)
    for (Planes &times : positions)
      stack.planes.push_back(std::move(times[volume]));
  FitSteps(stack);
  return stack;
}

} // namespace voxfilt::dicom
