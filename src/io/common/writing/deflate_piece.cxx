// libdeflate only writes whole streams. One that has a single block is left open by clearing its first bit
// and appending an empty stored block, which needs the bit at which the block ends. Inflating it would tell,
// but takes two thirds of the time of compressing; the block's table of codes tells too (RFC 1951, 3.2.7).
#include "deflate_piece.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace voxfilt {
namespace {

auto NewCompressor() {
  // On CT, level 2 takes half as long again and saves 5 %.
  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor *)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor)
    throw std::bad_alloc();
  return compressor;
}

class BitReader {
public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  unsigned Take(unsigned count) {
    unsigned value = 0;
    for (unsigned bit = 0; bit < count; ++bit, ++position_)
      value |= (static_cast<unsigned>(static_cast<uint8_t>(bytes_.at(position_ / 8))) >> position_ % 8 & 1U)
               << bit;
    return value;
  }

private:
  std::string_view bytes_;
  size_t position_ = 0;
};

// Huffman codes are given out by length, and then by symbol.
unsigned HuffmanCode(const std::vector<unsigned> &lengths, size_t symbol) {
  unsigned code = 0;
  for (size_t other = 0; other < lengths.size(); ++other)
    if (lengths[other] != 0 && std::pair(lengths[other], other) < std::pair(lengths[symbol], symbol))
      code += 1U << (lengths[symbol] - lengths[other]);
  return code;
}

// 0 unless the stream is one block with codes of its own.
unsigned EndOfBlockCode(std::string_view stream) {
  constexpr unsigned final_and_dynamic = 0b101, end_of_block = 256;
  constexpr std::array<uint8_t, 19> order = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                             11, 4,  12, 3, 13, 2, 14, 1, 15};
  BitReader bits(stream);
  if (bits.Take(3) != final_and_dynamic)
    return 0;
  const size_t symbols = bits.Take(5) + 257;
  bits.Take(5);
  std::vector<unsigned> lengths(order.size());
  for (size_t index = 0, count = bits.Take(4) + 4; index < count; ++index)
    lengths[order[index]] = bits.Take(3);
  // Indexed by a 1 and then the code's bits.
  std::vector<unsigned> symbol_of(256, order.size());
  for (unsigned symbol = 0; symbol < order.size(); ++symbol)
    if (lengths[symbol] != 0)
      symbol_of[1U << lengths[symbol] | HuffmanCode(lengths, symbol)] = symbol;

  lengths.clear();
  while (lengths.size() < symbols) {
    size_t code = 1;
    while (symbol_of.at(code) == order.size())
      code = code << 1 | bits.Take(1);
    switch (const unsigned symbol = symbol_of[code]) {
    case 16: lengths.insert(lengths.end(), 3 + bits.Take(2), unsigned{lengths.back()}); break;
    case 17: lengths.insert(lengths.end(), 3 + bits.Take(3), 0); break;
    case 18: lengths.insert(lengths.end(), 11 + bits.Take(7), 0); break;
    default: lengths.push_back(symbol);
    }
  }
  lengths.resize(symbols);
  return HuffmanCode(lengths, end_of_block);
}

// The last 1 of the stream is the last 1 of the code that ends its block.
size_t PaddingBits(std::string_view stream, unsigned end_code) {
  const size_t last = stream.find_last_not_of('\0');
  size_t zeros = (stream.size() - last) * 8;
  for (auto byte = static_cast<uint8_t>(stream[last]); byte != 0; byte >>= 1)
    --zeros;
  for (; end_code % 2 == 0; end_code >>= 1)
    --zeros;
  return zeros;
}

// What follows the three 0 bits that start a stored block.
void AppendStored(std::string &piece, const std::byte *data, size_t bytes) {
  for (const size_t part : {bytes, bytes >> 8, ~bytes, ~bytes >> 8})
    piece += static_cast<char>(part & 0xFF);
  piece.append(reinterpret_cast<const char *>(data), bytes);
}

} // namespace

std::string DeflatePiece(const std::byte *data, size_t bytes) {
  const auto compressor = NewCompressor();
  std::vector<char> block(libdeflate_deflate_compress_bound(compressor.get(), deflate_block_bytes));
  std::string piece;
  for (size_t done = 0; done < bytes; done += deflate_block_bytes) {
    const size_t count = std::min(deflate_block_bytes, bytes - done);
    const std::string_view stream(
        block.data(),
        libdeflate_deflate_compress(compressor.get(), data + done, count, block.data(), block.size()));
    const unsigned end_code = EndOfBlockCode(stream);
    if (end_code != 0) {
      block[0] = static_cast<char>(block[0] & ~1);
      piece += stream;
    }
    if (end_code == 0 || PaddingBits(stream, end_code) < 3)
      piece += '\0';
    AppendStored(piece, data + done, end_code == 0 ? count : 0);
  }
  return piece;
}

std::string ZlibStream(const std::byte *data, size_t bytes) {
  const auto compressor = NewCompressor();
  std::string stream(libdeflate_zlib_compress_bound(compressor.get(), bytes), '\0');
  stream.resize(libdeflate_zlib_compress(compressor.get(), data, bytes, stream.data(), stream.size()));
  return stream;
}

} // namespace voxfilt
