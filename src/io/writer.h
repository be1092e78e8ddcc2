#ifndef VOXFILT_IO_WRITER_H
#define VOXFILT_IO_WRITER_H

#include "raw_file.h"

namespace voxfilt {

// The outputs of one job. They appear together and whole, or not at all.
class ImageWriter {
public:
  // Refuses names and places that cannot be written.
  explicit ImageWriter(const std::vector<std::filesystem::path> &paths, WriteOptions options = {});

  // Refuses an image that a format cannot hold. Returns warnings.
  std::vector<std::string> Check(const ImageHeader &header) const;
  // One image per path.
  void Write(const std::vector<Image> &images, const Effort &effort = {}) const;

private:
  struct Output {
    std::filesystem::path path;
    // Empty unless the voxels go into a second file.
    std::filesystem::path data_path;
    const Extension *extension;
  };
  static Output Name(const std::filesystem::path &path);
  static void CheckPlace(const Output &output);

  std::vector<Output> outputs_;
  WriteOptions options_;
};

} // namespace voxfilt

#endif
