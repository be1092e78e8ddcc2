// itk::NiftiImageIO knows no NIfTI-2, refuses a sheared sform, writes one form over the other, holds the
// image twice, turns NaN into 0 and pads a truncated file with zeros.
#include "nifti_file.h"

#include "io/common/stored_voxels.h"
#include "io/common/writing/voxel_writer.h"
#include "nifti_header.h"

namespace voxfilt {
namespace {

ByteSource ImgFileOf(std::filesystem::path header) {
  const std::filesystem::path plain =
      header.replace_extension(header.extension() == ".HDR" ? ".IMG" : ".img");
  const std::filesystem::path packed = plain.string() + ".gz";
  return !std::filesystem::exists(plain) && std::filesystem::exists(packed) ? ByteSource::MaybeGzip(packed)
                                                                            : ByteSource{plain};
}

class NiftiEncoder : public FileEncoder {
public:
  // `start` is what comes before the voxels.
  NiftiEncoder(const ImageHeader &header, const std::filesystem::path &path, const std::string &start,
               Framing framing)
      : file_(path), voxels_(file_, header, IsPlanarInNifti(header), start.size()) {
    file_.StartStream(framing);
    file_.Append(start);
  }

  void Append(const std::byte *data, size_t bytes, const Workers &workers) override {
    voxels_.Append(data, bytes, workers);
  }
  void Finish() override { file_.Close(); }

private:
  OutputFile file_;
  VoxelWriter voxels_;
};

} // namespace

ImageSource OpenNifti(const std::filesystem::path &path, const ReadOptions &) {
  const ByteSource file = ByteSource::MaybeGzip(path);
  const StoredNifti stored = ReadNiftiFields(file);
  ImageSource source = SourceFromNifti(stored.origin);
  StoredVoxels voxels{stored.one_file ? file : ImgFileOf(path), source.header.type,
                      static_cast<uint64_t>(stored.origin.fields.vox_offset), stored.swapped,
                      IsPlanarInNifti(source.header)};
  // Scaling while reading needs no second copy.
  if (source.carried == Carried::AsTyped)
    std::swap(voxels.rescale, source.rescale);
  if (voxels.rescale.ChangesValues() && voxels.type != VOX_FLOAT64)
    source.header.type = VOX_FLOAT32;
  ReadFrom(voxels, source);
  return source;
}

Shortfall CheckNiftiHolds(const ImageHeader &header, const WriteOptions &) {
  RequireRoom(header.axes.size() <= (header.channels > 1 ? 4U : 7U), Format::Nifti,
              Text(header.axes.size(), " dimensions of this pixel type"));
  Shortfall shortfall;
  if (!header.nifti && Shear(header) > most_qform_shear)
    shortfall.remarks.emplace_back("its slices are tilted, which NIfTI holds in the sform alone; ITK refuses "
                                   "such a file, so write .nrrd for 3D Slicer");
  if (NiftiFromHeader(header).version == 2 && !(header.nifti && header.nifti->version == 2))
    shortfall.remarks.emplace_back(
        "an axis is longer than 32767, so this is NIfTI-2, which ITK 5 does not read");
  return shortfall;
}

Encoder NewNiftiEncoder(const ImageHeader &header, const std::filesystem::path &path, const WriteOptions &) {
  const std::filesystem::path data_path = DataFileOf(path);
  const std::string start = NiftiHeaderBytes(NiftiFromHeader(header), data_path.empty());
  if (data_path.empty())
    return std::make_unique<NiftiEncoder>(header, path, start,
                                          IsGzip(*FindExtension(path)) ? Framing::Gzip : Framing::None);
  WriteWholeFile(path, start);
  return std::make_unique<NiftiEncoder>(header, data_path, "", Framing::None);
}

bool NiftiEncodesInParts(const ImageHeader &header, const std::filesystem::path &path, const WriteOptions &) {
  return !IsGzip(*FindExtension(path)) || !IsPlanarInNifti(header);
}

} // namespace voxfilt
