// The 2D images in a DICOM file: where each lies, when it was taken, and its rescale.
#ifndef VOXFILT_IO_DICOM_PLANES_H
#define VOXFILT_IO_DICOM_PLANES_H

#include "origin.h"

#include <cmath>

namespace voxfilt::dicom {

class Attributes;
struct File;

struct Vector : std::array<double, 3> {
  Vector operator+(const Vector &b) const { return {{at(0) + b[0], at(1) + b[1], at(2) + b[2]}}; }
  Vector operator*(double factor) const { return {{at(0) * factor, at(1) * factor, at(2) * factor}}; }
  Vector operator-(const Vector &b) const { return *this + b * -1; }
  double Dot(const Vector &b) const { return at(0) * b[0] + at(1) * b[1] + at(2) * b[2]; }
  double Length() const { return std::sqrt(Dot(*this)); }
};

// Direction cosines are often rounded to four decimals, which can turn an axis this far.
constexpr double cosine_rounding = 2e-4;

// What the slices of a volume share.
struct Grid {
  size_t columns = 0, rows = 0, channels = 1;
  // Along x and y, in millimetres.
  std::array<double, 2> spacing{1, 1};
  Vector x{{1, 0, 0}}, y{{0, 1, 0}};
  bool states_spacing = false, states_place = false;

  Vector Normal() const;
};

// What puts the images at one position in order, the weightiest first.
struct Moment {
  double time_point = 0, acquisition = 0;
  // Seconds since a trigger or the start of the series, and by the clock.
  double delay = 0, clock = 0;
  double instance = 0;
  std::vector<double> indices;
  // Seconds into a cine loop, whose frames the indices already order.
  double elapsed = 0;

  bool operator<(const Moment &other) const;
};

struct Plane {
  std::shared_ptr<const File> file;
  size_t frame = 0;
  // In a mosaic, counted along its rows.
  size_t tile = 0;
  Grid grid;
  // Of the first pixel.
  Vector position{};
  // The spacing along z if it stays alone, or 0.
  double thickness = 0;
  // Whether its place among the file's frames is only assumed.
  bool assumed_place = false;
  Rescale rescale;
  Moment moment;
  // In seconds, or 0.
  double repetition_time = 0;
  // In milliseconds, or 0.
  double echo_time = 0;
  std::string image_type, stack, diffusion;
  double b_value = 0;
  bool has_suv_factors = false, has_tile_time = false;
  std::vector<ValueMapping> mappings;
};

using Planes = std::vector<Plane>;

// One for each frame, or for each tile of a mosaic.
Planes ReadPlanes(const Attributes &data, const std::shared_ptr<const File> &file);

} // namespace voxfilt::dicom

#endif
