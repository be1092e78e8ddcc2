// An XML document as a tree, without its comments.
#ifndef VOXFILT_IO_XML_H
#define VOXFILT_IO_XML_H

#include <string>
#include <vector>

namespace voxfilt {

struct XmlElement {
  // With any prefix. The functions go by the part after it.
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes{};
  std::string text{};
  std::vector<XmlElement> children{};

  // Throws, naming the cause, unless the text is one well-formed document.
  static XmlElement Parse(const std::string &utf8);
  // In ASCII, with no declaration.
  std::string Written() const;

  bool Is(const std::string &local_name) const;
  // The first child of that name, or null.
  const XmlElement *Child(const std::string &local_name) const;
  // "" if it has none.
  std::string Attribute(const std::string &key) const;
  // "" removes it.
  void SetAttribute(const std::string &key, const std::string &value);
  // Whether it, or any element within it, passes the test.
  bool Has(bool (*test)(const XmlElement &)) const;
};

} // namespace voxfilt

#endif
