#include "nrrd_header.h"

#include "io/common/text_header.h"
#include "io/common/units.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace voxfilt {
namespace {

using FileAxis = NrrdOrigin::FileAxis;

std::string TextOrNone(const char *text) { return text != nullptr ? text : ""; }

void SetNrrdType(int code, ImageSource &source) {
  if (code == nrrdTypeBlock)
    RefusePixelType("block");
  source.header.type = VOX_FLOAT64;
  source.carried = code == nrrdTypeLLong    ? Carried::Int64
                   : code == nrrdTypeULLong ? Carried::Uint64
                                            : Carried::AsTyped;
  for (const auto &[type, known] : nrrd_types)
    if (known == code)
      source.header.type = type;
}

bool HasDirection(const Nrrd &nrrd, unsigned axis) {
  return nrrd.spaceDim > 0 && std::isfinite(nrrd.axis[axis].spaceDirection[0]);
}

// The channels are the axis that its kind calls a list, or that has no place in space but comes before one
// that has. Time is never filtered along, so it moves past z.
std::vector<FileAxis> SortAxes(const Nrrd &nrrd) {
  bool directions = false;
  for (unsigned index = 0; index < nrrd.dim; ++index)
    directions = directions || HasDirection(nrrd, index);
  const auto in_space = [&](unsigned index) {
    const int kind = nrrd.axis[index].kind;
    return directions ? HasDirection(nrrd, index) && kind != nrrdKindTime
                      : kind == nrrdKindUnknown || kind == nrrdKindDomain || kind == nrrdKindSpace;
  };
  std::vector<FileAxis> axes;
  size_t next = 0;
  for (unsigned index = 0; index < nrrd.dim; ++index) {
    const NrrdAxisInfo &info = nrrd.axis[index];
    bool space_follows = false;
    for (unsigned later = index + 1; later < nrrd.dim; ++later)
      space_follows = space_follows || in_space(later);
    const bool list = info.kind != nrrdKindUnknown && nrrdKindIsDomain(info.kind) == 0;
    const bool channels = !HasDirection(nrrd, index) && !in_space(index) && (list || space_follows);
    if (!channels && !in_space(index) && space_follows)
      throw std::runtime_error("its axis of time comes before one of space; save it with time last");
    if (!channels && !in_space(index) && next > 0)
      next = std::max<size_t>(next, 3);
    axes.push_back({channels ? std::nullopt : std::optional(next++),
                    directions ? HasDirection(nrrd, index) : in_space(index), info.kind, info.center,
                    info.thickness, TextOrNone(info.label), TextOrNone(info.units), info.spacing, info.min,
                    info.max});
  }
  if (next == 0 ||
      std::count_if(axes.begin(), axes.end(), [](const FileAxis &axis) { return !axis.ours; }) > 1)
    throw std::runtime_error("it has several lists, or no axis of space; save it with one list at most");
  return axes;
}

void SetChannels(const NrrdAxisInfo &info, ImageHeader &header) {
  if (info.kind == nrrdKindComplex || info.kind >= nrrdKind2DSymMatrix)
    RefusePixelType(info.kind == nrrdKindComplex ? "complex" : "tensor");
  header.channels = static_cast<int64_t>(info.size);
  header.alpha = info.kind == nrrdKind4Color || info.kind == nrrdKindRGBAColor;
  header.colour = header.alpha || info.kind == nrrdKind3Color || info.kind == nrrdKindRGBColor;
}

// Without directions, each spatial axis is a coordinate.
std::vector<NrrdOrigin::Coordinate> CoordinatesOf(const Nrrd &nrrd, std::vector<FileAxis> &axes,
                                                  std::string &doubt) {
  std::vector<NrrdOrigin::Coordinate> coordinates;
  for (unsigned index = 0; index < nrrd.spaceDim; ++index)
    coordinates.push_back({index, 1, TextOrNone(nrrd.spaceUnits[index])});
  size_t spatial = 0;
  for (FileAxis &axis : axes) {
    if (axis.spatial && spatial == coordinates.size() && nrrd.spaceDim > 0)
      throw std::runtime_error("it has more axes in space than its space has dimensions");
    if (axis.spatial && nrrd.spaceDim == 0)
      coordinates.push_back({0, 1, std::exchange(axis.unit, "")});
    if (axis.spatial)
      coordinates[axis.kind == nrrdKindTime ? coordinates.size() - 1 : spatial++].ours =
          axis.ours.value_or(0);
  }
  const int space = nrrd.space;
  const bool right = space == nrrdSpaceRightAnteriorSuperior || space == nrrdSpaceRightAnteriorSuperiorTime;
  const bool anterior =
      right || space == nrrdSpaceLeftAnteriorSuperior || space == nrrdSpaceLeftAnteriorSuperiorTime;
  for (auto &[ours, scale, unit] : coordinates) {
    const double known = ours < 3 ? MillimetresIn(unit) : SecondsIn(unit);
    scale = (known > 0 ? known : 1) * ((ours == 0 && right) || (ours == 1 && anterior) ? -1 : 1);
    if (known == 0 && ours < 3 && !unit.empty())
      doubt = "its unit, " + unit + ", counts as 1 mm";
  }
  return coordinates;
}

// An axis of no direction steps by its spacing, from its least position or half a step past it.
void PlaceBySpacing(const NrrdAxisInfo &info, size_t ours, double scale, ImageHeader &header) {
  const bool cells = info.center != nrrdCenterNode;
  const double between = (info.max - info.min) / static_cast<double>(cells ? info.size : info.size - 1);
  const double step = std::isfinite(info.spacing) ? info.spacing : std::isnormal(between) ? between : 1;
  Axis &axis = header.axes[ours];
  axis.spacing = Tidied(std::abs(step * scale));
  axis.direction[ours] = step < 0 ? -1 : 1;
  axis.origin = std::isfinite(info.min) ? (info.min + (cells ? step / 2 : 0)) * std::abs(scale) : 0;
}

void PlaceByDirection(const NrrdAxisInfo &info, const NrrdOrigin &origin, Axis &axis) {
  std::fill(axis.direction.begin(), axis.direction.end(), 0);
  for (size_t index = 0; index < origin.coordinates.size(); ++index)
    axis.direction[origin.coordinates[index].ours] =
        info.spaceDirection[index] * origin.coordinates[index].scale;
  const double length = std::sqrt(
      std::inner_product(axis.direction.begin(), axis.direction.end(), axis.direction.begin(), 0.0));
  axis.spacing = Tidied(length);
  for (double &cosine : axis.direction)
    cosine /= length;
}

void PlaceNrrd(const Nrrd &nrrd, const NrrdOrigin &origin, ImageHeader &header) {
  bool has_z = false;
  header.states_spacing = header.states_place = false;
  for (unsigned index = 0; index < nrrd.dim; ++index) {
    const NrrdAxisInfo &info = nrrd.axis[index];
    const FileAxis &axis = origin.axes[index];
    if (!axis.ours)
      continue;
    const size_t ours = *axis.ours;
    has_z = has_z || ours == 2;
    header.axes[ours].size = static_cast<int64_t>(info.size);
    const double seconds = SecondsIn(axis.unit);
    if (HasDirection(nrrd, index))
      PlaceByDirection(info, origin, header.axes[ours]);
    else
      PlaceBySpacing(info, ours,
                     axis.spatial  ? origin.coordinates[ours].scale
                     : seconds > 0 ? seconds
                                   : 1,
                     header);
    if (!std::isnormal(header.axes[ours].spacing))
      throw std::runtime_error(
          Text("its header gives axis ", ours + 1, " a spacing of ", header.axes[ours].spacing));
    header.states_place |= HasDirection(nrrd, index);
    header.states_spacing |=
        HasDirection(nrrd, index) || std::isfinite(info.spacing) || std::isfinite(info.max);
  }
  for (unsigned index = 0; index < nrrd.spaceDim; ++index)
    if (std::isfinite(nrrd.spaceOrigin[index]))
      header.axes[origin.coordinates[index].ours].origin =
          nrrd.spaceOrigin[index] * origin.coordinates[index].scale;
  // A slice that lies in a space of three dimensions gets its normal as z.
  for (size_t along = 0; along < 3 && !has_z && header.axes.size() > 2; ++along) {
    const std::vector<double> &x = header.axes[0].direction, &y = header.axes[1].direction;
    header.axes[2].direction[along] =
        x[(along + 1) % 3] * y[(along + 2) % 3] - x[(along + 2) % 3] * y[(along + 1) % 3];
  }
}

void KeepWords(const Nrrd &nrrd, NrrdOrigin &origin, ImageHeader &header) {
  origin.content = TextOrNone(nrrd.content);
  origin.sample_units = TextOrNone(nrrd.sampleUnits);
  for (unsigned index = 0; index < nrrd.cmtArr->len; ++index)
    origin.comments.emplace_back(nrrd.cmt[index]);
  for (size_t index = 0; index < nrrd.kvpArr->len; ++index)
    AddKeyValue(header, nrrd.kvp[2 * index], nrrd.kvp[2 * index + 1]);
  for (unsigned index = 0; index < nrrd.spaceDim && std::isfinite(nrrd.measurementFrame[0][0]); ++index)
    origin.measurement_frame.emplace_back(nrrd.measurementFrame[index],
                                          nrrd.measurementFrame[index] + nrrd.spaceDim);
  if (!origin.measurement_frame.empty())
    header.extras.push_back({"measurement frame", Format::Nrrd});
  if (!origin.content.empty())
    header.extras.push_back({"content field", Format::Nrrd});
  if (!origin.sample_units.empty())
    header.extras.push_back({"sample units", Format::Nrrd, Lasts::WhileUnitsStay});
  if (std::any_of(origin.axes.begin(), origin.axes.end(),
                  [](const FileAxis &axis) { return !axis.label.empty(); }))
    header.extras.push_back({"axis labels", Format::Nrrd});
}

} // namespace

