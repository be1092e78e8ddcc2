#include "parameters.h"

#include "io/common/errors.h"
#include "io/text/text_numbers.h"

#include <algorithm>
#include <cctype>

namespace voxfilt {

std::string Folded(const std::string &text) { return Lowered(std::string(Strip(text, " \t\r\n"))); }

Parameter Parameter::Required() && {
  required = true;
  return std::move(*this);
}

Parameter Parameter::Positional() && {
  positional = true;
  return std::move(*this);
}

Parameter Parameter::Output() && {
  output = true;
  return std::move(*this);
}

Parameter Parameter::Suggests(std::string text) && {
  suggestion = std::move(text);
  return std::move(*this);
}

Parameter Parameter::AtMost(int64_t count) && {
  most = count;
  return std::move(*this);
}

Parameter Parameter::Implies(std::string other, std::string choice) && {
  implies = {std::move(other), std::move(choice)};
  return std::move(*this);
}

Parameter Parameter::Needs(std::string other, std::string choice) && {
  needs.emplace_back(std::move(other), std::move(choice));
  return std::move(*this);
}

Parameter Parameter::NotWith(std::string other, std::string choice) && {
  not_with = {std::move(other), std::move(choice)};
  return std::move(*this);
}

Parameter Parameter::Excludes(std::string other) && {
  excludes = std::move(other);
  return std::move(*this);
}

Parameter Parameter::MaskOf(std::string image) && {
  mask_of = std::move(image);
  return std::move(*this);
}

std::string Parameter::Label() const {
  if (!positional)
    return "--" + name;
  std::string capitals = name;
  std::transform(name.begin(), name.end(), capitals.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::toupper(letter)); });
  return capitals;
}

std::vector<std::string> Parameter::ChoiceNames() const {
  std::vector<std::string> names(choices.size());
  std::transform(choices.begin(), choices.end(), names.begin(),
                 [](const Choice &choice) { return choice.name; });
  return names;
}

int Parameter::Choose(const std::string &text) const {
  for (const Choice &choice : choices)
    if (choice.name == Folded(text))
      return choice.value;
  throw UsageError("choose one of " + Join(ChoiceNames(), ", "));
}

} // namespace voxfilt
