// DCMTK's calls, with standard strings and exceptions.
#ifndef VOXFILT_IO_DICOM_OUTPUT_ATTRIBUTES_H
#define VOXFILT_IO_DICOM_OUTPUT_ATTRIBUTES_H

#include <dcmtk/config/osconfig.h>

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcuid.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

namespace voxfilt::dicom_output {

using Tags = std::initializer_list<DcmTagKey>;

void Ensure(const OFCondition &result);

// Backslashes separate the values. "" for an attribute that is absent.
std::string StringOf(DcmItem &item, const DcmTagKey &tag);
double NumberOf(DcmItem &item, const DcmTagKey &tag, double absent);
bool IsAmong(const DcmTagKey &tag, Tags tags);

void Put(DcmItem &item, const DcmTagKey &tag, const std::string &text);
void PutNumbers(DcmItem &item, const DcmTagKey &tag, const std::vector<double> &numbers);
// Leaves a value that is there.
void PutDefault(DcmItem &item, const DcmTagKey &tag, const std::string &text);
// For attributes that must be present, if only empty.
void PutPlaceholders(DcmItem &item, Tags tags);
DcmItem &AppendItem(DcmItem &item, const DcmTagKey &sequence);

void Remove(DcmItem &item, Tags tags);
void RemoveIf(DcmItem &item, const std::function<bool(const DcmTag &)> &unwanted);

// Made from a random UUID, which needs no registered root.
std::string NewUid();

} // namespace voxfilt::dicom_output

#endif
