// Siemens' private header of an image.
#ifndef VOXFILT_IO_DICOM_CSA_H
#define VOXFILT_IO_DICOM_CSA_H

#include <string>
#include <vector>

namespace voxfilt::dicom {

class Attributes;

// Empty if the header or its field is missing.
std::vector<double> CsaNumbers(const Attributes &data, const std::string &name);

// When each tile of a mosaic was taken, in seconds after the first. Empty if that is not known.
std::vector<double> TileTimes(const Attributes &data);

} // namespace voxfilt::dicom

#endif
