#include "codecs.h"

#include "io/bmp/bmp_file.h"
#include "io/jpeg/jpeg_file.h"
#include "io/metaimage/meta_file.h"
#include "io/mrc/mrc_file.h"
#include "io/nifti/nifti_file.h"
#include "io/nrrd/nrrd_file.h"
#include "io/png/png_file.h"
#include "io/raw/raw_file.h"
#include "io/text/text_file.h"
#include "io/tiff/tiff_file.h"
#include "io/vtk/vtk_file.h"

#include <cerrno>
#include <fstream>
#include <map>

namespace voxfilt {
namespace {

bool IsByte(vox_type type) { return type == VOX_UINT8; }
bool IsByteOrWord(vox_type type) { return type == VOX_UINT8 || type == VOX_UINT16; }
bool NeverInParts(const ImageHeader &, const std::filesystem::path &, const WriteOptions &) { return false; }

} // namespace

const Codec &CodecOf(Format format) {
  constexpr unsigned geometry = holds_place | holds_spacing,
                     tiff = holds_spacing | holds_polarity | holds_palette | holds_dpi;
  static const std::map<Format, Codec> codecs = {
      {Format::Nifti, {OpenNifti, nullptr, CheckNiftiHolds, NewNiftiEncoder, NiftiEncodesInParts, geometry}},
      {Format::Nrrd,
       {OpenNrrd, nullptr, CheckNrrdHolds, NewNrrdEncoder, NrrdEncodesInParts, geometry | holds_key_values}},
      {Format::MetaImage,
       {OpenMetaImage, nullptr, CheckMetaImageHolds, NewMetaImageEncoder, nullptr,
        geometry | holds_key_values}},
      {Format::Mrc, {OpenMrc, MrcHoldsType, CheckMrcHolds, NewMrcEncoder, nullptr, geometry}},
      {Format::Tiff, {OpenTiff, nullptr, CheckTiffHolds, NewTiffEncoder, nullptr, tiff}},
      {Format::OmeTiff, {OpenTiff, nullptr, CheckOmeTiffHolds, NewOmeTiffEncoder, nullptr, tiff}},
      {Format::Png,
       {OpenPng, IsByteOrWord, CheckPngHolds, NewPngEncoder, NeverInParts,
        holds_spacing | holds_palette | holds_dpi}},
      {Format::Bmp, {OpenBmp, IsByte, CheckBmpHolds, NewBmpEncoder, NeverInParts, holds_palette | holds_dpi}},
      {Format::Jpeg, {OpenJpeg, IsByte, CheckJpegHolds, NewJpegEncoder, NeverInParts, holds_dpi}},
      {Format::Vtk, {OpenVtk, nullptr, CheckVtkHolds, NewVtkEncoder, NeverInParts, geometry}},
      {Format::Raw, {OpenRaw, nullptr, CheckRawHolds, NewRawEncoder}},
      {Format::Text, {OpenText}},
      // It has a reader and a writer of its own.
      {Format::Dicom, {nullptr, nullptr, nullptr, nullptr, NeverInParts, geometry | holds_polarity}}};
  return codecs.at(format);
}

void CheckReadable(const std::filesystem::path &path) {
  if (!exists(path))
    throw std::runtime_error("there is no such file or folder");
  if (is_directory(path))
    return;
  if (!is_regular_file(path))
    throw std::runtime_error("it is a pipe or a device; save it to a file");
  if (!std::ifstream(path))
    throw std::runtime_error(std::generic_category().message(errno));
  if (file_size(path) == 0)
    throw std::runtime_error("the file is empty");
}

ImageSource OpenFile(const std::filesystem::path &path, Format format, const ReadOptions &options) {
  CheckReadable(path);
  return CodecOf(format).open(path, options);
}

} // namespace voxfilt
