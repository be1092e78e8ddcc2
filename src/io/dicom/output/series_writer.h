// Writes an image as a derived DICOM series, with a file for each slice.
#ifndef VOXFILT_IO_DICOM_OUTPUT_SERIES_WRITER_H
#define VOXFILT_IO_DICOM_OUTPUT_SERIES_WRITER_H

#include "io/common/image.h"
#include "io/common/workers.h"

#include <filesystem>

namespace voxfilt {

// For the outputs of one job to share, where the input names none.
struct DicomStudy {
  DicomStudy();

  std::string study_uid, frame_of_reference_uid;
};

struct DicomRecipe {
  const DicomStudy &study;
  // Which of the job's outputs this is.
  size_t output = 0;
  // Of the filter, in UTF-8.
  std::string description{};
  // Whether the input's units and windows no longer apply.
  bool new_quantity = false;
};

size_t DicomFileCount(const ImageHeader &header);
// Throws if DICOM cannot hold the image. Returns a warning, or "".
std::string CheckDicomHolds(const ImageHeader &header);

// Returns the files, which sort by name as the slices do. A failure leaves whatever it made in `folder`.
std::vector<std::filesystem::path> WriteDicomSeries(const Image &image, const std::filesystem::path &folder,
                                                    const DicomRecipe &recipe, const Workers &workers);

} // namespace voxfilt

#endif
