#include "slice.h"

#include "io/errors.h"

#include <gdcmMediaStorage.h>
#include <gdcmReader.h>
#include <gdcmStringFilter.h>
#include <gdcmTrace.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <mutex>

namespace voxfilt {
namespace {

enum Tag : uint32_t {
  ImageType = 0x00080008,
  SeriesDescription = 0x0008103E,
  SeriesInstanceUid = 0x0020000E,
  SeriesNumber = 0x00200011,
  ImagePosition = 0x00200032,
  ImageOrientation = 0x00200037,
  SamplesPerPixel = 0x00280002,
  PhotometricInterpretation = 0x00280004,
  NumberOfFrames = 0x00280008,
  Rows = 0x00280010,
  Columns = 0x00280011,
  PixelSpacing = 0x00280030,
  BitsAllocated = 0x00280100,
  BitsStored = 0x00280101,
  PixelRepresentation = 0x00280103,
  RescaleIntercept = 0x00281052,
  RescaleSlope = 0x00281053,
  ModalityLut = 0x00283000,
  PixelData = 0x7FE00010
};

class Header {
public:
  explicit Header(const gdcm::File &file) : data_(file.GetDataSet()) { filter_.SetFile(file); }

  bool Has(Tag tag) const { return data_.FindDataElement(gdcm::Tag(tag)); }

  std::string String(Tag tag) const {
    std::string text = Has(tag) ? filter_.ToString(gdcm::Tag(tag)) : "";
    std::replace_if(
        text.begin(), text.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
    return text.erase(text.find_last_not_of(' ') + 1);
  }

  std::vector<double> Numbers(Tag tag) const {
    std::string text = String(tag);
    std::replace(text.begin(), text.end(), '\\', ' ');
    std::istringstream stream(text);
    return {std::istream_iterator<double>(stream), {}};
  }

  double Number(Tag tag) const {
    const std::vector<double> numbers = Numbers(tag);
    return numbers.empty() ? 0 : numbers[0];
  }

private:
  const gdcm::DataSet &data_;
  gdcm::StringFilter filter_;
};

std::string Obstacle(const Header &header) {
  if (header.Number(NumberOfFrames) > 1)
    return Text("it is multi-frame DICOM (", header.Number(NumberOfFrames), " frames in one file)");
  if (header.String(ImageType).find("MOSAIC") != std::string::npos)
    return "it is a mosaic, with many slices tiled in one image";
  if (header.String(PhotometricInterpretation) == "MONOCHROME1")
    return "it is MONOCHROME1, whose values ITK would invert";
  if (header.Has(ModalityLut))
    return "its values pass through a modality lookup table";
  return "";
}

// GDCM pads missing pixels with zeros. Compressed pixels end with a delimiter; plain ones have a known size.
bool HoldsAllPixels(const gdcm::Reader &reader, const Header &header, std::istream &file) {
  const gdcm::TransferSyntax &syntax = reader.GetFile().GetHeader().GetDataSetTransferSyntax();
  if (syntax.IsEncoded())
    return true;
  const std::streamoff start = file.tellg();
  const std::streamoff length = file.seekg(0, std::ios::end).tellg() - start;
  if (start < 0 || length <= 0)
    return false;
  if (syntax.IsEncapsulated()) {
    std::string pixels(static_cast<size_t>(length), '\0');
    file.seekg(start).read(pixels.data(), length);
    return pixels.rfind(std::string("\xFE\xFF\xDD\xE0\0\0\0\0", 8)) != std::string::npos;
  }
  const bool subsampled = header.String(PhotometricInterpretation) == "YBR_FULL_422";
  const double bits = header.Number(BitsAllocated) * (subsampled ? 2 : header.Number(SamplesPerPixel));
  return static_cast<double>(length) >= header.Number(Rows) * header.Number(Columns) * bits / 8;
}

} // namespace

std::optional<DicomSlice> ReadDicomSlice(const std::filesystem::path &path) {
  static std::once_flag silenced;
  std::call_once(silenced, [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
  });
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw std::runtime_error(Quoted(path.filename()) + " cannot be opened");
  gdcm::Reader reader;
  reader.SetStream(file);
  if (!reader.CanRead())
    return std::nullopt;
  const bool parsed = reader.ReadUpToTag(gdcm::Tag(PixelData), {gdcm::Tag(PixelData)});
  const Header header(reader.GetFile());
  const bool announced = gdcm::MediaStorage::IsImage(reader.GetFile().GetHeader().GetMediaStorage());
  if (!announced && !header.Has(Rows))
    return std::nullopt;
  if (!parsed || !header.Has(Rows) || !HoldsAllPixels(reader, header, file))
    throw std::runtime_error(Quoted(path.filename()) + " is a truncated or damaged DICOM file");

  DicomSlice slice;
  slice.path = path;
  slice.series_uid = header.String(SeriesInstanceUid);
  slice.series_label = Text(header.String(SeriesNumber), " \"", header.String(SeriesDescription), "\"");
  for (const Tag tag : {BitsAllocated, BitsStored, PixelRepresentation, RescaleSlope, RescaleIntercept})
    slice.encoding += header.String(tag) + '/';
  slice.grid = header.Numbers(PixelSpacing);
  for (const Tag tag : {Columns, Rows, SamplesPerPixel})
    slice.grid.push_back(header.Number(tag));
  slice.orientation = header.Numbers(ImageOrientation);
  slice.position = header.Numbers(ImagePosition);
  slice.obstacle = Obstacle(header);
  return slice;
}

} // namespace voxfilt
