// MetaMorph's stacks have one directory, whose second private tag has an entry for each plane.
#include "layout.h"

#include "io/common/letters.h"
#include "io/common/stored_voxels.h"

#include <cmath>

namespace voxfilt {
namespace {

constexpr uint32_t settings_tag = 33628, planes_tag = 33629;

// The settings are pairs of a number and a value, or the place of one. The tag counts pairs where libtiff
// counts words, which leaves the first half, and these come early.
void ReadMetamorphCalibration(const TiffPages &file, TiffCalibration &calibration) {
  enum Setting : uint8_t { calibrated = 3, x_size = 4, y_size = 5, unit = 6, count = 7 };
  const std::optional<TiffTag> settings = GetTag(file.tiff.get(), settings_tag);
  std::array<uint32_t, count> values{};
  for (size_t pair = 0; settings && settings->type == TIFF_LONG && pair + 8 <= settings->bytes.size();
       pair += 8)
    if (const auto number = ValueAt<uint32_t>(settings->bytes, pair, NativeOrder()); number < count)
      values[number] = ValueAt<uint32_t>(settings->bytes, pair + 4, NativeOrder());
  if (values[calibrated] == 0 || values[x_size] == 0 || values[y_size] == 0 || values[unit] == 0)
    return;
  InputBytes input({file.path});
  const auto word = [&](uint64_t place) {
    return ValueAt<uint32_t>(input.Read(place, 4), 0, ByteOrder::Little);
  };
  const auto per_unit = [&](uint64_t place) { return static_cast<double>(word(place + 4)) / word(place); };
  if (!std::isnormal(per_unit(values[x_size])) || !std::isnormal(per_unit(values[y_size])))
    return;
  calibration.resolution = {per_unit(values[x_size]), per_unit(values[y_size])};
  calibration.resolution_unit = RESUNIT_NONE;
  const std::string name = input.Read(values[unit] + uint64_t{4}, std::min(word(values[unit]), 32U));
  calibration.unit = name.substr(0, name.find_first_of(std::string("\0\r\n", 3)));
}

} // namespace

std::vector<TiffImage> MetamorphImages(const TiffPages &file) {
  file.Select(0);
  const std::optional<TiffTag> entries = GetTag(file.tiff.get(), planes_tag);
  const size_t count = entries ? entries->bytes.size() / sizeof(float) : 0;
  // It also writes a page for each plane.
  if (count == 0 || file.Planes().size() > 1)
    return {};
  const double step = ShortestDecimal(ValueAt<float>(entries->bytes, 0, NativeOrder()));
  return {{"", "", [&file, count, step](TiffLayout &layout) {
             // A series in time has no step along z.
             layout.Arrange({{std::isnormal(step) ? 'Z' : 'T', count}},
                            count > 1 ? file.PlanesAfter(0, static_cast<double>(count)) : file.Planes());
             layout.measures = true;
             layout.origin.description = file.pages.front().description;
             TiffCalibration &calibration = layout.origin.calibration;
             ReadMetamorphCalibration(file, calibration);
             if (!calibration.unit.empty() && std::isnormal(step))
               calibration.slice_spacing = step;
           }}};
}

} // namespace voxfilt
