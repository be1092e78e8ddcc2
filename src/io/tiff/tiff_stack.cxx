#include "tiff_stack.h"

#include "io/common/errors.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

namespace voxfilt {
namespace {

// From `before` to the first of `ends`, or "".
std::string TextAfter(const std::string &text, const std::string &before, const char *ends) {
  const size_t found = text.find(before);
  if (found == std::string::npos)
    return "";
  const size_t start = found + before.size();
  return text.substr(start, text.find_first_of(ends, start) - start);
}

// 0 unless it is positive and finite.
double PositiveNumber(const std::string &text) {
  double number = 0;
  std::istringstream(text) >> number;
  return number > 0 && number < 1e15 ? number : 0;
}

int64_t CountOrOne(const std::string &text) {
  return std::max<int64_t>(std::llround(PositiveNumber(text)), 1);
}

double LengthOfUnit(std::string unit) {
  // The micro sign as ImageJ escapes it, in UTF-8, in Latin-1 and in XML, and the Greek letter.
  for (const std::string micro : {"\\u00B5", "\xC2\xB5", "\xB5", "&#181;", "\xCE\xBC"})
    if (unit.rfind(micro, 0) == 0)
      unit.replace(0, micro.size(), "u");
  static const std::map<std::string, double> lengths = {{"nm", 1e-6},      {"um", 1e-3}, {"micron", 1e-3},
                                                        {"microns", 1e-3}, {"mm", 1},    {"cm", 10},
                                                        {"inch", 25.4},    {"m", 1e3},   {"meter", 1e3}};
  const auto found = lengths.find(unit);
  return found == lengths.end() ? 0 : found->second;
}

// The fastest first, each named C, Z or T.
using PageAxes = std::vector<std::pair<char, int64_t>>;

PageAxes ImagejAxes(const std::string &description, TiffOrigin &calibration) {
  const auto value = [&](const char *key) { return TextAfter(description, Text("\n", key, "="), "\r\n"); };
  calibration.unit = value("unit");
  calibration.slice_spacing = PositiveNumber(value("spacing"));
  if (const double unit = LengthOfUnit(calibration.unit); unit > 0 && !value("zunit").empty())
    calibration.slice_spacing *= LengthOfUnit(value("zunit")) / unit;
  if (const double unit = LengthOfUnit(calibration.unit), y_unit = LengthOfUnit(value("yunit"));
      unit * y_unit > 0)
    calibration.resolution[1] *= unit / y_unit;
  const std::string time_unit = value("tunit");
  calibration.frame_seconds = PositiveNumber(value("finterval")) * (time_unit == "ms"    ? 1e-3
                                                                    : time_unit == "min" ? 60
                                                                                         : 1);
  return {{'C', CountOrOne(value("channels"))},
          {'Z', CountOrOne(value("slices"))},
          {'T', CountOrOne(value("frames"))}};
}

PageAxes OmeAxes(const std::string &description, TiffOrigin &calibration, int64_t samples) {
  const std::string pixels = " " + TextAfter(description, "Pixels ", ">");
  const auto value = [&](const std::string &key) { return TextAfter(pixels, " " + key + "=\"", "\""); };
  const auto microns = [&](const std::string &key) {
    return PositiveNumber(value(key)) *
           (value(key + "Unit").empty() ? 1 : LengthOfUnit(value(key + "Unit")) * 1e3);
  };
  if (microns("PhysicalSizeX") > 0 && microns("PhysicalSizeY") > 0)
    calibration = {{1 / microns("PhysicalSizeX"), 1 / microns("PhysicalSizeY")},
                   RESUNIT_NONE,
                   "micron",
                   microns("PhysicalSizeZ")};
  if (const std::string unit = value("TimeIncrementUnit"); unit.empty() || unit == "s" || unit == "ms")
    calibration.frame_seconds = PositiveNumber(value("TimeIncrement")) * (unit == "ms" ? 1e-3 : 1);
  PageAxes axes;
  for (const char name : value("DimensionOrder"))
    if (name != 'X' && name != 'Y')
      axes.emplace_back(
          name, std::max<int64_t>(CountOrOne(value(Text("Size", name))) / (name == 'C' ? samples : 1), 1));
  return axes;
}

// An array's shape, slowest first. Without names, the axes before a page's are z and then time.
PageAxes ArrayAxes(const std::string &description, int64_t pages) {
  std::istringstream shape(TextAfter(description, "\"shape\": [", "]"));
  const std::string names = TextAfter(description, "\"axes\": \"", "\"");
  PageAxes axes;
  size_t index = 0;
  for (std::string size; pages > 1 && std::getline(shape, size, ','); ++index)
    if (const int64_t count = CountOrOne(size); count > 1) {
      axes.insert(axes.begin(), {index < names.size() ? names[index] : '?', count});
      pages /= count;
    }
  for (index = 0; index < axes.size(); ++index)
    if (std::string("CZT").find(axes[index].first) == std::string::npos)
      axes[index].first = index == 0 ? 'Z' : 'T';
  return axes;
}

bool IsImagej(const std::string &description) { return description.rfind("ImageJ=", 0) == 0; }

} // namespace

TiffStack TiffStack::Described(const std::string &description, const TiffOrigin &calibration, int64_t pages,
                               int64_t samples) {
  TiffStack stack{{}, {}, {}, calibration};
  const PageAxes axes = IsImagej(description) ? ImagejAxes(description, stack.calibration)
                        : description.find("<OME") != std::string::npos
                            ? OmeAxes(description, stack.calibration, samples)
                            : ArrayAxes(description, pages);
  double described = 1;
  for (const auto &[name, count] : axes) {
    Run &run = name == 'C' ? stack.channels : name == 'Z' ? stack.slices : stack.frames;
    if (run.count > 1)
      throw std::runtime_error(
          "its pages run along several axes with no names; save it as an ImageJ hyperstack or OME-TIFF");
    run = {count, static_cast<int64_t>(std::min(described, 1e15))};
    described *= static_cast<double>(count);
  }
  if (described != static_cast<double>(pages)) {
    // A plain stack, or one page of a set of files.
    if (pages > 1 && (stack.channels.count > 1 || stack.frames.count > 1))
      throw std::runtime_error(Text("it has ", pages, " pages, but describes a hyperstack of ", described,
                                    "; save one whole image in a file of its own"));
    stack = {{}, {pages, 1}, {}, stack.calibration};
  }
  stack.calibration.channel_pages = stack.channels.count > 1;
  return stack;
}

std::string TiffStack::Calibrate(ImageHeader &header) const {
  header.tiff = std::make_shared<TiffOrigin>(calibration);
  if (header.axes.size() > 3 && calibration.frame_seconds > 0)
    header.axes[3].spacing = calibration.frame_seconds;
  const double unit = TiffUnitLength(calibration), along_x = calibration.resolution[0];
  if (unit == 0 || along_x == 0)
    return "it states no pixel size, so a voxel counts as 1 mm";
  for (size_t axis = 0; axis < 2; ++axis)
    header.axes[axis].spacing = ShortestDecimal(static_cast<float>(unit / calibration.resolution[axis]));
  // ImageJ leaves out a spacing of 1.
  const double slice_spacing = calibration.slice_spacing > 0 ? calibration.slice_spacing
                               : calibration.unit.empty()    ? 0
                                                             : 1;
  if (header.axes.size() > 2 && slice_spacing > 0)
    header.axes[2].spacing = ShortestDecimal(static_cast<float>(slice_spacing * unit));
  for (const double screen : {72, 96})
    if (calibration.resolution_unit != RESUNIT_NONE && std::abs(along_x * 25.4 / unit - screen) < 0.02)
      return Text(screen, " dpi is a screen default and no calibration");
  if (slices.count == 1 || calibration.slice_spacing > 0)
    return "";
  return Text("it states no slice spacing, so a slice counts as ", header.axes[2].spacing, " mm");
}

int64_t ImagejPageCount(const std::string &description) {
  return IsImagej(description) ? CountOrOne(TextAfter(description, "\nimages=", "\r\n")) : 0;
}

double TiffUnitLength(const TiffOrigin &calibration) {
  if (!calibration.unit.empty())
    return LengthOfUnit(calibration.unit);
  return calibration.resolution_unit == RESUNIT_INCH         ? 25.4
         : calibration.resolution_unit == RESUNIT_CENTIMETER ? 10
                                                             : 0;
}

bool HasChannelPages(const ImageHeader &header) {
  const bool rgb =
      (header.channels == 3 || header.channels == 4) && !(header.tiff && header.tiff->channel_pages);
  return header.channels > 1 && !rgb;
}

TiffHandle OpenTiffHandle(const std::filesystem::path &path, const char *mode) {
  static std::once_flag silenced;
  std::call_once(silenced, [] {
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler(nullptr);
  });
  return {TIFFOpen(path.string().c_str(), mode), TIFFClose};
}

} // namespace voxfilt
