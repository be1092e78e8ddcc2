#include "mosaic.h"

#include "attributes.h"
#include "file.h"
#include "io/text/text_numbers.h"

#include <cstring>

namespace voxfilt::dicom {
namespace {

// In Siemens' CSA header, a field is a name in 64 bytes and five words. Each of its items is four words, the
// second being its length, and text padded to a word. Missing numbers are 0.
Vector CsaNumbers(const std::string &header, const std::string &name, size_t count) {
  Vector numbers{};
  size_t at = header.find(name + '\0');
  if (header.rfind("SV10", 0) != 0 || at == std::string::npos)
    return numbers;
  at += 84;
  for (size_t index = 0; index < count && at + 16 <= header.size(); ++index) {
    uint32_t length = 0;
    std::memcpy(&length, &header[at + 4], sizeof length);
    const std::string text = header.substr(at + 16, length);
    numbers[index] = ReadNumber(Strip(text.c_str())).value_or(0);
    at += 16 + (size_t{length} + 3) / 4 * 4;
  }
  return numbers;
}

[[noreturn]] void RefuseMosaic() {
  throw std::runtime_error("it is a mosaic whose Siemens header does not say where its tiles lie; export it "
                           "again with its private attributes, or convert it with dcm2niix");
}

} // namespace

bool IsMosaic(const Attributes &data) {
  return data.String(DCM_ImageType).find("\\MOSAIC") != std::string::npos;
}

Planes UnpackMosaic(const Attributes &data, const Plane &whole) {
  const std::string header = data.Bytes(data.Private(0x0029, "SIEMENS CSA HEADER", 0x10));
  const double count = CsaNumbers(header, "NumberOfImagesInMosaic", 1)[0];
  const double sense = CsaNumbers(header, "SliceNormalVector", 3).Dot(whole.grid.Normal());
  if (!(count >= 1 && count <= UINT16_MAX && std::abs(sense) > 0.99) || !whole.grid.states_place ||
      !data.Has(DCM_SpacingBetweenSlices) || whole.file->encoding.frames != 1)
    RefuseMosaic();
  const auto across = static_cast<size_t>(std::ceil(std::sqrt(count)));
  if (whole.grid.columns % across != 0 || whole.grid.rows % across != 0)
    RefuseMosaic();

  Plane tile = whole;
  Grid &grid = tile.grid;
  grid.columns /= across;
  grid.rows /= across;
  // The stated position is that of a slice as large as the mosaic, centred on the first one.
  const Vector first =
      whole.position +
      grid.x * (grid.spacing[0] * static_cast<double>(whole.grid.columns - grid.columns) / 2) +
      grid.y * (grid.spacing[1] * static_cast<double>(whole.grid.rows - grid.rows) / 2);
  Planes tiles;
  for (; tile.tile < static_cast<size_t>(count); ++tile.tile) {
    tile.position =
        first + grid.Normal() * std::copysign(whole.thickness * static_cast<double>(tile.tile), sense);
    tiles.push_back(tile);
  }
  return tiles;
}

} // namespace voxfilt::dicom
