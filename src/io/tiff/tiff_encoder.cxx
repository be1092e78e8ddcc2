// libtiff writes the tags, round strips that are compressed here, on all threads.
#include "io/common/deflate_piece.h"
#include "io/common/stored_voxels.h"
#include "io/common/text_header.h"
#include "tiff_file.h"
#include "tiff_stack.h"

#include <algorithm>
#include <cerrno>

namespace voxfilt {
namespace {

// Centimetres are a unit that both the tags and ImageJ have.
TiffOrigin CalibrationFor(const ImageHeader &header) {
  if (header.tiff)
    return *header.tiff;
  return {{10 / header.axes[0].spacing, 10 / header.axes[1].spacing},
          RESUNIT_CENTIMETER,
          header.axes.size() > 2 ? "cm" : "",
          header.axes.size() > 2 ? header.axes[2].spacing / 10 : 0,
          header.axes.size() > 3 ? header.axes[3].spacing : 0};
}

class TiffEncoder : public FileEncoder {
public:
  TiffEncoder(const ImageHeader &header, const std::filesystem::path &path, bool compress)
      : header_(header), calibration_(CalibrationFor(header)), compress_(compress),
        height_(static_cast<size_t>(header.Size(1))),
        planes_(HasChannelPages(header) ? static_cast<size_t>(header.channels) : 1),
        row_bytes_(header.RowBytes() / planes_),
        strip_rows_(std::clamp<size_t>((size_t{256} << 10) / row_bytes_, 1, height_)),
        page_strips_((height_ + strip_rows_ - 1) / strip_rows_),
        // Plain TIFF ends at 4 GiB, tags included.
        tiff_(OpenTiffHandle(path, header.ByteCount() < 4'200'000'000 ? "w" : "w8")) {
    Require(tiff_ != nullptr);
  }

  void Append(const std::byte *data, size_t bytes, const Effort &effort) override {
    // Rows that end within a strip wait for the rest of it.
    if (!waiting_.empty()) {
      const size_t whole = RowsOf(next_strip_) * row_bytes_, more = std::min(bytes, whole - waiting_.size());
      waiting_.insert(waiting_.end(), data, data + more);
      if (waiting_.size() < whole)
        return;
      WriteStrips(waiting_.data(), whole, {});
      data += more;
      bytes -= more;
    }
    waiting_.assign(data + WriteStrips(data, bytes, effort), data + bytes);
  }

  void Finish() override {
    errno = 0;
    tiff_.reset();
    // libtiff does not say whether closing failed.
    Require(errno != ENOSPC && errno != EDQUOT && errno != EIO);
  }

private:
  static void Require(bool written) {
    if (!written)
      RefuseFailedWrite(errno != 0 ? errno : EIO);
  }

  // Strips are counted through all pages, and rows through all slices.
  size_t RowsOf(size_t strip) const {
    return std::min(strip_rows_, height_ - strip % page_strips_ * strip_rows_);
  }
  size_t FirstRowOf(size_t strip) const {
    return strip / page_strips_ / planes_ * height_ + strip % page_strips_ * strip_rows_;
  }

  // Returns how many of the bytes made whole strips.
  size_t WriteStrips(const std::byte *data, size_t bytes, const Effort &effort) {
    const size_t first = next_strip_, first_row = FirstRowOf(first), width = vox_type_size(header_.type);
    while (FirstRowOf(next_strip_) + RowsOf(next_strip_) <= first_row + bytes / header_.RowBytes())
      ++next_strip_;
    const auto make = [&](size_t index) {
      const size_t strip = first + index, plane = strip / page_strips_ % planes_;
      std::string plain(RowsOf(strip) * row_bytes_, '\0');
      auto *const values = reinterpret_cast<std::byte *>(plain.data());
      CopyValues(data + (FirstRowOf(strip) - first_row) * header_.RowBytes() + plane * width, planes_, values,
                 1, plain.size() / width, width);
      return compress_ ? ZlibStream(values, plain.size()) : plain;
    };
    MakeInOrder(next_strip_ - first, effort, make, [&](size_t index, std::string &piece) {
      const size_t strip = (first + index) % page_strips_;
      const auto size = static_cast<tmsize_t>(piece.size());
      if (strip == 0)
        StartPage(first + index == 0);
      errno = 0;
      Require(TIFFWriteRawStrip(tiff_.get(), static_cast<uint32_t>(strip), piece.data(), size) == size);
      Require(strip + 1 < page_strips_ || TIFFWriteDirectory(tiff_.get()) != 0);
    });
    return (FirstRowOf(next_strip_) - first_row) * header_.RowBytes();
  }

  void StartPage(bool first) const {
    TIFF *const tiff = tiff_.get();
    const auto samples = static_cast<int>(planes_ > 1 ? 1 : header_.channels);
    const char kind = *vox_type_name(header_.type);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<uint32_t>(header_.Size(0)));
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<uint32_t>(height_));
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, static_cast<uint32_t>(strip_rows_));
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * vox_type_size(header_.type)));
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 kind == 'f'   ? SAMPLEFORMAT_IEEEFP
                 : kind == 'i' ? SAMPLEFORMAT_INT
                               : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, samples);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, samples > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, compress_ ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE);
    if (const uint16_t alpha = EXTRASAMPLE_UNASSALPHA; samples == 4)
      TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    if (calibration_.resolution[0] > 0) {
      TIFFSetField(tiff, TIFFTAG_XRESOLUTION, calibration_.resolution[0]);
      TIFFSetField(tiff, TIFFTAG_YRESOLUTION, calibration_.resolution[1]);
      TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, calibration_.resolution_unit);
    }
    if (first && (header_.axes.size() > 2 || planes_ > 1 || !calibration_.unit.empty()))
      TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, ImagejDescription().c_str());
  }

  // With `images`, ImageJ would expect no tags between the pages.
  std::string ImagejDescription() const {
    std::string text = "ImageJ=1.11a\n";
    const auto add = [&](const char *key, double value, double least) {
      if (value > least)
        text += Text(key, "=", ExactNumbers({value}, ""), "\n");
    };
    add("channels", static_cast<double>(planes_), 1);
    add("slices", static_cast<double>(header_.Size(2)), 1);
    add("frames", static_cast<double>(header_.Size(3)), 1);
    add("spacing", calibration_.slice_spacing, 0);
    add("finterval", calibration_.frame_seconds, 0);
    return Text(text, planes_ > 1 || header_.Size(3) > 1 ? "hyperstack=true\n" : "",
                planes_ > 1 ? "mode=composite\n" : "",
                calibration_.unit.empty() ? "" : "unit=" + calibration_.unit + "\n");
  }

  ImageHeader header_;
  TiffOrigin calibration_;
  bool compress_;
  size_t height_, planes_, row_bytes_, strip_rows_, page_strips_;
  TiffHandle tiff_;
  size_t next_strip_ = 0;
  std::vector<std::byte> waiting_;
};

} // namespace

std::unique_ptr<FileEncoder> NewTiffEncoder(const ImageHeader &header, const std::filesystem::path &path,
                                            bool compress) {
  return std::make_unique<TiffEncoder>(header, path, compress);
}

} // namespace voxfilt
