// Which encoding each slice of a series gets.
#ifndef VOXFILT_IO_DICOM_OUTPUT_ENCODING_CHOICE_H
#define VOXFILT_IO_DICOM_OUTPUT_ENCODING_CHOICE_H

#include "attributes.h"
#include "encoding.h"

namespace voxfilt::dicom_output {

struct EncodingChoice {
  // They differ at most in their rescales.
  std::vector<Encoding> planes;
  // Whether the values lie on the source's steps, and within its bits.
  bool like_source = false;
};

// `ranges` has one for each plane. `source` is the header of the first one's source, or empty.
EncodingChoice ChooseEncodings(const Image &image, const std::vector<ValueRange> &ranges, DcmItem &source,
                               bool new_quantity);

} // namespace voxfilt::dicom_output

#endif
