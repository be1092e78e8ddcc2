#include "image_class.h"

#include "io/common/errors.h"

#include <algorithm>

namespace voxfilt::dicom_output {
namespace {

bool IsOneOf(const std::string &sop_class, std::initializer_list<const char *> classes) {
  return std::find(classes.begin(), classes.end(), sop_class) != classes.end();
}

bool SuitsAnyImage(const DcmTagKey &tag) {
  constexpr Uint16 patient = 0x0010, clinical_trial = 0x0012, study = 0x0032, visit = 0x0038;
  const Uint16 group = tag.getGroup();
  return group == patient || group == clinical_trial || group == study || group == visit ||
         IsAmong(tag,
                 {DCM_SpecificCharacterSet, DCM_TimezoneOffsetFromUTC, DCM_ImageType,
                  // Study
                  DCM_StudyInstanceUID, DCM_StudyDate, DCM_StudyTime, DCM_StudyID, DCM_StudyDescription,
                  DCM_AccessionNumber, DCM_IssuerOfAccessionNumberSequence, DCM_ReferringPhysicianName,
                  DCM_ProcedureCodeSequence, DCM_ReferencedStudySequence,
                  // Series
                  DCM_Modality, DCM_SeriesNumber, DCM_SeriesDate, DCM_SeriesTime, DCM_SeriesDescription,
                  DCM_ProtocolName, DCM_BodyPartExamined, DCM_PatientPosition, DCM_Laterality,
                  DCM_AnatomicalOrientationType,
                  // Equipment
                  DCM_Manufacturer, DCM_ManufacturerModelName, DCM_InstitutionName, DCM_StationName,
                  DCM_DeviceSerialNumber, DCM_SoftwareVersions, DCM_ContributingEquipmentSequence,
                  // Image
                  DCM_AcquisitionNumber, DCM_AcquisitionDate, DCM_AcquisitionTime, DCM_AcquisitionDateTime,
                  DCM_ContentDate, DCM_ContentTime, DCM_DerivationDescription, DCM_ImageLaterality,
                  DCM_AnatomicRegionSequence, DCM_BurnedInAnnotation, DCM_LossyImageCompression,
                  DCM_LossyImageCompressionRatio, DCM_LossyImageCompressionMethod,
                  // Geometry
                  DCM_FrameOfReferenceUID, DCM_PositionReferenceIndicator, DCM_ImagePositionPatient,
                  DCM_ImageOrientationPatient, DCM_PatientOrientation, DCM_PixelSpacing, DCM_SliceThickness,
                  DCM_SpacingBetweenSlices,
                  // Display
                  DCM_PhotometricInterpretation, DCM_RescaleType, DCM_WindowCenter, DCM_WindowWidth,
                  DCM_VOILUTFunction, DCM_ICCProfile, DCM_RealWorldValueMappingSequence});
}

bool SuitsCt(const DcmTagKey &tag) {
  return IsAmong(tag, {DCM_KVP, DCM_ConvolutionKernel, DCM_FilterType, DCM_GantryDetectorTilt,
                       DCM_TableHeight, DCM_ReconstructionDiameter, DCM_DataCollectionDiameter,
                       DCM_SpiralPitchFactor, DCM_CTDIvol, DCM_IrradiationEventUID});
}

bool SuitsMr(const DcmTagKey &tag) {
  return IsAmong(tag, {DCM_ScanningSequence,
                       DCM_MRAcquisitionType,
                       DCM_RepetitionTime,
                       DCM_EchoTime,
                       DCM_InversionTime,
                       DCM_EchoTrainLength,
                       DCM_FlipAngle,
                       DCM_MagneticFieldStrength,
                       DCM_PixelBandwidth,
                       DCM_NumberOfAverages,
                       DCM_ReceiveCoilName,
                       DCM_TransmitCoilName,
                       DCM_SequenceName,
                       DCM_ImagedNucleus,
                       DCM_ImagingFrequency,
                       DCM_PercentSampling,
                       DCM_PercentPhaseFieldOfView,
                       DCM_InPlanePhaseEncodingDirection,
                       DCM_TemporalPositionIdentifier,
                       DCM_ComplexImageComponent,
                       DCM_DiffusionBValue,
                       DCM_DiffusionGradientOrientation});
}

void Rename(DcmItem &data, const DcmTagKey &from, const DcmTagKey &to) {
  if (data.tagExistsWithValue(from))
    Put(data, to, StringOf(data, from));
}

void RenameNumber(DcmItem &data, const DcmTagKey &from, const DcmTagKey &to) {
  if (data.tagExistsWithValue(from))
    PutNumbers(data, to, {NumberOf(data, from, 0)});
}

std::string ScanningSequence(DcmItem &data) {
  const std::string echo = StringOf(data, DCM_EchoPulseSequence);
  std::vector<const char *> kinds;
  if (echo == "SPIN" || echo == "BOTH")
    kinds.push_back("SE");
  if (echo == "GRADIENT")
    kinds.push_back("GR");
  if (StringOf(data, DCM_InversionRecovery) == "YES")
    kinds.push_back("IR");
  if (StringOf(data, DCM_EchoPlanarPulseSequence) == "YES")
    kinds.push_back("EP");
  // Research mode, for want of a term for an unknown sequence.
  return kinds.empty() ? "RM" : Join(kinds, "\\");
}

// From the attributes of an enhanced image to the classic ones that say the same.
void TranslateMr(DcmItem &data) {
  Put(data, DCM_ScanningSequence, ScanningSequence(data));
  Remove(data, {DCM_InversionTime});
  if (StringOf(data, DCM_InversionRecovery) == "YES") {
    RenameNumber(data, DCM_InversionTimes, DCM_InversionTime);
    PutPlaceholders(data, {DCM_InversionTime});
  }
  RenameNumber(data, DCM_EffectiveEchoTime, DCM_EchoTime);
  RenameNumber(data, DCM_TransmitterFrequency, DCM_ImagingFrequency);
  Rename(data, DCM_PulseSequenceName, DCM_SequenceName);
  Rename(data, DCM_ResonantNucleus, DCM_ImagedNucleus);
  Rename(data, DCM_TemporalPositionIndex, DCM_TemporalPositionIdentifier);
  if (const std::string direction = StringOf(data, DCM_InPlanePhaseEncodingDirection); direction == "COLUMN")
    Put(data, DCM_InPlanePhaseEncodingDirection, "COL");
  else if (direction != "ROW")
    Remove(data, {DCM_InPlanePhaseEncodingDirection});
  if (DcmItem *gradient = nullptr;
      data.findAndGetSequenceItem(DCM_DiffusionGradientDirectionSequence, gradient).good())
    gradient->findAndInsertCopyOfElement(DCM_DiffusionGradientOrientation, &data);
}

} // namespace

bool NeedsSourceEncoding(const std::string &sop_class) {
  return IsOneOf(sop_class,
                 {UID_DigitalXRayImageStorageForPresentation, UID_DigitalXRayImageStorageForProcessing,
                  UID_DigitalMammographyXRayImageStorageForPresentation,
                  UID_DigitalMammographyXRayImageStorageForProcessing,
                  UID_DigitalIntraOralXRayImageStorageForPresentation,
                  UID_DigitalIntraOralXRayImageStorageForProcessing, UID_XRayAngiographicImageStorage,
                  UID_XRayRadiofluoroscopicImageStorage, UID_UltrasoundImageStorage});
}

bool MayHaveFrames(const std::string &sop_class) {
  return !IsOneOf(sop_class, {UID_SecondaryCaptureImageStorage, UID_UltrasoundImageStorage,
                              UID_CTImageStorage, UID_MRImageStorage});
}

std::string ClassFor(DcmItem &source, bool colour) {
  std::string own = StringOf(source, DCM_SOPClassUID);
  if (colour && own != UID_UltrasoundImageStorage)
    return UID_SecondaryCaptureImageStorage;
  if (IsOneOf(own, {UID_EnhancedCTImageStorage, UID_LegacyConvertedEnhancedCTImageStorage}))
    return UID_CTImageStorage;
  if (IsOneOf(own, {UID_EnhancedMRImageStorage, UID_LegacyConvertedEnhancedMRImageStorage}))
    return UID_MRImageStorage;
  const bool known = NeedsSourceEncoding(own) || IsOneOf(own, {UID_CTImageStorage, UID_MRImageStorage,
                                                               UID_ComputedRadiographyImageStorage,
                                                               UID_PositronEmissionTomographyImageStorage});
  return known && NumberOf(source, DCM_NumberOfFrames, 1) <= 1 ? own : UID_SecondaryCaptureImageStorage;
}

void ConvertTo(const std::string &sop_class, DcmItem &data) {
  if (StringOf(data, DCM_SOPClassUID) == sop_class && NumberOf(data, DCM_NumberOfFrames, 1) <= 1)
    return;
  const bool ct = sop_class == UID_CTImageStorage, mr = sop_class == UID_MRImageStorage;
  Rename(data, DCM_FrameType, DCM_ImageType);
  Rename(data, DCM_FrameLaterality, DCM_ImageLaterality);
  Rename(data, DCM_FrameAcquisitionNumber, DCM_AcquisitionNumber);
  Rename(data, DCM_FrameAcquisitionDateTime, DCM_AcquisitionDateTime);
  if (mr)
    TranslateMr(data);
  RemoveIf(data, [&](const DcmTag &tag) {
    return !SuitsAnyImage(tag) && !(ct && SuitsCt(tag)) && !(mr && SuitsMr(tag));
  });

  Put(data, DCM_SOPClassUID, sop_class);
  PutDefault(data, DCM_Modality, "OT");
  PutPlaceholders(data, {DCM_PatientName, DCM_PatientID, DCM_PatientBirthDate, DCM_PatientSex, DCM_StudyDate,
                         DCM_StudyTime, DCM_StudyID, DCM_AccessionNumber, DCM_ReferringPhysicianName,
                         DCM_Manufacturer});
  if (data.tagExists(DCM_ImageLaterality))
    Remove(data, {DCM_Laterality});
  else if (!data.tagExistsWithValue(DCM_BodyPartExamined))
    PutPlaceholders(data, {DCM_Laterality});
  if (ct) {
    PutPlaceholders(data, {DCM_PatientPosition, DCM_KVP, DCM_AcquisitionNumber});
  } else if (mr) {
    Put(data, DCM_SequenceVariant, "NONE");
    PutPlaceholders(data, {DCM_PatientPosition, DCM_ScanOptions, DCM_MRAcquisitionType, DCM_RepetitionTime,
                           DCM_EchoTime, DCM_EchoTrainLength});
  } else {
    // Made on a workstation.
    Put(data, DCM_ConversionType, "WSD");
    PutPlaceholders(data, {DCM_PatientOrientation});
  }
}

} // namespace voxfilt::dicom_output
