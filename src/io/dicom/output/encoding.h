// How values become DICOM's stored integers.
#ifndef VOXFILT_IO_DICOM_OUTPUT_ENCODING_H
#define VOXFILT_IO_DICOM_OUTPUT_ENCODING_H

#include "io/common/image.h"
#include "io/common/workers.h"

#include <algorithm>
#include <limits>
#include <optional>

namespace voxfilt::dicom_output {

// The nearest number that fits the 16 characters of a DICOM decimal string.
std::string DecimalString(double value);
double AsWritten(double value);

struct ValueRange {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  bool whole = true;

  bool IsEmpty() const { return lowest > highest; }
  double Magnitude() const { return std::max(-lowest, highest); }
};

// One for each slice, counted through all time points. Throws for NaN and infinity.
std::vector<ValueRange> MeasurePlanes(const Image &image, const Workers &workers);
ValueRange Union(const ValueRange *ranges, size_t count);

struct Encoding {
  int bits_allocated = 16;
  int bits_stored = 16;
  bool is_signed = false;
  Rescale rescale{};

  bool Rescales() const { return rescale.slope != 1 || rescale.intercept != 0; }
  // ITK 5.4 refuses signed pixels that the rescale turns into uint16.
  bool SuitsItk() const { return !is_signed || rescale.slope != 1 || rescale.intercept != 32768; }
  // Whether the range fits, once rounded to the nearest step.
  bool Spans(const ValueRange &range) const;
  // The same for a reader that takes every pixel for an int16, as many do.
  bool SpansAsInt16(const ValueRange &range) const;
  // The nearest that the bits hold.
  int StoredValue(double value) const;
  // Whether every value of the plane, whose range this is, would be read back as it is.
  bool HoldsExactly(const Image &image, size_t plane, const ValueRange &range) const;
  void Store(const Image &image, size_t plane, void *pixels) const;
};

// These have 16 bits, and span the range as int16. The first is exact, and empty unless the values are whole
// and close enough together. It is uint16 for values from 0 to 65535, which ITK reads in no other way.
std::optional<Encoding> FitWhole(const ValueRange &range, bool zero_intercept);
// A step that is a power of two is up to twice as coarse, but keeps whole values exact, as padding is.
Encoding FitFractions(const ValueRange &range, bool zero_intercept, bool binary_step);
// Colour has no rescale. Throws if 16 bits do not hold the rounded values.
Encoding FitColour(const ValueRange &range, vox_type type);

} // namespace voxfilt::dicom_output

#endif
