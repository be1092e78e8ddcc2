// libtiff writes the tags, round strips that are compressed here, on all threads.
#include "tiff_file.h"

#include "imagej.h"
#include "io/common/pictures.h"
#include "io/common/stored_voxels.h"
#include "io/common/writing/deflate_piece.h"
#include "io/common/writing/output_file.h"
#include "ome_output.h"
#include "tiff_output.h"

#include <algorithm>

namespace voxfilt {
namespace {

// Plain TIFF ends at 4 GiB, tags included.
bool NeedsBigTiff(const ImageHeader &header) { return header.ByteCount() >= 4'200'000'000; }

// A profile is for grey or for RGB pixels, and not for a page of each colour.
bool KeepsTag(const TiffTag &tag, const ImageHeader &header) {
  return tag.number != TIFFTAG_ICCPROFILE || !HasChannelPages(header);
}

std::vector<TiffTag> FirstPageTags(const ImageHeader &header, const TiffCalibration &calibration, bool ome) {
  std::vector<TiffTag> tags;
  if (ome)
    tags = {{TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, OmeDescription(header)}};
  else if (NeedsImagejTags(header, calibration))
    tags = ImagejTags(header, calibration);
  else if (header.tiff && !header.tiff->description.empty())
    tags = {{TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, header.tiff->description}};
  if (header.tiff)
    std::copy_if(header.tiff->tags.begin(), header.tiff->tags.end(), std::back_inserter(tags),
                 [&](const TiffTag &tag) { return KeepsTag(tag, header); });
  return tags;
}

class TiffEncoder : public FileEncoder {
public:
  TiffEncoder(const ImageHeader &header, const std::filesystem::path &path, bool deflate, bool ome)
      : header_(header), calibration_(TiffCalibration::ToWrite(header, ome)),
        first_tags_(FirstPageTags(header, calibration_, ome)), deflate_(deflate),
        height_(static_cast<size_t>(header.Size(1))),
        planes_(HasChannelPages(header) ? static_cast<size_t>(header.channels) : 1),
        row_bytes_(header.RowBytes() / planes_),
        strip_rows_(std::clamp<size_t>((size_t{256} << 10) / row_bytes_, 1, height_)),
        page_strips_((height_ + strip_rows_ - 1) / strip_rows_),
        tiff_(path, NeedsBigTiff(header), deflate ? 0 : header.ByteCount()),
        spool_path_(path.string() + ".rows") {
    for (size_t colour = 0; colour < 3; ++colour)
      for (const auto &entry : PaletteToWrite(header))
        colour_map_[colour].push_back(static_cast<uint16_t>(entry[colour] * 257));
  }

  void Append(const std::byte *data, size_t bytes, const Workers &workers) override {
    if (planes_ > 1 && bytes < height_ * header_.RowBytes())
      return Spool(data, bytes, workers);
    // Rows that end within a strip wait for the rest of it.
    if (!waiting_.empty()) {
      const size_t whole = RowsOf(next_strip_) * row_bytes_, more = std::min(bytes, whole - waiting_.size());
      waiting_.insert(waiting_.end(), data, data + more);
      if (waiting_.size() < whole)
        return;
      WriteStrips(waiting_.data(), 1, {});
      data += more;
      bytes -= more;
    }
    const size_t first_row = FirstRowOf(next_strip_);
    size_t count = 0;
    while (FirstRowOf(next_strip_ + count) + RowsOf(next_strip_ + count) <=
           first_row + bytes / header_.RowBytes())
      ++count;
    WriteStrips(data, count, workers);
    waiting_.assign(data + (FirstRowOf(next_strip_) - first_row) * header_.RowBytes(), data + bytes);
  }

  void Finish() override { tiff_.Close(); }

private:
  // Strips are counted through all pages, and rows through all slices.
  size_t RowsOf(size_t strip) const {
    return std::min(strip_rows_, height_ - strip % page_strips_ * strip_rows_);
  }
  size_t FirstRowOf(size_t strip) const {
    return strip / page_strips_ / planes_ * height_ + strip % page_strips_ * strip_rows_;
  }

  // A channel's page needs all the rows of a slice, so those of a picture that comes in parts wait in a file.
  void Spool(const std::byte *data, size_t bytes, const Workers &workers) {
    if (!spool_)
      spool_.emplace(spool_path_);
    spool_->Append(data, bytes);
    if (spool_->EndStream() < height_ * header_.RowBytes())
      return;
    spool_->Close();
    spool_.reset();
    InputBytes rows({spool_path_});
    const size_t most = static_cast<size_t>(std::max(workers.threads, 1));
    std::vector<std::byte> held(most * strip_rows_ * header_.RowBytes());
    for (const size_t first = next_strip_, all = planes_ * page_strips_; next_strip_ < first + all;) {
      const size_t strip = next_strip_ % page_strips_, count = std::min(most, page_strips_ - strip);
      rows.Read(strip * strip_rows_ * header_.RowBytes(), held.data(),
                std::min(count * strip_rows_, height_ - strip * strip_rows_) * header_.RowBytes());
      WriteStrips(held.data(), count, {workers.threads});
      workers.Report(Fraction(next_strip_ - first, all));
    }
    std::filesystem::remove(spool_path_);
  }

  // `data` starts with the first row of the next strip.
  void WriteStrips(const std::byte *data, size_t count, const Workers &workers) {
    const size_t first = next_strip_, first_row = FirstRowOf(first), width = vox_type_size(header_.type);
    next_strip_ += count;
    const auto make = [&](size_t index) {
      const size_t strip = first + index, plane = strip / page_strips_ % planes_;
      std::string plain(RowsOf(strip) * row_bytes_, '\0');
      auto *const values = reinterpret_cast<std::byte *>(plain.data());
      CopyValues(data + (FirstRowOf(strip) - first_row) * header_.RowBytes() + plane * width, planes_, values,
                 1, plain.size() / width, width);
      return deflate_ ? ZlibStream(values, plain.size()) : plain;
    };
    MakeInOrder(count, workers, make, [&](size_t index, std::string &piece) {
      const size_t strip = (first + index) % page_strips_;
      if (strip == 0)
        StartPage(first + index == 0);
      tiff_.WriteStrip(strip, piece);
      if (strip + 1 == page_strips_)
        tiff_.EndPage();
    });
  }

  void StartPage(bool first) const {
    TIFF *const tiff = tiff_.Handle();
    const auto samples = static_cast<int>(planes_ > 1 ? 1 : header_.channels);
    const char kind = *vox_type_name(header_.type);
    const bool palette = !colour_map_[0].empty();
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
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 samples > 1        ? PHOTOMETRIC_RGB
                 : palette          ? PHOTOMETRIC_PALETTE
                 : header_.inverted ? PHOTOMETRIC_MINISWHITE
                                    : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, deflate_ ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE);
    if (palette)
      TIFFSetField(tiff, TIFFTAG_COLORMAP, colour_map_[0].data(), colour_map_[1].data(),
                   colour_map_[2].data());
    if (const uint16_t alpha = EXTRASAMPLE_UNASSALPHA; samples == 4)
      TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    if (header_.tiff && header_.tiff->orientation != ORIENTATION_TOPLEFT)
      TIFFSetField(tiff, TIFFTAG_ORIENTATION, header_.tiff->orientation);
    if (calibration_.resolution[0] > 0) {
      TIFFSetField(tiff, TIFFTAG_XRESOLUTION, calibration_.resolution[0]);
      TIFFSetField(tiff, TIFFTAG_YRESOLUTION, calibration_.resolution[1]);
      TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, calibration_.resolution_unit);
    }
    for (size_t index = 0; first && index < first_tags_.size(); ++index)
      SetTag(tiff, first_tags_[index]);
  }

