// libpng codes the pixels. itk::PNGImageIO above it drops the dpi and the text, and overlooks a failed write.
#include "png_file.h"

#include "io/common/pictures.h"
#include "io/common/stored_voxels.h"
#include "io/common/writing/output_file.h"
#include "itk_png.h"
#include "png_chunks.h"

#include <csetjmp>
#include <functional>

namespace voxfilt {
namespace {

// libpng leaves a failure by a long jump, which must pass no destructor.
class PngCall {
public:
  explicit PngCall(bool writes)
      : png((writes ? png_create_write_struct : png_create_read_struct)(PNG_LIBPNG_VER_STRING, this, Fail,
                                                                        [](png_structp, png_const_charp) {})),
        info(png_create_info_struct(png)), writes_(writes) {
    if (info == nullptr)
      throw std::bad_alloc();
    png_set_user_limits(png, INT32_MAX, INT32_MAX);
  }
  PngCall(const PngCall &) = delete;
  PngCall &operator=(const PngCall &) = delete;
  ~PngCall() {
    writes_ ? png_destroy_write_struct(&png, &info) : png_destroy_read_struct(&png, &info, nullptr);
  }

  // `transfer` moves bytes from or to the file, and may throw.
  void Run(const std::function<void(png_bytep, size_t)> &transfer, const std::function<void()> &work) {
    transfer_ = &transfer;
    writes_ ? png_set_write_fn(png, this, Transfer, [](png_structp) {})
            : png_set_read_fn(png, this, Transfer);
    if (setjmp(png_jmpbuf(png)) != 0)
      std::rethrow_exception(failure_);
    work();
  }

  png_structp png;
  png_infop info;

private:
  static void Fail(png_structp png, png_const_charp cause) {
    PngCall &call = *static_cast<PngCall *>(png_get_error_ptr(png));
    call.failure_ = std::make_exception_ptr(
        std::runtime_error(Text(call.writes_ ? "" : "it is truncated or damaged: ", cause)));
    png_longjmp(png, 1);
  }

  static void Transfer(png_structp png, png_bytep data, size_t bytes) {
    PngCall &call = *static_cast<PngCall *>(png_get_io_ptr(png));
    try {
      return (*call.transfer_)(data, bytes);
    } catch (...) {
      call.failure_ = std::current_exception();
    }
    png_longjmp(png, 1);
  }

  bool writes_;
  const std::function<void(png_bytep, size_t)> *transfer_ = nullptr;
  std::exception_ptr failure_;
};

void ReadPng(const std::filesystem::path &path, const ImageHeader &header, std::byte *to) {
  std::ifstream file(path, std::ios::binary);
  const auto read = [&file](png_bytep data, size_t bytes) {
    if (!file.read(reinterpret_cast<char *>(data), static_cast<std::streamsize>(bytes)))
      RefuseShortFile();
  };
  PngCall call(false);
  call.Run(read, [&] {
    png_read_info(call.png, call.info);
    // The second scales greys of under 8 bits, and turns a transparent colour into alpha.
    png_get_color_type(call.png, call.info) == PNG_COLOR_TYPE_PALETTE ? png_set_packing(call.png)
                                                                      : png_set_expand(call.png);
    if (NativeOrder() == ByteOrder::Little)
      png_set_swap(call.png);
    const int passes = png_set_interlace_handling(call.png);
    png_read_update_info(call.png, call.info);
    if (png_get_rowbytes(call.png, call.info) != header.RowBytes())
      png_error(call.png, "its chunks disagree");
    for (int pass = 0; pass < passes; ++pass)
      for (size_t row = 0; row < static_cast<size_t>(header.Size(1)); ++row)
        png_read_row(call.png, reinterpret_cast<png_bytep>(to + row * header.RowBytes()), nullptr);
    png_read_end(call.png, nullptr);
  });
}

void WritePng(const ImageHeader &header, const std::byte *data, const std::filesystem::path &path) {
  const std::vector<KeyValue> chunks = PngChunksFor(header);
  std::vector<png_color> colours;
  std::vector<png_byte> opacities;
  for (const auto &[red, green, blue, alpha] : PaletteToWrite(header, data)) {
    colours.push_back({red, green, blue});
    opacities.push_back(alpha);
  }
  while (!opacities.empty() && opacities.back() == UINT8_MAX)
    opacities.pop_back();
  const int kind = !colours.empty() ? PNG_COLOR_TYPE_PALETTE
                                    : (header.channels > 2 ? PNG_COLOR_MASK_COLOR : 0) |
                                          (header.channels % 2 == 0 ? PNG_COLOR_MASK_ALPHA : 0);

  OutputFile file(path);
  PngCall call(true);
  call.Run([&file](png_bytep bytes,
                   size_t count) { file.Append(reinterpret_cast<const std::byte *>(bytes), count); },
           [&] {
             png_set_IHDR(call.png, call.info, static_cast<uint32_t>(header.Size(0)),
                          static_cast<uint32_t>(header.Size(1)), header.type == VOX_UINT16 ? 16 : 8, kind,
                          PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
             png_set_compression_level(call.png, 2);
             if (!colours.empty())
               png_set_PLTE(call.png, call.info, colours.data(), static_cast<int>(colours.size()));
             if (!opacities.empty())
               png_set_tRNS(call.png, call.info, opacities.data(), static_cast<int>(opacities.size()),
                            nullptr);
             png_write_info_before_PLTE(call.png, call.info);
             for (const KeyValue &chunk : chunks)
               png_write_chunk(call.png, reinterpret_cast<png_const_bytep>(chunk.key.c_str()),
                               reinterpret_cast<png_const_bytep>(chunk.value.data()), chunk.value.size());
             png_write_info(call.png, call.info);
             if (NativeOrder() == ByteOrder::Little)
               png_set_swap(call.png);
             for (size_t row = 0; row < static_cast<size_t>(header.Size(1)); ++row)
               png_write_row(call.png, reinterpret_cast<png_const_bytep>(data + row * header.RowBytes()));
             png_write_end(call.png, nullptr);
           });
  file.Close();
}

} // namespace

ImageSource OpenPng(const std::filesystem::path &path, const ReadOptions &) {
  ImageSource source = SourceFromPngChunks(path);
  source.read = [path, header = source.header](std::byte *to, const Workers &) { ReadPng(path, header, to); };
  return source;
}

Shortfall CheckPngHolds(const ImageHeader &header, const WriteOptions &) {
  RequireRoom(header.channels <= 4, Format::Png, Text(header.channels, " channels"));
  if (header.channels % 2 == 0 && !header.alpha)
    return {{}, {"viewers will take its last channel for opacity"}};
  return {};
}

Encoder NewPngEncoder(const ImageHeader &header, const std::filesystem::path &path, const WriteOptions &) {
  return std::make_unique<WholeEncoder>(
      [header, path](const std::byte *data) { WritePng(header, data, path); });
}

} // namespace voxfilt
