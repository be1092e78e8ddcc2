#include "decoder_log.h"

#include <cstdio>
#include <mutex>
#include <sstream>

namespace voxfilt::dicom {
namespace {

thread_local std::string *kept_text = nullptr;

// What is printed outside a decoder is passed on. The C++ streams keep the original.
void DivertStderr() {
#ifdef __GLIBC__
  cookie_io_functions_t functions{};
  functions.write = [](void *original, const char *text, size_t length) {
    if (kept_text != nullptr)
      kept_text->append(text, length);
    else
      length = std::fwrite(text, 1, length, static_cast<FILE *>(original));
    return static_cast<ssize_t>(length);
  };
  if (FILE *const diverted = fopencookie(stderr, "w", functions)) {
    std::setvbuf(diverted, nullptr, _IONBF, 0);
    stderr = diverted;
  }
#endif
}

} // namespace

DecoderLog::DecoderLog() {
  static std::once_flag diverted;
  std::call_once(diverted, DivertStderr);
  kept_text = &text_;
}

DecoderLog::~DecoderLog() { kept_text = nullptr; }

bool DecoderLog::ReportsCorruption() const {
  const std::string lead = "Corrupt JPEG data: ";
  const size_t at = text_.find(lead);
  if (at == std::string::npos)
    return text_.find("Premature end") != std::string::npos;
  // Some encoders leave a few "extraneous bytes before marker".
  constexpr size_t harmless_bytes = 8;
  size_t extraneous = 0;
  return !(std::istringstream(text_.substr(at + lead.size())) >> extraneous) || extraneous > harmless_bytes;
}

} // namespace voxfilt::dicom
