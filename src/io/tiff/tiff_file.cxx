// libtiff reads the pages. itk::TIFFImageIO above it takes channels and time points for slices, misreads
// tiles and separate planes, and knows no slice spacing.
#include "tiff_file.h"

#include "io/common/errors.h"
#include "io/common/stored_voxels.h"
#include "tiff_stack.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <tuple>

namespace voxfilt {
namespace {

template <typename Value>
Value Field(TIFF *tiff, uint32_t tag) {
  Value value{};
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

struct Page {
  explicit Page(TIFF *tiff)
      : width(Field<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH)), height(Field<uint32_t>(tiff, TIFFTAG_IMAGELENGTH)),
        bits(Field<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE)),
        samples(Field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL)),
        sample_format(Field<uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT)),
        photometric(Field<uint16_t>(tiff, TIFFTAG_PHOTOMETRIC)) {}

  auto Layout() const { return std::tie(width, height, bits, samples, sample_format, photometric); }

  vox_type Type() const {
    if (sample_format > SAMPLEFORMAT_VOID)
      RefusePixelType("complex");
    const char *const kind = sample_format == SAMPLEFORMAT_IEEEFP ? "float"
                             : sample_format == SAMPLEFORMAT_INT  ? "int"
                                                                  : "uint";
    const std::string name = Text(kind, bits);
    for (int type = VOX_UINT8; type <= VOX_FLOAT64; ++type)
      if (name == vox_type_name(static_cast<vox_type>(type)))
        return static_cast<vox_type>(type);
    RefusePixelType(bits % 8 == 0 ? name : Text(bits, "-bit"));
  }

  uint32_t width, height;
  uint16_t bits, samples, sample_format, photometric;
};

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

// Where the pages' directories lie, without those of thumbnails and masks. Leaves the first one current.
std::vector<uint64_t> FindPages(TIFF *tiff, uint64_t file_size) {
  std::vector<uint64_t> pages;
  std::optional<Page> first;
  while (true) {
    const bool only_page = pages.empty() && TIFFLastDirectory(tiff) != 0;
    if (only_page ||
        (Field<uint32_t>(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
      if (!first)
        first.emplace(tiff);
      if (Page(tiff).Layout() != first->Layout())
        throw std::runtime_error("its pages differ in size or type; save those of one stack by themselves");
      CheckStored(tiff, file_size);
      pages.push_back(TIFFCurrentDirOffset(tiff));
    }
    if (TIFFLastDirectory(tiff) != 0)
      break;
    if (TIFFReadDirectory(tiff) == 0)
      RefuseShortFile();
  }
  if (TIFFSetSubDirectory(tiff, pages.front()) == 0)
    RefuseShortFile();
  return pages;
}

TiffOrigin CalibrationTags(TIFF *tiff) {
  TiffOrigin calibration;
  TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &calibration.resolution_unit);
  const auto x = Field<float>(tiff, TIFFTAG_XRESOLUTION), y = Field<float>(tiff, TIFFTAG_YRESOLUTION);
  if (std::isnormal(x) && x > 0)
    calibration.resolution = {x, std::isnormal(y) && y > 0 ? y : x};
  return calibration;
}

// The red, green and blue of each index, in 8 bits. Empty where the indices are the values: ImageJ's table
// only colours its display.
std::vector<std::byte> PaletteOf(TIFF *tiff, const Page &page, bool imagej) {
  std::array<const uint16_t *, 3> map{};
  std::vector<std::byte> palette;
  if (page.photometric != PHOTOMETRIC_PALETTE || page.bits != 8 || page.samples != 1 || imagej ||
      TIFFGetField(tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]) == 0)
    return palette;
  bool identity = true;
  for (size_t index = 0; index < 256; ++index)
    for (const uint16_t *colour : map) {
      palette.push_back(static_cast<std::byte>(colour[index] >> 8));
      identity = identity && colour[index] >> 8 == static_cast<int>(index);
    }
  return identity ? std::vector<std::byte>() : palette;
}

