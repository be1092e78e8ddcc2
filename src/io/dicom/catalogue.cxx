#include "catalogue.h"

#include "io/common/errors.h"
#include "io/text/text_numbers.h"

#include <algorithm>
#include <iomanip>
#include <map>
#include <set>
#include <utility>

namespace voxfilt::dicom {
namespace {

// Parts are put in order by the number, and then as their files and frames are.
using Label = std::pair<double, std::string> (*)(const Plane &);

std::vector<Part> SplitByLabel(const Part &whole, Label label) {
  std::map<std::string, Planes> groups;
  for (const Plane &plane : whole.stack.planes)
    groups[label(plane).second].push_back(plane);
  std::vector<Part> parts;
  parts.reserve(groups.size());
  for (auto &[text, planes] : groups)
    parts.push_back(
        {"", whole.label + (whole.label.empty() ? "" : ", ") + text, MakeStack(std::move(planes))});
  const auto key = [label](const Part &part) {
    const Plane &plane = part.stack.planes.front();
    return std::tuple(label(plane).first, plane.moment.instance, plane.frame);
  };
  std::stable_sort(parts.begin(), parts.end(), [&](const Part &a, const Part &b) { return key(a) < key(b); });
  return parts;
}

// A label that only changes from slice to slice, as a CT's image type may, sets no volumes apart.
std::vector<Part> SplitContrasts(Part whole, Label label) {
  if (whole.stack.planes.size() > whole.stack.slices)
    for (const Planes &times : ByPosition(whole.stack.planes))
      for (const Plane &plane : times)
        if (label(plane).second != label(times.front()).second)
          return SplitByLabel(whole, label);
  return {std::move(whole)};
}

// Scans of one series may overlap, or cover different lengths.
std::vector<Part> SplitScans(Part whole, Label label) {
  if (whole.stack.fault.empty() && whole.stack.irregularity.empty())
    return {std::move(whole)};
  std::vector<Part> parts = SplitByLabel(whole, label);
  const Vector normal = whole.stack.planes.front().grid.Normal();
  std::vector<std::pair<double, double>> ranges;
  for (const Part &part : parts) {
    if (!part.stack.fault.empty())
      return {std::move(whole)};
    ranges.emplace_back(part.stack.planes.front().position.Dot(normal),
                        part.stack.planes.back().position.Dot(normal));
  }
  std::sort(ranges.begin(), ranges.end());
  const bool overlap = std::adjacent_find(ranges.begin(), ranges.end(), [](const auto &a, const auto &b) {
                         return b.first < a.second;
                       }) != ranges.end();
  const bool repeated = whole.stack.fault.empty() && whole.stack.Volumes() > 1;
  if (!whole.stack.fault.empty() || (overlap && !repeated))
    return parts;
  return {std::move(whole)};
}

std::vector<Part> SplitIntoParts(Planes planes) {
  using Split = std::vector<Part> (*)(Part, Label);
  const std::pair<Split, Label> steps[] = {
      {SplitContrasts, [](const Plane &plane) { return std::pair(0.0, plane.image_type); }},
      {SplitContrasts,
       [](const Plane &plane) { return std::pair(plane.echo_time, Text("TE ", plane.echo_time, " ms")); }},
      {SplitScans, [](const Plane &plane) { return std::pair(0.0, "stack " + plane.stack); }},
      {SplitScans, [](const Plane &plane) {
         return std::pair(plane.moment.acquisition, Text("acquisition ", plane.moment.acquisition));
       }}};
  std::vector<Part> parts;
  for (Planes &group : SplitByGrid(std::move(planes)))
    parts.push_back({"", "", MakeStack(std::move(group))});
  for (const auto &[split, label] : steps)
    for (Part &whole : std::exchange(parts, {}))
      for (Part &part : split(std::move(whole), label))
        parts.push_back(std::move(part));
  return parts;
}

std::string Division(const std::vector<Part> &parts) {
  for (const Part &part : parts)
    if (const char *const mismatch = Mismatch(parts.front().stack.planes.front(), part.stack.planes.front()))
      return mismatch;
  for (size_t index = 1; index < parts.size(); ++index) {
    const Stack &first = parts.front().stack, &other = parts[index].stack;
    if (!first.fault.empty() || !other.fault.empty() || other.slices != first.slices ||
        !std::equal(first.planes.data(), first.planes.data() + first.slices, other.planes.data(),
                    SamePosition))
      return "volumes with different slices, as when files are missing";
  }
  return "";
}

std::string Orientation(const Grid &grid) {
  if (!grid.states_place)
    return "";
  const Vector normal = grid.Normal();
  constexpr const char *names[] = {"sagittal", "coronal", "axial"};
  const auto *const steepest = std::max_element(normal.begin(), normal.end(),
                                                [](double a, double b) { return std::abs(a) < std::abs(b); });
  return std::abs(*steepest) < 0.8 ? "oblique" : names[steepest - normal.begin()];
}

// The size, the orientation and what is amiss.
std::array<std::string, 3> Summary(const Stack &stack, size_t volumes) {
  const Grid &grid = stack.planes.front().grid;
  return {Text(grid.columns, " x ", grid.rows, " x ", stack.slices, volumes > 1 ? Text(" x ", volumes) : ""),
          Orientation(grid),
          stack.fault.empty() ? stack.irregularity : stack.fault.substr(0, stack.fault.find(';'))};
}

std::string Joined(std::vector<std::string> texts) {
  texts.erase(std::remove(texts.begin(), texts.end(), ""), texts.end());
  return Join(texts, "  ");
}

// The closest first.
enum class Match : uint8_t { Identity, Name, Words, None };

Match MatchOf(const File &file, const std::string &choice) {
  if (choice.empty() || choice == file.series_number || choice == file.series_uid)
    return Match::Identity;
  const std::string wanted = Lowered(choice), description = Lowered(file.description);
  const std::string modality = wanted == "pet" ? "pt" : wanted == "mri" ? "mr" : wanted;
  if (modality == Lowered(file.modality) || wanted == description)
    return Match::Name;
  // A number that no series has must not pick "3D T1".
  const bool number = choice.find_first_not_of("0123456789.") == std::string::npos;
  return !number && description.find(wanted) != std::string::npos ? Match::Words : Match::None;
}

} // namespace

std::vector<Series> SortIntoSeries(std::vector<Header> images) {
  std::map<std::string, std::pair<Series, Planes>> by_uid;
  for (Header &image : images) {
    const File &file = *image.file;
    auto &[series, planes] = by_uid[file.SeriesKey()];
    if (!series.first_file)
      series.first_file = image.file;
    if (series.fault.empty())
      series.fault = file.fault;
    std::move(image.planes.begin(), image.planes.end(), std::back_inserter(planes));
  }
  std::vector<Series> all;
  for (auto &[uid, found] : by_uid) {
    Series &series = all.emplace_back(std::move(found.first));
    series.parts = SplitIntoParts(std::move(found.second));
    series.division = Division(series.parts);
  }
  std::stable_sort(all.begin(), all.end(), [](const Series &a, const Series &b) {
    return ReadNumber(a.first_file->series_number) < ReadNumber(b.first_file->series_number);
  });
  // Series of different studies may share a number, so their parts are counted together.
  std::map<std::string, size_t> counts;
  for (Series &series : all)
    for (Part &part : series.parts)
      part.name = Text(series.first_file->series_number, ".", ++counts[series.first_file->series_number]);
  return all;
}

std::vector<Series> Pick(std::vector<Series> all, const std::string &choice) {
  Match closest = Match::Words;
  for (const Series &series : all)
    closest = std::min(closest, MatchOf(*series.first_file, choice));
  std::vector<Series> picked;
  for (Series &series : all) {
    const auto part = std::find_if(series.parts.begin(), series.parts.end(),
                                   [&](const Part &other) { return other.name == choice; });
    if (part != series.parts.end())
      return {{series.first_file, series.fault, {std::move(*part)}, ""}};
    if (MatchOf(*series.first_file, choice) == closest)
      picked.push_back(std::move(series));
  }
  return picked;
}

std::vector<std::string> ListSeries(const std::vector<Series> &all) {
  std::multiset<std::string> numbers;
  for (const Series &series : all)
    numbers.insert(series.first_file->series_number);
  std::vector<std::array<std::string, 3>> rows;
  for (const Series &series : all) {
    const File &file = *series.first_file;
    size_t volumes = 0;
    for (const Part &part : series.parts)
      volumes += part.stack.Volumes();
    auto [size, orientation, remark] = series.parts.empty() || !series.division.empty()
                                           ? std::array<std::string, 3>{"", "", series.division}
                                           : Summary(series.parts.front().stack, volumes);
    const bool shared = numbers.count(file.series_number) > 1 && series.parts.size() == 1;
    rows.push_back(
        {shared ? series.parts.front().name : file.series_number, size,
         Joined({file.modality, orientation, file.description.empty() ? "" : '"' + file.description + '"',
                 file.series_uid, series.fault.empty() ? remark : series.fault})});
    if (series.parts.size() > 1)
      for (const Part &part : series.parts) {
        const auto summary = Summary(part.stack, part.stack.Volumes());
        const std::string &name = part.stack.planes.front().file->name;
        rows.push_back(
            {part.name, summary[0],
             Joined({summary[1], part.label, name.empty() ? "" : "from " + Quoted(name), summary[2]})});
      }
  }
  size_t widths[2] = {};
  for (const auto &row : rows)
    for (size_t column = 0; column < 2; ++column)
      widths[column] = std::max(widths[column], row[column].size() + 2);
  std::vector<std::string> lines;
  lines.reserve(rows.size());
  for (const auto &row : rows)
    lines.push_back(Text(std::left, std::setw(static_cast<int>(widths[0])), row[0],
                         std::setw(static_cast<int>(widths[1])), row[1], row[2]));
  return lines;
}

} // namespace voxfilt::dicom
