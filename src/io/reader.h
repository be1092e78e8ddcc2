#ifndef VOXFILT_IO_READER_H
#define VOXFILT_IO_READER_H

#include "itk_file.h"

namespace voxfilt {

// An image file or a DICOM folder. Opening reads headers alone, so a job can be refused before the voxels
// are read.
class ImageReader {
public:
  explicit ImageReader(std::filesystem::path path);

  Format FileFormat() const { return format_; }
  const ImageHeader &Header() const { return source_.header; }
  const std::vector<std::string> &Warnings() const { return source_.warnings; }
  // Why the spacing may not be true millimetres, or "".
  const std::string &SpacingDoubt() const { return source_.spacing_doubt; }

  Image Read() const;

private:
  std::filesystem::path path_;
  Format format_ = Format::Dicom;
  ImageSource source_;
};

} // namespace voxfilt

#endif
