#include "extras.h"

#include "attributes.h"
#include "file.h"
#include "io/dicom/siemens/csa.h"

#include <algorithm>
#include <cstring>

namespace voxfilt::dicom {
namespace {

// The sign of a 16-bit attribute is that of the pixels, whatever a file with implicit types makes of it.
double MappedEnd(const Attributes &item, const DcmTagKey &narrow, const DcmTagKey &wide, bool is_signed) {
  const std::string bytes = item.Bytes(narrow);
  uint16_t word = 0;
  if (bytes.size() != sizeof word)
    return item.Hint(wide).value_or(NAN);
  std::memcpy(&word, bytes.data(), sizeof word);
  return is_signed ? static_cast<int16_t>(word) : word;
}

// Whether `line` does what the mapping does, but for the rounding of decimal strings.
bool Follows(const ValueMapping &mapping, Rescale line) {
  if (!mapping.line)
    return false;
  const double reach = std::max(std::abs(mapping.lowest), std::abs(mapping.highest));
  const double miss =
      std::abs(mapping.line->slope - line.slope) * reach + std::abs(mapping.line->intercept - line.intercept);
  return miss <= 1e-5 * std::abs(line.slope) * reach;
}

} // namespace

double VendorBValue(const Attributes &data) {
  if (const std::string bytes = data.Bytes(data.Private(0x2001, "Philips Imaging DD 001", 0x03));
      bytes.size() == sizeof(float)) {
    float value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }
  if (const std::optional<double> value = data.TextHint(data.Private(0x0019, "SIEMENS MR HEADER", 0x0C)))
    return *value;
  if (data.String(DCM_ScanningSequence).find("EP") == std::string::npos)
    return 0;
  // GE may add a billion, and has other uses for the attribute in other sequences.
  if (const std::optional<double> value = data.TextHint(data.Private(0x0043, "GEMS_PARM_01", 0x39)))
    return std::fmod(*value, 1e9);
  const std::vector<double> values = CsaNumbers(data, "B_value");
  return values.empty() ? 0 : values.front();
}

bool HasSuvFactors(const Attributes &data) {
  // In grams per millilitre, the values are SUVs already.
  return data.String(DCM_Units) != "GML" && (data.Has(DCM_RadiopharmaceuticalInformationSequence) ||
                                             data.Has(data.PhilipsPet(philips_suv_factor)) ||
                                             data.Has(data.PhilipsPet(philips_activity_factor)));
}

std::vector<ValueMapping> ReadMappings(const Attributes &holder, const Plane &plane) {
  const Encoding &encoding = plane.file->encoding;
  const Rescale rescale = plane.rescale;
  std::vector<ValueMapping> mappings;
  for (const Attributes &item : holder.Items(DCM_RealWorldValueMappingSequence)) {
    ValueMapping &mapping = mappings.emplace_back();
    const double first = MappedEnd(item, DCM_RealWorldValueFirstValueMapped,
                                   DCM_DoubleFloatRealWorldValueFirstValueMapped, encoding.is_signed),
                 last = MappedEnd(item, DCM_RealWorldValueLastValueMapped,
                                  DCM_DoubleFloatRealWorldValueLastValueMapped, encoding.is_signed);
    const double slope = item.Hint(DCM_RealWorldValueSlope).value_or(NAN) / rescale.slope;
    const double intercept = item.Hint(DCM_RealWorldValueIntercept).value_or(0) - slope * rescale.intercept;
    const double ends[] = {first * rescale.slope + rescale.intercept,
                           last * rescale.slope + rescale.intercept};
    if (std::isfinite(intercept + ends[0] + ends[1]) && encoding.colour == Colour::Grey &&
        encoding.tables.empty())
      mapping = {std::min(ends[0], ends[1]), std::max(ends[0], ends[1]), Rescale{slope, intercept}};
  }
  return mappings;
}

std::vector<ValueMapping> SharedMappings(const Stack &stack, size_t volume) {
  std::vector<ValueMapping> shared = stack.planes[volume * stack.slices].mappings;
  for (size_t slice = 0; slice < stack.slices; ++slice) {
    const std::vector<ValueMapping> &own = stack.planes[volume * stack.slices + slice].mappings;
    if (own.size() != shared.size())
      return {};
    for (size_t index = 0; index < own.size(); ++index) {
      ValueMapping &mapping = shared[index];
      if (!mapping.line || !Follows(own[index], *mapping.line))
        return {};
      mapping.lowest = std::min(mapping.lowest, own[index].lowest);
      mapping.highest = std::max(mapping.highest, own[index].highest);
    }
  }
  return shared;
}

std::vector<Extra> ExtrasOf(const Stack &stack) {
  std::vector<Extra> extras;
  const auto add_if_any = [&](const char *name, Lasts lasts, auto has) {
    if (std::any_of(stack.planes.begin(), stack.planes.end(), has))
      extras.push_back({name, Format::Dicom, lasts});
  };
  add_if_any("diffusion b-values and gradients", Lasts::Always,
             [](const Plane &plane) { return plane.b_value > 0; });
  add_if_any("SUV factors", Lasts::WhileUnitsStay, [](const Plane &plane) { return plane.has_suv_factors; });
  // Most mappings only repeat the rescale, which the voxels have had.
  add_if_any("real-world value mapping", Lasts::WhileUnitsStay, [](const Plane &plane) {
    return !std::all_of(plane.mappings.begin(), plane.mappings.end(),
                        [](const ValueMapping &mapping) { return Follows(mapping, {}); });
  });
  add_if_any("slice times", Lasts::Always,
             [&](const Plane &plane) { return plane.has_tile_time && stack.Volumes() > 1; });
  if (stack.uneven_times)
    extras.push_back({"uneven frame times", Format::Dicom});
  return extras;
}

} // namespace voxfilt::dicom
