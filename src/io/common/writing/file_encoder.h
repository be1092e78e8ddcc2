#ifndef VOXFILT_IO_FILE_ENCODER_H
#define VOXFILT_IO_FILE_ENCODER_H

#include "io/common/errors.h"
#include "io/common/formats.h"
#include "io/common/options.h"

namespace voxfilt {

// Writes a file, and beside it any data file. Throws unless every byte was written, and a failure leaves
// whatever it made.
class FileEncoder {
public:
  FileEncoder() = default;
  FileEncoder(const FileEncoder &) = delete;
  FileEncoder &operator=(const FileEncoder &) = delete;
  virtual ~FileEncoder() = default;

  // The image's next voxels: all of them or, where its format allows, whole slices, or rows if it has one
  // slice.
  virtual void Append(const std::byte *data, size_t bytes, const Workers &workers) = 0;
  virtual void Finish() = 0;
};

using Encoder = std::unique_ptr<FileEncoder>;

// For a format that is written in one go.
class WholeEncoder : public FileEncoder {
public:
  explicit WholeEncoder(std::function<void(const std::byte *)> write) : write_(std::move(write)) {}

  void Append(const std::byte *data, size_t, const Workers &) override { write_(data); }
  void Finish() override {}

private:
  std::function<void(const std::byte *)> write_;
};

// What a format's check finds in an image that it can write.
struct Shortfall {
  // What it leaves out, beside what the table of formats tells, as in "slice labels".
  std::vector<std::string> lost{};
  // Whole clauses.
  std::vector<std::string> remarks{};
};

inline void RequireRoom(bool holds, Format format, const std::string &what,
                        const std::string &cure = "write .nrrd or .mha") {
  if (!holds)
    throw std::runtime_error(Text(FormatName(format), " cannot hold ", what, "; ", cure));
}

} // namespace voxfilt

#endif
