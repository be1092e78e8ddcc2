#include "xml.h"

#include "io/common/errors.h"

namespace voxfilt {
namespace {

std::string Element(size_t depth, const char *tag, const std::string &text) {
  std::string escaped;
  for (const char letter : text)
    escaped += letter == '&'   ? "&amp;"
               : letter == '<' ? "&lt;"
               : letter == '>' ? "&gt;"
                               : std::string(1, letter);
  return text.empty() ? "" : Text(std::string(2 * depth, ' '), "<", tag, ">", escaped, "</", tag, ">\n");
}

std::string FieldXml(const Field &field, size_t &next_index) {
  std::string xml = Text("    <", field.tag, field.attributes.empty() ? "" : " ", field.attributes, ">\n",
                         Element(3, "name", field.Identifier()), Element(3, "label", field.label),
                         Element(3, "description", field.help), Element(3, "channel", field.channel));
  if (field.positional)
    xml += Element(3, "index", Text(next_index++));
  else if (field.group != Group::Results)
    xml += Element(3, "longflag", field.Identifier());
  xml += Element(3, "default", field.initial);
  for (const std::string &choice : field.choices)
    xml += Element(3, "element", choice);
  if (field.most > 0)
    xml += Text("      <constraints>\n", Element(4, "minimum", field.initial == no_count ? no_count : "1"),
                Element(4, "maximum", Text(field.most)), Element(4, "step", "1"), "      </constraints>\n");
  return Text(xml, "    </", field.tag, ">\n");
}

} // namespace

std::string XmlOf(const Module &module) {
  struct Heading {
    Group group;
    const char *label, *help;
  };
  constexpr Heading headings[] = {{Group::Data, "Data", "What is read, and what is made"},
                                  {Group::Settings, "Settings", "What to compute"},
                                  {Group::Advanced, "Advanced", "Settings that seldom need a change"},
                                  {Group::Results, "Results", "What was found"}};
  std::string xml = Text("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<executable>\n",
                         Element(1, "category", "Voxfilt"), Element(1, "title", module.title),
                         Element(1, "description", module.summary + ", on the CPU or a CUDA GPU."),
                         Element(1, "version", vox_version()), Element(1, "license", "Apache-2.0"),
                         Element(1, "contributor", "The Voxfilt authors"));
  size_t next_index = 0;
  for (const Heading &heading : headings) {
    std::string fields;
    for (const Field &field : module.fields)
      if (field.group == heading.group)
        fields += FieldXml(field, next_index);
    if (!fields.empty())
      xml += Text("  <parameters", heading.group == Group::Advanced ? " advanced=\"true\"" : "", ">\n",
                  Element(2, "label", heading.label), Element(2, "description", heading.help), fields,
                  "  </parameters>\n");
  }
  return xml + "</executable>\n";
}

} // namespace voxfilt
