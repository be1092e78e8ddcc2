#include "encoding_choice.h"

#include "image_class.h"
#include "placement.h"

#include <cmath>

namespace voxfilt::dicom_output {
namespace {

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
  const double slope = own->rescale.slope * ((1 << own->bits_stored) - 1) / INT16_MAX;
  return Encoding{16, 15, false, {AsWritten(slope), own->rescale.intercept}};
}

// The same steps as 16 unsigned bits have.
Encoding AsSigned(const Encoding &own) {
  return {16, 16, true, {own.rescale.slope, AsWritten(own.rescale.intercept + 32768 * own.rescale.slope)}};
}

class EncodingChooser {
public:
  EncodingChooser(const Image &image, const std::vector<ValueRange> &ranges, DcmItem &source,
                  bool new_quantity)
      : image_(image), header_(image.Header()), ranges_(ranges), range_(Union(ranges.data(), ranges.size())),
        class_(ClassFor(source, header_.colour)), own_(EncodingOf(source, class_)),
        new_quantity_(new_quantity),
        pet_(class_ == UID_PositronEmissionTomographyImageStorage || StringOf(source, DCM_Modality) == "PT"),
        mr_(class_ == UID_MRImageStorage), padded_(header_.padding.has_value()) {}

  EncodingChoice Choose() const {
    if (header_.colour) {
      const Encoding encoding = FitColour(range_, header_.type);
      return {Shared(encoding), encoding.bits_allocated == 8};
    }
    if (!header_.dicom && header_.type == VOX_UINT8)
      return {Shared({8, 8})};
    if (own_)
      if (const Encodings exact = ExactlyLike(pet_ ? OfEachSource(*own_) : Shared(*own_)); !exact.empty())
        return {exact, true};
    if (const std::optional<Encoding> finer = WithFinerSteps(own_);
        header_.inverted && !new_quantity_ && finer && finer->Spans(range_))
      return {Shared(*finer)};
    if (const std::optional<Encoding> whole = FitWhole(range_, pet_))
      return {Shared(*whole)};
    const Encoding shared = FitShared();
    if (!pet_ && (ExpectsOneRescale() || !HasQuietPlane(shared.rescale.slope)))
      return {Shared(shared)};
    if (own_ && !pet_)
      if (const Encodings exact = ExactlyLike(OfEachSource(*own_)); !exact.empty())
        return {exact, true};
    return {FitEachPlane()};
  }

private:
  using Encodings = std::vector<Encoding>;

  Encodings Shared(const Encoding &encoding) const {
    Encodings encodings(ranges_.size(), encoding);
    return encodings;
  }

  Encodings OfEachSource(const Encoding &bits) const {
    Encodings encodings = Shared(bits);
    for (size_t plane = 0; plane < encodings.size(); ++plane)
      if (const DicomPlane *source = SourceOf(header_, plane); source != nullptr && source->rescale.slope > 0)
        encodings[plane].rescale = {AsWritten(source->rescale.slope), AsWritten(source->rescale.intercept)};
    return encodings;
  }

  bool HoldExactly(const Encodings &encodings) const {
    for (size_t plane = 0; plane < encodings.size(); ++plane)
      if (!encodings[plane].HoldsExactly(image_, plane, ranges_[plane]))
        return false;
    return true;
  }

  // Empty unless the values lie on those steps. Stored values past int16 become signed where the class has an
  // intercept for that. Elsewhere they stay, if they can be the source's.
  Encodings ExactlyLike(const Encodings &own) const {
    if (!HoldExactly(own))
      return {};
    const auto fits = [](const Encoding &encoding, const ValueRange &range) {
      return encoding.SpansAsInt16(range);
    };
    if (NeedsSourceEncoding(class_) || std::equal(own.begin(), own.end(), ranges_.begin(), fits))
      return own;
    Encodings shifted(own.size());
    std::transform(own.begin(), own.end(), shifted.begin(), AsSigned);
    if (!pet_ && !mr_ && HoldExactly(shifted) &&
        std::all_of(shifted.begin(), shifted.end(), std::mem_fn(&Encoding::SuitsItk)))
      return shifted;
    return new_quantity_ ? Encodings() : own;
  }

  // Programs that ignore an MR image's rescale still get values in proportion, unless that costs precision.
  Encoding FitShared() const {
    const Encoding proportional = FitFractions(range_, true, padded_);
    const bool fine = own_ && proportional.rescale.slope <= own_->rescale.slope;
    return mr_ && fine ? proportional : FitFractions(range_, false, padded_);
  }

  // Many programs take the rescale of a CT or MR series from one slice, but those misread a source with
  // several.
  bool ExpectsOneRescale() const {
    if (class_ != UID_CTImageStorage && !mr_)
      return false;
    const std::vector<DicomPlane> &sources = header_.dicom->planes;
    return std::all_of(sources.begin(), sources.end(), [&](const DicomPlane &source) {
      return source.rescale.slope == sources.front().rescale.slope &&
             source.rescale.intercept == sources.front().rescale.intercept;
    });
  }

  // One that the step would leave under 8 bits.
  bool HasQuietPlane(double step) const {
    return std::any_of(ranges_.begin(), ranges_.end(), [step](const ValueRange &range) {
      return range.Magnitude() > 0 && range.Magnitude() < 256 * step;
    });
  }

  // No slope is whole, since ITK would read the whole series as integers if that slice came first.
  Encodings FitEachPlane() const {
    Encodings encodings = OfEachSource({16, 16, true});
    for (size_t plane = 0; plane < encodings.size(); ++plane) {
      Rescale &rescale = encodings[plane].rescale;
      const auto is_whole = [&] { return rescale.slope == std::floor(rescale.slope); };
      if (!is_whole() && rescale.intercept == 0 &&
          encodings[plane].HoldsExactly(image_, plane, ranges_[plane]))
        continue;
      // The far tail of a Gaussian would get a slope that float32 does not hold.
      rescale =
          FitFractions({0, std::max(ranges_[plane].Magnitude(), 1e-9 * range_.Magnitude())}, true, padded_)
              .rescale;
      if (is_whole())
        rescale.slope = AsWritten(rescale.slope + 0.001);
    }
    return encodings;
  }

  const Image &image_;
  const ImageHeader &header_;
  const std::vector<ValueRange> &ranges_;
  ValueRange range_;
  std::string class_;
  std::optional<Encoding> own_;
  bool new_quantity_, pet_, mr_, padded_;
};

} // namespace

EncodingChoice ChooseEncodings(const Image &image, const std::vector<ValueRange> &ranges, DcmItem &source,
                               bool new_quantity) {
  return EncodingChooser(image, ranges, source, new_quantity).Choose();
}

} // namespace voxfilt::dicom_output
