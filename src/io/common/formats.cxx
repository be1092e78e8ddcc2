#include "formats.h"

#include "errors.h"
#include "io/nifti/nifti_header.h"
#include "io/text/text_numbers.h"
#include "io/tiff/tiff_stack.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <fstream>
#include <numeric>

namespace voxfilt {
namespace {

const std::vector<Extension> &Extensions() {
  static const std::vector<Extension> extensions = {{".nii", Format::Nifti, ""},
                                                    {".nii.gz", Format::Nifti, ""},
                                                    {".hdr", Format::Nifti, ".img", ".img"},
                                                    {".nrrd", Format::Nrrd, ""},
                                                    {".nhdr", Format::Nrrd, ".raw", ".raw.gz"},
                                                    {".mha", Format::MetaImage, ""},
                                                    {".mhd", Format::MetaImage, ".raw", ".zraw"},
                                                    {".tif", Format::Tiff, ""},
                                                    {".tiff", Format::Tiff, ""},
                                                    {".png", Format::Png, ""},
                                                    {".raw", Format::Raw, ""}};
  return extensions;
}

void Require(bool holds, Format format, const std::string &what, const char *cure = "write .nrrd or .mha") {
  if (!holds)
    throw std::runtime_error(Text(FormatName(format), " cannot hold ", what, "; ", cure));
}

std::string CheckNiftiHolds(const ImageHeader &header) {
  constexpr Format format = Format::Nifti;
  Require(header.axes.size() <= (header.channels > 1 ? 4U : 7U), format,
          Text(header.axes.size(), " dimensions of this pixel type"));
  const std::vector<int64_t> sizes = header.Sizes();
  Require(std::max(header.channels, *std::max_element(sizes.begin(), sizes.end())) <= INT16_MAX, format,
          "an axis longer than 32767");
  if (header.nifti || Shear(header) <= most_qform_shear)
    return "";
  return "its slices are tilted, which NIfTI holds in the sform alone; ITK refuses such a file, so write "
         ".nrrd for 3D Slicer";
}

std::string CheckPictureHolds(Format format, const ImageHeader &header) {
  const size_t dimensions = header.axes.size();
  const bool stack = format == Format::Tiff;
  Require(dimensions >= 2 && dimensions <= (stack                 ? 4U
                                            : header.Size(2) == 1 ? 3U
                                                                  : 2U),
          format, Text("a ", dimensions, "D image"));
  // About half a degree.
  Require(Shear(header) < 0.01 || header.Size(2) == 1, format, "tilted or sheared slices");
  Require(std::max(header.Size(0), header.Size(1)) <= INT32_MAX, format, "an axis longer than 2147483647");
  if (stack) {
    Require(header.VolumeCount() * header.Size(2) / (HasChannelPages(header) ? 1 : header.channels) <=
                UINT16_MAX,
            format, "more than 65535 pages");
  } else {
    Require(header.channels <= 4, format, Text(header.channels, " channels"));
    Require(header.type == VOX_UINT8 || header.type == VOX_UINT16, format, vox_type_name(header.type),
            "add --output-type uint8 or uint16, or write .tif");
  }
  for (size_t index = 0; index < dimensions; ++index)
    if (const Axis &axis = header.axes[index]; axis.origin != 0 || axis.direction[index] != 1)
      return Text(FormatName(format),
                  " keeps no origin or direction; write .nii, .nrrd or .mha to keep them");
  return "";
}

} // namespace

const char *FormatName(Format format) {
  switch (format) {
  case Format::Nifti: return "NIfTI";
  case Format::Nrrd: return "NRRD";
  case Format::MetaImage: return "MetaImage";
  case Format::Tiff: return "TIFF";
  case Format::Png: return "PNG";
  case Format::Raw: return "raw";
  case Format::Text: return "text";
  default: return "DICOM";
  }
}

const Extension *FindExtension(const std::filesystem::path &path) {
  const std::string name = path.filename().string();
  const auto same_letter = [](unsigned char lower, unsigned char any) { return lower == std::tolower(any); };
  for (const Extension &extension : Extensions())
    if (name.size() > extension.text.size() &&
        std::equal(extension.text.rbegin(), extension.text.rend(), name.rbegin(), same_letter))
      return &extension;
  return nullptr;
}

std::string KnownExtensions() {
  std::string list;
  for (const Extension &extension : Extensions())
    list += (list.empty() ? "" : ", ") + extension.text;
  return list;
}

bool NamesDicomFile(const std::filesystem::path &path) {
  return Lowered(path.extension().string()) == ".dcm";
}

bool HasDicomMark(const std::filesystem::path &path) {
  constexpr std::streamoff preamble = 128;
  std::string mark(4, ' ');
  std::ifstream(path, std::ios::binary).seekg(preamble).read(mark.data(), 4);
  return mark == "DICM";
}

std::filesystem::path DataFileOf(const std::filesystem::path &path, bool compressed) {
  const Extension *extension = FindExtension(path);
  if (extension == nullptr || extension->data_extension.empty())
    return {};
  return std::filesystem::path(path).replace_extension(compressed ? extension->compressed_data_extension
                                                                  : extension->data_extension);
}

std::filesystem::path HeaderFileOf(const std::filesystem::path &path) {
  for (const Extension &extension : Extensions()) {
    std::filesystem::path header = std::filesystem::path(path).replace_extension(extension.text);
    if (DataFileOf(header) == path && std::filesystem::exists(header))
      return header;
  }
  return {};
}

double Shear(const ImageHeader &header, size_t axes) {
  double largest = 0;
  for (size_t a = 0; a < std::min(axes, header.axes.size()); ++a)
    for (size_t b = 0; b < a; ++b) {
      const std::vector<double> &first = header.axes[a].direction, &second = header.axes[b].direction;
      largest =
          std::max(largest, std::abs(std::inner_product(first.begin(), first.end(), second.begin(), 0.0)));
    }
  return largest;
}

std::string CheckFormatHolds(Format format, const ImageHeader &header) {
  if (format == Format::Tiff || format == Format::Png)
    return CheckPictureHolds(format, header);
  if (format == Format::Nifti)
    return CheckNiftiHolds(header);
  if (format == Format::MetaImage)
    Require(header.axes.size() <= 10, format, "more than 10 dimensions", "write .nrrd");
  if (header.nifti && header.nifti->forms_differ)
    return Text("the input's sform and qform differ, and ", FormatName(format), " keeps only the sform");
  return "";
}

} // namespace voxfilt
