#ifndef VOXFILT_IO_READER_H
#define VOXFILT_IO_READER_H

#include "io/common/image_source.h"

namespace voxfilt {

// Goes by the name, or for a folder by its files' names. A file whose name tells no format is raw if the
// layout has a size, and otherwise MRC or DICOM.
Format InputFormat(const std::filesystem::path &path, const RawLayout &raw);
// The files that an input occupies, as far as its header tells. A folder stands for itself too.
std::vector<std::filesystem::path> FilesOfInput(const std::filesystem::path &path, const RawLayout &raw);

// An image file or a folder. Opening reads headers alone, so a job can be refused before the voxels
// are read.
class ImageReader {
public:
  explicit ImageReader(const std::filesystem::path &path, const ReadOptions &options = {});
  // For a kernel, a template or a mask. A file that is no image, by its name or as DICOM, is a text matrix.
  static ImageReader ImageOrText(const std::filesystem::path &path, const ReadOptions &options = {});

  Format FileFormat() const { return format_; }
  const ImageHeader &Header() const { return source_.header; }
  const std::vector<std::string> &Warnings() const { return source_.warnings; }
  // Why the spacing may not be true millimetres, or "".
  const std::string &SpacingDoubt() const { return source_.spacing_doubt; }
  // The same, but a TIFF's dpi is doubted too, which lengths otherwise follow. For results in millimetres.
  std::string CalibrationDoubt() const;
  const std::vector<std::pair<std::string, std::string>> &Facts() const { return source_.facts; }

  Image Read(const Workers &workers = {}) const;
  // For a header that has one: uint8 of one channel, which is 1 for padding and otherwise 0.
  Image ReadPaddingMap(const Workers &workers) const;
  bool ReadsInParts() const { return source_.open_rows != nullptr; }
  RowReader OpenRows() const;

private:
  ImageReader(std::filesystem::path path, Format format, const ReadOptions &options);

  std::filesystem::path path_;
  Format format_;
  ImageSource source_;
};

} // namespace voxfilt

#endif
