// libjpeg codes the pixels. itk::JPEGImageIO above it fills a damaged file with grey, and takes dpi for a
// calibration.
#include "jpeg_file.h"

#include "io/common/letters.h"
#include "io/common/pictures.h"
#include "io/common/writing/deflate_piece.h"
#include "io/common/writing/output_file.h"

#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <functional>

// It needs <cstdio> first.
#include "itk_jpeg.h"

namespace voxfilt {
namespace {

constexpr int jpeg_quality = 95;
enum JfifUnit : uint8_t { per_inch = 1, per_centimetre = 2 };

// libjpeg leaves a failure by a long jump, which must pass no destructor.
template <typename State>
class JpegCall {
public:
  JpegCall(const std::filesystem::path &path, const char *mode)
      : file(std::fopen(path.string().c_str(), mode), std::fclose) {
    if (!file)
      RefuseFailedWrite(errno);
    state.err = jpeg_std_error(&errors_);
    state.client_data = this;
    errors_.error_exit = [](j_common_ptr common) {
      std::longjmp(static_cast<JpegCall *>(common->client_data)->way_out_, 1);
    };
    // Its warnings are about pixels that it had to make up.
    errors_.emit_message = [](j_common_ptr common, int level) {
      const int code = common->err->msg_code;
      const bool before_pixels =
          common->is_decompressor != 0 && reinterpret_cast<j_decompress_ptr>(common)->input_scan_number == 0;
      if (level < 0 && code != JWRN_JFIF_MAJOR && !(code == JWRN_EXTRANEOUS_DATA && before_pixels))
        common->err->error_exit(common);
    };
  }
  JpegCall(const JpegCall &) = delete;
  JpegCall &operator=(const JpegCall &) = delete;
  ~JpegCall() { jpeg_destroy(Common()); }

