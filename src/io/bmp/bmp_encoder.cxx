#include "bmp_file.h"

#include "bmp_layout.h"
#include "io/common/pictures.h"
#include "io/common/stored_voxels.h"
#include "io/common/writing/output_file.h"

namespace voxfilt {
namespace {

std::string BmpHeaderBytes(const ImageHeader &header, const std::byte *data) {
  auto colours = PaletteToWrite(header, data);
  if (header.channels == 1 && colours.empty())
    for (unsigned level = 0; level < 256; ++level) {
      const auto grey = static_cast<uint8_t>(level);
      colours.push_back({grey, grey, grey, UINT8_MAX});
    }
  // Only the later header can say that there is alpha.
  const bool alpha = header.channels == 4;
  const auto bits = static_cast<uint32_t>(8 * header.channels), count = static_cast<uint32_t>(colours.size());
  const uint32_t info_bytes = alpha ? bmp_v4_bytes : bmp_info_bytes,
                 start = bmp_file_bytes + info_bytes + 4 * count;
  const auto width = static_cast<uint32_t>(header.Size(0)), height = static_cast<uint32_t>(header.Size(1));
  const auto pixel_bytes = static_cast<uint32_t>(BmpRowBytes(width, bits) * height);
  constexpr uint32_t one_plane = 1, srgb = 0x73524742;
  std::vector<uint32_t> words = {start + pixel_bytes,
                                 0,
                                 start,
                                 info_bytes,
                                 width,
                                 height,
                                 bits << 16 | one_plane,
                                 alpha ? bmp_masks : bmp_plain,
                                 pixel_bytes,
                                 DotsPerMetre(header.dpi[0]),
                                 DotsPerMetre(header.dpi[1]),
                                 count,
                                 0};
  if (alpha)
    words.insert(words.end(), {0xFF0000, 0xFF00, 0xFF, 0xFF000000, srgb});
  for (const auto &colour : colours)
    words.push_back(uint32_t{colour[0]} << 16 | uint32_t{colour[1]} << 8 | colour[2]);
  std::string bytes = "BM";
  for (const uint32_t word : words)
    bytes += BytesOfValue(word, ByteOrder::Little);
  bytes.resize(start);
  return bytes;
}

void WriteBmp(const ImageHeader &header, const std::byte *data, const std::filesystem::path &path) {
  OutputFile file(path);
  file.Append(BmpHeaderBytes(header, data));
  const auto channels = static_cast<size_t>(header.channels);
  std::vector<std::byte> row(BmpRowBytes(header.Size(0), static_cast<unsigned>(8 * channels)));
  for (auto y = static_cast<size_t>(header.Size(1)); y-- > 0;) {
    std::copy_n(data + y * header.RowBytes(), header.RowBytes(), row.begin());
    for (size_t red = 0; channels > 1 && red < header.RowBytes(); red += channels)
      std::swap(row[red], row[red + 2]);
    file.Append(row.data(), row.size());
  }
  file.Close();
}

} // namespace

Shortfall CheckBmpHolds(const ImageHeader &header, const WriteOptions &) {
  RequireRoom(header.channels == 1 || header.channels == 3 || header.channels == 4, Format::Bmp,
              Text(header.channels, " channels"), "write .png or .tif");
  RequireRoom(BmpRowBytes(header.Size(0), static_cast<unsigned>(8 * header.channels)) *
                      static_cast<uint64_t>(header.Size(1)) <
                  INT32_MAX,
              Format::Bmp, "2 GiB of pixels", "write .png or .tif");
  return {};
}

Encoder NewBmpEncoder(const ImageHeader &header, const std::filesystem::path &path, const WriteOptions &) {
  return std::make_unique<WholeEncoder>(
      [header, path](const std::byte *data) { WriteBmp(header, data, path); });
}

} // namespace voxfilt
