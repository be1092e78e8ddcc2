#include "raw_file.h"

#include "errors.h"

#include "itkByteSwapper.h"

#include <algorithm>
#include <cerrno>
#include <fstream>

namespace voxfilt {
namespace {

void RequireByteOrder(vox_type type, const RawLayout &layout) {
  if (vox_type_size(type) > 1 && !layout.byte_order)
    throw UsageError(Text("raw ", vox_type_name(type),
                          " needs --byte-order: big, as ImageJ saves by default, ",
                          "or little, as NumPy, MATLAB and most other programs do"));
}

// From the file's order to the machine's, or back.
void SwapBytes(std::byte *data, size_t bytes, vox_type type, const RawLayout &layout) {
  VisitType(type, [&](auto zero) {
    using Pixel = decltype(zero);
    if constexpr (sizeof zero > 1) {
      using Swapper = itk::ByteSwapper<Pixel>;
      const auto swap = layout.byte_order == ByteOrder::Big ? Swapper::SwapRangeFromSystemToBigEndian
                                                            : Swapper::SwapRangeFromSystemToLittleEndian;
      swap(reinterpret_cast<Pixel *>(data), bytes / sizeof zero);
    }
  });
}

std::string Describe(const ImageHeader &header) {
  return Text(Join(header.Sizes(), " x "), " ", vox_type_name(header.type));
}

std::string AdviceOnSize(const ImageHeader &header, uintmax_t found) {
  std::vector<std::string> fits;
  const uintmax_t slice_bytes = header.ByteCount() / static_cast<size_t>(header.Size(2));
  if (found % slice_bytes == 0)
    fits.push_back(Text("--size ", header.Size(0), ",", header.Size(1), ",", found / slice_bytes));
  std::vector<std::string> types;
  for (int type = VOX_UINT8; type <= VOX_FLOAT64; ++type)
    if (header.ValueCount() * vox_type_size(static_cast<vox_type>(type)) == found)
      types.emplace_back(vox_type_name(static_cast<vox_type>(type)));
  if (!types.empty())
    fits.push_back("--input-type " + Join(types, "|"));
  if (!fits.empty())
    return "that would fit " + Join(fits, ", or ");
  return Text("check --size and --input-type", found > header.ByteCount()
                                                   ? ", and that the file has no header"
                                                   : ", and that the file is whole");
}

} // namespace

void CheckRawInput(const RawLayout &layout) {
  if (layout.size.empty())
    throw UsageError("a raw file does not say what it holds; add --size X,Y[,Z], --input-type and "
                     "--byte-order, or name its .mhd or .nhdr header instead");
  RequireByteOrder(layout.type, layout);
}

std::string CheckRawOutput(const ImageHeader &header, const RawLayout &layout) {
  RequireByteOrder(header.type, layout);
  if (header.Sizes() == layout.size && header.type == layout.type && header.channels == 1)
    return "";
  const char *const order = layout.byte_order == ByteOrder::Big ? ", big-endian" : ", little-endian";
  return Text("a raw file keeps no header; open it as ", Describe(header),
              vox_type_size(header.type) > 1 ? order : "",
              header.channels > 1 ? Text(", with ", header.channels, " interleaved channels") : "");
}

ImageSource OpenRaw(const std::filesystem::path &path, const RawLayout &layout) {
  CheckRawInput(layout);
  ImageSource source;
  source.header = ImageHeader::Plain(layout.type, layout.size);
  source.spacing_doubt = "a raw file states none";
  const size_t expected = source.header.ByteCount();
  if (const uintmax_t found = std::filesystem::file_size(path); found != expected)
    throw std::runtime_error(Text(Describe(source.header), " takes ", expected, " bytes, but the file has ",
                                  found, "; ", AdviceOnSize(source.header, found)));
  source.read = [path, layout, expected](std::byte *data, const Effort &) {
    std::ifstream file(path, std::ios::binary);
    if (!file.read(reinterpret_cast<char *>(data), static_cast<std::streamsize>(expected)))
      throw std::runtime_error(Text("only ", file.gcount(), " of its ", expected, " bytes could be read"));
    SwapBytes(data, expected, layout.type, layout);
  };
  return source;
}

void WriteRaw(const Image &image, const std::filesystem::path &path, const RawLayout &layout) {
  RequireByteOrder(image.Header().type, layout);
  const size_t total = image.Header().ByteCount();
  std::vector<std::byte> chunk(std::min(total, size_t{1} << 18));
  std::ofstream file(path, std::ios::binary);
  for (size_t done = 0; done < total && file; done += chunk.size()) {
    const size_t bytes = std::min(chunk.size(), total - done);
    std::copy_n(image.Data() + done, bytes, chunk.data());
    SwapBytes(chunk.data(), bytes, image.Header().type, layout);
    file.write(reinterpret_cast<const char *>(chunk.data()), static_cast<std::streamsize>(bytes));
  }
  file.close();
  if (!file)
    throw std::runtime_error(std::generic_category().message(errno));
}

} // namespace voxfilt
