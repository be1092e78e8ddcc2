// ITK's writer drops the direction, names no array, and makes no vectors of a picture's two components.
#include "vtk_file.h"

#include "io/common/letters.h"
#include "io/common/stored_voxels.h"
#include "io/common/voxel_places.h"
#include "io/common/writing/output_file.h"

namespace voxfilt {
namespace {

// The format's numbers are big-endian.
void AppendVtkRow(OutputFile &file, std::byte *row, size_t bytes, size_t width) {
  if (NativeOrder() != ByteOrder::Big)
    SwapBytes(row, bytes, width);
  file.Append(row, bytes);
}

bool LiesAlongPhysicalAxes(const VoxelPlaces &places) {
  for (size_t axis = 0; axis < 3; ++axis)
    if (const Place &step = places.Step(axis);
        !(std::abs(step[(axis + 1) % 3]) + std::abs(step[(axis + 2) % 3]) < 1e-9 * step[axis]))
      return false;
  return true;
}

// The format's images have no direction, so any other is a grid that lists the place of every voxel.
void AppendVtkGeometry(OutputFile &file, const ImageHeader &header, size_t voxels) {
  const VoxelPlaces places(header);
  const std::string dimensions =
      Text("DIMENSIONS ", header.Size(0), " ", header.Size(1), " ", header.Size(2), "\n");
  if (LiesAlongPhysicalAxes(places)) {
    const Place origin = places.At({});
    return file.Append(Text("DATASET STRUCTURED_POINTS\n", dimensions, "SPACING ",
                            ExactNumbers({places.Step(0)[0], places.Step(1)[1], places.Step(2)[2]}, " "),
                            "\nORIGIN ", ExactNumbers({origin[0], origin[1], origin[2]}, " "), "\n"));
  }
  file.Append(Text("DATASET STRUCTURED_GRID\n", dimensions, "POINTS ", voxels, " double\n"));
  std::vector<Place> row(static_cast<size_t>(header.Size(0)));
  for (int64_t z = 0; z < header.Size(2); ++z)
    for (int64_t y = 0; y < header.Size(1); ++y) {
      for (size_t x = 0; x < row.size(); ++x)
        row[x] = places.At({static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)});
      AppendVtkRow(file, reinterpret_cast<std::byte *>(row.data()), row.size() * sizeof(Place),
                   sizeof(double));
    }
  file.Append("\n");
}

// Of the channels from `first` on. Components past the last channel are 0.
void AppendVtkArray(OutputFile &file, const ImageHeader &header, const std::byte *data, size_t first,
                    size_t components) {
  const size_t width = vox_type_size(header.type), channels = static_cast<size_t>(header.channels),
               length = static_cast<size_t>(header.Size(0));
  std::vector<std::byte> row(length * components * width);
  for (size_t start = 0; start < header.ByteCount(); start += header.RowBytes()) {
    for (size_t channel = first; channel < std::min(first + components, channels); ++channel)
      CopyValues(data + start + channel * width, channels, row.data() + (channel - first) * width, components,
                 length, width);
    AppendVtkRow(file, row.data(), row.size(), width);
  }
  file.Append("\n");
}

void WriteVtk(const std::filesystem::path &path, const ImageHeader &header, const std::byte *data) {
  const size_t voxels = header.ValueCount() / static_cast<size_t>(header.channels);
  const char *const type = header.type == VOX_FLOAT32 ? "float" : "double";
  const std::vector<std::string> &names = header.component_names;
  OutputFile file(path);
  file.Append("# vtk DataFile Version 3.0\nVoxfilt\nBINARY\n");
  AppendVtkGeometry(file, header, voxels);
  file.Append(Text("POINT_DATA ", voxels, "\n"));
  if (header.displacements) {
    file.Append(Text("VECTORS displacement ", type, "\n"));
    AppendVtkArray(file, header, data, 0, 3);
  }
  for (size_t index = 0; index < names.size(); ++index) {
    // VTK's readers pass over a second SCALARS unless they are told not to, but read all of a FIELD.
    if (index == 1)
      file.Append(Text("FIELD components ", names.size() - 1, "\n"));
    file.Append(index == 0 ? Text("SCALARS ", names[index], " ", type, " 1\nLOOKUP_TABLE default\n")
                           : Text(names[index], " 1 ", voxels, " ", type, "\n"));
    AppendVtkArray(file, header, data, index, 1);
  }
  file.Close();
}

} // namespace

ImageSource OpenVtk(const std::filesystem::path &, const ReadOptions &) {
  throw std::runtime_error("VTK files are written for ParaView, and are not read; save it as .mha or .nrrd");
}

Shortfall CheckVtkHolds(const ImageHeader &header, const WriteOptions &) {
  if (!header.displacements && header.component_names.empty())
    throw UsageError(".vtk is only for track's fields and strain images; write .mha or .nrrd, which ParaView "
                     "opens too");
  return {};
}

Encoder NewVtkEncoder(const ImageHeader &header, const std::filesystem::path &path, const WriteOptions &) {
  return std::make_unique<WholeEncoder>(
      [header, path](const std::byte *data) { WriteVtk(path, header, data); });
}

} // namespace voxfilt
