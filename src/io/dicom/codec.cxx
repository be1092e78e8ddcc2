#include "codec.h"

#include "decoder_log.h"
#include "io/common/errors.h"

#include <dcmtk/dcmdata/dcrledec.h>
#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGCodec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmTransferSyntax.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace voxfilt::dicom {
namespace {

// What a compressed stream says of itself. GDCM trusts it to agree with the DICOM header.
struct StreamHeader {
  size_t columns, rows, samples, bits;
  bool is_signed = false;
};

[[noreturn]] void RefuseStream() {
  throw std::runtime_error("its compressed pixels are truncated or damaged");
}

size_t BigEndian(const std::string &stream, size_t at, size_t count) {
  if (at > stream.size() || count > stream.size() - at)
    RefuseStream();
  size_t value = 0;
  for (size_t index = 0; index < count; ++index)
    value = value << 8 | static_cast<uint8_t>(stream[at + index]);
  return value;
}

// The start-of-frame segment of JPEG and of JPEG-LS.
StreamHeader JpegHeader(const std::string &stream) {
  for (size_t at = 2; BigEndian(stream, at, 1) == 0xFF;) {
    const size_t marker = BigEndian(stream, at + 1, 1);
    if ((marker >= 0xC0 && marker <= 0xC3) || marker == 0xF7)
      return {BigEndian(stream, at + 7, 2), BigEndian(stream, at + 5, 2), BigEndian(stream, at + 9, 1),
              BigEndian(stream, at + 4, 1)};
    at += marker == 0xFF ? 1 : 2 + BigEndian(stream, at + 2, 2);
  }
  RefuseStream();
}

// Below 8 bits, JPEG-LS has a rule of its own for the default thresholds, which GDCM's decoder lacks. Returns
// the stream with a segment before its first scan that states them.
std::string WithStatedThresholds(std::string stream, size_t bits) {
  constexpr size_t start_of_scan = 0xDA, presets = 0xF8;
  // The largest value, three thresholds and the interval of resets. 0 stands for the default.
  std::array<size_t, 5> values{};
  size_t at = 2;
  for (size_t marker = 0; (marker = BigEndian(stream, at + 1, 1)) != start_of_scan;) {
    if (marker == presets && BigEndian(stream, at + 4, 1) == 1)
      for (size_t index = 0; index < values.size(); ++index)
        values[index] = BigEndian(stream, at + 5 + 2 * index, 2);
    at += marker == 0xFF ? 1 : 2 + BigEndian(stream, at + 2, 2);
  }
  const size_t allowed_error = BigEndian(stream, at + 5 + 2 * BigEndian(stream, at + 4, 1), 1);
  const size_t largest = values[0] = values[0] != 0 ? values[0] : (size_t{1} << bits) - 1;
  if (largest >> bits != 0)
    RefuseStream();
  constexpr size_t basic[] = {3, 7, 21};
  for (size_t index = 0, least = allowed_error + 1; index < 3; least = values[++index]) {
    const size_t threshold =
        std::max(index + 2, basic[index] / (256 / (largest + 1)) + (2 * index + 3) * allowed_error);
    if (values[index + 1] == 0)
      values[index + 1] = threshold > largest || threshold < least ? least : threshold;
  }
  values[4] = values[4] != 0 ? values[4] : 64;
  std::string segment("\xFF\xF8\x00\x0D\x01", 5);
  for (const size_t value : values)
    segment += {static_cast<char>(value >> 8), static_cast<char>(value)};
  return stream.insert(at, segment);
}

// The SIZ segment.
StreamHeader Jpeg2000Header(const std::string &stream) {
  const size_t at = std::min(stream.find("\xFF\x4F\xFF\x51"), stream.size());
  const size_t depth = BigEndian(stream, at + 42, 1);
  return {BigEndian(stream, at + 8, 4) - BigEndian(stream, at + 16, 4),
          BigEndian(stream, at + 12, 4) - BigEndian(stream, at + 20, 4), BigEndian(stream, at + 40, 2),
          (depth & 127) + 1, depth > 127};
}

std::unique_ptr<gdcm::ImageCodec> NewCodec(const gdcm::TransferSyntax &syntax) {
  std::unique_ptr<gdcm::ImageCodec> codecs[] = {std::make_unique<gdcm::JPEGCodec>(),
                                                std::make_unique<gdcm::JPEGLSCodec>(),
                                                std::make_unique<gdcm::JPEG2000Codec>()};
  for (auto &codec : codecs)
    if (codec->CanDecode(syntax))
      return std::move(codec);
  return nullptr;
}

StreamHeader CheckedHeader(const gdcm::ImageCodec &codec, const std::string &stream,
                           const Encoding &encoding) {

  const bool wavelet = codec.CanDecode(gdcm::TransferSyntax::JPEG2000);
  const StreamHeader header = wavelet ? Jpeg2000Header(stream) : JpegHeader(stream);
  if (header.columns != encoding.columns || header.rows != encoding.rows ||
      header.samples != encoding.samples || header.bits < (wavelet ? 1 : 2) ||
      header.bits > encoding.bits_allocated)
    throw std::runtime_error(Text("its header promises ", encoding.columns, " x ", encoding.rows,
                                  " pixels of ", encoding.samples, " x ", encoding.bits_allocated,
                                  " bits, but the compressed image has ", header.columns, " x ", header.rows,
                                  " of ", header.samples, " x ", header.bits));
  if ((!wavelet && header.bits > 16) || stream.rfind("\xFF\xD9") == std::string::npos)
    RefuseStream();
  return header;
}

std::string Decode(gdcm::ImageCodec &codec, const std::string &stream, const StreamHeader &header,
                   Colour colour) {
  using Photometric = gdcm::PhotometricInterpretation;
  const unsigned short width = header.bits <= 8 ? 8 : header.bits <= 16 ? 16 : 32;
  const size_t size = header.columns * header.rows * header.samples * width / 8;
  if (size > INT32_MAX)
    throw std::runtime_error("a compressed frame may hold at most 2 GiB");
  // GDCM's JPEG refuses bytes with spare bits, and picks its decoder for 12 bits by the bits allocated.
  const bool jpeg = codec.CanDecode(gdcm::TransferSyntax::JPEGBaselineProcess1);
  const auto bits = static_cast<unsigned short>(jpeg && width == 8 ? 8 : header.bits);
  const bool twelve = jpeg && bits > 8 && bits <= 12;
  codec.SetNumberOfDimensions(2);
  codec.SetDimensions({static_cast<unsigned>(header.columns), static_cast<unsigned>(header.rows), 1});
  codec.SetPlanarConfiguration(0);
  codec.SetPhotometricInterpretation(header.samples == 1     ? Photometric::MONOCHROME2
                                     : colour == Colour::Ybr ? Photometric::YBR_FULL
                                                             : Photometric::RGB);
  codec.SetPixelFormat(gdcm::PixelFormat(static_cast<unsigned short>(header.samples), twelve ? 12 : width,
                                         bits, bits - 1, header.is_signed));

  gdcm::Fragment fragment;
  fragment.SetByteValue(stream.data(), static_cast<uint32_t>(stream.size()));
  const gdcm::SmartPointer<gdcm::SequenceOfFragments> fragments = new gdcm::SequenceOfFragments;
  fragments->AddFragment(fragment);
  gdcm::DataElement compressed(gdcm::Tag(0x7FE0, 0x0010)), plain;
  compressed.SetValue(*fragments);
  try {
    const DecoderLog log;
    if (codec.Decode(compressed, plain) && !log.ReportsCorruption() && plain.GetByteValue() != nullptr &&
        plain.GetByteValue()->GetLength() >= size)
      return {plain.GetByteValue()->GetPointer(), size};
  } catch (const gdcm::Exception &) {
    RefuseStream();
  }
  RefuseStream();
}

std::string DecodeNarrowJpegLs(gdcm::ImageCodec &codec, const std::string &stream, const StreamHeader &header,
                               Colour colour) {
  try {
    return Decode(codec, WithStatedThresholds(stream, header.bits), header, colour);
  } catch (const std::runtime_error &) {
    // Some encoders lack the rule too.
    return Decode(codec, stream, header, colour);
  }
}

// With DCMTK's decoder, since GDCM's mixes up colours wider than 8 bits. The stream has a segment for each
// byte of a pixel, each sample's highest byte first.
std::string DecodeRle(std::string stream, const Encoding &encoding) {
  const size_t width = encoding.bits_allocated / 8, segments = encoding.samples * width;
  const size_t count = encoding.columns * encoding.rows;
  std::array<uint32_t, 16> table{};
  // Two bytes make at most 128.
  if (stream.size() < sizeof table || encoding.FrameBytes() / 64 > stream.size())
    RefuseStream();
  std::memcpy(table.data(), stream.data(), sizeof table);
  if (table[0] != segments)
    RefuseStream();
  std::string pixels(encoding.FrameBytes(), '\0');
  // Padding may decode to one byte more.
  DcmRLEDecoder decoder(count + 1);
  for (size_t segment = 0; segment < segments; ++segment) {
    const size_t start = table[segment + 1],
                 end = segment + 1 < segments ? table[segment + 2] : stream.size();
    decoder.clear();
    if (start > end || end > stream.size() ||
        decoder.decompress(&stream[start], end - start) == EC_CorruptedData || decoder.size() < count)
      RefuseStream();
    const auto *const bytes = static_cast<const char *>(decoder.getOutputBuffer());
    char *const first = &pixels[segment / width * width + width - 1 - segment % width];
    for (size_t index = 0; index < count; ++index)
      first[index * segments] = bytes[index];
  }
  return pixels;
}

// A stream may have fewer bits than the header allocates.
std::string Widened(const std::string &narrow, size_t from, size_t to, bool is_signed) {
  std::string wide;
  wide.reserve(narrow.size() / from * to);
  for (size_t at = 0; at < narrow.size(); at += from) {
    const bool negative = is_signed && static_cast<int8_t>(narrow[at + from - 1]) < 0;
    wide.append(narrow, at, from).append(to - from, negative ? '\xFF' : '\0');
  }
  return wide;
}

// Lossy coding overshoots, and the bits past those stored would later be dropped.
void ClampOvershoot(std::string &pixels, unsigned bits_stored) {
  const auto most = static_cast<uint16_t>((1U << bits_stored) - 1);
  for (size_t at = 0; at < pixels.size(); at += sizeof most) {
    uint16_t value = 0;
    std::memcpy(&value, &pixels[at], sizeof value);
    if (value > most)
      std::memcpy(&pixels[at], &most, sizeof most);
  }
}

} // namespace

