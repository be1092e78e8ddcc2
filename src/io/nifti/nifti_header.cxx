#include "nifti_header.h"

#include "io/common/errors.h"
#include "io/common/letters.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <tuple>

namespace voxfilt {
namespace {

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

void SetStoredType(const NiftiFields &fields, ImageSource &source) {
  constexpr int first_cifti = 3000, last_cifti = 3099;
  if (fields.intent_code >= first_cifti && fields.intent_code <= last_cifti)
    throw std::runtime_error("it is CIFTI, whose values lie on surfaces and not on a grid");
  switch (fields.intent_code) {
  case NIFTI_INTENT_DISPVECT: RefusePixelType("displacement vector");
  case NIFTI_INTENT_SYMMATRIX:
  case NIFTI_INTENT_GENMATRIX: RefusePixelType("tensor");
  default: break;
  }
  vox_type &type = source.header.type;
  for (const auto &[ours, code] : nifti_types)
    if (code == fields.datatype) {
      type = ours;
      return;
    }
  switch (fields.datatype) {
  case NIFTI_TYPE_RGB24:
  case NIFTI_TYPE_RGBA32: type = VOX_UINT8; return;
  case NIFTI_TYPE_INT64:
  case NIFTI_TYPE_UINT64:
    type = VOX_FLOAT64;
    source.carried = fields.datatype == NIFTI_TYPE_INT64 ? Carried::Int64 : Carried::Uint64;
    return;
  case NIFTI_TYPE_COMPLEX64:
  case NIFTI_TYPE_COMPLEX128: RefusePixelType("complex");
  default: RefusePixelType(nifti_datatype_string(fields.datatype));
  }
}

// In millimetres or seconds.
double UnitOf(int code) {
  switch (code) {
  case NIFTI_UNITS_METER: return 1e3;
  case NIFTI_UNITS_MICRON:
  case NIFTI_UNITS_MSEC: return 1e-3;
  case NIFTI_UNITS_USEC: return 1e-6;
  default: return 1;
  }
}

// Most fields were float32 on their way here, also in NIfTI-2.
double Decimal(double stored) {
  const auto narrow = static_cast<float>(stored);
  return narrow == stored ? ShortestDecimal(narrow) : stored;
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

bool FormsDiffer(const NiftiFields &fields) {
  if (fields.qform_code <= 0 || fields.sform_code <= 0)
    return false;
  const Form qform = QformOf(fields), sform = SformOf(fields);
  for (size_t row = 0; row < 3; ++row)
    for (size_t column = 0; column < 4; ++column)
      if (std::abs(qform[row][column] - sform[row][column]) > 5e-4)
        return true;
  return false;
}

std::optional<Form> FormOf(const NiftiFields &fields) {
  if (fields.sform_code <= 0 && fields.qform_code <= 0)
    return {};
  return fields.sform_code > 0 ? SformOf(fields) : QformOf(fields);
}

std::vector<int64_t> SizesOf(const NiftiFields &fields, bool vectors, const std::optional<Form> &form) {
  std::vector<int64_t> sizes(fields.dim + 1, fields.dim + 1 + (vectors ? 4 : fields.dim[0]));
  while (sizes.size() > (vectors ? 2U : 3U) && (sizes.back() == 1 || sizes.back() == 0))
    sizes.pop_back();
  // Two axes cannot say that a slice stands upright, or how high it lies.
  if (sizes.size() < 3 && form && std::hypot((*form)[2][0], (*form)[2][1], (*form)[2][3]) > 1e-6)
    sizes.resize(3, 1);
  return sizes;
}

void PlaceByForm(const Form &form, const NiftiFields &fields, ImageHeader &header) {
  const size_t count = std::min<size_t>(header.axes.size(), 3);
  const double unit = UnitOf(XYZT_TO_SPACE(fields.xyzt_units));
  for (size_t index = 0; index < count; ++index) {
    Axis &axis = header.axes[index];
    const double length = std::hypot(form[0][index], form[1][index], form[2][index]);
    axis.origin = ras_to_lps[index] * Decimal(form[index][3]) * unit;
    if (!(length > 0) || !std::isfinite(length + axis.origin))
      throw std::runtime_error(Text("its ", fields.sform_code > 0 ? "sform" : "qform",
                                    " is damaged: it gives axis ", index + 1, " a spacing of ", length,
                                    " and an origin of ", axis.origin));
    // pixdim is the more exact, where the two agree.
    if (std::abs(length * unit - axis.spacing) > 1e-6 * axis.spacing)
      axis.spacing = length * unit;
    for (size_t along = 0; along < count; ++along)
      axis.direction[along] = ras_to_lps[along] * form[along][index] / length;
  }
}

// Labels and test statistics mean nothing once they are averaged.
Lasts IntentLasts(int code) {
  if (code <= NIFTI_LAST_STATCODE || code == NIFTI_INTENT_LABEL || code == NIFTI_INTENT_NEURONAME)
    return Lasts::WhileValuesArePicked;
  return Lasts::WhileUnitsStay;
}

std::vector<Extra> ExtrasOf(const NiftiOrigin &nifti, bool vectors) {
  const NiftiFields &fields = nifti.fields;
  std::vector<Extra> extras;
  const auto add = [&extras](bool present, const std::string &name, Lasts lasts = Lasts::Always) {
    if (present)
      extras.push_back({name, Format::Nifti, lasts});
  };
  add(FormsDiffer(fields), "qform (which differs from its sform)");
  add(std::max(fields.qform_code, fields.sform_code) >= NIFTI_XFORM_TALAIRACH,
      "mark of a standard space (its form's code)");
  add(fields.intent_code != NIFTI_INTENT_NONE && !vectors,
      "intent (" + Lowered(nifti_intent_string(fields.intent_code)) + ")", IntentLasts(fields.intent_code));
  add(!nifti.extensions.empty(), "header extensions");
  add(fields.slice_code != 0, "slice timing");
  add(fields.descrip[0] != 0, "description");
  return extras;
}

NiftiFields NewFields(const ImageHeader &header) {
  NiftiFields fields{};
  Form form{{{-1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, 1, 0}}};
  std::fill(std::begin(fields.pixdim), std::end(fields.pixdim), 1.0);
  for (size_t index = 0; index < header.axes.size(); ++index) {
    const Axis &axis = header.axes[index];
    fields.pixdim[index + 1] = axis.spacing;
    if (index == 3)
      fields.toffset = axis.origin;
    if (index >= 3)
      continue;
    form[index][3] = ras_to_lps[index] * axis.origin;
    for (size_t along = 0; along < std::min<size_t>(header.axes.size(), 3); ++along)
      form[along][index] = ras_to_lps[along] * axis.direction[along] * axis.spacing;
  }
  mat44 matrix{};
  for (size_t row = 0; row < 3; ++row) {
    std::copy_n(form[row].begin(), 4, SformRows(fields)[row]);
    std::transform(form[row].begin(), form[row].end(), matrix.m[row],
                   [](double value) { return static_cast<float>(value); });
  }
  std::array<float, 4> turn{};
  nifti_mat44_to_quatern(matrix, &turn[0], &turn[1], &turn[2], nullptr, nullptr, nullptr, nullptr, nullptr,
                         nullptr, &turn[3]);
  std::tie(fields.quatern_b, fields.quatern_c, fields.quatern_d, fields.pixdim[0]) =
      std::tuple(turn[0], turn[1], turn[2], turn[3]);
  std::tie(fields.qoffset_x, fields.qoffset_y, fields.qoffset_z) =
      std::tuple(form[0][3], form[1][3], form[2][3]);
  fields.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  // ITK would prefer a straightened qform, and so misplace tilted slices.
  fields.qform_code = Shear(header) <= most_qform_shear ? NIFTI_XFORM_SCANNER_ANAT : NIFTI_XFORM_UNKNOWN;
  fields.xyzt_units = NIFTI_UNITS_MM | NIFTI_UNITS_SEC;
  return fields;
}

void RespaceForms(const ImageHeader &header, NiftiFields &fields) {
  if (XYZT_TO_SPACE(fields.xyzt_units) == NIFTI_UNITS_UNKNOWN)
    fields.xyzt_units |= NIFTI_UNITS_MM;
  const Form sform = SformOf(fields);
  for (size_t axis = 0; axis < std::min<size_t>(header.axes.size(), 3); ++axis) {
    fields.pixdim[axis + 1] = header.axes[axis].spacing / UnitOf(XYZT_TO_SPACE(fields.xyzt_units));
    for (size_t row = 0; row < 3 && fields.sform_code > 0; ++row)
      SformRows(fields)[row][axis] *=
          fields.pixdim[axis + 1] / std::hypot(sform[0][axis], sform[1][axis], sform[2][axis]);
  }
}

void MoveForms(const std::array<int64_t, 3> &first_voxel, NiftiFields &fields) {
  const Form sform = SformOf(fields), qform = QformOf(fields);
  const std::array<double *, 3> qoffset = {&fields.qoffset_x, &fields.qoffset_y, &fields.qoffset_z};
  for (size_t row = 0; row < 3; ++row)
    for (size_t axis = 0; axis < 3; ++axis) {
      const auto steps = static_cast<double>(first_voxel[axis]);
      if (steps != 0 && fields.sform_code > 0)
        SformRows(fields)[row][3] += sform[row][axis] * steps;
      if (steps != 0 && fields.qform_code > 0)
        *qoffset[row] += qform[row][axis] * steps;
    }
}

NiftiFields KeptFields(const ImageHeader &header) {
  NiftiFields fields = header.nifti->fields;
  if (header.respaced)
    RespaceForms(header, fields);
  // Without a form, an image that no longer starts at the origin needs one. This is the form that it is read
  // with.
  if (!FormOf(fields) && header.first_voxel != decltype(header.first_voxel){}) {
    fields.sform_code = fields.qform_code = NIFTI_XFORM_SCANNER_ANAT;
    std::tie(fields.quatern_b, fields.quatern_c, fields.quatern_d, fields.pixdim[0]) = std::tuple(0, 0, 1, 1);
    fields.qoffset_x = fields.qoffset_y = fields.qoffset_z = 0;
    for (size_t row = 0; row < 3; ++row)
      std::copy_n(QformOf(fields)[row].data(), 4, SformRows(fields)[row]);
  }
  MoveForms(header.first_voxel, fields);
  // The times of slices go by their indices.
  if (const int axis = DIM_INFO_TO_SLICE_DIM(fields.dim_info);
      axis > 0 && fields.dim[axis] != header.Size(static_cast<size_t>(axis - 1)))
    fields.slice_code = 0, fields.slice_start = fields.slice_end = 0;
  if (!header.StillTrue(IntentLasts(fields.intent_code))) {
    fields.intent_code = NIFTI_INTENT_NONE;
    fields.intent_p1 = fields.intent_p2 = fields.intent_p3 = 0;
    std::memset(fields.intent_name, 0, sizeof fields.intent_name);
  }
  if (!header.StillTrue(Lasts::WhileUnitsStay))
    fields.cal_min = fields.cal_max = 0;
  return fields;
}

} // namespace

ImageSource SourceFromNifti(const NiftiOrigin &nifti) {
  const NiftiFields &fields = nifti.fields;
  const bool colour = fields.datatype == NIFTI_TYPE_RGB24 || fields.datatype == NIFTI_TYPE_RGBA32;
  const bool vectors = !colour && fields.intent_code == NIFTI_INTENT_VECTOR && fields.dim[0] == 5;
  const std::optional<Form> form = FormOf(fields);
  ImageSource source;
  ImageHeader &header = source.header = ImageHeader::Plain(VOX_UINT8, SizesOf(fields, vectors, form));
  SetStoredType(fields, source);
  header.colour = colour;
  header.alpha = fields.datatype == NIFTI_TYPE_RGBA32;
  header.channels = header.alpha ? 4 : colour ? 3 : vectors ? fields.dim[5] : 1;
  for (size_t index = 0; index < header.axes.size(); ++index) {
    Axis &axis = header.axes[index];
    const double unit = index < 3    ? UnitOf(XYZT_TO_SPACE(fields.xyzt_units))
                        : index == 3 ? UnitOf(XYZT_TO_TIME(fields.xyzt_units))
                                     : 1;
    const double stated = FiniteOrZero(fields.pixdim[index + 1]),
                 step = (stated == 0 ? 1 : Decimal(stated)) * unit;
    axis.spacing = std::abs(step);
    axis.direction[index] = step < 0 ? -1 : 1;
    axis.origin = index == 3 ? Decimal(FiniteOrZero(fields.toffset)) * unit : 0;
  }
  header.states_place = form.has_value();
  if (form)
    PlaceByForm(*form, fields, header);
  // The standard leaves colour unscaled.
  if (FiniteOrZero(fields.scl_slope) != 0 && !colour)
    source.rescale = {fields.scl_slope, FiniteOrZero(fields.scl_inter)};
  if (nifti.version == 0) {
    source.warnings.emplace_back("it is Analyze 7.5, so it is read with no orientation, origin or scale");
    return source;
  }
  header.nifti = std::make_shared<NiftiOrigin>(nifti);
  header.extras = ExtrasOf(nifti, vectors);
  if (FormsDiffer(fields))
    source.facts.emplace_back("qform", "differs from the sform, which is shown");
  return source;
}

NiftiOrigin NiftiFromHeader(const ImageHeader &header) {
  NiftiOrigin nifti = header.nifti ? *header.nifti : NiftiOrigin();
  NiftiFields &fields = nifti.fields = header.nifti ? KeptFields(header) : NewFields(header);
  const bool planar = IsPlanarInNifti(header);
  fields.dim[0] = planar ? 5 : header.nifti ? fields.dim[0] : static_cast<int64_t>(header.axes.size());
  for (size_t axis = 0; axis < 7; ++axis) {
    fields.dim[axis + 1] = planar && axis == 4 ? header.channels : header.Size(axis);
    if (fields.dim[axis + 1] > 1)
      fields.dim[0] = std::max(fields.dim[0], static_cast<int64_t>(axis + 1));
    if (fields.dim[axis + 1] > INT16_MAX)
      nifti.version = 2;
  }
  if (planar)
    fields.intent_code = NIFTI_INTENT_VECTOR;
  for (const auto &[type, code] : nifti_types)
    if (type == header.type)
      fields.datatype = code;
  if (header.channels > 1 && !planar)
    fields.datatype = header.channels == 3 ? NIFTI_TYPE_RGB24 : NIFTI_TYPE_RGBA32;
  fields.bitpix = static_cast<int16_t>(8 * static_cast<int64_t>(vox_type_size(header.type)) *
                                       (planar ? 1 : header.channels));
  fields.scl_slope = 1;
  fields.scl_inter = 0;
  return nifti;
}

bool IsPlanarInNifti(const ImageHeader &header) {
  const bool rgb =
      header.colour && header.type == VOX_UINT8 && (header.channels == 3 || header.channels == 4);
  return header.channels > 1 && !rgb;
}

} // namespace voxfilt
