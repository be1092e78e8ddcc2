// What one DICOM file's header says, read without its pixels.
#ifndef VOXFILT_IO_DICOM_SLICE_H
#define VOXFILT_IO_DICOM_SLICE_H

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace voxfilt {

struct DicomSlice {
  std::filesystem::path path;
  std::string series_uid;
  std::string series_label;
  // Slices with the same text here have the same pixel type once rescaled.
  std::string encoding;
  // Columns, rows, samples and pixel spacing.
  std::vector<double> grid;
  std::vector<double> orientation;
  std::vector<double> position;
  // Why this file would be misread, or "".
  std::string obstacle;
};

// Empty for a file that is not a DICOM image. Throws for a damaged one.
std::optional<DicomSlice> ReadDicomSlice(const std::filesystem::path &path);

} // namespace voxfilt

#endif
