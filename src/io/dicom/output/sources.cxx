#include "sources.h"

#include "io/common/errors.h"

#include <dcmtk/dcmdata/dcdatset.h>

namespace voxfilt::dicom_output {
namespace {

std::unique_ptr<DcmFileFormat> Parse(const std::filesystem::path &path) {
  auto file = std::make_unique<DcmFileFormat>();
  Explained("cannot read the header of " + Quoted(path), [&] {
    Ensure(file->loadFileUntilTag(path.c_str(), EXS_Unknown, EGL_noChange, DCM_MaxReadLength, ERM_autoDetect,
                                  DCM_PixelData));
  });
  // The output's own syntax will no longer tell.
  const E_TransferSyntax syntax = file->getDataset()->getOriginalXfer();
  if (syntax == EXS_JPEGProcess1 || syntax == EXS_JPEGProcess2_4)
    Put(*file->getDataset(), DCM_LossyImageCompression, "01");
  return file;
}

// A private group may hold standard attributes, with other values than the frame has.
void CopyElements(DcmItem &from, DcmItem &to, bool only_private = false) {
  for (DcmObject *element = nullptr; (element = from.nextInContainer(element)) != nullptr;)
    if (element->getGTag() != DCM_PixelData.getGroup() && (!only_private || element->getTag().isPrivate()) &&
        !IsAmong(element->getTag(),
                 {DCM_SharedFunctionalGroupsSequence, DCM_PerFrameFunctionalGroupsSequence}))
      Ensure(to.insert(static_cast<DcmElement *>(element->clone()), true));
}

void CopyFunctionalGroups(DcmItem &file, const DcmTagKey &sequence, size_t index, DcmItem &to) {
  DcmItem *groups = nullptr, *item = nullptr;
  if (file.findAndGetSequenceItem(sequence, groups, static_cast<long>(index)).bad())
    return;
  for (DcmObject *group = nullptr; (group = groups->nextInContainer(group)) != nullptr;)
    // This group is a list, as it is in a classic image.
    if (group->getTag() == DCM_RealWorldValueMappingSequence)
      Ensure(to.insert(static_cast<DcmElement *>(group->clone()), true));
    else if (groups->findAndGetSequenceItem(group->getTag(), item).good())
      CopyElements(*item, to, group->getTag().isPrivate());
}

} // namespace

Sources::Sources(const DicomOrigin *origin) {
  if (origin != nullptr)
    for (const DicomPlane &plane : origin->planes)
      ++files_[plane.file].planes_left;
}

void Sources::Copy(const DicomPlane &plane, DcmItem &data) {
  File &file = files_.at(plane.file);
  // Even reading moves a cursor in DCMTK's lists.
  const std::lock_guard lock(file.mutex);
  if (!file.parsed)
    file.parsed = Parse(plane.file);
  DcmItem &source = *file.parsed->getDataset();
  CopyElements(source, data);
  CopyFunctionalGroups(source, DCM_SharedFunctionalGroupsSequence, 0, data);
  CopyFunctionalGroups(source, DCM_PerFrameFunctionalGroupsSequence, plane.frame, data);
  if (--file.planes_left <= 0)
    file.parsed.reset();
}

} // namespace voxfilt::dicom_output
