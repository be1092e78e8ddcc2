// ITK's writer compresses on one thread, and keeps neither the kinds nor the order of the axes.
#include "nrrd_file.h"

#include "io/common/stored_voxels.h"
#include "io/common/text_header.h"
#include "io/common/units.h"
#include "nrrd_origin.h"

#include <algorithm>

namespace voxfilt {
namespace {

NrrdOrigin PlainNrrd(const ImageHeader &header) {
  NrrdOrigin nrrd;
  nrrd.space = header.axes.size() == 3 ? nrrdSpaceLeftPosteriorSuperior : nrrdSpaceUnknown;
  if (header.channels > 1)
    nrrd.axes.push_back({{},
                         false,
                         !header.component_names.empty() ? nrrdKindList
                         : !header.colour                ? nrrdKindVector
                         : header.channels == 3          ? nrrdKindRGBColor
                                                         : nrrdKindRGBAColor});
  for (size_t axis = 0; axis < header.axes.size(); ++axis) {
    nrrd.coordinates.push_back({axis});
    nrrd.axes.push_back({axis});
  }
  return nrrd;
}

// The input's, unless the result has grown along an axis that the file did not have.
NrrdOrigin NrrdFor(const ImageHeader &header) {
  if (!header.nrrd)
    return PlainNrrd(header);
  NrrdOrigin nrrd = *header.nrrd;
  int64_t voxels = 1;
  for (const NrrdOrigin::FileAxis &axis : nrrd.axes)
    voxels *= axis.ours ? header.Size(*axis.ours) : header.channels;
  if (static_cast<size_t>(voxels) != header.ValueCount())
    return PlainNrrd(header);
  const auto channels =
      std::find_if(nrrd.axes.begin(), nrrd.axes.end() - 1, [](const auto &axis) { return !axis.ours; });
  if (channels != nrrd.axes.end() - 1)
    std::rotate(nrrd.axes.begin(), channels, channels + 1);
  for (NrrdOrigin::Coordinate &coordinate : nrrd.coordinates)
    if (header.respaced && coordinate.ours < 3 && MillimetresIn(coordinate.unit) == 0)
      coordinate.unit = "mm";
  return nrrd;
}

bool IsPlanarInNrrd(const NrrdOrigin &nrrd) { return !nrrd.axes.back().ours; }

std::string Escaped(const std::string &text, char special, const char *spelling) {
  std::string escaped;
  for (const char letter : text)
    escaped += letter == special ? spelling : std::string(1, letter);
  return escaped;
}

std::string InQuotes(const std::string &text) { return '"' + Escaped(text, '"', "\\\"") + '"'; }
std::string OnOneLine(const std::string &text) { return Escaped(Escaped(text, '\\', "\\\\"), '\n', "\\n"); }

// Left out where every item is `unknown`.
template <typename Items, typename Say>
std::string ListField(const char *name, const Items &items, const char *unknown, Say say) {
  std::vector<std::string> words(items.size());
  std::transform(items.begin(), items.end(), words.begin(), say);
  return words == std::vector<std::string>(words.size(), unknown) ? ""
                                                                  : Text(name, ": ", Join(words, " "), "\n");
}

std::string SpaceFields(const ImageHeader &header, const NrrdOrigin &nrrd) {
  const auto vector = [&](auto along) {
    std::vector<double> numbers;
    for (const NrrdOrigin::Coordinate &coordinate : nrrd.coordinates) {
      const double number = along(coordinate.ours) / coordinate.scale;
      numbers.push_back(header.nrrd ? Tidied(number) : number);
    }
    return "(" + ExactNumbers(numbers, ",") + ")";
  };
  return (nrrd.space != nrrdSpaceUnknown ? Text("space: ", airEnumStr(nrrdSpace, nrrd.space), "\n")
                                         : Text("space dimension: ", nrrd.coordinates.size(), "\n")) +
         ListField("space directions", nrrd.axes, "",
                   [&](const NrrdOrigin::FileAxis &axis) {
                     const Axis &ours = header.axes[axis.ours.value_or(0)];
                     return axis.spatial
                                ? vector([&](size_t along) { return ours.direction[along] * ours.spacing; })
                                : "none";
                   }) +
         Text("space origin: ", vector([&](size_t along) { return header.axes[along].origin; }), "\n") +
         ListField("space units", nrrd.coordinates, "\"\"",
                   [](const NrrdOrigin::Coordinate &coordinate) { return InQuotes(coordinate.unit); }) +
         ListField("measurement frame", nrrd.measurement_frame, "",
                   [](const std::vector<double> &column) { return "(" + ExactNumbers(column, ",") + ")"; });
}

std::string AxisFields(const std::vector<NrrdOrigin::FileAxis> &axes) {
  using FileAxis = NrrdOrigin::FileAxis;
  const auto named = [&](const char *name, const airEnum *names, int FileAxis::*field) {
    return ListField(name, axes, "???", [&](const FileAxis &axis) {
      return axis.*field == 0 ? "???" : airEnumStr(names, axis.*field);
    });
  };
  const auto numbered = [&](const char *name, double FileAxis::*field) {
    return ListField(name, axes, "nan", [&](const FileAxis &axis) {
      // A direction takes the place of all but the thickness.
      return std::isfinite(axis.*field) && (!axis.spatial || field == &FileAxis::thickness)
                 ? ExactNumbers({axis.*field}, "")
                 : "nan";
    });
  };
  const auto worded = [&](const char *name, std::string FileAxis::*field) {
    return ListField(name, axes, "\"\"", [&](const FileAxis &axis) { return InQuotes(axis.*field); });
  };
  return named("kinds", nrrdKind, &FileAxis::kind) + named("centerings", nrrdCenter, &FileAxis::centre) +
         numbered("spacings", &FileAxis::spacing) + numbered("thicknesses", &FileAxis::thickness) +
         numbered("axis mins", &FileAxis::least) + numbered("axis maxs", &FileAxis::most) +
         worded("labels", &FileAxis::label) + worded("units", &FileAxis::unit);
}

std::string NrrdHeaderText(const ImageHeader &header, const NrrdOrigin &nrrd, bool deflate,
                           const std::string &data_file) {
  std::string text = nrrd.measurement_frame.empty() ? "NRRD0004\n" : "NRRD0005\n";
  for (const std::string &comment : nrrd.comments)
    text += "# " + comment + "\n";
  for (const auto &[type, code] : nrrd_types)
    if (type == header.type)
      text += Text("type: ", airEnumStr(nrrdType, code), "\n");
  text += Text("dimension: ", nrrd.axes.size(), "\n") +
          ListField("sizes", nrrd.axes, "",
                    [&](const NrrdOrigin::FileAxis &axis) {
                      return Text(axis.ours ? header.Size(*axis.ours) : header.channels);
                    }) +
          SpaceFields(header, nrrd) + AxisFields(nrrd.axes);
  if (!nrrd.content.empty())
    text += "content: " + nrrd.content + "\n";
  if (!nrrd.sample_units.empty() && header.StillTrue(Lasts::WhileUnitsStay))
    text += "sample units: " + nrrd.sample_units + "\n";
  text += Text("endian: ", NativeOrder() == ByteOrder::Big ? "big" : "little",
               "\nencoding: ", deflate ? "gzip" : "raw", "\n");
  if (!header.component_names.empty())
    text += "components:=" + Join(header.component_names, " ") + "\n";
  for (const KeyValue &pair : header.key_values)
    if (header.StillTrue(pair.lasts))
      text += OnOneLine(pair.key) + ":=" + OnOneLine(pair.value) + "\n";
  return text + (data_file.empty() ? "" : "data file: " + data_file) + "\n";
}

} // namespace

Shortfall CheckNrrdHolds(const ImageHeader &header, const WriteOptions &) {
  RequireRoom(header.axes.size() <= NRRD_SPACE_DIM_MAX || header.nrrd, Format::Nrrd,
              Text("more than ", NRRD_SPACE_DIM_MAX, " dimensions"), "write .mha");
  return {};
}

Encoder NewNrrdEncoder(const ImageHeader &header, const std::filesystem::path &path,
                       const WriteOptions &options) {
  const NrrdOrigin nrrd = NrrdFor(header);
  return std::make_unique<TextHeaderEncoder>(
      header, path, options.compress ? Framing::Gzip : Framing::None, IsPlanarInNrrd(nrrd),
      [header, nrrd, deflate = options.compress](const std::string &data_file, uint64_t) {
        return NrrdHeaderText(header, nrrd, deflate, data_file);
      });
}

bool NrrdEncodesInParts(const ImageHeader &header, const std::filesystem::path &,
                        const WriteOptions &options) {
  return !options.compress || !IsPlanarInNrrd(NrrdFor(header));
}

} // namespace voxfilt
