// itk::TIFFImageIO reads the voxels. This refuses the layouts that it would misread without a word.
#include "tiff_file.h"

#include "errors.h"

#if __has_include(<itk_tiff.h>)
#include <itk_tiff.h>
#else
#include <tiffio.h>
#endif

#include <cmath>
#include <mutex>
#include <regex>
#include <tuple>

namespace voxfilt {
namespace {

template <typename Value>
Value Field(TIFF *tiff, uint32_t tag) {
  Value value{};
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

struct Page {
  explicit Page(TIFF *tiff)
      : width(Field<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH)), height(Field<uint32_t>(tiff, TIFFTAG_IMAGELENGTH)),
        bits(Field<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE)),
        samples(Field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL)),
        sample_format(Field<uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT)),
        photometric(Field<uint16_t>(tiff, TIFFTAG_PHOTOMETRIC)) {}

  auto Layout() const { return std::tie(width, height, bits, samples, sample_format, photometric); }

  uint32_t width, height;
  uint16_t bits, samples, sample_format, photometric;
};

void CheckPixelType(const Page &page) {
  const bool floating = page.sample_format == SAMPLEFORMAT_IEEEFP;
  if (page.sample_format > SAMPLEFORMAT_VOID)
    RefusePixelType("complex");
  if (floating ? page.bits != 32 : page.bits != 8 && page.bits != 16 && page.bits != 32)
    throw std::runtime_error(Text("ITK does not read TIFF of type ", floating ? "float" : "int", page.bits,
                                  "; save it as 8- or 16-bit integers or float32"));
}

// Returns how many pages are slices, and not thumbnails or masks.
int64_t CheckPages(TIFF *tiff, const Page &first) {
  int64_t slices = 0;
  bool after_thumbnail = false;
  while (true) {
    if ((Field<uint32_t>(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0)
      after_thumbnail = true;
    else if (after_thumbnail || Page(tiff).Layout() != first.Layout())
      throw std::runtime_error("its pages differ in size or type; save those of one stack by themselves");
    else
      ++slices;
    if (TIFFLastDirectory(tiff) != 0)
      return slices;
    if (TIFFReadDirectory(tiff) == 0)
      RefuseShortFile();
  }
}

// ImageJ and OME-TIFF store channels and time points as pages, which ITK takes for slices.
void CheckDescription(const std::string &description, int64_t slices) {
  const auto number = [&](const std::string &before) {
    std::smatch match;
    return std::regex_search(description, match, std::regex(before + R"((\d{1,9}))")) ? std::stoll(match[1])
                                                                                      : 1;
  };
  const bool imagej = description.rfind("ImageJ=", 0) == 0;
  if (slices > 1 && (imagej ? number("\nchannels=") * number("\nframes=") : number(" SizeT=\"")) > 1)
    throw std::runtime_error("it is a hyperstack, whose pages are channels or time points; save each as a "
                             "file of its own");
  if (!imagej && number(" SizeZ=\"") < slices && number(" SizeC=\"") > 1)
    throw std::runtime_error("its pages are the channels of an OME-TIFF; save each as a file of its own");
  if (imagej && number("\nimages=") > slices)
    throw std::runtime_error(Text("ImageJ wrote ", number("\nimages="), " images but indexed only ", slices,
                                  "; save the stack as NRRD or BigTIFF"));
}

std::string SpacingDoubt(TIFF *tiff, int64_t slices) {
  uint16_t unit = RESUNIT_NONE;
  TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
  const auto resolution = Field<float>(tiff, TIFFTAG_XRESOLUTION);
  if (unit == RESUNIT_NONE || resolution <= 0)
    return "it states no pixel size that ITK reads, so a voxel counts as 1 mm";
  if (unit == RESUNIT_INCH && (std::abs(resolution - 72) < 0.02F || std::abs(resolution - 96) < 0.02F))
    return Text(resolution, " dpi is a screen default and no calibration");
  return slices > 1 ? "TIFF states no slice spacing, so a slice counts as 1 mm" : "";
}

} // namespace

void SilenceTiffLibrary() {
  static std::once_flag once;
  std::call_once(once, [] {
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler(nullptr);
  });
}

ImageSource OpenTiff(const std::filesystem::path &path) {
  SilenceTiffLibrary();
  const std::unique_ptr<TIFF, void (*)(TIFF *)> tiff(TIFFOpen(path.string().c_str(), "rm"), TIFFClose);
  if (!tiff)
    throw std::runtime_error("it is truncated, damaged or not TIFF: it has no valid first page");
  const Page first(tiff.get());
  CheckPixelType(first);
  const char *const text = Field<const char *>(tiff.get(), TIFFTAG_IMAGEDESCRIPTION);
  const std::string description = text != nullptr ? text : "";
  const int64_t slices = CheckPages(tiff.get(), first);
  CheckDescription(description, slices);

  ImageSource source = OpenWithItk(path, Format::Tiff);
  const ImageHeader &header = source.header;
  const bool same_pixels = header.channels == first.samples && vox_type_size(header.type) * 8 == first.bits;
  if (header.Size(2) != slices || (!same_pixels && first.photometric != PHOTOMETRIC_PALETTE))
    throw std::runtime_error("ITK misreads its layout (tiles, separate planes, rotation or extra channels); "
                             "save it as a plain grey or RGB TIFF in strips");
  if (first.photometric == PHOTOMETRIC_MINISWHITE)
    source.warnings.emplace_back(
        "it shows 0 as white; its values are filtered as stored, so a viewer will show "
        "the output as a negative");
  TIFFSetDirectory(tiff.get(), 0);
  source.spacing_doubt = SpacingDoubt(tiff.get(), slices);
  return source;
}

} // namespace voxfilt
