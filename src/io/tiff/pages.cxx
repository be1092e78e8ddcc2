#include "pages.h"

#include "io/common/errors.h"
#include "io/common/stored_voxels.h"

#include <algorithm>

namespace voxfilt {
namespace {

void CheckStored(TIFF *tiff, uint64_t file_size) {
  const auto compression = Field<uint16_t>(tiff, TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0)
    throw std::runtime_error(Text("this libtiff does not read its compression, number ", compression,
                                  "; save it uncompressed, or with LZW or deflate"));
  const auto *const offsets = Field<const uint64_t *>(tiff, TIFFTAG_STRIPOFFSETS);
  const auto *const sizes = Field<const uint64_t *>(tiff, TIFFTAG_STRIPBYTECOUNTS);
  for (uint32_t index = 0,
                count = TIFFIsTiled(tiff) != 0 ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
       index < count; ++index)
    if (offsets == nullptr || sizes == nullptr || sizes[index] == 0 || offsets[index] > file_size ||
        sizes[index] > file_size - offsets[index])
      RefuseShortFile();
}

void SetTiffType(const Page &page, ImageSource &source) {
  if (page.sample_format > SAMPLEFORMAT_VOID)
    RefusePixelType("complex");
  const bool real = page.sample_format == SAMPLEFORMAT_IEEEFP,
             has_sign = page.sample_format == SAMPLEFORMAT_INT;
  const bool packed = !real && !has_sign && page.bits > 0 && page.bits < 16;
  std::string name = Text(real       ? "float"
                          : has_sign ? "int"
                                     : "uint",
                          packed ? (page.bits + 7) / 8 * 8 : page.bits);
  if (name == "float16" || name == "int64" || name == "uint64") {
    source.carried = real ? Carried::Half : has_sign ? Carried::Int64 : Carried::Uint64;
    name = real ? "uint16" : "float64";
  }
  for (int type = VOX_UINT8; type <= VOX_FLOAT64; ++type)
    if (name == vox_type_name(source.header.type = static_cast<vox_type>(type)))
      return;
  RefusePixelType(name);
}

// A strip is a tile as wide as the page, and so are the runs of rows that are read from a plane with no
// directory.
class TileReader {
public:
  TileReader(TIFF *tiff, const std::filesystem::path &path, const Page &page, uint32_t skip)
      : samples(page.separate ? 1 : page.samples),
        width(page.tiled ? Field<uint32_t>(tiff, TIFFTAG_TILEWIDTH) : page.width),
        row_bytes((width * samples * page.bits + 7) / 8), tiff_(tiff), page_(page), skip_(skip) {
    if (page.photometric == PHOTOMETRIC_YCBCR)
      TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    if (skip > 0 && !page.tiled)
      following_.emplace(
          ByteSource{path, *Field<const uint64_t *>(tiff, TIFFTAG_STRIPOFFSETS) + skip * page.StoredBytes()});
    height = following_ ? std::max<size_t>((size_t{1} << 20) / row_bytes, 1)
                        : Field<uint32_t>(tiff, page.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    depth_ = page.tiled ? std::max(Field<uint32_t>(tiff, TIFFTAG_TILEDEPTH), 1U) : 1;
    size_ = following_ || depth_ > 1
                ? static_cast<tmsize_t>(std::min(static_cast<double>(height * row_bytes) * depth_, 1e15))
            : page.tiled ? TIFFTileSize(tiff)
                         : TIFFStripSize(tiff);
    tile_ = size_ > 0 ? TryAllocate(static_cast<size_t>(size_)) : nullptr;
    if (!tile_)
      throw std::runtime_error("there is not enough memory for one of its strips or tiles");
  }

  // The first `rows` of the tile that starts there.
  const std::byte *Read(size_t x, size_t y, uint16_t plane, size_t rows) {
    if (following_) {
      following_->Read((plane * size_t{page_.height} + y) * row_bytes, tile_.get(), rows * row_bytes);
      if (TIFFIsByteSwapped(tiff_) != 0 && page_.bits % 8 == 0)
        SwapBytes(tile_.get(), rows * row_bytes, page_.bits / 8);
      return tile_.get();
    }
    const auto column = static_cast<uint32_t>(x), line = static_cast<uint32_t>(y);
    const tmsize_t got =
        depth_ > 1    ? ReadDeepTile(TIFFComputeTile(tiff_, column, line, skip_, plane))
        : page_.tiled ? TIFFReadTile(tiff_, tile_.get(), column, line, skip_, plane)
                      : TIFFReadEncodedStrip(tiff_, TIFFComputeStrip(tiff_, line, plane), tile_.get(), size_);
    const size_t before = skip_ % depth_ * height * row_bytes;
    if (got < 0 || static_cast<size_t>(got) < before + rows * row_bytes)
      throw std::runtime_error("it is truncated or damaged: a page cannot be decoded");
    return tile_.get() + before;
  }

  const size_t samples, width, row_bytes;
  size_t height;

private:
  // libtiff's own read stops after a tile's first plane.
  tmsize_t ReadDeepTile([[maybe_unused]] uint32_t index) {
#if TIFFLIB_VERSION >= 20191103
    std::vector<std::byte> stored(Field<const uint64_t *>(tiff_, TIFFTAG_TILEBYTECOUNTS)[index]);
    const auto size = static_cast<tmsize_t>(stored.size());
    const bool read = TIFFReadRawTile(tiff_, index, stored.data(), size) == size &&
                      TIFFReadFromUserBuffer(tiff_, index, stored.data(), size, tile_.get(), size_) != 0;
    return read ? size_ : -1;
#else
    throw std::runtime_error(
        "this libtiff reads no tiles that are several planes deep; save it with a page for each");
#endif
  }

  TIFF *tiff_;
  const Page &page_;
  uint32_t skip_, depth_;
  std::optional<InputBytes> following_;
  tmsize_t size_;
  UnsetBytes tile_;
};

struct PlaneReader {
  // Rows from `first` on, counted through all slices and frames.
  void Read(TIFF *tiff, size_t first, size_t count, std::byte *to) const {
    const auto height = static_cast<size_t>(header.Size(1));
    for (size_t row = first; row < first + count; row += height - row % height)
      for (size_t channel = 0; channel < channel_planes; ++channel) {
        const auto &[directory, skip] = places.at(row / height * channel_planes + channel);
        if (directory != TIFFCurrentDirOffset(tiff) && TIFFSetSubDirectory(tiff, directory) == 0)
          RefuseShortFile();
        const size_t before = channel * static_cast<size_t>(header.channels) / channel_planes;
        ReadPlane(tiff, skip, row % height, std::min(height, row % height + first + count - row),
                  to + (row - first) * header.RowBytes() + before * vox_type_size(header.type));
      }
  }

