// Pieces of one deflate stream that can be compressed apart. Many readers stop after a file's first gzip
// member, and zlib's framing has no members at all.
#ifndef VOXFILT_IO_DEFLATE_PIECE_H
#define VOXFILT_IO_DEFLATE_PIECE_H

#include <cstddef>
#include <string>
#include <string_view>

namespace voxfilt {

// libdeflate's fastest level makes one block of this many bytes.
constexpr size_t deflate_block_bytes = 32768;
// Ends a stream of pieces: an empty, final block.
constexpr std::string_view deflate_end("\3\0", 2);

// Blocks that start and end on whole bytes, and of which none is final.
std::string DeflatePiece(const std::byte *data, size_t bytes);
// A whole stream with zlib's framing.
std::string ZlibStream(const std::byte *data, size_t bytes);

} // namespace voxfilt

#endif
