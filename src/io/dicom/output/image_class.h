// The SOP class of an output slice, and the attributes that the class asks for.
#ifndef VOXFILT_IO_DICOM_OUTPUT_IMAGE_CLASS_H
#define VOXFILT_IO_DICOM_OUTPUT_IMAGE_CLASS_H

#include "attributes.h"

namespace voxfilt::dicom_output {

// The single-frame class that takes the source's place, or else Secondary Capture.
std::string ClassFor(DcmItem &source, bool colour);
// Whether the class holds values only as the source stored them, with no rescale and no more bits.
bool NeedsSourceEncoding(const std::string &sop_class);
// False for the classes of one frame in which some programs nonetheless store several.
bool MayHaveFrames(const std::string &sop_class);

// Leaves `data` as it is if it has that class, and else keeps what the two classes share.
void ConvertTo(const std::string &sop_class, DcmItem &data);

} // namespace voxfilt::dicom_output

#endif