  void Run(const char *context, const std::function<void()> &work) {
    if (setjmp(way_out_) == 0)
      return work();
    if (errors_.msg_code == JERR_FILE_WRITE)
      RefuseFailedWrite(errno);
    std::array<char, JMSG_LENGTH_MAX> cause{};
    errors_.format_message(Common(), cause.data());
    throw std::runtime_error(Text(context, cause.data()));
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file;
  State state{};

private:
  j_common_ptr Common() { return reinterpret_cast<j_common_ptr>(&state); }

  jpeg_error_mgr errors_{};
  std::jmp_buf way_out_{};
};

using JpegReading = JpegCall<jpeg_decompress_struct>;

void ReadJpegHeader(JpegReading &call) {
  call.Run("it is truncated, damaged or not JPEG: ", [&] {
    jpeg_create_decompress(&call.state);
    jpeg_stdio_src(&call.state, call.file.get());
    // The first and Adobe's tell how these very pixels are coded.
    for (int marker = JPEG_APP0 + 1; marker <= JPEG_APP0 + 15; ++marker)
      if (marker != JPEG_APP0 + 14)
        jpeg_save_markers(&call.state, marker, UINT16_MAX);
    jpeg_save_markers(&call.state, JPEG_COM, UINT16_MAX);
    jpeg_read_header(&call.state, TRUE);
  });
}

// PNG, which is its lossless output, has chunks for two of them.
void KeepMarkers(const jpeg_decompress_struct &state, ImageHeader &header) {
  constexpr size_t exif_lead = 6, profile_lead = 14;
  std::string colours;
  for (const jpeg_marker_struct *marker = state.marker_list; marker != nullptr; marker = marker->next) {
    const std::string data(reinterpret_cast<const char *>(marker->data), marker->data_length);
    // This one points at further pictures after the file's end.
    if (Starts(data, "MPF"))
      continue;
    const bool profile = Starts(data, "ICC_PROFILE");
    const Lasts lasts = profile ? Lasts::WhileUnitsStay : Lasts::Always;
    header.jpeg_markers.push_back({std::string(1, static_cast<char>(marker->marker)), data, lasts});
    const bool exif = Starts(data, "Exif") && data.size() > exif_lead;
    if (exif)
      header.png_chunks.push_back({"eXIf", data.substr(exif_lead)});
    if (profile)
      colours += data.substr(std::min(profile_lead, data.size()));
    header.extras.push_back({profile ? "colour profile"
                             : exif  ? "EXIF data (with any turn for display)"
                                     : "comments and other markers",
                             profile || exif ? Formats{Format::Jpeg, Format::Png} : Format::Jpeg, lasts});
  }
  // A name, and then 0 for its end and for zlib.
  if (!colours.empty())
    header.png_chunks.push_back(
        {"iCCP",
         std::string("ICC\0\0", 5) +
             ZlibStream(reinterpret_cast<const std::byte *>(colours.data()), colours.size()),
         Lasts::WhileUnitsStay});
}

void ReadJpeg(const std::filesystem::path &path, const ImageHeader &header, std::byte *to) {
  JpegReading call(path, "rb");
  ReadJpegHeader(call);
  jpeg_decompress_struct &state = call.state;
  if (state.image_width != header.Size(0) || state.image_height != header.Size(1) ||
      state.num_components != header.channels)
    throw std::runtime_error("it changed while it was read");
  call.Run("it is truncated or damaged: ", [&] {
    jpeg_start_decompress(&state);
    while (state.output_scanline < state.output_height) {
      auto *row = reinterpret_cast<JSAMPROW>(to + state.output_scanline * header.RowBytes());
      jpeg_read_scanlines(&state, &row, 1);
    }
    jpeg_finish_decompress(&state);
  });
}

void WriteJpeg(const ImageHeader &header, const std::byte *data, const std::filesystem::path &path) {
  JpegCall<jpeg_compress_struct> call(path, "wb");
  jpeg_compress_struct &state = call.state;
  call.Run("", [&] {
    jpeg_create_compress(&state);
    jpeg_stdio_dest(&state, call.file.get());
    state.image_width = static_cast<JDIMENSION>(header.Size(0));
    state.image_height = static_cast<JDIMENSION>(header.Size(1));
    state.input_components = static_cast<int>(header.channels);
    state.in_color_space = header.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&state);
    jpeg_set_quality(&state, jpeg_quality, TRUE);
    // Colour keeps its full resolution.
    state.comp_info[0].h_samp_factor = state.comp_info[0].v_samp_factor = 1;
    if (header.dpi[0] > 0) {
      state.density_unit = per_inch;
      state.X_density = static_cast<UINT16>(std::lround(std::clamp<double>(header.dpi[0], 1, UINT16_MAX)));
      state.Y_density = static_cast<UINT16>(std::lround(std::clamp<double>(header.dpi[1], 1, UINT16_MAX)));
    }
    jpeg_start_compress(&state, TRUE);
    for (const KeyValue &marker : header.jpeg_markers)
      if (header.StillTrue(marker.lasts))
        jpeg_write_marker(&state, static_cast<uint8_t>(marker.key[0]),
                          reinterpret_cast<const JOCTET *>(marker.value.data()),
                          static_cast<unsigned>(marker.value.size()));
    while (state.next_scanline < state.image_height) {
      auto *row =
          reinterpret_cast<JSAMPROW>(const_cast<std::byte *>(data) + state.next_scanline * header.RowBytes());
      jpeg_write_scanlines(&state, &row, 1);
    }
    jpeg_finish_compress(&state);
  });
  if (std::fclose(call.file.release()) != 0)
    RefuseFailedWrite(errno);
}

} // namespace

ImageSource OpenJpeg(const std::filesystem::path &path, const ReadOptions &) {
  JpegReading call(path, "rb");
  ReadJpegHeader(call);
  const jpeg_decompress_struct &state = call.state;
  if (state.out_color_space != JCS_GRAYSCALE && state.out_color_space != JCS_RGB)
    throw std::runtime_error("its colours are CMYK, or unknown; save it as grey or RGB");
  if (state.data_precision != 8)
    RefusePixelType(Text(state.data_precision, "-bit JPEG"));
  ImageSource source;
  ImageHeader &header = source.header =
      ImageHeader::Picture(VOX_UINT8, {state.image_width, state.image_height});
  header.channels = state.num_components;
  header.colour = header.channels == 3;
  if (state.density_unit == per_inch || state.density_unit == per_centimetre) {
    const double unit = state.density_unit == per_inch ? 1 : 2.54;
    header.dpi = {state.X_density * unit, state.Y_density * unit};
  }
  KeepMarkers(state, header);
  source.spacing_doubt = DoubtOfPicture(header);
  source.read = [path, stored = header](std::byte *to, const Workers &) { ReadJpeg(path, stored, to); };
  return source;
}

Shortfall CheckJpegHolds(const ImageHeader &header, const WriteOptions &) {
  RequireRoom(header.channels == 1 || header.channels == 3, Format::Jpeg, Text(header.channels, " channels"),
              "write .png or .tif");
  RequireRoom(std::max(header.Size(0), header.Size(1)) <= JPEG_MAX_DIMENSION, Format::Jpeg,
              Text("an axis longer than ", JPEG_MAX_DIMENSION), "write .png or .tif");
  return {{}, {"JPEG is lossy, and changes the values; write .png to keep them"}};
}

Encoder NewJpegEncoder(const ImageHeader &header, const std::filesystem::path &path, const WriteOptions &) {
  return std::make_unique<WholeEncoder>(
      [header, path](const std::byte *data) { WriteJpeg(header, data, path); });
}

} // namespace voxfilt
