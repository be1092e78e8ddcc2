#include "formats.h"

#include "errors.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

namespace voxfilt {
namespace {

const std::vector<Extension> &Extensions() {
  static const std::vector<Extension> extensions = {
      {".nii", Format::Nifti, ""},         {".nii.gz", Format::Nifti, ""},  {".hdr", Format::Nifti, ".img"},
      {".nrrd", Format::Nrrd, ""},         {".nhdr", Format::Nrrd, ".raw"}, {".mha", Format::MetaImage, ""},
      {".mhd", Format::MetaImage, ".raw"}, {".tif", Format::Tiff, ""},      {".tiff", Format::Tiff, ""},
      {".png", Format::Png, ""},           {".raw", Format::Raw, ""}};
  return extensions;
}

void Require(bool holds, Format format, const std::string &what, const char *cure = "write .nrrd or .mha") {
  if (!holds)
    throw std::runtime_error(Text(FormatName(format), " cannot hold ", what, "; ", cure));
}

// The bound is the one past which ITK's NIfTI writer bends the axes.
bool AxesArePerpendicular(const ImageHeader &header) {
  for (size_t a = 0; a < header.axes.size(); ++a)
    for (size_t b = 0; b < a; ++b) {
      const std::vector<double> &first = header.axes[a].direction;
      if (std::abs(std::inner_product(first.begin(), first.end(), header.axes[b].direction.begin(), 0.0)) >
          1e-4)
        return false;
    }
  return true;
}

void CheckNiftiHolds(const ImageHeader &header) {
  constexpr Format format = Format::Nifti;
  Require(header.axes.size() <= (header.channels > 1 ? 4U : 7U), format,
          Text(header.axes.size(), " dimensions of this pixel type"));
  const std::vector<int64_t> sizes = header.Sizes();
  Require(std::max(header.channels, *std::max_element(sizes.begin(), sizes.end())) <= INT16_MAX, format,
          "an axis longer than 32767");
  Require(AxesArePerpendicular(header), format, "axes that are not perpendicular");
}

std::string CheckPictureHolds(Format format, const ImageHeader &header) {
  const size_t dimensions = header.axes.size();
  const bool stack = format == Format::Tiff;
  Require(dimensions == 2 || (dimensions == 3 && (stack || header.Size(2) == 1)), format,
          Text("a ", dimensions, "D image"));
  Require(header.Size(2) <= UINT16_MAX, format, "more than 65535 slices");
  Require(header.channels == 1 || header.channels == 3 || header.channels == 4, format,
          Text(header.channels, " channels"));
  if (stack)
    Require(header.type != VOX_FLOAT64, format, "float64", "add --output-type float32, or write .nrrd");
  else
    Require(header.type == VOX_UINT8 || header.type == VOX_UINT16, format, vox_type_name(header.type),
            "add --output-type uint8 or uint16, or write .tif");

  for (size_t index = 0; index < dimensions; ++index) {
    const Axis &axis = header.axes[index];
    if (axis.origin != 0 || axis.direction[index] != 1 || (index == 2 && axis.spacing != 1))
      return Text(FormatName(format),
                  " keeps no origin, direction or slice spacing; write .nii, .nrrd or .mha to keep them");
  }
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

std::filesystem::path DataFileOf(const std::filesystem::path &path) {
  const Extension *extension = FindExtension(path);
  if (extension == nullptr || extension->data_extension.empty())
    return {};
  return std::filesystem::path(path).replace_extension(extension->data_extension);
}

std::filesystem::path HeaderFileOf(const std::filesystem::path &path) {
  for (const Extension &extension : Extensions()) {
    std::filesystem::path header = std::filesystem::path(path).replace_extension(extension.text);
    if (DataFileOf(header) == path && std::filesystem::exists(header))
      return header;
  }
  return {};
}

std::string CheckFormatHolds(Format format, const ImageHeader &header) {
  if (format == Format::Tiff || format == Format::Png)
    return CheckPictureHolds(format, header);
  if (format == Format::Nifti)
    CheckNiftiHolds(header);
  if (format == Format::MetaImage)
    Require(header.axes.size() <= 10, format, "more than 10 dimensions", "write .nrrd");
  return "";
}

} // namespace voxfilt
