#ifndef VOXFILT_IO_WRITER_H
#define VOXFILT_IO_WRITER_H

#include "io/common/formats.h"
#include "io/common/options.h"

namespace voxfilt {

class Staging;

// The outputs of one job. They appear together and whole, or not at all.
class ImageWriter {
public:
  // Refuses names and places that cannot be written.
  explicit ImageWriter(const std::vector<std::filesystem::path> &paths, WriteOptions options = {});

  // Refuses an image that a format cannot hold. Returns warnings.
  std::vector<std::string> Check(const ImageHeader &header) const;
  // One image per path.
  void Write(const std::vector<Image> &images, const Effort &effort = {}) const;

  // Takes an output's index and its next voxels, as FileEncoder does.
  using Append = std::function<void(size_t, const std::byte *, size_t, const Effort &)>;
  // Refuses an output that can only be written whole.
  void CheckWritesInParts(const ImageHeader &header) const;
  // Every output has this header, and `produce` appends all their voxels.
  void WriteInParts(const ImageHeader &header, const std::function<void(const Append &)> &produce) const;

private:
  struct Output {
    // As it was typed.
    std::filesystem::path path;
    // Empty unless the voxels go into a second file.
    std::filesystem::path data_path;
    // Null for DICOM.
    const Extension *extension = nullptr;
    // Of a DICOM series, with no slash at its end. Empty for any other output.
    std::filesystem::path folder{};
  };
  Output Name(const std::filesystem::path &path) const;
  static void CheckPlace(const Output &output);
  void CheckApart() const;
  // Returns the file to write. Not for DICOM.
  static std::filesystem::path Stage(const Output &output, Staging &staging);
  std::string CheckHolds(const Output &output, const ImageHeader &header) const;

  std::vector<Output> outputs_;
  WriteOptions options_;
};

} // namespace voxfilt

#endif
