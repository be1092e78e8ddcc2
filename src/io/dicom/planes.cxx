#include "planes.h"

#include "attributes.h"
#include "extras.h"
#include "file.h"
#include "io/common/errors.h"
#include "io/dicom/siemens/mosaic.h"
#include "io/text/text_numbers.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace voxfilt::dicom {
namespace {

// Far past any scanner, and small enough that sums and products stay finite.
constexpr double most_millimetres = 1e9;

// An enhanced file keeps an attribute in a functional group of the frame or of all frames.
struct FrameAttributes {
  Attributes own, shared, data;

  Attributes Holder(const DcmTagKey &group, const DcmTagKey &tag) const {
    for (const Attributes &groups : {own, shared})
      if (const Attributes item = groups.FirstItem(group); item.Has(tag))
        return item;
    // Nuclear medicine places its slices here.
    const Attributes detector = data.FirstItem(DCM_DetectorInformationSequence);
    return !data.Has(tag) && detector.Has(tag) ? detector : data;
  }
  std::vector<double> Lengths(const DcmTagKey &group, const DcmTagKey &tag, size_t count) const {
    std::vector<double> lengths = Holder(group, tag).Numbers(tag, count);
    for (const double length : lengths)
      if (std::abs(length) > most_millimetres)
        RefuseAttribute(tag, Text("holds ", length, ", which is impossible"));
    return lengths;
  }
  std::optional<double> Hint(const DcmTagKey &group, const DcmTagKey &tag) const {
    return Holder(group, tag).Hint(tag);
  }
  std::string String(const DcmTagKey &group, const DcmTagKey &tag) const {
    return Holder(group, tag).Printable(tag);
  }
};

// Ultrasound gives a pixel size for each region of the picture. One serves if all that show tissue agree.
void ReadRegionSpacing(const Attributes &data, Grid &grid) {
  constexpr double centimetres = 3;
  std::set<std::array<double, 2>> spacings;
  for (const Attributes &region : data.Items(DCM_SequenceOfUltrasoundRegions))
    if (region.Hint(DCM_PhysicalUnitsXDirection) == centimetres &&
        region.Hint(DCM_PhysicalUnitsYDirection) == centimetres)
      spacings.insert({10 * std::abs(region.Hint(DCM_PhysicalDeltaX).value_or(0)),
                       10 * std::abs(region.Hint(DCM_PhysicalDeltaY).value_or(0))});
  const auto is_length = [](double length) { return length > 0 && length < most_millimetres; };
  if (spacings.size() == 1 && std::all_of(spacings.begin()->begin(), spacings.begin()->end(), is_length)) {
    grid.spacing = *spacings.begin();
    grid.states_spacing = true;
  }
}

void ReadSpacing(const FrameAttributes &frame, Grid &grid) {
  for (const DcmTagKey &tag : {DCM_PixelSpacing, DCM_ImagerPixelSpacing, DCM_ImagePlanePixelSpacing,
                               DCM_NominalScannedPixelSpacing}) {
    const std::vector<double> spacing = frame.Lengths(
        tag == DCM_ImagerPixelSpacing ? DCM_FramePixelDataPropertiesSequence : DCM_PixelMeasuresSequence, tag,
        0);
    if (spacing.empty() || spacing.front() == 0 || spacing.back() == 0)
      continue;
    if (spacing.size() > 2 || spacing.front() < 0 || spacing.back() < 0)
      RefuseAttribute(tag, "is not two positive lengths: " + Join(spacing, ", "));
    // The distance between rows comes first.
    grid.spacing = {spacing.back(), spacing.front()};
    grid.states_spacing = true;
    return;
  }
  ReadRegionSpacing(frame.data, grid);
}

void ReadPlace(const FrameAttributes &frame, Plane &plane) {
  const std::vector<double> at = frame.Lengths(DCM_PlanePositionSequence, DCM_ImagePositionPatient, 3),
                            cosines =
                                frame.Lengths(DCM_PlaneOrientationSequence, DCM_ImageOrientationPatient, 6);
  if (!at.empty())
    plane.position = {{at[0], at[1], at[2]}};
  if (std::all_of(cosines.begin(), cosines.end(), [](double cosine) { return cosine == 0; }))
    return;
  Vector x{{cosines[0], cosines[1], cosines[2]}}, y{{cosines[3], cosines[4], cosines[5]}};
  if (std::max({std::abs(x.Length() - 1), std::abs(y.Length() - 1), std::abs(x.Dot(y))}) > 0.02)
    RefuseAttribute(DCM_ImageOrientationPatient,
                    "is not two perpendicular unit vectors: " + Join(cosines, ", "));
  x = x * (1 / x.Length());
  if (std::abs(x.Dot(y)) < cosine_rounding)
    y = y - x * x.Dot(y);
  plane.grid.x = x;
  plane.grid.y = y * (1 / y.Length());
  plane.grid.states_place = !at.empty();
}

Rescale ReadRescale(const FrameAttributes &frame, const Encoding &encoding) {
  if (encoding.colour != Colour::Grey || !encoding.tables.empty())
    return {};
  if (frame.data.Has(DCM_DoseGridScaling))
    return {frame.data.Number(DCM_DoseGridScaling, 1), 0};
  const auto number = [&](const DcmTagKey &tag, double otherwise) {
    return frame.Holder(DCM_PixelValueTransformationSequence, tag).Number(tag, otherwise);
  };
  return {number(DCM_RescaleSlope, 1), number(DCM_RescaleIntercept, 0)};
}

// Of YYYYMMDDHHMMSS.FFFFFF, from a day of no meaning.
double Seconds(const std::string &date_time) {
  const auto field = [&](size_t at, size_t length) {
    const double value = at < date_time.size() ? ReadNumber(date_time.substr(at, length)).value_or(0) : 0;
    return value >= 0 && value < 1e4 ? value : 0;
  };
  // With March as the first month, the leap day comes last.
  const int month = (static_cast<int>(field(4, 2)) + 9) % 12,
            year = static_cast<int>(field(0, 4)) - month / 10;
  const int days = 365 * year + year / 4 + (153 * month + 2) / 5 + static_cast<int>(field(6, 2));
  return (days - 730000) * 86400.0 + field(8, 2) * 3600 + field(10, 2) * 60 +
         field(12, date_time.find_first_of("+-", 12) - 12);
}

Moment ReadMoment(const FrameAttributes &frame) {
  const Attributes &data = frame.data, content = frame.own.FirstItem(DCM_FrameContentSequence);
  Moment moment;
  moment.time_point =
      content.Hint(DCM_TemporalPositionIndex).value_or(data.Hint(DCM_TemporalPositionIdentifier).value_or(0));
  moment.acquisition = data.Hint(DCM_AcquisitionNumber).value_or(0);
  moment.delay = frame.Hint(DCM_CardiacSynchronizationSequence, DCM_NominalCardiacTriggerDelayTime)
                     .value_or(data.Hint(DCM_TriggerTime).value_or(0)) /
                 1000;
  std::string when = content.String(DCM_FrameAcquisitionDateTime);
  if (when.empty() && data.Has(DCM_AcquisitionTime))
    when = data.String(DCM_AcquisitionDate).append(8, '0').substr(0, 8) + data.String(DCM_AcquisitionTime);
  moment.clock = Seconds(when.empty() ? data.String(DCM_AcquisitionDateTime) : when);
  moment.instance = data.Hint(DCM_InstanceNumber).value_or(0);
  moment.indices = content.Numbers(DCM_DimensionIndexValues);
  moment.indices.push_back(data.Hint(DCM_ConcatenationFrameOffsetNumber).value_or(0));
  return moment;
}

std::string ReadImageType(const FrameAttributes &frame) {
  const Attributes &data = frame.data;
  std::string type = frame.String(DCM_MRImageFrameTypeSequence, DCM_FrameType);
  if (type.empty())
    type = frame.String(DCM_CTImageFrameTypeSequence, DCM_FrameType);
  if (type.empty())
    type = data.Printable(DCM_ImageType);
  std::string component = frame.String(DCM_MRImageFrameTypeSequence, DCM_ComplexImageComponent);
  // GE keeps it to itself.
  constexpr const char *components[] = {"MAGNITUDE", "PHASE", "REAL", "IMAGINARY"};
  if (const double code = data.Hint(data.Private(0x0043, "GEMS_PARM_01", 0x2F)).value_or(-1);
      code >= 0 && code < 4)
    component = components[static_cast<size_t>(code)];
  return component.empty() ? type : type + "\\" + component;
}

void ReadLabels(const FrameAttributes &frame, Plane &plane) {
  plane.echo_time = frame.Hint(DCM_MREchoSequence, DCM_EffectiveEchoTime)
                        .value_or(frame.data.Hint(DCM_EchoTime).value_or(0));
  plane.image_type = ReadImageType(frame);
  plane.stack = frame.String(DCM_FrameContentSequence, DCM_StackID);
  const Attributes diffusion = frame.Holder(DCM_MRDiffusionSequence, DCM_DiffusionBValue);
  plane.diffusion =
      diffusion.String(DCM_DiffusionBValue) + diffusion.String(DCM_DiffusionGradientOrientation) +
      diffusion.FirstItem(DCM_DiffusionGradientDirectionSequence).String(DCM_DiffusionGradientOrientation);
  plane.b_value = diffusion.Hint(DCM_DiffusionBValue).value_or(0);
  if (plane.b_value == 0 && plane.file->modality == "MR" && plane.file->encoding.frames == 1)
    plane.b_value = VendorBValue(frame.data);
  plane.has_suv_factors = plane.file->modality == "PT" && HasSuvFactors(frame.data);
  plane.repetition_time =
      frame.Hint(DCM_MRTimingAndRelatedParametersSequence, DCM_RepetitionTime).value_or(0) / 1000;
}

double SliceStep(const FrameAttributes &frame) {
  for (const DcmTagKey &tag : {DCM_SpacingBetweenSlices, DCM_SliceThickness})
    if (const double step = frame.Hint(DCM_PixelMeasuresSequence, tag).value_or(0);
        step != 0 && std::abs(step) < most_millimetres)
      return step;
  return 0;
}

Plane ReadPlane(const FrameAttributes &frame, const std::shared_ptr<const File> &file) {
  Plane plane;
  plane.file = file;
  plane.grid.columns = file->encoding.columns;
  plane.grid.rows = file->encoding.rows;
  plane.grid.channels = file->encoding.Channels();
  ReadSpacing(frame, plane.grid);
  ReadPlace(frame, plane);
  plane.thickness = std::abs(SliceStep(frame));
  plane.rescale = ReadRescale(frame, file->encoding);
  for (const Attributes &holder : {frame.own, frame.shared, frame.data})
    if (plane.mappings.empty())
      plane.mappings = ReadMappings(holder, plane);
  plane.moment = ReadMoment(frame);
  ReadLabels(frame, plane);
  return plane;
}

// Frames that have no positions of their own are slices if a list gives their offsets, and time points if
// the file says that something else changes between them.
void SpreadFrames(const FrameAttributes &whole, Planes &planes) {
  const Attributes &data = whole.data;
  const double step = SliceStep(whole);
  std::vector<double> offsets;
  for (const DcmTagKey &tag : {DCM_GridFrameOffsetVector, DCM_SliceLocationVector, DCM_SliceVector})
    if (offsets.empty()) {
      offsets = whole.Lengths(tag, tag, planes.size());
      for (double &offset : offsets)
        offset *= tag == DCM_SliceVector ? (step == 0 ? 1 : step) : 1;
    }
  const bool assumed = offsets.empty() && !data.Has(DCM_FrameTime) && !data.Has(DCM_FrameTimeVector) &&
                       !data.Has(DCM_DetectorVector) && !data.Has(DCM_EnergyWindowVector);
  const std::vector<double> intervals = data.Numbers(DCM_FrameTimeVector);
  const double interval = data.Hint(DCM_FrameTime).value_or(0);
  double elapsed = 0;
  for (Plane &plane : planes) {
    const size_t frame = plane.frame;
    if (assumed)
      offsets.push_back(static_cast<double>(frame) * (step == 0 ? 1 : step));
    if (!offsets.empty())
      plane.position = plane.position + plane.grid.Normal() * (offsets[frame] - offsets[0]);
    plane.assumed_place = assumed;
    elapsed += frame < intervals.size() ? intervals[frame] : interval;
    plane.moment.elapsed = elapsed / 1000;
  }
}

} // namespace

