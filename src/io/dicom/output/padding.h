// Padding among an output's values, and the attributes that mark it.
#ifndef VOXFILT_IO_DICOM_OUTPUT_PADDING_H
#define VOXFILT_IO_DICOM_OUTPUT_PADDING_H

#include "attributes.h"
#include "encoding.h"

namespace voxfilt::dicom_output {

// A plane's values that are not padding.
struct BesidePadding {
  ValueRange below, above;
};

// One for each slice, counted through all time points. The image has padding.
std::vector<BesidePadding> MeasureBesidePadding(const Image &image, const Workers &workers);
// Whether none of those values is stored as padding is.
bool KeepsApart(const Encoding &encoding, const Padding &padding, const BesidePadding &values);
// A copy whose padding is one value, just under the rest.
Image WithPaddingNear(const Image &image, const ValueRange &rest);
void PutPadding(DcmItem &data, const ImageHeader &header, const Encoding &encoding);

} // namespace voxfilt::dicom_output

#endif
