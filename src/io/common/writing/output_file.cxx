#include "output_file.h"

#include "deflate_piece.h"

#include <libdeflate.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <mutex>

namespace voxfilt {

OutputFile::OutputFile(const std::filesystem::path &path) : file_(path, std::ios::binary) {
  if (!file_)
    RefuseFailedWrite(errno);
}

void OutputFile::Put(std::string_view bytes) {
  if (!file_.write(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    RefuseFailedWrite(errno);
  stream_bytes_ += bytes.size();
}

void OutputFile::StartStream(Framing framing) {
  framing_ = framing;
  stream_bytes_ = plain_bytes_ = 0;
  checksum_ = framing == Framing::Zlib ? 1 : 0;
  // RFC 1952 and RFC 1950: deflate at its fastest, with no name and no time.
  if (framing == Framing::Gzip)
    Put({"\x1F\x8B\x08\0\0\0\0\0\x04\xFF", 10});
  if (framing == Framing::Zlib)
    Put("\x78\x01");
}

void OutputFile::Compress(const std::byte *data, size_t bytes, const Workers &workers) {
  constexpr size_t step = 16 * deflate_block_bytes;
  const auto size_of = [&](size_t index) { return std::min(step, bytes - index * step); };
  const auto sum = framing_ == Framing::Gzip ? libdeflate_crc32 : libdeflate_adler32;
  MakeInOrder((bytes + step - 1) / step, workers,
              [&](size_t index) { return DeflatePiece(data + index * step, size_of(index)); },
              [&](size_t index, const std::string &piece) {
                checksum_ = sum(checksum_, data + index * step, size_of(index));
                Put(piece);
              });
  plain_bytes_ += bytes;
}

void OutputFile::Append(const std::byte *data, size_t bytes, const Workers &workers) {
  if (framing_ == Framing::None) {
    constexpr size_t step = size_t{8} << 20;
    for (size_t done = 0; done < bytes; done += step) {
      Put({reinterpret_cast<const char *>(data + done), std::min(step, bytes - done)});
      workers.Report(Fraction(std::min(done + step, bytes), bytes));
    }
    return;
  }
  const size_t first = std::min(bytes, deflate_block_bytes - waiting_.size());
  waiting_.insert(waiting_.end(), data, data + first);
  if (waiting_.size() < deflate_block_bytes)
    return;
  Compress(waiting_.data(), waiting_.size(), {});
  const size_t whole = (bytes - first) / deflate_block_bytes * deflate_block_bytes;
  Compress(data + first, whole, workers);
  waiting_.assign(data + first + whole, data + bytes);
}

void OutputFile::Append(std::string_view text) {
  Append(reinterpret_cast<const std::byte *>(text.data()), text.size());
}

uint64_t OutputFile::EndStream() {
  if (framing_ == Framing::None)
    return stream_bytes_;
  Compress(waiting_.data(), waiting_.size(), {});
  waiting_.clear();
  std::string end(deflate_end);
  // gzip ends with the checksum and the length, lowest bytes first, and zlib with the checksum, highest
  // first.
  const bool gzip = framing_ == Framing::Gzip;
  for (int index = 0; index < (gzip ? 8 : 4); ++index)
    end += static_cast<char>((plain_bytes_ << 32 | checksum_) >> 8 * (gzip ? index : 3 - index) & 0xFF);
  Put(end);
  framing_ = Framing::None;
  return stream_bytes_;
}

void OutputFile::Seek(uint64_t position) {
  if (!file_.seekp(static_cast<std::streamoff>(position)))
    RefuseFailedWrite(errno);
}

void OutputFile::Close() {
  EndStream();
  file_.close();
  if (!file_)
    RefuseFailedWrite(errno);
}

void WriteWholeFile(const std::filesystem::path &path, std::string_view bytes) {
  OutputFile file(path);
  file.Append(bytes);
  file.Close();
}

std::string WhyWriteFailed(int cause) {
  const bool full = cause == ENOSPC || cause == EFBIG || cause == EDQUOT;
  return std::generic_category().message(cause) + (full ? "; make room, or write elsewhere" : "");
}

void RefuseFailedWrite(int cause) { throw std::runtime_error(WhyWriteFailed(cause)); }

void MakeInOrder(size_t count, const Workers &workers, const std::function<std::string(size_t)> &make,
                 const std::function<void(size_t, std::string &)> &take) {
  std::mutex mutex;
  std::map<size_t, std::string> made;
  size_t next = 0;
  workers.ForEach(count, [&](size_t index) {
    std::string piece = make(index);
    const std::lock_guard lock(mutex);
    made.emplace(index, std::move(piece));
    // A piece that `take` fails on is gone, so nothing is taken after it.
    for (auto ready = made.extract(next); !ready.empty(); ready = made.extract(++next))
      take(next, ready.mapped());
  });
}

} // namespace voxfilt
