// What makes a copy of a slice's header that of a new image, derived from it.
#ifndef VOXFILT_IO_DICOM_OUTPUT_DERIVATION_H
#define VOXFILT_IO_DICOM_OUTPUT_DERIVATION_H

#include "attributes.h"
#include "series_writer.h"

namespace voxfilt::dicom_output {

// What the slices of one output share.
class Derivation {
public:
  explicit Derivation(const DicomRecipe &recipe);

  // `data` is a copy of the source's header, and takes the class `sop_class`. `frame` counts from 0, and is
  // ignored unless the source is a multi-frame image or a mosaic.
  void Apply(DcmItem &data, const std::string &sop_class, size_t frame) const;

private:
  void Identify(DcmItem &data) const;
  void Describe(DcmItem &data) const;

  const DicomRecipe &recipe_;
  std::string filter_, series_uid_;
  OFString date_, time_;
};

} // namespace voxfilt::dicom_output

#endif
