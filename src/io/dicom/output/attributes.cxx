#include "attributes.h"

#include "encoding.h"
#include "io/common/errors.h"

#include <dcmtk/ofstd/ofuuid.h>

#include <algorithm>
#include <cstring>
#include <random>

namespace voxfilt::dicom_output {

void Ensure(const OFCondition &result) {
  if (result.bad())
    throw std::runtime_error(result.text());
}

std::string StringOf(DcmItem &item, const DcmTagKey &tag) {
  OFString text;
  item.findAndGetOFStringArray(tag, text);
  return text.c_str();
}

double NumberOf(DcmItem &item, const DcmTagKey &tag, double absent) {
  double number = 0;
  return std::istringstream(StringOf(item, tag)) >> number ? number : absent;
}

bool IsAmong(const DcmTagKey &tag, Tags tags) {
  return std::find(tags.begin(), tags.end(), tag) != tags.end();
}

void Put(DcmItem &item, const DcmTagKey &tag, const std::string &text) {
  Ensure(item.putAndInsertString(tag, text.c_str()));
}

void PutNumbers(DcmItem &item, const DcmTagKey &tag, const std::vector<double> &numbers) {
  std::vector<std::string> texts(numbers.size());
  std::transform(numbers.begin(), numbers.end(), texts.begin(), DecimalString);
  Put(item, tag, Join(texts, "\\"));
}

void PutDefault(DcmItem &item, const DcmTagKey &tag, const std::string &text) {
  if (!text.empty() && !item.tagExistsWithValue(tag))
    Put(item, tag, text);
}

void PutPlaceholders(DcmItem &item, Tags tags) {
  for (const DcmTagKey &tag : tags)
    if (!item.tagExists(tag))
      Ensure(item.insertEmptyElement(tag));
}

DcmItem &AppendItem(DcmItem &item, const DcmTagKey &sequence) {
  constexpr long append = -2;
  DcmItem *added = nullptr;
  Ensure(item.findOrCreateSequenceItem(sequence, added, append));
  return *added;
}

void Remove(DcmItem &item, Tags tags) {
  RemoveIf(item, [tags](const DcmTag &tag) { return IsAmong(tag, tags); });
}

void RemoveIf(DcmItem &item, const std::function<bool(const DcmTag &)> &unwanted) {
  std::vector<DcmObject *> elements;
  for (DcmObject *element = nullptr; (element = item.nextInContainer(element)) != nullptr;)
    if (unwanted(element->getTag()))
      elements.push_back(element);
  for (DcmObject *element : elements)
    delete item.remove(element);
}

// DCMTK's own UUIDs come from the clock and the process's number, which jobs on a cluster can share.
std::string NewUid() {
  thread_local std::random_device device;
  const uint32_t words[] = {device(), device(), device(), device()};
  OFUUID::BinaryRepresentation uuid{};
  std::memcpy(uuid.value, words, sizeof words);
  // The marks of version 4.
  uuid.value[6] = static_cast<Uint8>((uuid.value[6] & 0x0F) | 0x40);
  uuid.value[8] = static_cast<Uint8>((uuid.value[8] & 0x3F) | 0x80);
  OFString text;
  return OFUUID(uuid).toString(text, OFUUID::ER_RepresentationOID).c_str();
}

} // namespace voxfilt::dicom_output