struct TiffPages {
  // Rows from `first` on, counted through all slices and frames.
  void Read(TIFF *tiff, size_t first, size_t count, std::byte *to) const {
    const auto height = static_cast<size_t>(header.Size(1));
    for (size_t row = first; row < first + count; row += height - row % height) {
      const auto slice = static_cast<int64_t>(row / height);
      for (int64_t channel = 0; channel < stack.channels.count; ++channel) {
        const int64_t page = channel * stack.channels.stride +
                             slice % stack.slices.count * stack.slices.stride +
                             slice / stack.slices.count * stack.frames.stride;
        const uint64_t directory = directories.at(static_cast<size_t>(page));
        if (directory != TIFFCurrentDirOffset(tiff) && TIFFSetSubDirectory(tiff, directory) == 0)
          RefuseShortFile();
        const auto before = static_cast<size_t>(channel * header.channels / stack.channels.count);
        ReadPage(tiff, row % height, std::min(height, row % height + first + count - row),
                 to + (row - first) * header.RowBytes() + before * vox_type_size(header.type));
      }
    }
  }

  // A strip is a tile as wide as the page.
  void ReadPage(TIFF *tiff, size_t top, size_t bottom, std::byte *to) const {
    const Page page(tiff);
    if (page.photometric == PHOTOMETRIC_YCBCR)
      TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const size_t tile_width = tiled ? Field<uint32_t>(tiff, TIFFTAG_TILEWIDTH) : page.width;
    const size_t tile_height = Field<uint32_t>(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const bool separate = Field<uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const size_t samples = separate ? 1 : page.samples, width = vox_type_size(header.type);
    const size_t row_bytes = tile_width * samples * width;
    const tmsize_t size = tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    const UnsetBytes tile = size > 0 ? TryAllocate(static_cast<size_t>(size)) : nullptr;
    if (!tile)
      throw std::runtime_error("there is not enough memory for one of its strips or tiles");
    for (uint16_t plane = 0; plane < page.samples / samples; ++plane)
      for (size_t y = top - top % tile_height; y < bottom; y += tile_height)
        for (size_t x = 0; x < page.width; x += tile_width) {
          const auto column = static_cast<uint32_t>(x), line = static_cast<uint32_t>(y);
          const size_t end = std::min(y + tile_height, bottom);
          const tmsize_t got =
              tiled ? TIFFReadTile(tiff, tile.get(), column, line, 0, plane)
                    : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, line, plane), tile.get(), size);
          if (got < 0 || static_cast<size_t>(got) < (end - y) * row_bytes)
            throw std::runtime_error("it is truncated or damaged: a page cannot be decoded");
          for (size_t row = std::max(y, top); row < end; ++row)
            CopyPixels(tile.get() + (row - y) * row_bytes, samples, std::min(tile_width, page.width - x),
                       to + (row - top) * header.RowBytes() +
                           (x * static_cast<size_t>(header.channels) + plane) * width);
        }
  }

  void CopyPixels(const std::byte *from, size_t samples, size_t count, std::byte *to) const {
    const size_t channels = static_cast<size_t>(header.channels), width = vox_type_size(header.type);
    if (!palette.empty())
      for (size_t index = 0; index < count; ++index)
        std::memcpy(to + index * channels, &palette[3 * static_cast<size_t>(from[index])], 3);
    else if (samples == channels)
      std::memcpy(to, from, count * samples * width);
    else
      for (size_t sample = 0; sample < samples; ++sample)
        CopyValues(from + sample * width, samples, to + sample * width, channels, count, width);
  }

  ImageHeader header;
  TiffStack stack;
  std::vector<uint64_t> directories;
  std::vector<std::byte> palette;
};

TiffHandle OpenForReading(const std::filesystem::path &path) {
  TiffHandle tiff = OpenTiffHandle(path, "rm");
  if (!tiff)
    throw std::runtime_error("it is truncated, damaged or not TIFF: it has no valid first page");
  return tiff;
}

