// One DICOM file, read with DCMTK.
#ifndef VOXFILT_IO_DICOM_FILE_H
#define VOXFILT_IO_DICOM_FILE_H

#include "encoding.h"
#include "planes.h"

#include <filesystem>

namespace voxfilt::dicom {

// Bytes of a file. Those that DCMTK has loaded are held.
struct Span {
  int64_t offset = 0;
  size_t length = 0;
  std::string held;
};

struct File {
  std::filesystem::path path;
  // Within the folder that was named, or "" if the file itself was.
  std::string name;
  std::string instance_uid, series_uid;
  std::string series_number, modality, description;
  bool inverted = false;
  Encoding encoding;
  // Plain pixels are one span. Compressed ones have a list for each frame. Empty if they cannot be read in
  // place, being deflated or big-endian.
  std::vector<std::vector<Span>> pixels;
  // Past the pixels that the header promises.
  size_t spare_bytes = 0;
  // Why it cannot be read, or "".
  std::string fault;

  // The same for the files of one series.
  std::string SeriesKey() const { return series_uid + " " + series_number; }
  // Puts the name before a message about the file.
  std::string Blame(const std::string &message) const;
};

struct Header {
  // Null for a file that is no DICOM image.
  std::shared_ptr<const File> file;
  // Empty if the file has a fault.
  Planes planes;
  bool is_dicom = false;
};

// Leaves the pixels on the disk.
Header ReadHeader(const std::filesystem::path &path, const std::string &name);

// Reads a file's frames as they are stored.
class FrameReader {
public:
  explicit FrameReader(const File &file);
  std::string Read(size_t frame) const;

private:
  const File &file_;
  std::vector<std::vector<Span>> loaded_;
};

} // namespace voxfilt::dicom

#endif
