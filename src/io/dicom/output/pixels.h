// The pixels of an output slice, and the attributes that say how to read and show them.
#ifndef VOXFILT_IO_DICOM_OUTPUT_PIXELS_H
#define VOXFILT_IO_DICOM_OUTPUT_PIXELS_H

#include "encoding_choice.h"

namespace voxfilt::dicom_output {

class Pixels {
public:
  // `source` is the header of the first slice's source, or empty.
  Pixels(const Image &image, DcmItem &source, bool new_quantity, const Workers &workers);

  // One that holds the encodings.
  const std::string &SopClass() const { return sop_class_; }
  // `data` is a copy of the source's header. `plane` counts slices through all time points.
  void Write(DcmItem &data, size_t plane) const;

private:
  // Returns the range of each plane's other values.
  std::vector<ValueRange> FitPadding(DcmItem &source, const Workers &workers);
  const Image &Values() const { return repadded_ ? *repadded_ : image_; }
  void PutRescale(DcmItem &data, const Encoding &encoding) const;
  void PutWindow(DcmItem &data, const ValueRange &range) const;

  const Image &image_;
  // Takes its place if the padding had to move.
  std::optional<Image> repadded_;
  bool new_quantity_, marks_padding_ = false;
  std::vector<ValueRange> time_points_;
  std::string sop_class_;
  EncodingChoice encodings_;
};

} // namespace voxfilt::dicom_output

#endif
