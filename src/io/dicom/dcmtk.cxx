#include "dcmtk.h"

#include <dcmtk/dcmdata/dcdicent.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcobject.h>
#include <dcmtk/oflog/oflog.h>
#include <gdcmDicts.h>
#include <gdcmGlobal.h>
#include <gdcmTrace.h>

#include <mutex>

namespace voxfilt {
namespace {

DcmVR RepresentationOf(const gdcm::Tag &tag, const gdcm::VR &representation) {
  switch (representation) {
  case gdcm::VR::OB_OW: return tag == gdcm::Tag(0x7FE0, 0x0010) ? EVR_px : EVR_ox;
  case gdcm::VR::US_SS: return EVR_xs;
  case gdcm::VR::US_OW:
  case gdcm::VR::US_SS_OW: return EVR_lt;
  default: return gdcm::VR::GetVRString(representation);
  }
}

// DCMTK looks for its dictionary where it was built, which a moved program cannot count on. GDCM's is
// compiled in.
void LendGdcmDictionary(DcmDataDictionary &dictionary) {
  const gdcm::Dict &known = gdcm::Global::GetInstance().GetDicts().GetPublicDict();
  for (auto item = known.Begin(); item != known.End(); ++item)
    if (const auto &[tag, entry] = *item; entry.GetVR() != gdcm::VR::INVALID)
      dictionary.addEntry(new DcmDictEntry(tag.GetGroup(), tag.GetElement(),
                                           RepresentationOf(tag, entry.GetVR()), entry.GetKeyword(), 1,
                                           DcmVariableVM, "DICOM", OFTrue, nullptr));
}

} // namespace

void PrepareDcmtk() {
  static std::once_flag prepared;
  std::call_once(prepared, [] {
    OFLog::configure(OFLogger::OFF_LOG_LEVEL);
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
    dcmEnableUnknownVRConversion.set(OFTrue);
    dcmAcceptUnexpectedImplicitEncoding.set(OFTrue);
    DcmDataDictionary &dictionary = dcmDataDict.wrlock();
    if (dictionary.findEntry(DcmTagKey(0x0028, 0x0010), nullptr) == nullptr)
      LendGdcmDictionary(dictionary);
    dcmDataDict.wrunlock();
  });
}

} // namespace voxfilt
