#ifndef VOXFILT_IO_DICOM_ATTRIBUTES_H
#define VOXFILT_IO_DICOM_ATTRIBUTES_H

#include <dcmtk/dcmdata/dcdeftag.h>

#include <optional>
#include <string>
#include <vector>

class DcmElement;
class DcmItem;

namespace voxfilt::dicom {

// As they are usually numbered.
inline const DcmTagKey philips_suv_factor(0x7053, 0x1000), philips_activity_factor(0x7053, 0x1009);

// The values in a data set or in a sequence's item. An attribute that is absent reads as an empty one.
class Attributes {
public:
  explicit Attributes(DcmItem *item = nullptr) : item_(item) {}

  // Null if it is empty.
  DcmElement *Find(const DcmTagKey &tag) const;
  bool Has(const DcmTagKey &tag) const { return Find(tag) != nullptr; }
  // The tag of a private attribute, whose block depends on the file. Without that block, one that is absent.
  DcmTagKey Private(uint16_t group, const std::string &creator, uint16_t element) const;
  // Likewise for one of Philips' factors, which anonymisers may leave without the name of their block.
  DcmTagKey PhilipsPet(const DcmTagKey &usual) const;

  // Several values are joined by backslashes.
  std::string String(const DcmTagKey &tag) const;
  // In UTF-8, and fit for a terminal.
  std::string Printable(const DcmTagKey &tag) const;
  // In this machine's byte order.
  std::string Bytes(const DcmTagKey &tag) const;
  // Throws unless they are finite numbers, and none or `count` of them. A count of 0 allows any.
  std::vector<double> Numbers(const DcmTagKey &tag, size_t count = 0) const;
  double Number(const DcmTagKey &tag, double otherwise) const;
  // For a value that an image can do without: empty also if it is no number.
  std::optional<double> Hint(const DcmTagKey &tag) const;
  // The same for a private number that is stored as text, of which a file may not say so.
  std::optional<double> TextHint(const DcmTagKey &tag) const;

  std::vector<Attributes> Items(const DcmTagKey &sequence) const;
  Attributes FirstItem(const DcmTagKey &sequence) const;

private:
  DcmItem *item_;
};

// The attribute's name, and what is wrong with it.
[[noreturn]] void RefuseAttribute(const DcmTagKey &tag, const std::string &fault);

} // namespace voxfilt::dicom

#endif