void ReadByPages(const std::filesystem::path &path, const std::shared_ptr<const TiffPages> &pages,
                 ImageSource &source) {
  source.read = [path, pages](std::byte *to, const Effort &effort) {
    const ImageHeader &header = pages->header;
    const size_t rows = header.ByteCount() / header.RowBytes(), height = static_cast<size_t>(header.Size(1));
    const size_t step = std::max<size_t>((size_t{4} << 20) / header.RowBytes() / height, 1) * height;
    effort.ForEach((rows + step - 1) / step, [&](size_t index) {
      pages->Read(OpenForReading(path).get(), index * step, std::min(step, rows - index * step),
                  to + index * step * header.RowBytes());
    });
  };
  source.open_rows = [path, pages]() -> RowReader {
    return [pages, tiff = std::shared_ptr<TIFF>(OpenForReading(path))](int64_t first, int64_t count,
                                                                       std::byte *to) {
      pages->Read(tiff.get(), static_cast<size_t>(first), static_cast<size_t>(count), to);
    };
  };
}

void CheckColours(TIFF *tiff, const Page &page, std::vector<std::string> &warnings) {
  const bool jpeg = Field<uint16_t>(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG;
  if (page.photometric > PHOTOMETRIC_PALETTE && !(page.photometric == PHOTOMETRIC_YCBCR && jpeg))
    throw std::runtime_error("its colours are CMYK, Lab, YCbCr or a camera's own; save it as grey or RGB");
  if (page.photometric == PHOTOMETRIC_MINISWHITE)
    warnings.emplace_back("it shows 0 as white; its values are filtered as stored, so a viewer will show "
                          "the output as a negative");
  if (Field<uint16_t>(tiff, TIFFTAG_ORIENTATION) != ORIENTATION_TOPLEFT)
    warnings.emplace_back("it asks to be shown turned or mirrored; its rows are read as stored");
}

} // namespace

ImageSource OpenTiff(const std::filesystem::path &path) {
  const TiffHandle handle = OpenForReading(path);
  TIFF *const tiff = handle.get();
  const auto pages = std::make_shared<TiffPages>();
  pages->directories = FindPages(tiff, std::filesystem::file_size(path));
  const Page page(tiff);
  const char *const text = Field<const char *>(tiff, TIFFTAG_IMAGEDESCRIPTION);
  const std::string description = text != nullptr ? text : "";
  const int64_t indexed = static_cast<int64_t>(pages->directories.size()),
                written = ImagejPageCount(description);
  // Past 4 GB, ImageJ indexes only the first page and lets the others follow it.
  const bool unindexed =
      written > 1 && indexed == 1 && Field<uint16_t>(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
  if (written > indexed && !unindexed)
    throw std::runtime_error(
        Text("it is truncated or damaged: ImageJ wrote ", written, " pages, but it has ", indexed));
  const TiffStack &stack = pages->stack =
      TiffStack::Described(description, CalibrationTags(tiff), unindexed ? written : indexed, page.samples);
  pages->palette = PaletteOf(tiff, page, written > 0);

  std::vector<int64_t> sizes = {page.width, page.height, stack.slices.count, stack.frames.count};
  sizes.resize(stack.frames.count > 1 ? 4 : stack.slices.count > 1 ? 3 : 2);
  ImageSource source;
  ImageHeader &header = source.header = ImageHeader::Plain(page.Type(), sizes);
  header.channels = stack.channels.count * (pages->palette.empty() ? page.samples : 3);
  header.colour = page.photometric >= PHOTOMETRIC_RGB && stack.channels.count == 1 &&
                  (header.channels == 3 || header.channels == 4);
  source.spacing_doubt = stack.Calibrate(header);
  CheckColours(tiff, page, source.warnings);
  pages->header = header;
  // Which also refuses an impossible size.
  if (const size_t bytes = header.ByteCount();
      Field<uint16_t>(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE && pages->palette.empty() &&
      bytes > std::filesystem::file_size(path))
    RefuseShortFile();
  if (!unindexed) {
    ReadByPages(path, pages, source);
  } else if (stack.channels.count == 1) {
    ReadFrom({{path},
              header.type,
              *Field<const uint64_t *>(tiff, TIFFTAG_STRIPOFFSETS),
              TIFFIsByteSwapped(tiff) != 0},
             source);
  } else {
    throw std::runtime_error("it is a hyperstack of which ImageJ indexed only one page; split its channels, "
                             "or save it as OME-TIFF");
  }
  return source;
}

} // namespace voxfilt