  void ReadPlane(TIFF *tiff, uint32_t skip, size_t top, size_t bottom, std::byte *to) const {
    const Page page(tiff);
    TileReader tiles(tiff, path, page, skip);
    const size_t width = vox_type_size(header.type), channels = static_cast<size_t>(header.channels);
    std::vector<std::byte> unpacked(page.bits % 8 == 0 ? 0 : tiles.width * tiles.samples * width);
    for (uint16_t plane = 0; plane < page.samples / tiles.samples; ++plane)
      for (size_t y = top - top % tiles.height; y < bottom; y += tiles.height)
        for (size_t x = 0; x < page.width; x += tiles.width) {
          const size_t end = std::min(y + tiles.height, bottom),
                       count = std::min(tiles.width, page.width - x);
          const std::byte *const tile = tiles.Read(x, y, plane, end - y);
          for (size_t row = std::max(y, top); row < end; ++row) {
            const std::byte *from = tile + (row - y) * tiles.row_bytes;
            if (!unpacked.empty()) {
              UnpackBits(from, page.bits, unpacked.data(), count * tiles.samples);
              from = unpacked.data();
            }
            CopyPixels(from, tiles.samples, count,
                       to + (row - top) * header.RowBytes() + (x * channels + plane) * width);
          }
        }
  }

  void CopyPixels(const std::byte *from, size_t samples, size_t count, std::byte *to) const {
    const size_t channels = static_cast<size_t>(header.channels), width = vox_type_size(header.type);
    if (samples == channels)
      std::memcpy(to, from, count * samples * width);
    else
      for (size_t sample = 0; sample < samples; ++sample)
        CopyValues(from + sample * width, samples, to + sample * width, channels, count, width);
  }

