// What NIfTI's codes and forms mean, for reading and writing alike.
#ifndef VOXFILT_IO_NIFTI_TERMS_H
#define VOXFILT_IO_NIFTI_TERMS_H

#include "io/common/image.h"
#include "nifti_fields.h"

#include <optional>

namespace voxfilt {

constexpr std::array<std::pair<vox_type, int16_t>, 8> nifti_types = {{{VOX_UINT8, NIFTI_TYPE_UINT8},
                                                                      {VOX_INT8, NIFTI_TYPE_INT8},
                                                                      {VOX_UINT16, NIFTI_TYPE_UINT16},
                                                                      {VOX_INT16, NIFTI_TYPE_INT16},
                                                                      {VOX_UINT32, NIFTI_TYPE_UINT32},
                                                                      {VOX_INT32, NIFTI_TYPE_INT32},
                                                                      {VOX_FLOAT32, NIFTI_TYPE_FLOAT32},
                                                                      {VOX_FLOAT64, NIFTI_TYPE_FLOAT64}}};
constexpr std::array<double, 3> ras_to_lps = {-1, -1, 1};

// The first three rows of a matrix from indices to RAS.
using Form = std::array<std::array<double, 4>, 3>;

// In millimetres or seconds.
double UnitOf(int code);
double FiniteOrZero(double value);
Lasts IntentLasts(int code);

std::array<double *, 3> SformRows(NiftiFields &fields);
Form SformOf(NiftiFields fields);
Form QformOf(const NiftiFields &fields);
// The sform, or without one the qform.
std::optional<Form> FormOf(const NiftiFields &fields);

} // namespace voxfilt

#endif
