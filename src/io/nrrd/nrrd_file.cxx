// ITK interprets the header, and reads the rarer layouts: text, several data files, channels between other
// axes. Its read reports no progress and cannot stream, and its writer compresses on one thread.
#include "nrrd_file.h"

#include "io/common/itk_file.h"
#include "io/common/stored_voxels.h"
#include "io/common/text_header.h"

#include <NrrdIO.h>

#include <cmath>
#include <cstdlib>

namespace voxfilt {
namespace {

constexpr std::array<std::pair<vox_type, int>, 8> nrrd_types = {{{VOX_UINT8, nrrdTypeUChar},
                                                                 {VOX_INT8, nrrdTypeChar},
                                                                 {VOX_UINT16, nrrdTypeUShort},
                                                                 {VOX_INT16, nrrdTypeShort},
                                                                 {VOX_UINT32, nrrdTypeUInt},
                                                                 {VOX_INT32, nrrdTypeInt},
                                                                 {VOX_FLOAT32, nrrdTypeFloat},
                                                                 {VOX_FLOAT64, nrrdTypeDouble}}};

// The header as the library beneath ITK reads it.
class NrrdFields {
public:
  explicit NrrdFields(const std::filesystem::path &path) : path_(path) {
    const std::unique_lock lock = LockLibrary(Format::Nrrd);
    state_->skipData = state_->keepNrrdDataFileOpen = 1;
    sound_ = nrrdLoad(nrrd_.get(), path.string().c_str(), state_.get()) == 0;
    if (!sound_) {
      std::free(biffGetDone(NRRD));
    } else if (state_->dataFile != nullptr) {
      voxel_start_ = std::ftell(state_->dataFile);
      state_->dataFile = airFclose(state_->dataFile);
    }
  }

  // Empty unless they are one run of bytes, with any channels first or last.
  std::optional<StoredVoxels> Voxels() const {
    const bool gzip = state_->encoding == nrrdEncodingGzip;
    if (!sound_ || voxel_start_ < 0 || state_->dataFNFormat != nullptr ||
        (gzip ? state_->byteSkip < 0 : state_->encoding != nrrdEncodingRaw))
      return {};
    std::array<unsigned, NRRD_DIM_MAX> channel_axes{};
    const unsigned count = nrrdRangeAxesGet(nrrd_.get(), channel_axes.data());
    if (count > 1 || (channel_axes[0] != 0 && channel_axes[0] != nrrd_->dim - 1))
      return {};
    const std::filesystem::path file =
        state_->dataFNArr->len == 0 ? path_ : path_.parent_path() / state_->dataFN[0];
    for (const auto &[type, code] : nrrd_types)
      if (code == nrrd_->type)
        return StoredVoxels{{file, static_cast<uint64_t>(voxel_start_), gzip},
                            type,
                            gzip ? static_cast<uint64_t>(state_->byteSkip) : 0,
                            state_->endian != airMyEndian(),
                            channel_axes[0] != 0};
    return {};
  }

  // ITK refuses a fourth axis that is no list and has no direction, which is how others write time.
  bool IsVolumesInTime() const {
    std::array<unsigned, NRRD_DIM_MAX> axes{};
    return nrrd_->dim == 4 && nrrd_->spaceDim == 3 && nrrdDomainAxesGet(nrrd_.get(), axes.data()) == 4 &&
           nrrdSpatialAxesGet(nrrd_.get(), axes.data()) == 3 && axes[2] == 2;
  }

  ImageHeader HeaderOfVolumesInTime(vox_type type) const {
    const bool ras = nrrd_->space == nrrdSpaceRightAnteriorSuperior;
    const std::array<double, 3> to_lps = {
        ras ? -1.0 : 1.0, ras || nrrd_->space == nrrdSpaceLeftAnteriorSuperior ? -1.0 : 1.0, 1};
    ImageHeader header = ImageHeader::Plain(type, {1, 1, 1, 1});
    for (unsigned index = 0; index < 4; ++index) {
      Axis &axis = header.axes[index];
      axis.size = static_cast<int64_t>(nrrd_->axis[index].size);
      std::array<double, NRRD_SPACE_DIM_MAX> direction{};
      nrrdSpacingCalculate(nrrd_.get(), index, &axis.spacing, direction.data());
      if (index == 3) {
        axis.spacing = axis.spacing > 0 ? axis.spacing : 1;
        break;
      }
      if (!(axis.spacing > 0))
        throw std::runtime_error(Text("its header gives axis ", index + 1, " a spacing of ", axis.spacing));
      axis.origin = std::isfinite(nrrd_->spaceOrigin[index]) ? to_lps[index] * nrrd_->spaceOrigin[index] : 0;
      for (size_t along = 0; along < 3; ++along)
        axis.direction[along] = to_lps[along] * direction[along];
    }
    return header;
  }

