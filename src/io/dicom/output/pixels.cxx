#include "pixels.h"

#include "image_class.h"
#include "io/common/errors.h"

#include <dcmtk/dcmdata/dcpixel.h>

#include <algorithm>
#include <optional>

namespace voxfilt::dicom_output {
namespace {

bool IsPet(const std::string &sop_class) { return sop_class == UID_PositronEmissionTomographyImageStorage; }

bool IsInverted(DcmItem &data) { return StringOf(data, DCM_PhotometricInterpretation) == "MONOCHROME1"; }

// Empty if the source has none that the class allows.
std::optional<Encoding> EncodingOf(DcmItem &source, const std::string &sop_class) {
  const double allocated = NumberOf(source, DCM_BitsAllocated, 0),
               stored = NumberOf(source, DCM_BitsStored, 0);
  const Rescale rescale{AsWritten(NumberOf(source, DCM_RescaleSlope, 1)),
                        AsWritten(NumberOf(source, DCM_RescaleIntercept, 0))};
  const bool wide = sop_class == UID_CTImageStorage || sop_class == UID_MRImageStorage;
  if ((allocated != 16 && (allocated != 8 || wide)) || stored < 1 || stored > allocated ||
      rescale.slope <= 0 || source.tagExists(DCM_ModalityLUTSequence))
    return std::nullopt;
  return Encoding{static_cast<int>(allocated), static_cast<int>(stored),
                  NumberOf(source, DCM_PixelRepresentation, 0) == 1, rescale};
}

// Readers that invert MONOCHROME1 mirror it in the range of the stored bits, so finer steps keep that range.
std::optional<Encoding> WithFinerSteps(const std::optional<Encoding> &own) {
  if (!own || own->is_signed || own->bits_stored == 16)
    return std::nullopt;
  const double slope = own->rescale.slope * ((1 << own->bits_stored) - 1) / UINT16_MAX;
  return Encoding{16, 16, false, {AsWritten(slope), own->rescale.intercept}};
}

bool DescribesOldPixels(const DcmTag &tag) {
  const auto within = [&](const DcmTagKey &first, const DcmTagKey &last) {
    return tag >= first && tag <= last;
  };
  return within(DCM_SmallestImagePixelValue, DCM_PixelPaddingRangeLimit) ||
         within(DCM_RedPaletteColorLookupTableDescriptor, DCM_SegmentedAlphaPaletteColorLookupTableData) ||
         IsAmong(tag, {DCM_RETIRED_SmallestValidPixelValue, DCM_RETIRED_LargestValidPixelValue,
                       DCM_PlanarConfiguration, DCM_IconImageSequence, DCM_ModalityLUTSequence,
                       DCM_RealWorldValueMappingSequence, DCM_HistogramSequence, DCM_PixelDataProviderURL});
}

void PutPixelData(DcmItem &data, const Image &image, size_t plane, const Encoding &encoding) {
  const ImageHeader &header = image.Header();
  const auto count = static_cast<Uint32>(header.channels * header.Size(0) * header.Size(1));
  auto *element = new DcmPixelData(DCM_PixelData);
  Ensure(data.insert(element));
  Uint8 *bytes = nullptr;
  Uint16 *words = nullptr;
  const bool narrow = encoding.bits_allocated == 8;
  Ensure(element->setVR(narrow ? EVR_OB : EVR_OW));
  Ensure(narrow ? element->createUint8Array(count + count % 2, bytes)
                : element->createUint16Array(count, words));
  encoding.Store(image, plane, narrow ? static_cast<void *>(bytes) : words);
}

} // namespace

Pixels::Pixels(const Image &image, DcmItem &source, bool new_quantity, const Effort &effort)
    : image_(image), new_quantity_(new_quantity), time_points_(MeasureTimePoints(image, effort)),
      sop_class_(ClassFor(source, image.Header().colour)) {
  ValueRange range;
  for (const ValueRange &time_point : time_points_)
    range.Include(time_point);
  const std::optional<Encoding> own = EncodingOf(source, sop_class_);
  if (image.Header().colour) {
    encoding_ = FitColour(range, image.Header().type);
    source_encoding_ = encoding_.bits_allocated == 8;
  } else if (own && own->HoldsExactly(image, range)) {
    encoding_ = *own;
    source_encoding_ = true;
  } else if (const std::optional<Encoding> finer = WithFinerSteps(own);
             IsInverted(source) && !new_quantity && finer && finer->Spans(range)) {
    encoding_ = *finer;
  } else if (!image.Header().dicom && image.Header().type == VOX_UINT8) {
    encoding_ = {8, 8};
  } else {
    encoding_ = FitGrey(range, IsPet(sop_class_));
  }
  if (NeedsSourceEncoding(sop_class_) && !source_encoding_)
    sop_class_ = UID_SecondaryCaptureImageStorage;
}

void Pixels::PutRescale(DcmItem &data) const {
  const bool ct = sop_class_ == UID_CTImageStorage;
  if (!ct && !encoding_.Rescales() && !data.tagExists(DCM_RescaleSlope) && !data.tagExists(DCM_RescaleType))
    return;
  PutNumbers(data, DCM_RescaleSlope, {encoding_.rescale.slope});
  PutNumbers(data, DCM_RescaleIntercept, {encoding_.rescale.intercept});
  // A CT that names no type is in Hounsfield units. US is "unspecified".
  if (IsPet(sop_class_)) {
    if (new_quantity_)
      Put(data, DCM_Units, "NONE");
  } else if (new_quantity_ || (!ct && !data.tagExistsWithValue(DCM_RescaleType))) {
    Put(data, DCM_RescaleType, "US");
  }
}

void Pixels::PutWindow(DcmItem &data, const ValueRange &range) const {
  if (new_quantity_ || !source_encoding_)
    Remove(data, {DCM_VOILUTSequence});
  const double centre = NumberOf(data, DCM_WindowCenter, 0), width = NumberOf(data, DCM_WindowWidth, 0);
  const bool shows_values =
      width > 0 && centre + width / 2 > range.lowest && centre - width / 2 < range.highest;
  if ((shows_values && !new_quantity_) || data.tagExists(DCM_VOILUTSequence))
    return;
  Remove(data, {DCM_WindowCenter, DCM_WindowWidth, DCM_WindowCenterWidthExplanation, DCM_VOILUTFunction});
  const double span = range.highest - range.lowest;
  // Some readers take the width for an integer.
  if (span >= INT32_MAX || StringOf(data, DCM_PresentationIntentType) == "FOR PROCESSING")
    return;
  // The default function counts in whole levels, from centre - width / 2 to one below centre + width / 2.
  const bool fine = !range.whole && span > 0 && span < 256;
  const double fitted = fine ? span : span + 1;
  PutNumbers(data, DCM_WindowCenter, {range.lowest + fitted / 2});
  PutNumbers(data, DCM_WindowWidth, {fitted});
  if (fine)
    Put(data, DCM_VOILUTFunction, "LINEAR_EXACT");
}

void Pixels::Write(DcmItem &data, size_t plane) const {
  const ImageHeader &header = image_.Header();
  RemoveIf(data, DescribesOldPixels);
  Put(data, DCM_Columns, Text(header.Size(0)));
  Put(data, DCM_Rows, Text(header.Size(1)));
  Put(data, DCM_SamplesPerPixel, Text(header.channels));
  Put(data, DCM_BitsAllocated, Text(encoding_.bits_allocated));
  Put(data, DCM_BitsStored, Text(encoding_.bits_stored));
  Put(data, DCM_HighBit, Text(encoding_.bits_stored - 1));
  Put(data, DCM_PixelRepresentation, encoding_.is_signed ? "1" : "0");
  if (header.colour) {
    Put(data, DCM_PhotometricInterpretation, "RGB");
    Put(data, DCM_PlanarConfiguration, "0");
    Remove(data, {DCM_RescaleSlope, DCM_RescaleIntercept, DCM_RescaleType, DCM_WindowCenter, DCM_WindowWidth,
                  DCM_WindowCenterWidthExplanation, DCM_VOILUTFunction, DCM_VOILUTSequence});
  } else {
    if (!IsInverted(data))
      Put(data, DCM_PhotometricInterpretation, "MONOCHROME2");
    Remove(data, {DCM_ICCProfile});
    PutRescale(data);
    PutWindow(data, time_points_[plane / static_cast<size_t>(header.Size(2))]);
  }
  PutPixelData(data, image_, plane, encoding_);
}

} // namespace voxfilt::dicom_output
