// What a file says beside its voxels and their grid, and how long that stays true.
#ifndef VOXFILT_IO_METADATA_H
#define VOXFILT_IO_METADATA_H

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace voxfilt {

enum class Format : uint8_t {
  Nifti,
  Nrrd,
  MetaImage,
  Mrc,
  Tiff,
  OmeTiff,
  Png,
  Bmp,
  Jpeg,
  Raw,
  Vtk,
  Dicom,
  Slices,
  Text
};

class Formats {
public:
  Formats(Format format) : bits_(1U << static_cast<unsigned>(format)) {}
  Formats(std::initializer_list<Format> formats = {}) {
    for (const Format format : formats)
      bits_ |= Formats(format).bits_;
  }

  bool Has(Format format) const { return (bits_ & Formats(format).bits_) != 0; }

private:
  unsigned bits_ = 0;
};

// What filtering has done to the values that were read, from the least to the most.
enum class Change : uint8_t {
  Picked,     // each is one of them, so labels are still labels
  Blended,    // they keep their units
  NewQuantity // as a score is
};

enum class Lasts : uint8_t {
  Always,
  WhileUnitsStay,
  WhileValuesArePicked,
  WhileGridStays,
  WhileLabelsStay // the last two together
};

// Something that few formats hold, each in its own way. Any other output names it in its warning.
struct Extra {
  // As in "measurement frame".
  std::string name;
  Formats holders;
  Lasts lasts = Lasts::Always;
};

// A key and its text, as NRRD and MetaImage hold them.
struct KeyValue {
  std::string key, value;
  Lasts lasts = Lasts::Always;
};

// The values, ends included, that stand where nothing was measured, as around a CT's field of view.
struct Padding {
  double lowest = 0, highest = 0;

  bool Holds(double value) const { return value >= lowest && value <= highest; }
  bool operator==(const Padding &other) const { return lowest == other.lowest && highest == other.highest; }
};

struct Palette {
  // Red, green, blue and alpha, for each index. Empty for none.
  std::vector<std::array<uint8_t, 4>> colours;
  // As in ImageJ, where the indices are measurements.
  bool only_for_display = false;
};

} // namespace voxfilt

#endif
