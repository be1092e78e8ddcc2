// NIfTI's header, in either version.
#ifndef VOXFILT_IO_NIFTI_FIELDS_H
#define VOXFILT_IO_NIFTI_FIELDS_H

#include "io/common/input_bytes.h"

#include <nifti1_io.h>

#include <array>
#include <string>

namespace voxfilt {

// As NIfTI-2 lays them out, which holds all that NIfTI-1 does. ITK's library knows only the latter.
struct NiftiFields {
  int32_t sizeof_hdr;
  char magic[8];
  int16_t datatype, bitpix;
  int64_t dim[8];
  double intent_p1, intent_p2, intent_p3, pixdim[8];
  int64_t vox_offset;
  double scl_slope, scl_inter, cal_max, cal_min, slice_duration, toffset;
  int64_t slice_start, slice_end;
  char descrip[80], aux_file[24];
  int32_t qform_code, sform_code;
  double quatern_b, quatern_c, quatern_d, qoffset_x, qoffset_y, qoffset_z, srow_x[4], srow_y[4], srow_z[4];
  int32_t slice_code, xyzt_units, intent_code;
  char intent_name[16], dim_info, unused[15];
};

struct NiftiOrigin {
  // 0 for Analyze 7.5, whose fields are 0 where it has others in their places.
  int version = 1;
  // In this machine's byte order, as are the extensions' lengths and codes.
  NiftiFields fields{};
  std::string extensions;
};

struct StoredNifti {
  NiftiOrigin origin;
  bool swapped = false, one_file = false;
};

// Throws unless the file starts with a valid header.
StoredNifti ReadNiftiFields(const ByteSource &file);
// All that comes before the voxels, or the whole of a .hdr file.
std::string NiftiHeaderBytes(NiftiOrigin origin, bool one_file);

} // namespace voxfilt

#endif
