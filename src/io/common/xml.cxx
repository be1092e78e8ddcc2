#include "xml.h"

#include "errors.h"
#include "letters.h"

#include <expat.h>

#include <algorithm>
#include <memory>

namespace voxfilt {
namespace {

struct XmlBuilder {
  static void Start(void *user, const char *name, const char **attributes) {
    constexpr size_t deepest = 100;
    XmlBuilder &builder = *static_cast<XmlBuilder *>(user);
    XmlElement &element = builder.open.emplace_back(XmlElement{name});
    for (; *attributes != nullptr; attributes += 2)
      element.attributes.emplace_back(attributes[0], attributes[1]);
    if (builder.open.size() > deepest)
      XML_StopParser(builder.parser, XML_FALSE);
  }

  static void End(void *user, const char *) {
    std::vector<XmlElement> &open = static_cast<XmlBuilder *>(user)->open;
    XmlElement element = std::move(open.back());
    open.pop_back();
    if (Strip(element.text, " \t\r\n").empty())
      element.text.clear();
    open.back().children.push_back(std::move(element));
  }

  static void Letters(void *user, const char *text, int length) {
    static_cast<XmlBuilder *>(user)->open.back().text.append(text, static_cast<size_t>(length));
  }

  XML_Parser parser;
  // From the document down.
  std::vector<XmlElement> open = std::vector<XmlElement>(1);
};

// XML has no way to write most control characters.
std::string XmlEscaped(const std::string &text) {
  const std::string wide = Recode(AsUtf8(text), "UTF-8", "UTF-32BE").value_or("");
  std::string escaped;
  for (size_t index = 0; index < wide.size(); index += 4) {
    uint32_t code = 0;
    for (size_t byte = 0; byte < 4; ++byte)
      code = code << 8 | static_cast<uint8_t>(wide[index + byte]);
    if (code >= ' ' && code <= '~' && code != '&' && code != '<' && code != '>' && code != '"')
      escaped += static_cast<char>(code);
    else if (code >= ' ' ? code != 0xFFFE && code != 0xFFFF : code == '\t' || code == '\n' || code == '\r')
      escaped += Text("&#", code, ";");
  }
  return escaped;
}

} // namespace

XmlElement XmlElement::Parse(const std::string &utf8) {
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate("UTF-8"),
                                                                       XML_ParserFree);
  if (!parser)
    throw std::bad_alloc();
  XmlBuilder builder{parser.get()};
  XML_SetUserData(parser.get(), &builder);
  XML_SetElementHandler(parser.get(), XmlBuilder::Start, XmlBuilder::End);
  XML_SetCharacterDataHandler(parser.get(), XmlBuilder::Letters);
  if (XML_Parse(parser.get(), utf8.data(), static_cast<int>(std::min<size_t>(utf8.size(), INT32_MAX)),
                XML_TRUE) != XML_STATUS_OK)
    throw std::runtime_error(XML_ErrorString(XML_GetErrorCode(parser.get())));
  return std::move(builder.open.front().children.front());
}

std::string XmlElement::Written() const {
  std::string written = "<" + name, inner = XmlEscaped(text);
  for (const auto &[key, value] : attributes)
    written += Text(" ", key, "=\"", XmlEscaped(value), "\"");
  for (const XmlElement &child : children)
    inner += child.Written();
  return written + (inner.empty() ? "/>" : ">" + inner + "</" + name + ">");
}

bool XmlElement::Is(const std::string &local_name) const {
  return name.compare(name.find(':') + 1, std::string::npos, local_name) == 0;
}

const XmlElement *XmlElement::Child(const std::string &local_name) const {
  const auto found = std::find_if(children.begin(), children.end(),
                                  [&](const XmlElement &child) { return child.Is(local_name); });
  return found == children.end() ? nullptr : &*found;
}

std::string XmlElement::Attribute(const std::string &key) const {
  for (const auto &[known, value] : attributes)
    if (known == key)
      return value;
  return "";
}

void XmlElement::SetAttribute(const std::string &key, const std::string &value) {
  auto found = std::find_if(attributes.begin(), attributes.end(),
                            [&](const auto &attribute) { return attribute.first == key; });
  if (found != attributes.end())
    found = attributes.erase(found);
  if (!value.empty())
    attributes.emplace(found, key, value);
}

bool XmlElement::Has(bool (*test)(const XmlElement &)) const {
  return test(*this) || std::any_of(children.begin(), children.end(),
                                    [test](const XmlElement &child) { return child.Has(test); });
}

} // namespace voxfilt
