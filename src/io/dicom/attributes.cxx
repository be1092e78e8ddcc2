#include "attributes.h"

#include "io/common/errors.h"
#include "io/text/text_numbers.h"

#include <dcmtk/dcmdata/dcitem.h>
#include <dcmtk/dcmdata/dcsequen.h>
#include <dcmtk/dcmdata/dcspchrs.h>

#include <algorithm>
#include <cmath>

namespace voxfilt::dicom {
namespace {

std::optional<double> FiniteNumber(std::string_view text) {
  const std::optional<double> number = ReadNumber(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

bool IsPastAscii(unsigned char letter) { return letter > 127; }

} // namespace

DcmElement *Attributes::Find(const DcmTagKey &tag) const {
  DcmElement *element = nullptr;
  const bool found = item_ != nullptr && item_->findAndGetElement(tag, element).good();
  return found && element->getLengthField() != 0 ? element : nullptr;
}

DcmTagKey Attributes::Private(uint16_t group, const std::string &creator, uint16_t element) const {
  for (uint16_t block = 0x10; block < 0x20; ++block)
    if (String({group, block}) == creator)
      return {group, static_cast<uint16_t>(block << 8 | element)};
  return {};
}

DcmTagKey Attributes::PhilipsPet(const DcmTagKey &usual) const {
  const DcmTagKey tag = Private(usual.getGroup(), "Philips PET Private Group", usual.getElement() & 0xFF);
  return tag.isPrivate() || Has({usual.getGroup(), 0x0010}) ? tag : usual;
}

std::string Attributes::String(const DcmTagKey &tag) const {
  OFString text;
  if (DcmElement *const element = Find(tag))
    element->getOFStringArray(text);
  // Some writers pad with zeros.
  return std::string(Strip(text.c_str()));
}

std::string Attributes::Printable(const DcmTagKey &tag) const {
  std::string text = String(tag);
  if (text.find('\x1B') != std::string::npos || std::any_of(text.begin(), text.end(), IsPastAscii)) {
    DcmSpecificCharacterSet converter;
    const std::string set = String(DCM_SpecificCharacterSet);
    // Text that names no set and is not ASCII is mostly Latin-1.
    if (OFString utf8; converter.selectCharacterSet(set.empty() ? "ISO_IR 100" : set.c_str()).good() &&
                       converter.convertString(text.c_str(), text.size(), utf8).good())
      text = utf8.c_str();
    else
      std::replace_if(text.begin(), text.end(), IsPastAscii, '?');
  }
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return letter < ' ' || letter == 127; }, ' ');
  return text;
}

std::string Attributes::Bytes(const DcmTagKey &tag) const {
  DcmElement *const element = Find(tag);
  if (element == nullptr || !element->isLeaf())
    return "";
  std::string bytes(element->getLengthField(), '\0');
  if (element->getPartialValue(bytes.data(), 0, element->getLengthField()).bad())
    RefuseAttribute(tag, "cannot be read");
  return bytes;
}

std::vector<double> Attributes::Numbers(const DcmTagKey &tag, size_t count) const {
  const std::string text = String(tag);
  std::vector<double> numbers;
  if (text.find_first_not_of("\\ ") == std::string::npos)
    return numbers;
  for (const std::string_view cell : Split(text, '\\')) {
    const std::optional<double> number = FiniteNumber(cell);
    if (!number)
      RefuseAttribute(tag, "is not a number: " + Excerpt(Printable(tag)));
    numbers.push_back(*number);
  }
  if (count != 0 && numbers.size() != count)
    RefuseAttribute(tag, Text("has ", numbers.size(), " values instead of ", count));
  return numbers;
}

double Attributes::Number(const DcmTagKey &tag, double otherwise) const {
  const std::vector<double> numbers = Numbers(tag);
  return numbers.empty() ? otherwise : numbers[0];
}

std::optional<double> Attributes::Hint(const DcmTagKey &tag) const {
  const std::string text = String(tag);
  return text.empty() ? std::nullopt : FiniteNumber(Split(text, '\\').front());
}

std::optional<double> Attributes::TextHint(const DcmTagKey &tag) const {
  const std::string text = Bytes(tag);
  return FiniteNumber(Strip(text.substr(0, text.find_first_of(std::string("\\\0", 2)))));
}

std::vector<Attributes> Attributes::Items(const DcmTagKey &sequence) const {
  std::vector<Attributes> items;
  if (auto *const list = dynamic_cast<DcmSequenceOfItems *>(Find(sequence)))
    for (DcmObject *item = nullptr; (item = list->nextInContainer(item)) != nullptr;)
      items.emplace_back(dynamic_cast<DcmItem *>(item));
  return items;
}

Attributes Attributes::FirstItem(const DcmTagKey &sequence) const {
  const std::vector<Attributes> items = Items(sequence);
  return items.empty() ? Attributes() : items.front();
}

void RefuseAttribute(const DcmTagKey &tag, const std::string &fault) {
  throw std::runtime_error(Text("its ", DcmTag(tag).getTagName(), " ", fault));
}

} // namespace voxfilt::dicom
