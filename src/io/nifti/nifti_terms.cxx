#include "nifti_terms.h"

#include <algorithm>
#include <cmath>

namespace voxfilt {

double UnitOf(int code) {
  switch (code) {
  case NIFTI_UNITS_METER: return 1e3;
  case NIFTI_UNITS_MICRON:
  case NIFTI_UNITS_MSEC: return 1e-3;
  case NIFTI_UNITS_USEC: return 1e-6;
  default: return 1;
  }
}

// Labels and test statistics mean nothing once they are averaged.
Lasts IntentLasts(int code) {
  if (code <= NIFTI_LAST_STATCODE || code == NIFTI_INTENT_LABEL || code == NIFTI_INTENT_NEURONAME)
    return Lasts::WhileValuesArePicked;
  return Lasts::WhileUnitsStay;
}

double FiniteOrZero(double value) { return std::isfinite(value) ? value : 0; }

std::array<double *, 3> SformRows(NiftiFields &fields) {
  return {fields.srow_x, fields.srow_y, fields.srow_z};
}

Form SformOf(NiftiFields fields) {
  Form form{};
  for (size_t row = 0; row < 3; ++row)
    std::copy_n(SformRows(fields)[row], 4, form[row].begin());
  return form;
}

Form QformOf(const NiftiFields &fields) {
  const auto narrow = [](double value) { return static_cast<float>(FiniteOrZero(value)); };
  const mat44 matrix = nifti_quatern_to_mat44(
      narrow(fields.quatern_b), narrow(fields.quatern_c), narrow(fields.quatern_d), 0, 0, 0,
      narrow(fields.pixdim[1]), narrow(fields.pixdim[2]), narrow(fields.pixdim[3]), narrow(fields.pixdim[0]));
  const std::array<double, 3> offset = {fields.qoffset_x, fields.qoffset_y, fields.qoffset_z};
  Form form{};
  for (size_t row = 0; row < 3; ++row)
    form[row] = {matrix.m[row][0], matrix.m[row][1], matrix.m[row][2], FiniteOrZero(offset[row])};
  return form;
}

std::optional<Form> FormOf(const NiftiFields &fields) {
  if (fields.sform_code <= 0 && fields.qform_code <= 0)
    return {};
  return fields.sform_code > 0 ? SformOf(fields) : QformOf(fields);
}

} // namespace voxfilt
