// libtiff reads the pages. itk::TIFFImageIO above it takes channels and time points for slices, misreads
// tiles and separate planes, and knows no slice spacing.
#include "tiff_file.h"

#include "imagej.h"
#include "io/common/letters.h"
#include "io/common/value_maps.h"

#include <algorithm>
#include <set>

namespace voxfilt {
namespace {

size_t ChooseImage(const std::vector<TiffImage> &images, const ReadOptions &options,
                   std::vector<std::pair<std::string, std::string>> &facts) {
  if (images.size() == 1)
    return 0;
  std::vector<std::string> lines;
  std::vector<size_t> by_name;
  for (size_t index = 0; index < images.size(); ++index) {
    if (options.series == Text(index))
      return index;
    if (!options.series.empty() && Lowered(options.series) == Lowered(images[index].name))
      by_name.push_back(index);
    lines.push_back(Text(index, "  ", images[index].size,
                         images[index].name.empty() ? "" : Text("  ", std::quoted(images[index].name))));
  }
  if (by_name.size() == 1)
    return by_name.front();
  const std::string cure =
      Text("it holds ", images.size(), " images; pick one by its number or name, as in ", terms.series, " 0");
  if (!options.survey || !options.series.empty())
    throw std::runtime_error(cure + ":\n  " + Join(lines, "\n  "));
  for (const std::string &line : lines)
    facts.emplace_back(facts.empty() ? "series" : "", line);
  facts.emplace_back("to read one", cure + ", which is shown");
  return 0;
}

// The standard's colours have 16 bits, but some programs write 8.
Palette PaletteOf(TIFF *tiff, const Page &page, bool only_for_display) {
  std::array<const uint16_t *, 3> map{};
  Palette palette;
  if (page.photometric != PHOTOMETRIC_PALETTE || page.bits > 8 ||
      TIFFGetField(tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]) == 0)
    return palette;
  const size_t count = size_t{1} << page.bits;
  const bool wide = std::any_of(map.begin(), map.end(), [&](const uint16_t *colour) {
    return *std::max_element(colour, colour + count) > UINT8_MAX;
  });
  const auto level = [&](size_t colour, size_t index) {
    return static_cast<uint8_t>(map[colour][index] >> (wide ? 8 : 0));
  };
  for (size_t index = 0; index < count; ++index)
    palette.colours.push_back({level(0, index), level(1, index), level(2, index), UINT8_MAX});
  palette.only_for_display = only_for_display;
  return palette;
}

bool IsFallingRamp(const Palette &palette) {
  uint8_t grey = UINT8_MAX;
  return palette.colours.size() == 256 &&
         std::all_of(palette.colours.begin(), palette.colours.end(), [&grey](const auto &colour) {
           return colour == std::array<uint8_t, 4>{grey, grey, grey--, UINT8_MAX};
         });
}

bool HasAlphaSample(TIFF *tiff) {
  uint16_t count = 0;
  const uint16_t *kinds = nullptr;
  return TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) != 0 && count == 1 &&
         kinds[0] != EXTRASAMPLE_UNSPECIFIED;
}

void ReadColours(TIFF *tiff, const Page &page, TiffLayout &layout, ImageSource &source) {
  ImageHeader &header = source.header;
  if (page.photometric > PHOTOMETRIC_PALETTE &&
      !(page.photometric == PHOTOMETRIC_YCBCR && page.compression == COMPRESSION_JPEG))
    throw std::runtime_error("its colours are CMYK, Lab, YCbCr or a camera's own; save it as grey or RGB");
  layout.origin.orientation = Field<uint16_t>(tiff, TIFFTAG_ORIENTATION);
  if (layout.origin.orientation != ORIENTATION_TOPLEFT)
    layout.extras.push_back({"request to be shown turned or mirrored", any_tiff});
  header.one_bit = page.bits == 1;
  // tifffile tags every mask of bits so.
  header.inverted =
      page.photometric == PHOTOMETRIC_MINISWHITE && !(page.bits == 1 && layout.samples_are_data);
  if (header.channels == 1 && !layout.rescale.ChangesValues())
    header.palette = PaletteOf(tiff, page, layout.measures);
  if (layout.measures && IsFallingRamp(header.palette)) {
    header.inverted = true;
    header.palette = {};
  }
  header.colour = layout.colour;
  header.alpha = layout.alpha;
  layout.origin.channel_pages = header.channels > page.samples && !layout.colour;
  if (header.channels != page.samples || page.samples == 1 || !layout.array_sizes.empty())
    return;
  // tifffile tags any three or four values as colour. Only integers that lie together are likely to be so.
  const bool doubtful =
      layout.samples_are_data && (page.separate || (header.type != VOX_UINT8 && header.type != VOX_UINT16) ||
                                  source.carried != Carried::AsTyped);
  header.alpha =
      HasAlphaSample(tiff) && !doubtful && page.samples == (page.photometric >= PHOTOMETRIC_RGB ? 4 : 2);
  header.colour = page.photometric >= PHOTOMETRIC_RGB && header.FilteredChannels() == 3;
  if (header.alpha && layout.samples_are_data && header.type == VOX_UINT16)
    source.warnings.emplace_back("its last channel is tagged as alpha, and so is not filtered; if it is "
                                 "data, save it with photometric='minisblack'");
  layout.origin.channel_pages = doubtful && page.separate;
  if (layout.origin.channel_pages && page.photometric == PHOTOMETRIC_RGB)
    source.warnings.push_back(Text("its ", page.samples,
                                   " planes are tagged as colour, and so each is filtered alone; if they are "
                                   "slices, save it with photometric='minisblack'"));
}

