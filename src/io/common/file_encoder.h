#ifndef VOXFILT_IO_FILE_ENCODER_H
#define VOXFILT_IO_FILE_ENCODER_H

#include "formats.h"
#include "options.h"

namespace voxfilt {

// Writes a file, and beside it any data file. Throws unless every byte was written, and a failure leaves
// whatever it made.
class FileEncoder {
public:
  FileEncoder() = default;
  FileEncoder(const FileEncoder &) = delete;
  FileEncoder &operator=(const FileEncoder &) = delete;
  virtual ~FileEncoder() = default;

  // The image's next voxels: all of them or, where EncodesInParts, whole slices, or rows if it has one slice.
  virtual void Append(const std::byte *data, size_t bytes, const Effort &effort) = 0;
  virtual void Finish() = 0;
};

bool EncodesInParts(const ImageHeader &header, const Extension &extension);
std::unique_ptr<FileEncoder> NewEncoder(const ImageHeader &header, const std::filesystem::path &path,
                                        const Extension &extension, const WriteOptions &options);

void EncodeFile(const Image &image, const std::filesystem::path &path, const Extension &extension,
                const WriteOptions &options, const Effort &effort);

} // namespace voxfilt

#endif
