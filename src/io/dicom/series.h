#ifndef VOXFILT_IO_DICOM_SERIES_H
#define VOXFILT_IO_DICOM_SERIES_H

#include "io/itk_file.h"

namespace voxfilt {

// The series that the options pick from a folder tree or a file. Throws a list if that leaves a choice.
ImageSource OpenDicom(const std::filesystem::path &path, const ReadOptions &options);

// The same, but where a choice is left the result has only facts, which list it, and warnings.
ImageSource SurveyDicom(const std::filesystem::path &path, const ReadOptions &options);

} // namespace voxfilt

#endif
