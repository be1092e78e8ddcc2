#include "handle.h"

#include <cstring>
#include <mutex>

namespace voxfilt {

void SilenceLibtiff() {
  static std::once_flag silenced;
  std::call_once(silenced, [] {
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler(nullptr);
  });
}

TiffHandle OpenForReading(const std::filesystem::path &path) {
  SilenceLibtiff();
  TiffHandle tiff(TIFFOpen(path.string().c_str(), "rm"), TIFFClose);
  if (!tiff)
    throw std::runtime_error("it is truncated, damaged or not TIFF: it has no valid first page");
  return tiff;
}

std::optional<TiffTag> GetTag(TIFF *tiff, uint32_t number) {
  const TIFFField *const field = TIFFFindField(tiff, number, TIFF_ANY);
  if (field == nullptr)
    return {};
  const TIFFDataType type = TIFFFieldDataType(field);
  const char *data = nullptr;
  uint32_t count = 0;
  if (TIFFFieldPassCount(field) == 0) {
    if (type == TIFF_ASCII && TIFFGetField(tiff, number, &data) != 0 && data != nullptr)
      count = static_cast<uint32_t>(std::strlen(data));
  } else if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
    TIFFGetField(tiff, number, &count, &data);
  } else if (uint16_t few = 0; TIFFGetField(tiff, number, &few, &data) != 0) {
    count = few;
  }
  if (data == nullptr)
    return {};
  const size_t width = type == TIFF_RATIONAL || type == TIFF_SRATIONAL
                           ? sizeof(float)
                           : static_cast<size_t>(TIFFDataWidth(type));
  return TiffTag{number, type, std::string(data, type == TIFF_ASCII ? strnlen(data, count) : count * width)};
}

std::string TextTag(TIFF *tiff, uint32_t number) {
  const std::optional<TiffTag> tag = GetTag(tiff, number);
  return tag ? tag->bytes : "";
}

void SetTag(TIFF *tiff, const TiffTag &tag) {
  if (TIFFFindField(tiff, tag.number, TIFF_ANY) == nullptr) {
    static char name[] = "Private";
    const TIFFFieldInfo unknown{tag.number, TIFF_VARIABLE2, TIFF_VARIABLE2, tag.type, FIELD_CUSTOM, 1, 1,
                                name};
    TIFFMergeFieldInfo(tiff, &unknown, 1);
  }
  const TIFFField *const field = TIFFFindField(tiff, tag.number, TIFF_ANY);
  if (field == nullptr)
    return;
  const auto width = static_cast<size_t>(TIFFDataWidth(TIFFFieldDataType(field)));
  const size_t count = tag.bytes.size() / width + (tag.type == TIFF_ASCII ? 1 : 0);
  if (TIFFFieldPassCount(field) == 0)
    TIFFSetField(tiff, tag.number, tag.bytes.c_str());
  else
    TIFFSetField(tiff, tag.number, static_cast<uint32_t>(count), tag.bytes.c_str());
}

} // namespace voxfilt