  ImageHeader header_;
  TiffCalibration calibration_;
  std::vector<TiffTag> first_tags_;
  std::array<std::vector<uint16_t>, 3> colour_map_;
  bool deflate_;
  size_t height_, planes_, row_bytes_, strip_rows_, page_strips_;
  TiffOutput tiff_;
  size_t next_strip_ = 0;
  std::vector<std::byte> waiting_;
  std::filesystem::path spool_path_;
  std::optional<OutputFile> spool_;
};

} // namespace

Shortfall CheckOmeTiffHolds(const ImageHeader &header, const WriteOptions &) {
  RequireRoom(header.Size(2) * header.Size(3) * (HasChannelPages(header) ? header.channels : 1) <= UINT16_MAX,
              Format::Tiff, "more than 65535 pages");
  Shortfall shortfall;
  if (header.tiff && !std::all_of(header.tiff->tags.begin(), header.tiff->tags.end(),
                                  [&](const TiffTag &tag) { return KeepsTag(tag, header); }))
    shortfall.lost.emplace_back("colour profile");
  if (const auto colours = PaletteToWrite(header);
      std::any_of(colours.begin(), colours.end(), [](const auto &colour) { return colour[3] != UINT8_MAX; }))
    shortfall.lost.emplace_back("palette's transparency");
  return shortfall;
}

Shortfall CheckTiffHolds(const ImageHeader &header, const WriteOptions &options) {
  Shortfall shortfall = CheckOmeTiffHolds(header, options);
  if (header.type == VOX_FLOAT64)
    shortfall.remarks.push_back(Text("ImageJ opens no float64; for it, add ", terms.output_type, " float32"));
  if (header.type == VOX_INT8)
    shortfall.remarks.push_back(
        Text("ImageJ takes int8 for uint8; for it, add ", terms.output_type, " int16"));
  if (NeedsBigTiff(header))
    shortfall.remarks.emplace_back("at this size it is BigTIFF, which ImageJ opens only through Bio-Formats");
  return shortfall;
}

Encoder NewTiffEncoder(const ImageHeader &header, const std::filesystem::path &path,
                       const WriteOptions &options) {
  return std::make_unique<TiffEncoder>(header, path, options.compress, false);
}

Encoder NewOmeTiffEncoder(const ImageHeader &header, const std::filesystem::path &path,
                          const WriteOptions &options) {
  return std::make_unique<TiffEncoder>(header, path, options.compress, true);
}

} // namespace voxfilt
