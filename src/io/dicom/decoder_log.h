#ifndef VOXFILT_IO_DICOM_DECODER_LOG_H
#define VOXFILT_IO_DICOM_DECODER_LOG_H

#include <string>

namespace voxfilt::dicom {

// While it lives, keeps what this thread prints to C's stderr. GDCM's decoders complain there, and of a
// corrupt JPEG they give no other sign. It needs glibc; elsewhere the text is printed and not kept.
class DecoderLog {
public:
  DecoderLog();
  ~DecoderLog();
  DecoderLog(const DecoderLog &) = delete;
  DecoderLog &operator=(const DecoderLog &) = delete;

  bool ReportsCorruption() const;

private:
  std::string text_;
};

} // namespace voxfilt::dicom

#endif
