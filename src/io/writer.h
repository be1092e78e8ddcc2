#ifndef VOXFILT_IO_WRITER_H
#define VOXFILT_IO_WRITER_H

#include "io/common/writing/file_encoder.h"
#include "output_name.h"

namespace voxfilt {

class Staging;

// The outputs of one job. They appear together and whole, or not at all.
class ImageWriter {
public:
  // Refuses names and places that cannot be written.
  explicit ImageWriter(const std::vector<std::filesystem::path> &paths, WriteOptions options = {});

  bool HoldsType(size_t output, vox_type type) const;
  // One header for each of the first outputs. Refuses an image that a format cannot hold, and returns
  // warnings.
  std::vector<std::string> Check(const std::vector<ImageHeader> &headers) const;
  // One image per path.
  void Write(const std::vector<Image> &images, const Workers &workers = {}) const;

  // Takes an output's index and its next voxels, as FileEncoder does.
  using Append = std::function<void(size_t, const std::byte *, size_t, const Workers &)>;
  // Refuses an output that can only be written whole.
  void CheckWritesInParts(const std::vector<ImageHeader> &headers) const;
  // `produce` appends the voxels of all the outputs.
  void WriteInParts(const std::vector<ImageHeader> &headers,
                    const std::function<void(const Append &)> &produce) const;

private:
  void CheckApart() const;
  std::string CheckHolds(const OutputName &output, const ImageHeader &header) const;
  // Not for DICOM.
  Encoder Stage(const OutputName &output, const ImageHeader &header, Staging &staging) const;

  std::vector<OutputName> outputs_;
  WriteOptions options_;
};

} // namespace voxfilt

#endif
