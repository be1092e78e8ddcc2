#include "workload.h"

#include "common/noise.h"
#include "parallel.h"

#include <algorithm>
#include <map>
#include <optional>
#include <regex>

namespace voxfilt {
namespace {

// Those with the same image are neighbours, so that it is made once.
constexpr std::array standard_workloads = {
    "stats-900-f32-r2",   "stats-ct-i16-r2",    "stats-ct-i16-r15",   "gauss-slab-s2",
    "gauss-slab-s2-x",    "gauss-slab-s2-z",    "gauss-512-s1",       "gauss-512-s2",
    "gauss-512-s2-x",     "gauss-512-s2-z",     "gauss-512-s8",       "median-xray-u16-k3",
    "median-xray-u16-k5", "median-xray-u16-k7", "median-xray-u16-k9", "median-4k-u16-k3",
    "median-4k-u16-k5",   "median-4k-u16-k9",   "median-4k-u16-k15",  "median-4k-u16-k31",
    "median-ct-i16-k3",   "median-ct-i16-k5",   "median-ct-i16-k7",   "median-ct-f32-k3"};

const char *const grammar =
    "stats-SIZE[-TYPE]-rRADIUS[-AXES], gauss-SIZE[-TYPE]-sSIGMA[-AXES] or median-SIZE[-TYPE]-kWIDTH[-AXES], "
    "where SIZE is ct, slab, xray, 4k, N (a cube), XxY or XxYxZ, TYPE is u8, u16, i16 or f32, WIDTH is an "
    "odd "
    "K, KxK or KxKxK, and AXES is any of xyz";

std::vector<double> SplitAtX(const std::string &text) {
  std::vector<double> numbers;
  std::istringstream list(text);
  for (std::string item; std::getline(list, item, 'x');)
    numbers.push_back(std::stod(item));
  return numbers;
}

std::vector<int64_t> ParseSize(const std::string &text) {
  static const std::map<std::string, std::vector<int64_t>> named = {
      {"ct", {512, 512, 256}}, {"slab", {768, 768, 32}}, {"xray", {1580, 1050, 1}}, {"4k", {4096, 4096, 1}}};
  if (named.count(text) != 0)
    return named.at(text);
  std::vector<double> size = SplitAtX(text);
  size.resize(3, size.size() == 1 ? size[0] : 1);
  return {size.begin(), size.end()};
}

std::optional<Workload> Parse(const std::string &name) {
  static const std::string odd = R"(\d{0,3}[13579])";
  static const std::regex pattern(
      R"((stats|gauss|median)-(ct|slab|xray|4k|[1-9]\d{0,5}(?:x[1-9]\d{0,5}){0,2}))"
      R"((?:-(u8|u16|i16|f32))?-(r\d{1,4}|s\d{1,3}(?:\.\d{1,6})?|k)" +
      odd + "(?:x" + odd + "){0,2})(?:-([xyz]{1,3}))?");
  static const std::map<std::string, std::pair<Family, char>> families = {
      {"stats", {Family::Statistics, 'r'}},
      {"gauss", {Family::Gaussian, 's'}},
      {"median", {Family::Median, 'k'}}};
  static const std::map<std::string, vox_type> types = {
      {"", VOX_FLOAT32}, {"u8", VOX_UINT8}, {"u16", VOX_UINT16}, {"i16", VOX_INT16}, {"f32", VOX_FLOAT32}};
  std::smatch part;
  if (!std::regex_match(name, part, pattern))
    return std::nullopt;
  const auto [family, length_letter] = families.at(part[1]);
  if (part.str(4).front() != length_letter)
    return std::nullopt;

  Workload workload{name, family, ImageHeader::Plain(types.at(part[3]), ParseSize(part[2]))};
  std::vector<double> lengths = SplitAtX(part.str(4).substr(1));
  const std::string all_axes = workload.image.Size(2) > 1 ? "xyz" : "xy";
  lengths.resize(3, lengths.size() == 1 ? lengths[0] : 1);
  for (const char letter : part[5].matched ? part.str(5) : all_axes) {
    const auto axis = static_cast<size_t>(letter - 'x');
    workload.length.at(axis) = family == Family::Median ? (lengths[axis] - 1) / 2 : lengths[axis];
  }
  return workload;
}

} // namespace

Plan Workload::MakePlan(vox_context *context) const {
  if (family == Family::Statistics)
    return voxfilt::MakePlan(vox_plan_stats, context, image.VolumeLayout(), OutputType(),
                             BoxParams<vox_stats_params>());
  if (family == Family::Median)
    return voxfilt::MakePlan(vox_plan_median, context, image.VolumeLayout(), OutputType(),
                             BoxParams<vox_median_params>());
  auto params = VOX_INIT(vox_gaussian_params);
  std::copy(length.begin(), length.end(), params.sigma.along);
  return voxfilt::MakePlan(vox_plan_gaussian, context, image.VolumeLayout(), OutputType(), params);
}

std::vector<Workload> SelectWorkloads(const std::vector<std::string> &names) {
  std::vector<Workload> selected;
  const auto select = [&](const std::string &name) {
    const std::optional<Workload> workload = Parse(name);
    const auto same = [&](const Workload &other) { return other.name == name; };
    if (workload && std::none_of(selected.begin(), selected.end(), same))
      selected.push_back(*workload);
    return workload.has_value();
  };
  for (const std::string &name : names.empty() ? std::vector<std::string>{""} : names) {
    if (select(name))
      continue;
    bool found = false;
    for (const std::string standard : standard_workloads)
      found |= standard.rfind(name, 0) == 0 && select(standard);
    if (!found)
      throw UsageError(Text("no workload starts with '", name, "'. The standard ones are ",
                            Join(standard_workloads, ", "), ". Others are named ", grammar));
  }
  return selected;
}

Image MakeNoise(const ImageHeader &header, int threads) {
  Image image(header);
  VisitType(header.type, [&](auto zero) {
    using Pixel = decltype(zero);
    auto *const values = static_cast<Pixel *>(image.Volume(0).data);
    InParallel(header.ValueCount(), threads, [values](size_t first, size_t end) {
      for (size_t index = first; index < end; ++index)
        values[index] = static_cast<Pixel>(NoiseAt(index) * (sizeof(Pixel) == 1 ? 0x1p-24 : 0x1p-20));
    });
  });
  return image;
}

} // namespace voxfilt
