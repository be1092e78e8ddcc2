// Vendors' private attributes: the few that stay, and what standard ones can say in place of others.
#ifndef VOXFILT_IO_DICOM_OUTPUT_VENDORS_H
#define VOXFILT_IO_DICOM_OUTPUT_VENDORS_H

#include "attributes.h"

namespace voxfilt::dicom_output {

// From Siemens' CSA header: the diffusion, and the time of a mosaic's tile.
void TranslateCsa(DcmItem &data, size_t tile);

// At every depth, but for those of diffusion, GE's kind of image and Philips' SUV factors.
void RemovePrivate(DcmItem &data, bool new_quantity);

// For pixels that are stored with `slope` in place of `old_slope`.
void RescaleSuvFactors(DcmItem &data, double old_slope, double slope);

// What an analysis may need of the private attributes that go, and no standard one holds.
std::vector<std::string> PrivateLosses(DcmItem &source);

} // namespace voxfilt::dicom_output

#endif
