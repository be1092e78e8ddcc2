#include "units.h"

#include "letters.h"

#include <map>

namespace voxfilt {
namespace {

// In lower case ASCII, in the singular and in American spelling.
std::string PlainUnit(const std::string &unit) {
  // In UTF-8, the micro sign and the Greek letter, and then the angstrom sign and the letters that look like
  // it.
  static const std::pair<std::string, const char *> spellings[] = {
      {"\xC2\xB5", "u"}, {"\xCE\xBC", "u"}, {"\xE2\x84\xAB", "a"}, {"\xC3\x85", "a"},
      {"\xC3\xA5", "a"}, {"\xC3\xB6", "o"}, {"metre", "meter"}};
  std::string plain = Lowered(AsUtf8(std::string(Strip(unit))));
  for (const auto &[written, meant] : spellings)
    if (const size_t found = plain.find(written); found != std::string::npos)
      plain.replace(found, written.size(), meant);
  if (plain.size() > 3 && plain.back() == 's')
    plain.pop_back();
  return plain;
}

double LookUpUnit(const std::map<std::string, double> &sizes, const std::string &unit) {
  const auto found = sizes.find(PlainUnit(unit));
  return found == sizes.end() ? 0 : found->second;
}

} // namespace

double MillimetresIn(const std::string &unit) {
  static const std::map<std::string, double> sizes = {
      {"pm", 1e-9},        {"picometer", 1e-9}, {"a", 1e-7},        {"angstrom", 1e-7},   {"nm", 1e-6},
      {"nanometer", 1e-6}, {"um", 1e-3},        {"micron", 1e-3},   {"micrometer", 1e-3}, {"mm", 1},
      {"millimeter", 1},   {"cm", 10},          {"centimeter", 10}, {"dm", 100},          {"m", 1e3},
      {"meter", 1e3},      {"km", 1e6},         {"kilometer", 1e6}, {"in", 25.4},         {"inch", 25.4},
      {"inche", 25.4}};
  return LookUpUnit(sizes, unit);
}

double SecondsIn(const std::string &unit) {
  static const std::map<std::string, double> sizes = {{"ns", 1e-9},          {"us", 1e-6},  {"usec", 1e-6},
                                                      {"microsecond", 1e-6}, {"ms", 1e-3},  {"msec", 1e-3},
                                                      {"millisecond", 1e-3}, {"s", 1},      {"sec", 1},
                                                      {"second", 1},         {"min", 60},   {"minute", 60},
                                                      {"h", 3600},           {"hr", 3600},  {"hour", 3600},
                                                      {"d", 86400},          {"day", 86400}};
  return LookUpUnit(sizes, unit);
}

} // namespace voxfilt
