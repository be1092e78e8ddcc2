#include "layout.h"

#include "io/common/errors.h"
#include "io/common/letters.h"

#include <algorithm>
#include <cmath>

namespace voxfilt {
namespace {

// These keep channels, times or positions in their pages, and say which in ways that are not read here.
const char *ForeignWriter(const TiffPages &file) {
  static const std::pair<uint32_t, const char *> by_tag[] = {
      {34412, "Zeiss LSM"},   {34361, "Olympus FluoView"}, {34362, "Olympus FluoView"},
      {33560, "Olympus SIS"}, {51123, "Micro-Manager"},    {65420, "Hamamatsu NDPI"},
      {43314, "NIH Image"}};
  static const std::pair<const char *, const char *> by_start[] = {{"SI.", "ScanImage"},
                                                                   {"state.", "ScanImage"},
                                                                   {"frameNumbers = ", "ScanImage"},
                                                                   {"PerkinElmer-QPI", "PerkinElmer QPI"},
                                                                   {"Aperio ", "Aperio"}};
  file.Select(0);
  for (const auto &[tag, writer] : by_tag)
    if (GetTag(file.tiff.get(), tag))
      return writer;
  for (const auto &[start, writer] : by_start)
    if (Starts(file.pages.front().description, start) ||
        Starts(TextTag(file.tiff.get(), TIFFTAG_SOFTWARE), start))
      return writer;
  return nullptr;
}

} // namespace

void TiffLayout::Arrange(const std::vector<std::pair<char, int64_t>> &axes,
                         const std::vector<Plane> &in_order) {
  std::array<int64_t, 3> counts = {1, 1, 1}, strides{};
  int64_t stride = 1;
  for (const auto &[name, count] : axes) {
    const size_t role = name == 'C' ? 0 : name == 'Z' ? 1 : 2;
    if (count > 1 && counts[role] > 1)
      throw std::runtime_error(
          "its pages run along several axes with no names; save it as an ImageJ hyperstack or OME-TIFF");
    if (count > 1)
      std::tie(counts[role], strides[role]) = std::pair(count, stride);
    stride *= count;
  }
  std::tie(channels, slices, frames) = std::tuple(counts[0], counts[1], counts[2]);
  planes.clear();
  for (int64_t index = 0; index < stride; ++index)
    planes.push_back(in_order.at(static_cast<size_t>(index % channels * strides[0] +
                                                     index / channels % slices * strides[1] +
                                                     index / channels / slices * strides[2])));
}

std::vector<TiffImage> ImagesOf(const TiffPages &file) {
  for (const auto find : {OmeImages, ImagejImages, MetamorphImages, ArrayImages})
    if (std::vector<TiffImage> images = find(file); !images.empty())
      return images;
  const std::vector<Plane> planes = file.Planes();
  if (const char *const writer = ForeignWriter(file); writer != nullptr && planes.size() > 1)
    throw std::runtime_error(Text("its pages are laid out by ", writer,
                                  ", which is not read here; save it as an ImageJ hyperstack or OME-TIFF"));
  return {{"", "", [&file, planes](TiffLayout &layout) {
             layout.Arrange({{'Z', planes.size()}}, planes);
             const std::string &first = layout.origin.description =
                 file.pages[planes.front().page].description;
             if (std::any_of(planes.begin(), planes.end(), [&](const Plane &plane) {
                   const std::string &own = file.pages[plane.page].description;
                   return !own.empty() && own != first;
                 }))
               layout.extras.push_back({"descriptions of its later pages", {}});
             // tifffile still takes a first axis of 3 or 4 for colour when it is told to write no
             // description.
             layout.samples_are_data = Starts(TextTag(file.tiff.get(), TIFFTAG_SOFTWARE), "tifffile");
           }}};
}

int64_t CountOrOne(const std::string &text) { return std::llround(std::clamp(NumberIn(text), 1.0, 1e15)); }

} // namespace voxfilt
