#ifndef VOXFILT_IO_OUTPUT_NAME_H
#define VOXFILT_IO_OUTPUT_NAME_H

#include "io/common/formats.h"
#include "io/common/options.h"
#include "io/slices/numbered_name.h"

namespace voxfilt {

// What an output's name stands for.
struct OutputName {
  // Throws UsageError for a name that tells no format.
  OutputName(std::filesystem::path typed, const WriteOptions &options);

  // The files that are there now, and that writing it would replace.
  std::vector<std::filesystem::path> Occupants() const;
  // Throws unless it can be written. Without leave to replace files, they make that a UsageError.
  void CheckPlace(const WriteOptions &options) const;
  // The names that it takes, which no other output may.
  std::vector<std::filesystem::path> Claims() const;

  std::filesystem::path path;
  Format format = Format::Dicom;
  // Empty unless the voxels go into a second file.
  std::filesystem::path data_path;
  // Of a DICOM series, with no slash at its end. Empty for any other output.
  std::filesystem::path series_folder;
  // For a file for each slice.
  std::optional<NumberedName> slices;
};

} // namespace voxfilt

#endif