Vector Grid::Normal() const {
  const Vector normal{{x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]}};
  return normal * (1 / normal.Length());
}

bool Moment::operator<(const Moment &other) const {
  const auto key = [](const Moment &of) {
    return std::tie(of.time_point, of.acquisition, of.delay, of.clock, of.instance, of.indices);
  };
  return key(*this) < key(other);
}

Planes ReadPlanes(const Attributes &data, const std::shared_ptr<const File> &file) {
  const size_t frames = file->encoding.frames;
  if (frames > 1 && data.Has(DCM_TotalPixelMatrixColumns))
    throw std::runtime_error("it is a tiled whole-slide image; export a region of it as TIFF");
  const std::vector<Attributes> own = data.Items(DCM_PerFrameFunctionalGroupsSequence);
  if (!own.empty() && own.size() != frames)
    throw std::runtime_error(Text("it has ", frames, " frames, but describes ", own.size()));
  const FrameAttributes whole{Attributes(), data.FirstItem(DCM_SharedFunctionalGroupsSequence), data};

  Planes planes;
  planes.reserve(frames);
  for (const Attributes &groups : own)
    planes.push_back(ReadPlane({groups, whole.shared, data}, file));
  if (own.empty())
    planes.assign(frames, ReadPlane(whole, file));
  for (size_t frame = 0; frame < frames; ++frame) {
    planes[frame].frame = frame;
    planes[frame].moment.indices.push_back(static_cast<double>(frame));
  }
  if (frames > 1 && (own.empty() || !planes.front().grid.states_place))
    SpreadFrames(whole, planes);
  return IsMosaic(data) ? UnpackMosaic(data, planes.front()) : planes;
}

} // namespace voxfilt::dicom
