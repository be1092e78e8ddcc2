#include "series.h"

#include "io/errors.h"
#include "slice.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;
using Slices = std::vector<DicomSlice>;

// How far a slice may lie from its place on the grid, in voxels. Headers round their positions.
constexpr double position_tolerance = 0.05;

[[noreturn]] void RefuseSeries(const std::string &cause) {
  throw std::runtime_error(cause + "; convert it to NIfTI first, for example with dcm2niix");
}

Slices ReadFolder(const fs::path &folder, std::vector<std::string> &warnings) {
  std::vector<fs::path> files, skipped;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder))
    if (entry.is_regular_file() && entry.path().filename().string().front() != '.')
      files.push_back(entry.path());
  std::sort(files.begin(), files.end());
  Slices slices;
  for (const fs::path &file : files)
    if (std::optional<DicomSlice> slice = ReadDicomSlice(file))
      slices.push_back(std::move(*slice));
    else
      skipped.push_back(file.filename());
  if (slices.empty())
    throw std::runtime_error("the folder holds no DICOM images; name an image file, or the folder that "
                             "holds the slices themselves");
  if (!skipped.empty())
    warnings.push_back(
        Text("skipped ", skipped.size(), " file(s) with no DICOM image, such as ", Quoted(skipped.front())));
  return slices;
}

Slices ReadFile(const fs::path &file) {
  std::optional<DicomSlice> slice = ReadDicomSlice(file);
  if (!slice)
    throw std::runtime_error("it is not a DICOM image, and its name ends in none of " + KnownExtensions() +
                             "; if it is raw, add --size and --input-type");
  return {std::move(*slice)};
}

void CheckOneSeries(const Slices &slices) {
  std::map<std::string, std::string> labels;
  for (const DicomSlice &slice : slices)
    labels[slice.series_uid] = slice.series_label;
  if (labels.size() == 1)
    return;
  std::string list;
  for (const auto &[uid, label] : labels)
    list += Text("\n  series ", label, " ", uid);
  throw std::runtime_error(
      Text("the folder holds ", labels.size(), " series; give each a folder of its own:", list));
}

bool Close(const std::vector<double> &a, const std::vector<double> &b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](double x, double y) { return std::abs(x - y) < 1e-4; });
}

void CheckSlicesMatch(const Slices &slices) {
  for (const DicomSlice &slice : slices) {
    if (!slice.obstacle.empty())
      RefuseSeries(slice.obstacle);
    if (!Close(slice.grid, slices.front().grid))
      RefuseSeries("its slices differ in size or pixel spacing");
    if (!Close(slice.orientation, slices.front().orientation))
      RefuseSeries("its slices have mixed orientations");
  }
}

const std::vector<double> &PositionOf(const DicomSlice &slice) {
  if (slice.position.size() != 3 || slice.orientation.size() != 6)
    RefuseSeries("its slices do not say where they lie");
  return slice.position;
}

double Along(const Axis &axis, const DicomSlice &slice) {
  const std::vector<double> &at = PositionOf(slice);
  return at[0] * axis.direction[0] + at[1] * axis.direction[1] + at[2] * axis.direction[2];
}

// Sorts the slices along z, and returns their spacing.
double Stack(Slices &slices, const std::vector<Axis> &axes) {
  const Axis &z = axes[2];
  std::stable_sort(slices.begin(), slices.end(),
                   [&](const DicomSlice &a, const DicomSlice &b) { return Along(z, a) < Along(z, b); });
  const auto offset = [&](const Axis &axis, size_t index) {
    return Along(axis, slices[index]) - Along(axis, slices.front());
  };
  std::vector<double> steps;
  for (size_t index = 1; index < slices.size(); ++index)
    steps.push_back(offset(z, index) - offset(z, index - 1));
  const auto [shortest, longest] = std::minmax_element(steps.begin(), steps.end());
  if (*shortest < 1e-4)
    RefuseSeries("it has repeated slice positions, as with several time points or echoes");

  const double spacing = offset(z, steps.size()) / static_cast<double>(steps.size());
  double tilt = 0;
  bool uneven = false;
  for (size_t index = 1; index < slices.size(); ++index) {
    const double x = offset(axes[0], index), y = offset(axes[1], index);
    if (std::hypot(x / axes[0].spacing, y / axes[1].spacing) > position_tolerance)
      tilt = std::atan2(std::hypot(x, y), offset(z, index)) * 180 / std::acos(-1.0);
    uneven |= std::abs(offset(z, index) / spacing - static_cast<double>(index)) > position_tolerance;
  }
  std::vector<std::string> faults;
  if (tilt > 0)
    faults.push_back(Text("a gantry tilt of ", std::round(tilt * 100) / 100, " degrees"));
  if (uneven)
    faults.push_back(Text("uneven steps or a gap between slices (", *shortest, " to ", *longest, " mm)"));
  if (!faults.empty())
    RefuseSeries("it has " + Join(faults, " and "));
  return spacing;
}

// ITK applies a slice's own rescale, and picks a type that fits it.
void ReadSlice(const fs::path &file, const ImageHeader &series, std::byte *data) {
  const ImageSource slice = OpenWithItk(file, Format::Dicom);
  const size_t count = slice.header.ValueCount();
  const bool floating = series.type == VOX_FLOAT32 || series.type == VOX_FLOAT64;
  if (count * static_cast<size_t>(series.Size(2)) != series.ValueCount() ||
      (slice.header.type != series.type && !floating))
    RefuseSeries("its size or pixel type differs from the first slice's");
  if (slice.header.type == series.type)
    return slice.read(data, {});
  const Image stored(slice.header);
  slice.read(stored.Data(), {});
  ConvertToFloat(stored.Data(), slice.header.type, data, series.type, count);
}

} // namespace

ImageSource OpenDicom(const fs::path &path, const ReadOptions &) {
  ImageSource source;
  Slices slices = fs::is_directory(path) ? ReadFolder(path, source.warnings) : ReadFile(path);
  CheckOneSeries(slices);
  CheckSlicesMatch(slices);

  ImageHeader &header = source.header;
  header = OpenWithItk(slices.front().path, Format::Dicom).header;
  if (slices.size() > 1) {
    header.axes[2].spacing = Stack(slices, header.axes);
    header.axes[2].size = static_cast<int64_t>(slices.size());
    for (size_t axis = 0; axis < 3; ++axis)
      header.axes[axis].origin = PositionOf(slices.front())[axis];
  }
  const auto differs = [&](const DicomSlice &slice) { return slice.encoding != slices.front().encoding; };
  // ITK answers a fractional rescale with float64, which would double the memory and leave the tuned path.
  if (header.type == VOX_FLOAT64 || std::any_of(slices.begin(), slices.end(), differs))
    header.type = VOX_FLOAT32;

  source.read = [slices, header](std::byte *data, const Effort &) {
    const size_t slice_bytes = header.ByteCount() / slices.size();
    for (size_t index = 0; index < slices.size(); ++index)
      Explained("slice " + Quoted(slices[index].path.filename()),
                [&] { ReadSlice(slices[index].path, header, data + index * slice_bytes); });
  };
  return source;
}

} // namespace voxfilt
