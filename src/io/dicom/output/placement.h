// Where an output slice lies.
#ifndef VOXFILT_IO_DICOM_OUTPUT_PLACEMENT_H
#define VOXFILT_IO_DICOM_OUTPUT_PLACEMENT_H

#include "attributes.h"
#include "io/common/image.h"
#include "io/dicom/origin.h"

namespace voxfilt::dicom_output {

// Throws unless DICOM can state the grid.
void CheckGrid(const ImageHeader &header);

// `plane` counts the output's slices through all time points. One beyond the source's ends gets the nearest.
// Null for an image that did not come from DICOM.
const DicomPlane *SourceOf(const ImageHeader &header, size_t plane);

// Whether the output has no place for overlays, shutters or regions of the source.
bool LosesMarkings(DcmItem &source, const ImageHeader &header);

// `data` is a copy of the source's header. `frame_uid` serves if it names no frame of reference, and needs
// one.
void Place(DcmItem &data, const ImageHeader &header, size_t plane, const std::string &frame_uid);

} // namespace voxfilt::dicom_output

#endif