  std::filesystem::path path;
  ImageHeader header;
  size_t channel_planes;
  // Each plane's directory and skip.
  std::vector<std::pair<uint64_t, uint32_t>> places{};
};

} // namespace

Page::Page(TIFF *tiff)
    : offset(TIFFCurrentDirOffset(tiff)), width(Field<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH)),
      height(Field<uint32_t>(tiff, TIFFTAG_IMAGELENGTH)),
      depth(std::max(Field<uint32_t>(tiff, TIFFTAG_IMAGEDEPTH), 1U)),
      bits(Field<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE)),
      samples(Field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL)),
      sample_format(Field<uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT)),
      photometric(Field<uint16_t>(tiff, TIFFTAG_PHOTOMETRIC)),
      compression(Field<uint16_t>(tiff, TIFFTAG_COMPRESSION)),
      separate(samples > 1 && Field<uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE),
      tiled(TIFFIsTiled(tiff) != 0),
      lesser((Field<uint32_t>(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0),
      description(TextTag(tiff, TIFFTAG_IMAGEDESCRIPTION)) {}

TiffPages::TiffPages(const std::filesystem::path &file)
    : path(file), tiff(OpenForReading(file)), file_bytes(std::filesystem::file_size(file)) {
  while (true) {
    Page &page = pages.emplace_back(tiff.get());
    const bool last = TIFFLastDirectory(tiff.get()) != 0;
    if (last && std::all_of(pages.begin(), pages.end(), [](const Page &each) { return each.lesser; }))
      page.lesser = false;
    if (!page.lesser)
      CheckStored(tiff.get(), file_bytes);
    if (last)
      break;
    if (TIFFReadDirectory(tiff.get()) == 0)
      RefuseShortFile();
  }
  // Some programs write it last. Without it, the pages would pass for a plain stack.
  Select(0);
  if (ListsTag(TIFFTAG_IMAGEDESCRIPTION) && !GetTag(tiff.get(), TIFFTAG_IMAGEDESCRIPTION))
    throw std::runtime_error("it is truncated or damaged: its description is cut off");
}

bool TiffPages::ListsTag(uint16_t number) const {
  const ByteOrder order = TIFFIsBigEndian(tiff.get()) != 0 ? ByteOrder::Big : ByteOrder::Little;
  InputBytes input({path});
  const auto word = [&](uint64_t place) { return ValueAt<uint16_t>(input.Read(place, 2), 0, order); };
  const bool big = word(2) == TIFF_VERSION_BIG;
  const uint64_t start = pages.front().offset,
                 count = big ? ValueAt<uint64_t>(input.Read(start, 8), 0, order) : word(start);
  const uint64_t entry_bytes = big ? 20 : 12;
  const std::string entries = input.Read(start + (big ? 8 : 2), count * entry_bytes);
  for (size_t place = 0; place < entries.size(); place += entry_bytes)
    if (ValueAt<uint16_t>(entries, place, order) == number)
      return (big ? ValueAt<uint64_t>(entries, place + 4, order)
                  : ValueAt<uint32_t>(entries, place + 4, order)) > 0;
  return false;
}

void TiffPages::Select(size_t page) const {
  if (pages[page].offset != TIFFCurrentDirOffset(tiff.get()) &&
      TIFFSetSubDirectory(tiff.get(), pages[page].offset) == 0)
    RefuseShortFile();
}

std::vector<Plane> TiffPages::Planes() const {
  std::vector<Plane> planes;
  for (size_t index = 0; index < pages.size(); ++index) {
    const Page &page = pages[index];
    if (page.lesser)
      continue;
    if (page.depth > 1 && !page.tiled && page.separate)
      throw std::runtime_error(
          "it is a volume in one page, with its colours apart; save it with a page for each slice");
    if (page.depth > 1 && !page.tiled)
      PlanesAfter(index, page.depth);
    if (page.depth > file_bytes)
      RefuseShortFile();
    for (uint32_t skip = 0; skip < page.depth; ++skip)
      planes.push_back({index, skip});
  }
  return planes;
}

std::vector<Plane> TiffPages::PlanesAfter(size_t page, double count) const {
  const Page &first = pages[page];
  if (first.compression != COMPRESSION_NONE || first.tiled)
    throw std::runtime_error(
        Text("it holds ", count,
             " planes in one page, compressed or in tiles; save it uncompressed, or with a page for each"));
  Select(page);
  const uint64_t start = *Field<const uint64_t *>(tiff.get(), TIFFTAG_STRIPOFFSETS);
  if (count * static_cast<double>(first.StoredBytes()) > static_cast<double>(file_bytes - start) ||
      count > UINT32_MAX)
    throw std::runtime_error(
        Text("it is truncated or damaged: it describes ", count, " planes, but is too short to hold them"));
  std::vector<Plane> planes(static_cast<size_t>(count), {page});
  for (uint32_t skip = 0; skip < planes.size(); ++skip)
    planes[skip].skip = skip;
  return planes;
}

ImageSource TiffPages::Open(const std::vector<Plane> &planes, int64_t channels,
                            const std::vector<int64_t> &stack_sizes) const {
  const Page &first = pages[planes.front().page];
  std::vector<int64_t> sizes = {first.width, first.height};
  sizes.insert(sizes.end(), stack_sizes.begin(), stack_sizes.end());
  ImageSource source;
  source.header = ImageHeader::Picture(VOX_UINT8, sizes);
  source.header.channels = channels * first.samples;
  SetTiffType(first, source);
  const auto reader =
      std::make_shared<PlaneReader>(PlaneReader{path, source.header, static_cast<size_t>(channels)});
  for (const Plane &plane : planes) {
    if (pages[plane.page].Layout() != first.Layout())
      throw std::runtime_error("its pages differ in size or type; save those of one stack by themselves");
    reader->places.emplace_back(pages[plane.page].offset, plane.skip);
  }
  // Which also refuses an impossible size.
  const size_t rows = source.header.ByteCount() / source.header.RowBytes();
  if (first.compression == COMPRESSION_NONE && first.StoredBytes() > file_bytes)
    RefuseShortFile();
  const size_t step =
      std::max<size_t>((size_t{4} << 20) / source.header.RowBytes() / first.height, 1) * first.height;
  source.read = [reader, rows, step](std::byte *to, const Workers &workers) {
    workers.ForRanges(rows, step, [&](size_t row, size_t end) {
      reader->Read(OpenForReading(reader->path).get(), row, end - row, to + row * reader->header.RowBytes());
    });
  };
  source.open_rows = [reader]() -> RowReader {
    return [reader, handle = std::shared_ptr<TIFF>(OpenForReading(reader->path))](int64_t row, int64_t count,
                                                                                  std::byte *to) {
      reader->Read(handle.get(), static_cast<size_t>(row), static_cast<size_t>(count), to);
    };
  };
  return source;
}

} // namespace voxfilt
