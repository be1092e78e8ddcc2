#include "workload_names.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <regex>
#include <set>

namespace voxfilt {
namespace {

// Those with the same image are neighbours, so that it is made once.
constexpr std::array standard_workloads = {"stats-900-f32-r2",
                                           "stats-ct-i16-r2",
                                           "stats-ct-i16-r15",
                                           "gauss-slab-s2",
                                           "gauss-slab-s2-x",
                                           "gauss-slab-s2-z",
                                           "gauss-512-s1",
                                           "gauss-512-s2",
                                           "gauss-512-s2-x",
                                           "gauss-512-s2-z",
                                           "gauss-512-s8",
                                           "median-xray-u16-k3",
                                           "median-xray-u16-k5",
                                           "median-xray-u16-k7",
                                           "median-xray-u16-k9",
                                           "median-4k-u16-k3",
                                           "median-4k-u16-k5",
                                           "median-4k-u16-k9",
                                           "median-4k-u16-k15",
                                           "median-4k-u16-k31",
                                           "median-ct-i16-k3",
                                           "median-ct-i16-k5",
                                           "median-ct-i16-k7",
                                           "median-ct-f32-k3",
                                           "conv-ct-k5",
                                           "conv-ct-k31",
                                           "ncc-ct-t32",
                                           "conv-4k-k7",
                                           "conv-4k-k15",
                                           "conv-4k-k63",
                                           "conv-4k-k255",
                                           "ncc-4k-t64",
                                           "track-2d-10k",
                                           "track-2d-10k-refined",
                                           "track-3d-1k",
                                           "chain-ct",
                                           "median-4k-u16-ball2",
                                           "median-4k-u16-ball8",
                                           "median-4k-u16-ball24",
                                           "rank-4k-u16-k9-p20",
                                           "median-ct-i16-ball1",
                                           "median-ct-i16-ball2",
                                           "rank-ct-i16-k5-p90",
                                           "max-ct-i16-k5",
                                           "max-ct-i16-k31",
                                           "max-ct-i16-ball5",
                                           "median-ct-i16-k3-masked",
                                           "dilate-ct-u8-ball3",
                                           "dilate-ct-u8-ball10",
                                           "gauss-ct-s2-masked",
                                           "mean-ct-r2-masked",
                                           "gradient-ct-s2",
                                           "laplace-ct-s2",
                                           "lncc-ct-r4",
                                           "ssim-ct-r3"};

constexpr double widest_median = 9999;

const char *const grammar =
    "stats|mean-SIZE[-TYPE]-rRADIUS|ballRADIUS[-AXES][-masked], gauss-SIZE[-TYPE]-sSIGMA[-AXES][-masked], "
    "gradient|laplace-SIZE[-TYPE]-sSIGMA[-AXES], lncc|ssim-SIZE[-TYPE]-rRADIUS[-AXES][-masked], "
    "median|max|dilate-SIZE[-TYPE]-kWIDTH|ballRADIUS[-AXES][-masked], "
    "rank-SIZE[-TYPE]-kWIDTH|ballRADIUS[-AXES]-pPERCENT[-masked], "
    "conv-SIZE[-TYPE]-kWIDTH[-AXES][-METHOD], ncc-SIZE[-TYPE]-tWIDTH[-AXES][-METHOD], chain-SIZE[-TYPE] or "
    "track-2d|3d-COUNT[-SIZE][-TYPE][-rRADIUS][-sSEARCH][-refined|-cpcorr], where SIZE is ct, slab, xray, "
    "4k, N (a cube), XxY or XxYxZ, TYPE is u8, u16, i16 or f32, WIDTH is K, KxK or KxKxK (odd for the median "
    "and its kin), "
    "AXES is any of xyz, METHOD is direct or fft, and COUNT is N or Nk";

const std::string numbers_pattern = R"([1-9]\d{0,5}(?:x[1-9]\d{0,5}){0,2})";
const std::string size_pattern = "(ct|slab|xray|4k|" + numbers_pattern + ")";
const std::string type_pattern = "(?:-(u8|u16|i16|f32))?";

vox_type ParseWorkloadType(const std::string &text) {
  static const std::map<std::string, vox_type> types = {
      {"", VOX_FLOAT32}, {"u8", VOX_UINT8}, {"u16", VOX_UINT16}, {"i16", VOX_INT16}, {"f32", VOX_FLOAT32}};
  return types.at(text);
}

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

std::shared_ptr<const Image> MakeKernel(const Workload &workload, const std::array<double, 3> &width) {
  if (width[0] * width[1] * width[2] > VOX_MAX_KERNEL_VOXELS)
    throw UsageError(
        Text(workload.name, ": the kernel is past the limit of ", VOX_MAX_KERNEL_VOXELS, " voxels"));
  const std::vector<int64_t> size(width.begin(), width.end());
  const bool ncc = workload.family == Family::Ncc;
  for (size_t axis = 0; axis < 3; ++axis)
    if (ncc && size[axis] > workload.image.Size(axis))
      throw UsageError(workload.name + ": the template is larger than the image");
  return std::make_shared<Image>(
      MakeNoise(ImageHeader::Plain(ncc ? workload.image.type : VOX_FLOAT32, size), 1, 1));
}

std::optional<AnyWorkload> ParseFilterWorkload(const std::string &name) {
  static const std::regex pattern(
      "(stats|mean|gauss|median|rank|max|dilate|conv|ncc|gradient|laplace|lncc|ssim)-" + size_pattern +
      type_pattern + R"(-((?:r|ball)\d{1,4}|s\d{1,3}(?:\.\d{1,6})?|[kt])" + numbers_pattern +
      R"()(?:-([xyz]{1,3}))?(?:-(direct|fft))?(?:-p(100|\d\d?))?(-masked)?)");
  static const std::map<std::string, std::pair<Family, char>> families = {
      {"stats", {Family::Statistics, 'r'}}, {"mean", {Family::Mean, 'r'}},
      {"gauss", {Family::Gaussian, 's'}},   {"median", {Family::Rank, 'k'}},
      {"rank", {Family::Rank, 'k'}},        {"max", {Family::Rank, 'k'}},
      {"dilate", {Family::Rank, 'k'}},      {"conv", {Family::Convolution, 'k'}},
      {"ncc", {Family::Ncc, 't'}},          {"gradient", {Family::Gradient, 's'}},
      {"laplace", {Family::Laplace, 's'}},  {"lncc", {Family::LocalNcc, 'r'}},
      {"ssim", {Family::Ssim, 'r'}}};
  std::smatch part;
  if (!std::regex_match(name, part, pattern))
    return std::nullopt;
  const auto [family, length_letter] = families.at(part[1]);
  const bool has_kernel = family == Family::Convolution || family == Family::Ncc,
             is_ball = part.str(4).front() == 'b';
  const bool takes_ball = family == Family::Statistics || family == Family::Mean || family == Family::Rank;
  if ((is_ball ? !takes_ball : part.str(4).front() != length_letter) || part[has_kernel ? 8 : 6].matched ||
      part[7].matched != (part[1] == "rank"))
    return std::nullopt;

  Workload workload{name, family, ImageHeader::Plain(ParseWorkloadType(part[3]), ParseSize(part[2]))};
  workload.has_blobs = part[1] == "dilate";
  workload.percent = part[7].matched ? std::stod(part[7]) : workload.has_blobs || part[1] == "max" ? 100 : 50;
  workload.window = is_ball ? VOX_WINDOW_BALL : VOX_WINDOW_BOX;
  workload.is_masked = part[8].matched;
  if (workload.is_masked && workload.IsDerivative())
    return std::nullopt;
  const bool by_width = family == Family::Rank && !is_ball;
  std::vector<double> lengths = SplitAtX(part.str(4).substr(is_ball ? 4 : 1));
  const std::string all_axes = workload.image.Size(2) > 1 ? "xyz" : "xy";
  lengths.resize(3, lengths.size() == 1 ? lengths[0] : 1);
  std::array<double, 3> width = {1, 1, 1};
  for (const char letter : part[5].matched ? part.str(5) : all_axes) {
    const auto axis = static_cast<size_t>(letter - 'x');
    if (by_width && (std::fmod(lengths[axis], 2) == 0 || lengths[axis] > widest_median))
      return std::nullopt;
    (has_kernel ? width : workload.length).at(axis) = by_width ? (lengths[axis] - 1) / 2 : lengths[axis];
  }
  if (has_kernel)
    workload.kernel = MakeKernel(workload, width);
  if (part[6].matched)
    workload.method = part[6] == "fft" ? VOX_METHOD_FFT : VOX_METHOD_DIRECT;
  return workload;
}

std::optional<AnyWorkload> ParseChainWorkload(const std::string &name) {
  static const std::regex pattern("chain-" + size_pattern + type_pattern);
  std::smatch part;
  if (!std::regex_match(name, part, pattern))
    return std::nullopt;
  const ImageHeader image =
      ImageHeader::Plain(part[2].matched ? ParseWorkloadType(part[2]) : VOX_INT16, ParseSize(part[1]));
  return Workload{name, Family::Chain, image, {1, 1, image.Size(2) > 1 ? 1.0 : 0.0}};
}

std::optional<AnyWorkload> ParseTrackingWorkload(const std::string &name) {
  static const std::regex pattern(R"(track-([23])d-([1-9]\d{0,7})(k)?(?:-)" + size_pattern + ")?" +
                                  type_pattern +
                                  R"((?:-r([1-9]\d{0,3}))?(?:-s([1-9]\d{0,3}))?(?:-(refined|cpcorr))?)");
  std::smatch part;
  if (!std::regex_match(name, part, pattern))
    return std::nullopt;
  const size_t axes = std::stoul(part[1]);
  const std::vector<int64_t> size = ParseSize(part[4].matched ? part.str(4)
                                              : axes == 2     ? "2048x2048"
                                                              : "256");
  if ((size[2] > 1) != (axes == 3))
    throw UsageError(Text(name, ": the size ", Join(size, "x"), " is not ", axes, "D"));

  auto params = VOX_INIT(vox_track_params);
  params.images_persist = 1;
  params.method = part[8] == "refined" ? VOX_TRACK_REFINED : VOX_TRACK_QUADRATIC;
  if (part[8] == "cpcorr") {
    if (part[7].matched)
      throw UsageError(name + ": cpcorr has no search but its radius");
    params.method = VOX_TRACK_CPCORR;
    params.round_step = 0.001;
  }
  std::fill_n(params.radius.along, axes, part[6].matched ? std::stod(part[6]) : axes == 2 ? 15 : 10);
  if (part[7].matched)
    std::fill_n(params.search.along, axes, std::stod(part[7]));
  return TrackingWorkload(name, ImageHeader::Plain(ParseWorkloadType(part[5]), size), params,
                          std::stoll(part[2]) * (part[3].matched ? 1000 : 1));
}

} // namespace

std::vector<AnyWorkload> SelectWorkloads(const std::vector<std::string> &names) {
  std::vector<AnyWorkload> selected;
  std::set<std::string> seen;
  const auto select = [&](const std::string &name) {
    std::optional<AnyWorkload> workload = ParseFilterWorkload(name);
    if (!workload)
      workload = ParseTrackingWorkload(name);
    if (!workload)
      workload = ParseChainWorkload(name);
    if (workload && seen.insert(name).second)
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

} // namespace voxfilt