ImageSource SourceFromNrrd(const Nrrd &nrrd) {
  ImageSource source;
  const auto origin = std::make_shared<NrrdOrigin>();
  origin->space = nrrd.space;
  origin->axes = SortAxes(nrrd);
  origin->coordinates = CoordinatesOf(nrrd, origin->axes, source.spacing_doubt);
  size_t count = 0;
  for (const FileAxis &axis : origin->axes)
    count = std::max(count, axis.ours.value_or(0) + 1);
  for (const NrrdOrigin::Coordinate &coordinate : origin->coordinates)
    count = std::max(count, coordinate.ours + 1);

  ImageHeader &header = source.header;
  header.SetAxisCount(count);
  SetNrrdType(nrrd.type, source);
  for (unsigned index = 0; index < nrrd.dim; ++index)
    if (!origin->axes[index].ours)
      SetChannels(nrrd.axis[index], header);
  PlaceNrrd(nrrd, *origin, header);
  if (!source.spacing_doubt.empty())
    header.extras.push_back({"unit of length, which is unknown and counts as 1 mm", Format::Nrrd});
  if (!header.states_spacing)
    source.spacing_doubt = "it states no spacing, so a voxel counts as 1 mm";
  KeepWords(nrrd, *origin, header);
  header.nrrd = origin;
  return source;
}

} // namespace voxfilt
