#ifndef VOXFILT_IO_OUTPUT_FILE_H
#define VOXFILT_IO_OUTPUT_FILE_H

#include "io/common/workers.h"

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace voxfilt {

enum class Framing : uint8_t { None, Gzip, Zlib };

// A new file, of which every failed write throws. How the bytes are split among calls does not change it.
class OutputFile {
public:
  explicit OutputFile(const std::filesystem::path &path);

  // What is appended from here on makes one compressed stream, unless the framing is None.
  void StartStream(Framing framing);
  void Append(const std::byte *data, size_t bytes, const Workers &workers = {});
  void Append(std::string_view text);
  // Returns the stream's length in the file.
  uint64_t EndStream();
  // Not within a compressed stream.
  void Seek(uint64_t position);
  // Ends any stream. Without it the file is incomplete.
  void Close();

private:
  void Put(std::string_view bytes);
  void Compress(const std::byte *data, size_t bytes, const Workers &workers);

  std::ofstream file_;
  Framing framing_ = Framing::None;
  // Less than a block.
  std::vector<std::byte> waiting_;
  uint32_t checksum_ = 0;
  uint64_t stream_bytes_ = 0, plain_bytes_ = 0;
};

void WriteWholeFile(const std::filesystem::path &path, std::string_view bytes);

// `cause` is an errno.
std::string WhyWriteFailed(int cause);
[[noreturn]] void RefuseFailedWrite(int cause);

// Makes the pieces on the threads, and hands them to `take` one at a time and in order.
void MakeInOrder(size_t count, const Workers &workers, const std::function<std::string(size_t)> &make,
                 const std::function<void(size_t, std::string &)> &take);

} // namespace voxfilt

#endif
