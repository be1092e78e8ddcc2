// How values become DICOM's stored integers.
#ifndef VOXFILT_IO_DICOM_OUTPUT_ENCODING_H
#define VOXFILT_IO_DICOM_OUTPUT_ENCODING_H

#include "io/common/effort.h"
#include "io/common/image.h"

#include <limits>

namespace voxfilt::dicom_output {

// The nearest number that fits the 16 characters of a DICOM decimal string.
std::string DecimalString(double value);
double AsWritten(double value);

struct ValueRange {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  bool whole = true;

  void Include(const ValueRange &other);
};

// One for each time point. Throws for NaN and infinity.
std::vector<ValueRange> MeasureTimePoints(const Image &image, const Effort &effort);

struct Encoding {
  int bits_allocated = 16;
  int bits_stored = 16;
  bool is_signed = false;
  Rescale rescale{};

  bool Rescales() const { return rescale.slope != 1 || rescale.intercept != 0; }
  // Whether the range fits, once rounded to the nearest step.
  bool Spans(const ValueRange &range) const;
  // Whether every value would be read back as it is.
  bool HoldsExactly(const Image &image, const ValueRange &range) const;
  // `plane` counts slices through all time points.
  void Store(const Image &image, size_t plane, void *pixels) const;
};

// 16 bits: exact for whole numbers that span no more, and else spread over the range.
Encoding FitGrey(const ValueRange &range, bool zero_intercept);
// Colour has no rescale. Throws if 16 bits do not hold the rounded values.
Encoding FitColour(const ValueRange &range, vox_type type);

} // namespace voxfilt::dicom_output

#endif
