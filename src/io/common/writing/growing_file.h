#ifndef VOXFILT_IO_GROWING_FILE_H
#define VOXFILT_IO_GROWING_FILE_H

#include <filesystem>
#include <string>
#include <string_view>

namespace voxfilt {

// A file that grows by whole blocks, each of which other programs can read at once. "-" is standard output.
class GrowingFile {
public:
  // Refuses a place that cannot be written. A file that it replaces stays as it is until the first block
  // comes.
  GrowingFile(std::filesystem::path path, bool replace);
  GrowingFile(const GrowingFile &) = delete;
  GrowingFile &operator=(const GrowingFile &) = delete;
  ~GrowingFile();

  bool IsStandardOutput() const { return path_ == "-"; }
  // For messages.
  std::string Name() const;

  // A block that cannot be written whole is taken back.
  void Append(std::string_view block);
  // Some file systems report a failed write only now.
  void Close();

private:
  [[noreturn]] void Fail(int cause) const;

  std::filesystem::path path_;
  bool replace_;
  int descriptor_ = -1;
};

} // namespace voxfilt

#endif
