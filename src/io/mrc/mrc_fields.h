// The header of MRC2014, and of the older files that share its layout.
#ifndef VOXFILT_IO_MRC_FIELDS_H
#define VOXFILT_IO_MRC_FIELDS_H

#include <array>
#include <cstdint>
#include <string>

namespace voxfilt {

struct MrcFields {
  std::array<int32_t, 3> size;
  int32_t mode;
  std::array<int32_t, 3> start, sampling;
  // In angstroms and degrees.
  std::array<float, 3> cell, angles;
  // Which of X, Y and Z the columns, rows and sections run along, from 1.
  std::array<int32_t, 3> axis_of;
  float least, most, mean;
  int32_t space_group, extended_bytes;
  std::array<char, 8> unused;
  std::array<char, 4> extended_type;
  int32_t version;
  // IMOD's, whose flags tell whether bytes are signed.
  std::array<char, 40> imod_before;
  int32_t imod_stamp, imod_flags;
  std::array<char, 36> imod_after;
  std::array<float, 3> origin;
  std::array<char, 4> mark, machine;
  float rms;
  int32_t label_count;
  std::array<char, 800> labels;
};
static_assert(sizeof(MrcFields) == 1024);

enum MrcMode : uint8_t {
  mrc_bytes = 0,
  mrc_int16 = 1,
  mrc_float32 = 2,
  mrc_uint16 = 6,
  mrc_float16 = 12,
  mrc_rgb = 16
};
constexpr double millimetres_in_angstrom = 1e-7;

struct MrcOrigin {
  // In this machine's byte order.
  MrcFields fields;
  // Empty if the file had the other byte order, as its layout is the writer's own.
  std::string extended_header;
};

} // namespace voxfilt

#endif
