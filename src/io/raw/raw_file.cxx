#include "raw_file.h"

#include "io/common/errors.h"
#include "io/common/stored_voxels.h"
#include "io/common/writing/output_file.h"

#include <algorithm>

namespace voxfilt {
namespace {

void RequireByteOrder(vox_type type, const RawLayout &layout) {
  if (vox_type_size(type) > 1 && !layout.byte_order)
    throw UsageError(Text("raw ", vox_type_name(type), " needs ", terms.byte_order,
                          ": big, as ImageJ saves by default, ",
                          "or little, as NumPy, MATLAB and most other programs do"));
}

bool IsSwapped(const RawLayout &layout) { return layout.byte_order.value_or(NativeOrder()) != NativeOrder(); }

class RawEncoder : public FileEncoder {
public:
  RawEncoder(const std::filesystem::path &path, size_t swapped_width) : file_(path), width_(swapped_width) {}

  void Append(const std::byte *data, size_t bytes, const Workers &workers) override {
    if (width_ == 1)
      return file_.Append(data, bytes, workers);
    std::vector<std::byte> chunk;
    for (size_t done = 0; done < bytes; done += chunk.size()) {
      chunk.assign(data + done, data + std::min(bytes, done + (size_t{1} << 18)));
      SwapBytes(chunk.data(), chunk.size(), width_);
      file_.Append(chunk.data(), chunk.size());
      workers.Report(Fraction(done + chunk.size(), bytes));
    }
  }
  void Finish() override { file_.Close(); }

private:
  OutputFile file_;
  size_t width_;
};

std::string Describe(const ImageHeader &header) {
  return Text(Join(header.Sizes(), " x "), " ", vox_type_name(header.type));
}

std::string AdviceOnSize(const ImageHeader &header, uintmax_t found) {
  std::vector<std::string> fits;
  const uintmax_t slice_bytes = header.ByteCount() / static_cast<size_t>(header.Size(2));
  if (found % slice_bytes == 0)
    fits.push_back(Text(terms.size, " ", header.Size(0), ",", header.Size(1), ",", found / slice_bytes));
  std::vector<std::string> types;
  for (int type = VOX_UINT8; type <= VOX_FLOAT64; ++type)
    if (header.ValueCount() * vox_type_size(static_cast<vox_type>(type)) == found)
      types.emplace_back(vox_type_name(static_cast<vox_type>(type)));
  if (!types.empty())
    fits.push_back(Text(terms.input_type, " ", Join(types, "|")));
  if (!fits.empty())
    return "that would fit " + Join(fits, ", or ");
  return Text("check ", terms.size, " and ", terms.input_type,
              found > header.ByteCount() ? ", and that the file has no header"
                                         : ", and that the file is whole");
}

} // namespace

void CheckRawInput(const RawLayout &layout) {
  if (layout.size.empty())
    throw UsageError(Text("a raw file does not say what it holds; add ", terms.size, " X,Y[,Z], ",
                          terms.input_type, " and ", terms.byte_order,
                          ", or name its .mhd or .nhdr header instead"));
  RequireByteOrder(layout.type, layout);
}

Shortfall CheckRawHolds(const ImageHeader &header, const WriteOptions &options) {
  const RawLayout &layout = options.raw;
  RequireByteOrder(header.type, layout);
  if (header.Sizes() == layout.size && header.type == layout.type && header.channels == 1)
    return {};
  const char *const order = layout.byte_order == ByteOrder::Big ? ", big-endian" : ", little-endian";
  return {{},
          {Text("a raw file keeps no header; open it as ", Describe(header),
                vox_type_size(header.type) > 1 ? order : "",
                header.channels > 1 ? Text(", with ", header.channels, " interleaved channels") : "")}};
}

ImageSource OpenRaw(const std::filesystem::path &path, const ReadOptions &options) {
  const RawLayout &layout = options.raw;
  CheckRawInput(layout);
  ImageSource source;
  source.header = ImageHeader::Picture(layout.type, layout.size);
  source.spacing_doubt = "a raw file states none";
  const size_t expected = source.header.ByteCount();
  if (const uintmax_t found = std::filesystem::file_size(path); found != expected)
    throw std::runtime_error(Text(Describe(source.header), " takes ", expected, " bytes, but the file has ",
                                  found, "; ", AdviceOnSize(source.header, found)));
  StoredVoxels voxels{{path}, layout.type};
  voxels.swapped = IsSwapped(layout);
  ReadFrom(voxels, source);
  return source;
}

Encoder NewRawEncoder(const ImageHeader &header, const std::filesystem::path &path,
                      const WriteOptions &options) {
  const RawLayout &layout = options.raw;
  RequireByteOrder(header.type, layout);
  return std::make_unique<RawEncoder>(path, IsSwapped(layout) ? vox_type_size(header.type) : 1);
}

} // namespace voxfilt
