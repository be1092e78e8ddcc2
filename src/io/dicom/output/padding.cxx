#include "padding.h"

#include "io/common/errors.h"

#include <cmath>

namespace voxfilt::dicom_output {

std::vector<BesidePadding> MeasureBesidePadding(const Image &image, const Workers &workers) {
  const ImageHeader &header = image.Header();
  const Padding padding = header.padding.value_or(Padding());
  const auto count = static_cast<size_t>(header.Size(0) * header.Size(1));
  std::vector<BesidePadding> planes(header.ValueCount() / count);
  workers.ForEach(planes.size(), [&](size_t plane) {
    VisitType(header.type, [&](auto zero) {
      BesidePadding found;
      const auto *const values = reinterpret_cast<const decltype(zero) *>(image.Data()) + plane * count;
      for (size_t index = 0; index < count; ++index)
        if (const double value = values[index]; !padding.Holds(value)) {
          ValueRange &side = value < padding.lowest ? found.below : found.above;
          side = {std::min(side.lowest, value), std::max(side.highest, value),
                  side.whole && (std::is_integral_v<decltype(zero)> || value == std::floor(value))};
        }
      planes[plane] = found;
    });
  });
  return planes;
}

bool KeepsApart(const Encoding &encoding, const Padding &padding, const BesidePadding &values) {
  return (values.below.IsEmpty() ||
          encoding.StoredValue(values.below.highest) < encoding.StoredValue(padding.lowest)) &&
         (values.above.IsEmpty() ||
          encoding.StoredValue(values.above.lowest) > encoding.StoredValue(padding.highest));
}

Image WithPaddingNear(const Image &image, const ValueRange &rest) {
  ImageHeader header = image.Header();
  const Padding padding = header.padding.value_or(Padding());
  const double near = rest.lowest - rest.Magnitude() / 16;
  header.type = VOX_FLOAT64;
  header.padding = {near, near};
  Image copy(header);
  auto *const values = reinterpret_cast<double *>(copy.Data());
  ConvertToFloat(image.Data(), image.Header().type, values, header.type, header.ValueCount());
  std::replace_if(
      values, values + header.ValueCount(), [&](double value) { return padding.Holds(value); }, near);
  return copy;
}

void PutPadding(DcmItem &data, const ImageHeader &header, const Encoding &encoding) {
  const Padding padding = header.padding.value_or(Padding());
  const int lowest = encoding.StoredValue(padding.lowest), highest = encoding.StoredValue(padding.highest);
  const auto put = [&](const DcmTagKey &tag, int stored) {
    Ensure(data.putAndInsertString(DcmTag(tag, encoding.is_signed ? EVR_SS : EVR_US), Text(stored).c_str()));
  };
  // The value is the end that shows darker.
  put(DCM_PixelPaddingValue, header.inverted ? highest : lowest);
  if (lowest != highest)
    put(DCM_PixelPaddingRangeLimit, header.inverted ? lowest : highest);
}

} // namespace voxfilt::dicom_output
