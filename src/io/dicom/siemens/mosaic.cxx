#include "mosaic.h"

#include "csa.h"
#include "io/dicom/attributes.h"
#include "io/dicom/file.h"

namespace voxfilt::dicom {
namespace {

[[noreturn]] void RefuseMosaic() {
  throw std::runtime_error("it is a mosaic whose Siemens header does not say where its tiles lie; export it "
                           "again with its private attributes, or convert it with dcm2niix");
}

} // namespace

bool IsMosaic(const Attributes &data) {
  return data.String(DCM_ImageType).find("\\MOSAIC") != std::string::npos;
}

Planes UnpackMosaic(const Attributes &data, const Plane &whole) {
  std::vector<double> counts = CsaNumbers(data, "NumberOfImagesInMosaic"),
                      normal = CsaNumbers(data, "SliceNormalVector");
  normal.resize(3);
  const double count = counts.empty() ? 0 : counts.front();
  const double sense = whole.grid.Normal().Dot({{normal[0], normal[1], normal[2]}});
  if (!(count >= 1 && count <= UINT16_MAX && std::abs(sense) > 0.99) || !whole.grid.states_place ||
      !data.Has(DCM_SpacingBetweenSlices) || whole.file->encoding.frames != 1)
    RefuseMosaic();
  const auto across = static_cast<size_t>(std::ceil(std::sqrt(count)));
  if (whole.grid.columns % across != 0 || whole.grid.rows % across != 0)
    RefuseMosaic();

  Plane tile = whole;
  tile.has_tile_time = !TileTimes(data).empty();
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
