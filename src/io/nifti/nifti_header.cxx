#include "nifti_header.h"

#include "io/common/errors.h"
#include "io/common/image_source.h"

#include <algorithm>
#include <cmath>
#include <cstring>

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

vox_type StoredType(const nifti_image &nifti) {
  switch (nifti.intent_code) {
  case NIFTI_INTENT_DISPVECT: RefusePixelType("displacement vector");
  case NIFTI_INTENT_SYMMATRIX:
  case NIFTI_INTENT_GENMATRIX: RefusePixelType("tensor");
  default: break;
  }
  for (const auto &[type, code] : nifti_types)
    if (code == nifti.datatype)
      return type;
  switch (nifti.datatype) {
  case NIFTI_TYPE_RGB24:
  case NIFTI_TYPE_RGBA32: return VOX_UINT8;
  case NIFTI_TYPE_INT64: RefusePixelType("int64");
  case NIFTI_TYPE_UINT64: RefusePixelType("uint64");
  case NIFTI_TYPE_COMPLEX64:
  case NIFTI_TYPE_COMPLEX128: RefusePixelType("complex");
  default: RefusePixelType(nifti_datatype_string(nifti.datatype));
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

bool FormsDiffer(const nifti_image &nifti) {
  if (nifti.qform_code <= 0 || nifti.sform_code <= 0)
    return false;
  for (int row = 0; row < 3; ++row)
    for (int column = 0; column < 4; ++column)
      if (std::abs(nifti.qto_xyz.m[row][column] - nifti.sto_xyz.m[row][column]) > 5e-4F)
        return true;
  return false;
}

// Null if the header states neither.
const mat44 *FormOf(const nifti_image &nifti) {
  return nifti.sform_code > 0 ? &nifti.sto_xyz : nifti.qform_code > 0 ? &nifti.qto_xyz : nullptr;
}

std::vector<int64_t> SizesOf(const nifti_1_header &fields, bool vectors, const mat44 *form) {
  std::vector<int64_t> sizes(fields.dim + 1, fields.dim + 1 + (vectors ? 4 : fields.dim[0]));
  while (sizes.size() > (vectors ? 2U : 3U) && (sizes.back() == 1 || sizes.back() == 0))
    sizes.pop_back();
  // Two axes cannot say that a slice stands upright.
  if (sizes.size() < 3 && form != nullptr && std::hypot(form->m[2][0], form->m[2][1]) > 1e-6F)
    sizes.resize(3, 1);
  return sizes;
}

void PlaceByForm(const mat44 &form, const nifti_image &nifti, ImageHeader &header) {
  const size_t count = std::min<size_t>(header.axes.size(), 3);
  const double unit = UnitOf(nifti.xyz_units);
  for (size_t index = 0; index < count; ++index) {
    Axis &axis = header.axes[index];
    const double length =
        std::hypot(double{form.m[0][index]}, double{form.m[1][index]}, double{form.m[2][index]});
    axis.origin = ras_to_lps[index] * ShortestDecimal(form.m[index][3]) * unit;
    if (!(length > 0) || !std::isfinite(length + axis.origin))
      throw std::runtime_error(Text("its ", nifti.sform_code > 0 ? "sform" : "qform",
                                    " is damaged: it gives axis ", index + 1, " a spacing of ", length,
                                    " and an origin of ", axis.origin));
    // pixdim is the more exact, where the two agree.
    if (std::abs(length * unit - axis.spacing) > 1e-6 * axis.spacing)
      axis.spacing = length * unit;
    for (size_t along = 0; along < count; ++along)
      axis.direction[along] = ras_to_lps[along] * form.m[along][index] / length;
  }
}

std::array<float *, 3> SformRows(nifti_1_header &fields) {
  return {fields.srow_x, fields.srow_y, fields.srow_z};
}

nifti_1_header NewFields(const ImageHeader &header) {
  nifti_1_header fields{};
  mat44 form{{{-1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
  std::fill(std::begin(fields.pixdim), std::end(fields.pixdim), 1.0F);
  for (size_t index = 0; index < header.axes.size(); ++index) {
    const Axis &axis = header.axes[index];
    fields.pixdim[index + 1] = static_cast<float>(axis.spacing);
    if (index == 3)
      fields.toffset = static_cast<float>(axis.origin);
    if (index >= 3)
      continue;
    form.m[index][3] = static_cast<float>(ras_to_lps[index] * axis.origin);
    for (size_t along = 0; along < std::min<size_t>(header.axes.size(), 3); ++along)
      form.m[along][index] = static_cast<float>(ras_to_lps[along] * axis.direction[along] * axis.spacing);
  }
  for (size_t row = 0; row < 3; ++row)
    std::copy_n(form.m[row], 4, SformRows(fields)[row]);
  nifti_mat44_to_quatern(form, &fields.quatern_b, &fields.quatern_c, &fields.quatern_d, &fields.qoffset_x,
                         &fields.qoffset_y, &fields.qoffset_z, nullptr, nullptr, nullptr, &fields.pixdim[0]);
  fields.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  // ITK would prefer a straightened qform, and so misplace tilted slices.
  fields.qform_code = Shear(header) <= most_qform_shear ? NIFTI_XFORM_SCANNER_ANAT : NIFTI_XFORM_UNKNOWN;
  fields.xyzt_units = NIFTI_UNITS_MM | NIFTI_UNITS_SEC;
  return fields;
}

nifti_1_header KeptFields(const ImageHeader &header) {
  nifti_1_header fields = header.nifti->fields;
  const std::array<float *, 3> qoffset = {&fields.qoffset_x, &fields.qoffset_y, &fields.qoffset_z};
  const auto move = [&](float &offset, const float *row) {
    double moved = offset;
    for (size_t axis = 0; axis < 3; ++axis)
      moved += row[axis] * static_cast<double>(header.first_voxel[axis]);
    offset = static_cast<float>(moved);
  };
  for (size_t row = 0; row < 3 && header.first_voxel != decltype(header.first_voxel){}; ++row) {
    if (fields.sform_code > 0)
      move(SformRows(fields)[row][3], SformRows(fields)[row]);
    if (fields.qform_code > 0)
      move(*qoffset[row], header.nifti->qform.m[row]);
  }
  // The times of slices go by their indices.
  if (const int axis = DIM_INFO_TO_SLICE_DIM(fields.dim_info);
      axis > 0 && fields.dim[axis] != header.Size(static_cast<size_t>(axis - 1)))
    fields.slice_code = 0, fields.slice_start = fields.slice_end = 0;
  // These speak of the values before they were filtered.
  fields.intent_p1 = fields.intent_p2 = fields.intent_p3 = fields.cal_min = fields.cal_max = 0;
  fields.glmin = fields.glmax = 0;
  std::memset(fields.intent_name, 0, sizeof fields.intent_name);
  return fields;
}

} // namespace

ImageHeader HeaderFromNifti(const nifti_1_header &fields, const nifti_image &nifti) {
  const bool colour = nifti.datatype == NIFTI_TYPE_RGB24 || nifti.datatype == NIFTI_TYPE_RGBA32;
  const bool vectors = !colour && nifti.intent_code == NIFTI_INTENT_VECTOR && fields.dim[0] == 5;
  const mat44 *const form = FormOf(nifti);
  ImageHeader header = ImageHeader::Plain(StoredType(nifti), SizesOf(fields, vectors, form));
  header.colour = colour;
  header.channels = colour ? nifti.nbyper : vectors ? fields.dim[5] : 1;
  for (size_t index = 0; index < header.axes.size(); ++index) {
    Axis &axis = header.axes[index];
    const double unit = index < 3 ? UnitOf(nifti.xyz_units) : index == 3 ? UnitOf(nifti.time_units) : 1;
    const double step = ShortestDecimal(nifti.pixdim[index + 1]) * unit;
    axis.spacing = std::abs(step);
    axis.direction[index] = step < 0 ? -1 : 1;
    axis.origin = index == 3 ? ShortestDecimal(nifti.toffset) * unit : 0;
  }
  if (form != nullptr)
    PlaceByForm(*form, nifti, header);
  // Analyze has other fields in those places.
  if (NIFTI_VERSION(fields) != 0)
    header.nifti = std::make_shared<NiftiOrigin>(NiftiOrigin{fields, nifti.qto_xyz, FormsDiffer(nifti)});
  return header;
}

nifti_1_header NiftiFromHeader(const ImageHeader &header, bool one_file) {
  // Without a form, an image that no longer starts at the origin needs one.
  const bool kept =
      header.nifti && (header.nifti->fields.sform_code > 0 || header.nifti->fields.qform_code > 0 ||
                       header.first_voxel == decltype(header.first_voxel){});
  nifti_1_header fields = kept ? KeptFields(header) : NewFields(header);
  const bool planar = IsPlanarInNifti(header);
  fields.dim[0] = planar ? int16_t{5} : kept ? fields.dim[0] : static_cast<int16_t>(header.axes.size());
  for (size_t axis = 0; axis < 7; ++axis) {
    fields.dim[axis + 1] = static_cast<int16_t>(planar && axis == 4 ? header.channels : header.Size(axis));
    if (fields.dim[axis + 1] > 1)
      fields.dim[0] = std::max(fields.dim[0], static_cast<int16_t>(axis + 1));
  }
  fields.intent_code = planar ? NIFTI_INTENT_VECTOR : NIFTI_INTENT_NONE;
  for (const auto &[type, code] : nifti_types)
    if (type == header.type)
      fields.datatype = code;
  if (header.channels > 1 && !planar)
    fields.datatype = header.channels == 3 ? NIFTI_TYPE_RGB24 : NIFTI_TYPE_RGBA32;
  fields.bitpix = static_cast<int16_t>(8 * static_cast<int64_t>(vox_type_size(header.type)) *
                                       (planar ? 1 : header.channels));
  fields.scl_slope = 1;
  fields.scl_inter = 0;
  fields.sizeof_hdr = sizeof fields;
  fields.vox_offset = one_file ? sizeof fields + sizeof(nifti1_extender) : 0;
  std::memcpy(fields.magic, one_file ? "n+1" : "ni1", sizeof fields.magic);
  return fields;
}

bool IsPlanarInNifti(const ImageHeader &header) {
  const bool rgb =
      header.colour && header.type == VOX_UINT8 && (header.channels == 3 || header.channels == 4);
  return header.channels > 1 && !rgb;
}

} // namespace voxfilt
