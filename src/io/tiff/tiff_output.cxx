#include "tiff_output.h"

#include "io/common/writing/output_file.h"

#include <cerrno>

namespace voxfilt {

TiffOutput::TiffOutput(const std::filesystem::path &path, bool big, uint64_t strip_bytes)
    : in_one_run_(strip_bytes > 0) {
  if (file_.open(path, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary) == nullptr)
    RefuseFailedWrite(errno);
  SilenceLibtiff();
  tiff_.reset(TIFFClientOpen(
      "", big ? "w8" : "w", this, Read, Write, Seek, [](thandle_t) { return 0; },
      [](thandle_t self) { return toff_t{static_cast<TiffOutput *>(self)->end_}; }, nullptr, nullptr));
  Require(tiff_ != nullptr);
  strips_end_ = end_;
  end_ += strip_bytes;
}

void TiffOutput::Require(bool written) const {
  if (!written || failure_ != 0)
    RefuseFailedWrite(failure_ != 0 ? failure_ : EIO);
}

void TiffOutput::WriteStrip(size_t strip, std::string &bytes) {
  const auto size = static_cast<tmsize_t>(bytes.size());
  in_strip_ = in_one_run_;
  Require(TIFFWriteRawStrip(tiff_.get(), static_cast<uint32_t>(strip), bytes.data(), size) == size);
  in_strip_ = false;
}

void TiffOutput::EndPage() { Require(TIFFWriteDirectory(tiff_.get()) != 0); }

void TiffOutput::Close() {
  tiff_.reset();
  if (file_.close() == nullptr && failure_ == 0)
    failure_ = errno;
  Require(true);
}

tmsize_t TiffOutput::Read(thandle_t self, void *to, tmsize_t bytes) {
  TiffOutput &output = *static_cast<TiffOutput *>(self);
  const std::streamsize count = output.file_.sgetn(static_cast<char *>(to), bytes);
  output.position_ += static_cast<uint64_t>(count);
  return count;
}

tmsize_t TiffOutput::Write(thandle_t self, void *from, tmsize_t bytes) {
  TiffOutput &output = *static_cast<TiffOutput *>(self);
  if (output.file_.sputn(static_cast<const char *>(from), bytes) != bytes) {
    output.failure_ = errno;
    return -1;
  }
  uint64_t &end = output.in_strip_ ? output.strips_end_ : output.end_;
  output.position_ += static_cast<uint64_t>(bytes);
  end = std::max(end, output.position_);
  return bytes;
}

toff_t TiffOutput::Seek(thandle_t self, toff_t offset, int whence) {
  TiffOutput &output = *static_cast<TiffOutput *>(self);
  output.position_ = offset + (whence == SEEK_SET   ? 0
                               : whence == SEEK_CUR ? output.position_
                               : output.in_strip_   ? output.strips_end_
                                                    : output.end_);
  if (output.file_.pubseekpos(static_cast<std::streamoff>(output.position_)) == std::streampos(-1))
    output.failure_ = errno;
  return output.position_;
}

} // namespace voxfilt