bool CanDecompress(const std::string &transfer_syntax) {
  const gdcm::TransferSyntax syntax = gdcm::TransferSyntax::GetTSType(transfer_syntax.c_str());
  return syntax == gdcm::TransferSyntax::RLELossless || NewCodec(syntax) != nullptr;
}

std::string Decompress(const std::string &stream, const Encoding &encoding) {
  const gdcm::TransferSyntax syntax = gdcm::TransferSyntax::GetTSType(encoding.compression.c_str());
  if (syntax == gdcm::TransferSyntax::RLELossless)
    return DecodeRle(stream, encoding);
  const std::unique_ptr<gdcm::ImageCodec> codec = NewCodec(syntax);
  const StreamHeader header = CheckedHeader(*codec, stream, encoding);
  const bool narrow = header.bits < 8 && codec->CanDecode(gdcm::TransferSyntax::JPEGLSLossless);
  std::string pixels = (narrow ? DecodeNarrowJpegLs : Decode)(*codec, stream, header, encoding.colour);
  const size_t width = pixels.size() / (header.columns * header.rows * header.samples);
  if (width * 8 < encoding.bits_allocated)
    return Widened(pixels, width, encoding.bits_allocated / 8, header.is_signed);
  if (syntax.IsLossy() && width == 2 && !encoding.is_signed && header.bits > encoding.high_bit + 1)
    ClampOvershoot(pixels, encoding.high_bit + 1);
  return pixels;
}

} // namespace voxfilt::dicom
