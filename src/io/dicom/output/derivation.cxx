#include "derivation.h"

#include "image_class.h"
#include "io/common/errors.h"
#include "vendors.h"

#include <dcmtk/dcmdata/dcvrda.h>
#include <dcmtk/dcmdata/dcvrtm.h>
#include <dcmtk/dcmdata/dcvrui.h>

#include <algorithm>

namespace voxfilt::dicom_output {
namespace {

// Every DICOM character set holds ASCII, but a backslash would start a second value.
std::string PlainText(const std::string &utf8) {
  std::string text;
  for (const char letter : utf8) {
    const auto code = static_cast<unsigned char>(letter);
    if (const bool continues = (code & 0xC0) == 0x80; !continues)
      text += code < ' ' || code > '~' || letter == '\\' ? '?' : letter;
  }
  return text;
}

// `older` is in the source's character set, where only a cut before the first escape or high byte is safe.
std::string Extended(std::string older, const char *separator, const std::string &newer, size_t most) {
  const std::string tail = separator + newer;
  if (older.size() + tail.size() > most) {
    const size_t room = std::max(most / 3, most - std::min(most, tail.size()));
    const auto special = [](unsigned char code) { return code < ' ' || code > '~'; };
    const auto plain = static_cast<size_t>(std::find_if(older.begin(), older.end(), special) - older.begin());
    if (older.size() > room)
      older.resize(std::min(room, plain));
  }
  return (older.empty() ? newer : older + tail).substr(0, most);
}

std::string DerivedImageType(DcmItem &data) {
  const std::string sop_class = StringOf(data, DCM_SOPClassUID);
  std::vector<std::string> values;
  // An empty last value counts too.
  std::istringstream stream(StringOf(data, DCM_ImageType) + '\\');
  for (std::string value; std::getline(stream, value, '\\');)
    if (value != "MOSAIC")
      values.push_back(value);
  values.resize(std::max<size_t>(values.size(), 2));
  values[0] = "DERIVED";
  // The only value that a PET image may have.
  values[1] = sop_class == UID_PositronEmissionTomographyImageStorage ? "PRIMARY" : "SECONDARY";
  if (values.size() == 2 && (sop_class == UID_CTImageStorage || sop_class == UID_MRImageStorage))
    values.emplace_back(sop_class == UID_CTImageStorage ? "AXIAL" : "OTHER");
  return Join(values, "\\");
}

// Anonymisers leave hashes and made-up roots, which a reference would repeat.
bool IsUid(const std::string &text) {
  return text.size() > 2 && text[0] <= '2' && text[1] == '.' &&
         DcmUniqueIdentifier::checkStringValue(text.c_str(), "1").good();
}

void PutPurpose(DcmItem &item, const char *value, const char *meaning) {
  DcmItem &code = AppendItem(item, DCM_PurposeOfReferenceCodeSequence);
  Put(code, DCM_CodeValue, value);
  Put(code, DCM_CodingSchemeDesignator, "DCM");
  Put(code, DCM_CodeMeaning, meaning);
}

} // namespace

Derivation::Derivation(const DicomRecipe &recipe)
    : recipe_(recipe), filter_(recipe.description.empty() ? "filtered" : PlainText(recipe.description)),
      series_uid_(NewUid()) {
  Ensure(DcmDate::getCurrentDate(date_));
  Ensure(DcmTime::getCurrentTime(time_));
}

// The series keeps its date and time, to which PET's decay correction refers.
void Derivation::Identify(DcmItem &data) const {
  Put(data, DCM_SOPInstanceUID, NewUid());
  Put(data, DCM_SeriesInstanceUID, series_uid_);
  PutDefault(data, DCM_StudyInstanceUID, recipe_.study.study_uid);
  const auto number = static_cast<int64_t>(std::clamp(NumberOf(data, DCM_SeriesNumber, 0), 0.0, 2e9));
  Put(data, DCM_SeriesNumber, Text(number + 1000 * static_cast<int64_t>(recipe_.output + 1)));
  Put(data, DCM_InstanceCreationDate, date_.c_str());
  Put(data, DCM_InstanceCreationTime, time_.c_str());
}

void Derivation::Describe(DcmItem &data) const {
  constexpr size_t long_string = 64, short_text = 1024;
  Put(data, DCM_ImageType, DerivedImageType(data));
  Put(data, DCM_SeriesDescription,
      Extended(StringOf(data, DCM_SeriesDescription), " - ", filter_, long_string));
  Put(data, DCM_DerivationDescription,
      Extended(StringOf(data, DCM_DerivationDescription), "; ", "Voxfilt: " + filter_, short_text));
  DcmItem &equipment = AppendItem(data, DCM_ContributingEquipmentSequence);
  Put(equipment, DCM_Manufacturer, "Voxfilt");
  Put(equipment, DCM_SoftwareVersions, vox_version());
  PutPurpose(equipment, "109102", "Processing Equipment");
}

void Derivation::Apply(DcmItem &data, const std::string &sop_class, size_t frame) const {
  const std::string source_class = StringOf(data, DCM_SOPClassUID);
  const std::string source_instance = StringOf(data, DCM_SOPInstanceUID);
  const bool multi_frame = NumberOf(data, DCM_NumberOfFrames, 1) > 1 && MayHaveFrames(source_class);
  TranslateCsa(data, frame);
  ConvertTo(sop_class, data);
  RemovePrivate(data, recipe_.new_quantity);
  // These speak of the source as an instance, or of how it was made.
  Remove(data, {DCM_InstanceCreatorUID, DCM_SourceImageSequence, DCM_DerivationCodeSequence,
                DCM_SeriesDescriptionCodeSequence, DCM_ReferencedPerformedProcedureStepSequence,
                DCM_OriginalAttributesSequence, DCM_EncryptedAttributesSequence, DCM_MACParametersSequence,
                DCM_SOPInstanceStatus, DCM_SOPAuthorizationDateTime, DCM_SOPAuthorizationComment,
                DCM_RelatedGeneralSOPClassUID, DCM_OriginalSpecializedSOPClassUID});
  Identify(data);
  Describe(data);
  if (!IsUid(source_class) || !IsUid(source_instance))
    return;
  DcmItem &source = AppendItem(data, DCM_SourceImageSequence);
  Put(source, DCM_ReferencedSOPClassUID, source_class);
  Put(source, DCM_ReferencedSOPInstanceUID, source_instance);
  if (multi_frame)
    Put(source, DCM_ReferencedFrameNumber, Text(frame + 1));
  PutPurpose(source, "121322", "Source image for image processing operation");
}

} // namespace voxfilt::dicom_output