// Other private tags may hold places in the file, which a copy would not move.
void KeepTags(TIFF *tiff, TiffLayout &layout) {
  constexpr uint32_t first_private = 32768, micro_manager = 51123, lerc = 50674, first_metamorph = 33628,
                     last_metamorph = 33631;
  static const std::set<uint32_t> own = {TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_SOFTWARE, lerc, imagej_counts_tag,
                                         imagej_entries_tag};
  static const std::set<uint32_t> whole = {TIFFTAG_XMLPACKET, TIFFTAG_RICHTIFFIPTC, TIFFTAG_ICCPROFILE};
  for (int index = 0; index < TIFFGetTagListCount(tiff); ++index) {
    const uint32_t number = TIFFGetTagListEntry(tiff, index);
    const std::optional<TiffTag> tag = GetTag(tiff, number);
    const bool kept = tag && (tag->type == TIFF_ASCII ? number != micro_manager : whole.count(number) != 0);
    if (own.count(number) != 0 || (kept ? tag->bytes.empty() : number < first_private))
      continue;
    if (kept)
      layout.origin.tags.push_back(*tag);
    const std::string name = TIFFFieldName(TIFFFindField(tiff, number, TIFF_ANY));
    const bool metamorph = number >= first_metamorph && number <= last_metamorph;
    layout.extras.push_back(
        {metamorph ? "MetaMorph settings" : "tag " + (Starts(name, "Tag ") ? Text(number) : name),
         kept ? any_tiff : Formats()});
  }
  if (!layout.origin.description.empty())
    layout.extras.push_back({"description", any_tiff});
}

// A picture has two axes, unless there are more slices or frames.
std::vector<int64_t> StackSizes(int64_t slices, int64_t frames) {
  std::vector<int64_t> sizes = {slices, frames};
  sizes.resize(frames > 1 ? 2 : slices > 1 ? 1 : 0);
  return sizes;
}

void TurnArray(const TiffLayout &layout, ImageSource &source) {
  const std::vector<int64_t> &along = layout.array_sizes;
  std::vector<int64_t> sizes = StackSizes(along[3], along[4]);
  sizes.insert(sizes.begin(), {along[1], along[2]});
  ImageHeader header = ImageHeader::Picture(source.header.type, sizes);
  header.channels = along[0];
  Reorder(source, header, layout.array_strides);
}

} // namespace

ImageSource OpenTiff(const std::filesystem::path &path, const ReadOptions &options) {
  const TiffPages file(path);
  TIFF *const tiff = file.tiff.get();
  const std::vector<TiffImage> images = ImagesOf(file);
  std::vector<std::pair<std::string, std::string>> facts;
  const TiffImage &image = images[ChooseImage(images, options, facts)];
  TiffLayout layout;
  file.Select(0);
  layout.origin.calibration = TiffCalibration::OfTags(tiff);
  image.describe(layout);

  ImageSource source = file.Open(layout.planes, layout.channels, StackSizes(layout.slices, layout.frames));
  if (!layout.array_sizes.empty())
    TurnArray(layout, source);
  source.facts = std::move(facts);
  source.has_series = images.size() > 1;
  source.warnings = layout.warnings;
  source.rescale = layout.rescale;
  file.Select(layout.planes.front().page);
  ReadColours(tiff, file.pages[layout.planes.front().page], layout, source);
  KeepTags(tiff, layout);
  ImageHeader &header = source.header;
  source.spacing_doubt = layout.origin.calibration.ApplyTo(header);
  layout.origin.slices = header.Size(2);
  header.extras = std::move(layout.extras);
  header.tiff = std::make_shared<TiffOrigin>(std::move(layout.origin));
  return source;
}

} // namespace voxfilt
