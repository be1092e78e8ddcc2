#include "encoding.h"

#include "attributes.h"
#include "io/common/errors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

namespace voxfilt::dicom {
namespace {

constexpr double most_frames = 1000000;

unsigned Count(const Attributes &data, const DcmTagKey &tag, double otherwise, double least, double most) {
  const double value = data.Number(tag, otherwise);
  if (value < least || value > most || value != std::floor(value))
    RefuseAttribute(tag, Text("is ", data.Has(tag) ? data.Printable(tag) : "missing", ", and must be from ",
                              std::lround(least), " to ", std::lround(most)));
  return static_cast<unsigned>(value);
}

LookupTable ReadTable(const Attributes &item, const DcmTagKey &descriptor, const DcmTagKey &values,
                      bool is_signed) {
  const std::string layout = item.Bytes(descriptor), bytes = item.Bytes(values);
  uint16_t words[3];
  if (layout.size() != sizeof words)
    RefuseAttribute(descriptor, "is missing or damaged");
  std::memcpy(words, layout.data(), sizeof words);
  LookupTable table;
  table.entries.resize(words[0] == 0 ? 65536 : words[0]);
  table.first = is_signed ? static_cast<int16_t>(words[1]) : words[1];
  table.bits = words[2];
  const size_t count = table.entries.size();
  if (bytes.size() >= 2 * count)
    std::memcpy(table.entries.data(), bytes.data(), 2 * count);
  else if (bytes.size() >= count && table.bits <= 8)
    std::copy_n(reinterpret_cast<const uint8_t *>(bytes.data()), count, table.entries.begin());
  else
    RefuseAttribute(values, "is missing or too short");
  if (*std::max_element(table.entries.begin(), table.entries.end()) > 255)
    table.bits = 16;
  return table;
}

std::vector<LookupTable> ReadTables(const Attributes &data, const Encoding &encoding) {
  if (const Attributes modality = data.FirstItem(DCM_ModalityLUTSequence);
      encoding.colour == Colour::Grey && modality.Has(DCM_LUTDescriptor))
    return {ReadTable(modality, DCM_LUTDescriptor, DCM_LUTData, encoding.is_signed)};
  if (encoding.colour != Colour::Palette)
    return {};
  if (!data.Has(DCM_RedPaletteColorLookupTableData) && data.Has(DCM_SegmentedRedPaletteColorLookupTableData))
    throw std::runtime_error("its palette is segmented; make it RGB first, for example with "
                             "gdcmconv --apply-lut");
  const auto palette = [&](const DcmTagKey &descriptor, const DcmTagKey &values) {
    return ReadTable(data, descriptor, values, encoding.is_signed);
  };
  return {palette(DCM_RedPaletteColorLookupTableDescriptor, DCM_RedPaletteColorLookupTableData),
          palette(DCM_GreenPaletteColorLookupTableDescriptor, DCM_GreenPaletteColorLookupTableData),
          palette(DCM_BluePaletteColorLookupTableDescriptor, DCM_BluePaletteColorLookupTableData)};
}

Colour ReadColour(const Attributes &data, const Encoding &encoding) {
  const std::string name = data.Printable(DCM_PhotometricInterpretation);
  std::map<std::string, Colour> known = {{"", Colour::Grey},
                                         {"MONOCHROME1", Colour::Grey},
                                         {"MONOCHROME2", Colour::Grey},
                                         {"PALETTE COLOR", Colour::Palette}};
  // The decoders fill in halved colour, and JPEG 2000 undoes its own transforms.
  if (encoding.samples == 3)
    known = {{"RGB", Colour::Rgb},
             {"YBR_FULL", Colour::Ybr},
             {"YBR_FULL_422", encoding.compression.empty() ? Colour::HalvedYbr : Colour::Ybr},
             {"YBR_ICT", Colour::Rgb},
             {"YBR_RCT", Colour::Rgb}};
  const auto found = known.find(name);
  if (found == known.end() || (encoding.samples != 1 && encoding.samples != 3) ||
      (found->second == Colour::HalvedYbr && encoding.columns % 2 != 0))
    throw std::runtime_error(Text("its colour model, '", name, "' with ", encoding.samples,
                                  " samples, is not supported; convert it to RGB or grey"));
  return found->second;
}

template <typename Stored>
std::optional<Padding> ReadPaddingAs(const Attributes &data, const DcmTagKey &value, const DcmTagKey &limit) {
  const auto number = [&](const DcmTagKey &tag, double otherwise) {
    const std::string bytes = data.Bytes(tag);
    Stored stored{};
    if (bytes.size() != sizeof stored)
      return otherwise;
    std::memcpy(&stored, bytes.data(), sizeof stored);
    return std::isnan(stored) ? otherwise : static_cast<double>(stored);
  };
  // Which end is the lower depends on the polarity.
  const double one = number(value, NAN), other = number(limit, one);
  return std::isnan(one) ? std::nullopt : std::optional(Padding{std::min(one, other), std::max(one, other)});
}

// An integer has the sign of the pixels, whatever type the file gives its attribute.
std::optional<Padding> ReadPadding(const Attributes &data, const Encoding &encoding) {
  if (encoding.samples != 1)
    return std::nullopt;
  if (encoding.bits_allocated == 64)
    return ReadPaddingAs<double>(data, DCM_DoubleFloatPixelPaddingValue,
                                 DCM_DoubleFloatPixelPaddingRangeLimit);
  if (encoding.floating)
    return ReadPaddingAs<float>(data, DCM_FloatPixelPaddingValue, DCM_FloatPixelPaddingRangeLimit);
  const auto read = encoding.is_signed ? ReadPaddingAs<int16_t> : ReadPaddingAs<uint16_t>;
  return read(data, DCM_PixelPaddingValue, DCM_PixelPaddingRangeLimit);
}

} // namespace

uint16_t LookupTable::operator()(double stored) const {
  return entries[static_cast<size_t>(
      std::min(std::max(0.0, stored - first), static_cast<double>(entries.size() - 1)))];
}

size_t Encoding::FrameBytes() const {
  return columns * rows * (colour == Colour::HalvedYbr ? 2 : samples) * (bits_allocated / 8);
}

Encoding ReadEncoding(const Attributes &data, const std::string &compression) {
  Encoding encoding;
  encoding.compression = compression;
  encoding.columns = Count(data, DCM_Columns, 0, 1, UINT16_MAX);
  encoding.rows = Count(data, DCM_Rows, 0, 1, UINT16_MAX);
  encoding.samples = Count(data, DCM_SamplesPerPixel, 1, 1, 4);
  encoding.frames = std::max(1U, Count(data, DCM_NumberOfFrames, 1, 0, most_frames));
  encoding.floating = !data.Has(DCM_PixelData);
  const unsigned bits = encoding.bits_allocated = Count(data, DCM_BitsAllocated, 0, 1, 64);
  if (encoding.floating ? bits != 32 && bits != 64 : bits != 8 && bits != 16 && bits != 32)
    throw std::runtime_error(Text("its pixels are ", bits, "-bit, which is not supported; convert them to ",
                                  "8-, 16- or 32-bit integers, or to NRRD"));
  encoding.bits_stored = Count(data, DCM_BitsStored, bits, 1, bits);
  encoding.high_bit = Count(data, DCM_HighBit, encoding.bits_stored - 1, encoding.bits_stored - 1, bits - 1);
  encoding.is_signed = data.Number(DCM_PixelRepresentation, 0) != 0;
  encoding.colour = ReadColour(data, encoding);
  encoding.planar = compression.empty() && encoding.samples == 3 && encoding.colour != Colour::HalvedYbr &&
                    data.Number(DCM_PlanarConfiguration, 0) != 0;
  encoding.tables = ReadTables(data, encoding);
  encoding.padding = ReadPadding(data, encoding);
  return encoding;
}

} // namespace voxfilt::dicom
