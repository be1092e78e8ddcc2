// Reads the bytes as each kind of value that can be typed for a flag.
#include "io/common/errors.h"
#include "jobs/arguments.h"
#include "parsing.h"

#include <cmath>

namespace voxfilt::fuzz {
namespace {

void CheckLengths(const Arguments &arguments, vox_parameter_kind kind,
                  const std::vector<int64_t> &image_size) {
  const vox_lengths lengths = arguments.Lengths("flag", image_size);
  Require(arguments.UseMillimetres() == (lengths.units == VOX_UNITS_MM), "the units agree");
  Require(arguments.MillimetresAlongZ().empty() || arguments.UseMillimetres(), "z has the others' units");
  for (const double length : lengths.along) {
    Require(std::isfinite(length) && length >= 0, "a length is finite, and not negative");
    Require(kind == VOX_KIND_LENGTHS || lengths.units == VOX_UNITS_MM || length == std::floor(length),
            "a radius in voxels is whole");
  }
}

void CheckTaps(const std::vector<std::vector<double>> &vectors) {
  Require(!vectors.empty() && vectors.size() <= 3, "there are one to three vectors");
  for (const std::vector<double> &taps : vectors) {
    Require(!taps.empty(), "a vector has taps");
    for (const double tap : taps)
      Require(std::isfinite(tap), "a tap is finite");
  }
}

void CheckValue(const Arguments &arguments, vox_parameter_kind kind, const std::vector<int64_t> &image_size) {
  switch (kind) {
  case VOX_KIND_LENGTHS:
  case VOX_KIND_WHOLE_LENGTHS: return CheckLengths(arguments, kind, image_size);
  case VOX_KIND_TAPS: return CheckTaps(arguments.Taps("flag"));
  default: return Require(std::isfinite(arguments.Number("flag")), "a number with bounds is finite");
  }
}

} // namespace

void FuzzLengths(const std::string &bytes) {
  static const std::vector<int64_t> image_sizes[] = {{9}, {9, 9}, {9, 9, 1}, {9, 9, 9}, {9, 9, 9, 9}};
  // A program's arguments hold no NUL.
  const Typed typed = {{"flag", bytes.substr(0, bytes.find('\0'))}};
  MayRefuse<UsageError>([&] {
    for (const int64_t count : ParseSize(typed.at("flag")))
      Require(count > 0, "a size is positive");
  });
  for (const vox_parameter_kind kind : {VOX_KIND_LENGTHS, VOX_KIND_WHOLE_LENGTHS, VOX_KIND_NUMBERS,
                                        VOX_KIND_NUMBER, VOX_KIND_COUNT, VOX_KIND_CHOICE, VOX_KIND_TAPS})
    MayRefuse<UsageError>([&] {
      Parameter flag("flag", kind, "");
      flag.choices = FileTypes();
      flag.most = 1000;
      const Arguments arguments({flag}, typed);
      for (const std::vector<int64_t> &image_size : image_sizes)
        MayRefuse<UsageError>([&] { CheckValue(arguments, kind, image_size); });
    });
}

} // namespace voxfilt::fuzz
