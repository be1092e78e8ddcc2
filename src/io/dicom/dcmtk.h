#ifndef VOXFILT_IO_DICOM_DCMTK_H
#define VOXFILT_IO_DICOM_DCMTK_H

namespace voxfilt {

// Call before any use of DCMTK. Silences its log, and sees that it has a dictionary.
void PrepareDcmtk();

} // namespace voxfilt

#endif
