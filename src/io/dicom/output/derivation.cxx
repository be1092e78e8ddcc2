#include "derivation.h"

#include "image_class.h"
#include "io/common/errors.h"

#include <dcmtk/dcmdata/dcvrda.h>
#include <dcmtk/dcmdata/dcvrtm.h>
#include <dcmtk/dcmdata/dcvrui.h>

#include <algorithm>
#include <set>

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

// Vendors' own attributes hold scale factors, mosaic layouts and icons that no longer apply, and nothing
// tells those from the rest. Those kept give diffusion's b-values and directions, and GE's kind of image.
void RemovePrivate(DcmItem &data) {
  struct Kept {
    const char *creator;
    Uint16 group;
    std::set<int> elements;
  };
  static const Kept known[] = {{"SIEMENS MR HEADER", 0x0019, {0x0C, 0x0D, 0x0E, 0x27}},
                               {"GEMS_ACQU_01", 0x0019, {0xBB, 0xBC, 0xBD}},
                               {"GEMS_PARM_01", 0x0043, {0x2F, 0x39}},
                               {"Philips Imaging DD 001", 0x2001, {0x03, 0x04}},
                               {"Philips MR Imaging DD 001", 0x2005, {0xB0, 0xB1, 0xB2}}};
  std::set<DcmTagKey> kept;
  for (DcmObject *element = nullptr; (element = data.nextInContainer(element)) != nullptr;) {
    const DcmTag &tag = element->getTag();
    for (const Kept &block : known)
      if (tag.getGroup() == block.group && tag.getPrivateCreator() != nullptr &&
          std::string(block.creator) == tag.getPrivateCreator() &&
          block.elements.count(tag.getElement() & 0xFF) > 0)
        kept.insert({tag, DcmTagKey(block.group, static_cast<Uint16>(tag.getElement() >> 8))});
  }
  RemoveIf(data, [&](const DcmTag &tag) { return tag.getGroup() % 2 == 1 && kept.count(tag) == 0; });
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
  ConvertTo(sop_class, data);
  RemovePrivate(data);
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
