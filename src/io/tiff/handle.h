// libtiff, with an owning handle.
#ifndef VOXFILT_IO_HANDLE_H
#define VOXFILT_IO_HANDLE_H

#if __has_include(<itk_tiff.h>)
#include <itk_tiff.h>
#else
#include <tiffio.h>
#endif

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace voxfilt {

using TiffHandle = std::unique_ptr<TIFF, void (*)(TIFF *)>;
void SilenceLibtiff();
// Throws on failure.
TiffHandle OpenForReading(const std::filesystem::path &path);

// Of the current directory.
template <typename Value>
Value Field(TIFF *tiff, uint32_t tag) {
  Value value{};
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

// A tag that holds text, or a list of any length.
struct TiffTag {
  uint32_t number;
  TIFFDataType type;
  // In this machine's byte order. Fractions are floats, and text has no last 0.
  std::string bytes;
};

std::optional<TiffTag> GetTag(TIFF *tiff, uint32_t number);
std::string TextTag(TIFF *tiff, uint32_t number);
// Introduces the tag to libtiff if need be.
void SetTag(TIFF *tiff, const TiffTag &tag);

} // namespace voxfilt

#endif
