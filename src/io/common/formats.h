// The file formats, and what each can hold.
#ifndef VOXFILT_IO_FORMATS_H
#define VOXFILT_IO_FORMATS_H

#include "image.h"

#include <filesystem>
#include <string>

namespace voxfilt {

struct Extension {
  std::string text;
  Format format;
  // For a header whose voxels lie in a second file.
  std::string data_extension;
  std::string compressed_data_extension{};
};

inline bool IsGzip(const Extension &extension) { return extension.text == ".nii.gz"; }

const char *FormatName(Format format);

// Ignores case. Null for an unknown extension.
const Extension *FindExtension(const std::filesystem::path &path);
std::string KnownExtensions();
// Whether an output of this name is one DICOM slice.
bool NamesDicomFile(const std::filesystem::path &path);
// Whether a file whose name tells nothing starts as DICOM does.
bool HasDicomMark(const std::filesystem::path &path);
// Where a header of this name keeps its voxels. Empty for a format that needs no second file.
std::filesystem::path DataFileOf(const std::filesystem::path &path, bool compressed = false);
// The header beside this file whose voxels it holds, going by their names. Empty if there is none.
std::filesystem::path HeaderFileOf(const std::filesystem::path &path);

// The largest cosine of an angle between two of the first axes: 0 unless the slices are tilted or sheared.
double Shear(const ImageHeader &header, size_t axes = SIZE_MAX);

// Throws if the format cannot hold the image's values. Returns a warning if it loses geometry, else "".
std::string CheckFormatHolds(Format format, const ImageHeader &header);

} // namespace voxfilt

#endif