  // ITK turns RAS and LAS into LPS, but not where the space includes time.
  void TurnSpaceWithTimeToLps(ImageHeader &header) const {
    const auto mirror = [&header](size_t along) {
      header.axes.at(along).origin *= -1;
      for (Axis &axis : header.axes)
        axis.direction[along] *= -1;
    };
    if (nrrd_->space == nrrdSpaceRightAnteriorSuperiorTime)
      mirror(0);
    if (nrrd_->space == nrrdSpaceRightAnteriorSuperiorTime ||
        nrrd_->space == nrrdSpaceLeftAnteriorSuperiorTime)
      mirror(1);
  }

  // Those of the space, and then of the axes that do not lie in it. Empty if it names none.
  std::vector<std::string> Units(size_t count) const {
    std::array<unsigned, NRRD_DIM_MAX> axes{};
    nrrdDomainAxesGet(nrrd_.get(), axes.data());
    std::vector<std::string> units(count);
    for (size_t index = 0; index < count; ++index)
      if (const char *const unit =
              index < nrrd_->spaceDim ? nrrd_->spaceUnits[index] : nrrd_->axis[axes.at(index)].units)
        units[index] = unit;
    return units == std::vector<std::string>(count) ? std::vector<std::string>() : units;
  }

private:
  std::filesystem::path path_;
  std::unique_ptr<Nrrd, Nrrd *(*)(Nrrd *)> nrrd_{nrrdNew(), nrrdNuke};
  std::unique_ptr<NrrdIoState, NrrdIoState *(*)(NrrdIoState *)> state_{nrrdIoStateNew(), nrrdIoStateNix};
  bool sound_ = false;
  long voxel_start_ = -1;
};

std::string DoubtAboutUnits(const std::vector<std::string> &units) {
  for (size_t axis = 0; axis < units.size() && axis < 3; ++axis)
    if (const std::string &unit = units[axis];
        !unit.empty() && unit != "mm" && unit.rfind("millimet", 0) != 0)
      return "its unit, " + unit + ", counts as 1 mm";
  return "";
}

std::string UnitsField(const ImageHeader &header) {
  if (header.nrrd_units.empty())
    return "";
  std::string field = "space units:";
  for (size_t axis = 0; axis < header.axes.size(); ++axis)
    field += Text(" ", std::quoted(header.nrrd_units.at(axis)));
  return field + "\n";
}

std::string NrrdHeaderText(const ImageHeader &header, bool compress, const std::string &data_file) {
  std::vector<int64_t> sizes;
  std::vector<std::string> directions, kinds;
  std::vector<double> origin;
  if (header.channels > 1) {
    sizes.push_back(header.channels);
    directions.emplace_back("none");
    kinds.emplace_back(!header.colour ? "vector" : header.channels == 3 ? "RGB-color" : "RGBA-color");
  }
  for (Axis axis : header.axes) {
    for (double &cosine : axis.direction)
      cosine *= axis.spacing;
    sizes.push_back(axis.size);
    directions.push_back("(" + ExactNumbers(axis.direction, ",") + ")");
    kinds.emplace_back("domain");
    origin.push_back(axis.origin);
  }
  std::string type;
  for (const auto &[ours, code] : nrrd_types)
    if (ours == header.type)
      type = airEnumStr(nrrdType, code);
  return Text("NRRD0004\ntype: ", type, "\ndimension: ", sizes.size(),
              origin.size() == 3 ? "\nspace: left-posterior-superior"
                                 : Text("\nspace dimension: ", origin.size()),
              "\nsizes: ", Join(sizes, " "), "\nspace directions: ", Join(directions, " "),
              "\nkinds: ", Join(kinds, " "), "\nendian: ", NativeOrder() == ByteOrder::Big ? "big" : "little",
              "\nencoding: ", compress ? "gzip" : "raw", "\nspace origin: (", ExactNumbers(origin, ","),
              ")\n", UnitsField(header), data_file.empty() ? "" : "data file: " + data_file, "\n");
}

} // namespace

ImageSource OpenNrrd(const std::filesystem::path &path) {
  const NrrdFields fields(path);
  const std::optional<StoredVoxels> voxels = fields.Voxels();
  ImageSource source;
  if (voxels && fields.IsVolumesInTime())
    source.header = fields.HeaderOfVolumesInTime(voxels->type);
  else
    source = OpenWithItk(path, Format::Nrrd);
  fields.TurnSpaceWithTimeToLps(source.header);
  source.header.nrrd_units = fields.Units(source.header.axes.size());
  source.spacing_doubt = DoubtAboutUnits(source.header.nrrd_units);
  if (voxels)
    ReadFrom(*voxels, source);
  return source;
}

std::unique_ptr<FileEncoder> NewNrrdEncoder(const ImageHeader &header, const std::filesystem::path &path,
                                            bool compress) {
  return std::make_unique<TextHeaderEncoder>(path, compress ? Framing::Gzip : Framing::None,
                                             [header, compress](const std::string &data_file, uint64_t) {
                                               return NrrdHeaderText(header, compress, data_file);
                                             });
}

} // namespace voxfilt
