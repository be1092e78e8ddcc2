#include "nifti_fields.h"

#include "io/common/errors.h"
#include "io/common/stored_voxels.h"

#include <algorithm>
#include <cstddef>
#include <tuple>

namespace voxfilt {
namespace {

constexpr int32_t nifti1_bytes = sizeof(nifti_1_header), nifti2_bytes = 540;
static_assert(offsetof(NiftiFields, unused) + sizeof NiftiFields::unused == nifti2_bytes);

template <typename One, typename Other, typename Visit>
void PairValues(One &one, Other &other, Visit visit) {
  if constexpr (std::is_array_v<One>)
    for (size_t index = 0; index < std::extent_v<One>; ++index)
      visit(one[index], other[index]);
  else
    visit(one, other);
}

// Visits each value that the two versions share.
template <typename One, typename Other, typename Visit>
void PairFields(One &one, Other &other, Visit visit) {
  const auto all = [](auto &f) {
    return std::tie(f.datatype, f.bitpix, f.dim, f.intent_p1, f.intent_p2, f.intent_p3, f.pixdim,
                    f.vox_offset, f.scl_slope, f.scl_inter, f.cal_max, f.cal_min, f.slice_duration, f.toffset,
                    f.slice_start, f.slice_end, f.descrip, f.aux_file, f.qform_code, f.sform_code,
                    f.quatern_b, f.quatern_c, f.quatern_d, f.qoffset_x, f.qoffset_y, f.qoffset_z, f.srow_x,
                    f.srow_y, f.srow_z, f.slice_code, f.xyzt_units, f.intent_code, f.intent_name, f.dim_info);
  };
  std::apply(
      [&](auto &...ones) {
        std::apply([&](auto &...others) { (PairValues(ones, others, visit), ...); }, all(other));
      },
      all(one));
}

const auto assign_value = [](auto &to, const auto &from) {
  using Plain = std::conditional_t<std::is_same_v<decltype(from), const char &>, uint8_t, decltype(from)>;
  to = static_cast<std::remove_reference_t<decltype(to)>>(static_cast<Plain>(from));
};

[[noreturn]] void RefuseNiftiHeader() {
  throw std::runtime_error("it is damaged, or not NIfTI: it has no valid header");
}

void ReadVersion1(const std::string &bytes, StoredNifti &stored) {
  nifti_1_header narrow{};
  std::memcpy(&narrow, bytes.data(), sizeof narrow);
  stored.origin.version = NIFTI_VERSION(narrow) == 0 ? 0 : 1;
  stored.one_file = stored.origin.version != 0 && NIFTI_ONEFILE(narrow);
  if (stored.swapped)
    swap_nifti_header(&narrow, stored.origin.version);
  if (!(narrow.vox_offset >= 0 && narrow.vox_offset < 2e9F))
    RefuseNiftiHeader();
  NiftiFields wide{}, &fields = stored.origin.fields;
  PairFields(wide, narrow, assign_value);
  if (stored.origin.version != 0) {
    fields = wide;
    return;
  }
  fields.datatype = wide.datatype;
  fields.vox_offset = wide.vox_offset;
  // SPM keeps its scale where NIfTI later put it.
  fields.scl_slope = wide.scl_slope;
  fields.scl_inter = wide.scl_inter;
  std::copy_n(wide.dim, 8, fields.dim);
  std::copy_n(wide.pixdim, 8, fields.pixdim);
}

void ReadVersion2(const std::string &bytes, StoredNifti &stored) {
  NiftiFields &fields = stored.origin.fields;
  std::memcpy(&fields, bytes.data(), nifti2_bytes);
  if (fields.magic[0] != 'n' || fields.magic[2] != '2')
    RefuseNiftiHeader();
  stored.origin.version = 2;
  stored.one_file = fields.magic[1] == '+';
  if (stored.swapped)
    PairFields(fields, fields, [](auto &value, auto &) { SwapValue(value); });
}

// Each starts with its length, itself included, and a code. What follows the last is padding.
std::string ReadExtensions(InputBytes &input, uint64_t position, uint64_t end, ByteOrder order) {
  std::string extensions;
  if (position + sizeof(nifti1_extender) > end || input.Read(position, 1)[0] == 0)
    return extensions;
  constexpr uint32_t lead = 8;
  for (position += sizeof(nifti1_extender); position + lead <= end;) {
    const std::string start = input.Read(position, lead);
    const auto length = ValueAt<uint32_t>(start, 0, order);
    if (length < lead || length > end - position)
      break;
    const uint32_t padded = (length + 15) / 16 * 16;
    extensions +=
        BytesOfValue(padded, NativeOrder()) + BytesOfValue(ValueAt<uint32_t>(start, 4, order), NativeOrder());
    extensions += input.Read(position + lead, length - lead) + std::string(padded - length, '\0');
    position += length;
  }
  return extensions;
}

} // namespace

StoredNifti ReadNiftiFields(const ByteSource &file) {
  InputBytes input(file);
  const auto read = [&](int32_t from, int32_t to) {
    return Explained("it is damaged, or not NIfTI", [&] {
      if (file.Capacity() < static_cast<uint64_t>(to))
        throw std::runtime_error("it is too short for a header, so perhaps truncated");
      return input.Read(static_cast<uint64_t>(from), static_cast<uint64_t>(to - from));
    });
  };
  const std::string start = read(0, nifti1_bytes);
  // A header starts with its own length.
  const auto little = ValueAt<int32_t>(start, 0, ByteOrder::Little);
  const ByteOrder order =
      little == nifti1_bytes || little == nifti2_bytes ? ByteOrder::Little : ByteOrder::Big;
  const auto length = ValueAt<int32_t>(start, 0, order);
  StoredNifti stored;
  stored.swapped = order != NativeOrder();
  if (length == nifti1_bytes)
    ReadVersion1(start, stored);
  else if (length == nifti2_bytes)
    ReadVersion2(start + read(nifti1_bytes, nifti2_bytes), stored);
  NiftiFields &fields = stored.origin.fields;
  int width = 0;
  nifti_datatype_sizes(fields.datatype, &width, nullptr);
  if (fields.dim[0] < 1 || fields.dim[0] > 7 || fields.dim[1] < 1 || width == 0 || fields.vox_offset < 0)
    RefuseNiftiHeader();
  if (stored.one_file)
    fields.vox_offset =
        std::max<int64_t>(fields.vox_offset, length + static_cast<int64_t>(sizeof(nifti1_extender)));
  if (stored.origin.version != 0 && (stored.one_file || !file.deflated))
    stored.origin.extensions =
        ReadExtensions(input, static_cast<uint64_t>(length),
                       stored.one_file ? static_cast<uint64_t>(fields.vox_offset) : file.Capacity(), order);
  return stored;
}

std::string NiftiHeaderBytes(NiftiOrigin origin, bool one_file) {
  NiftiFields &fields = origin.fields;
  const int32_t length = origin.version == 2 ? nifti2_bytes : nifti1_bytes;
  std::string rest = origin.extensions.empty() ? std::string(one_file ? 4 : 0, '\0')
                                               : std::string("\1\0\0\0", 4) + origin.extensions;
  fields.vox_offset = one_file ? length + static_cast<int64_t>(rest.size()) : 0;
  if (origin.version == 2) {
    fields.sizeof_hdr = length;
    std::memcpy(fields.magic, one_file ? "n+2\0\r\n\32\n" : "ni2\0\r\n\32\n", sizeof fields.magic);
    return rest.insert(0, reinterpret_cast<const char *>(&fields), nifti2_bytes);
  }
  nifti_1_header narrow{};
  PairFields(narrow, fields, assign_value);
  narrow.sizeof_hdr = length;
  narrow.regular = 'r';
  std::memcpy(narrow.magic, one_file ? "n+1" : "ni1", sizeof narrow.magic);
  return rest.insert(0, reinterpret_cast<const char *>(&narrow), sizeof narrow);
}

} // namespace voxfilt
