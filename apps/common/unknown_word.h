// Messages for a flag or a command that is misspelt.
#ifndef VOXFILT_APPS_UNKNOWN_WORD_H
#define VOXFILT_APPS_UNKNOWN_WORD_H

#include "io/common/errors.h"

#include <CLI/CLI.hpp>

#include <numeric>
#include <utility>

namespace voxfilt {

// How many letters must be added, dropped or changed.
inline size_t EditDistance(const std::string &one, const std::string &other) {
  std::vector<size_t> costs(other.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : one) {
    size_t diagonal = costs[0]++;
    for (size_t index = 1; index < costs.size(); ++index)
      diagonal = std::exchange(costs[index], std::min({costs[index] + 1, costs[index - 1] + 1,
                                                       diagonal + (letter == other[index - 1] ? 0 : 1)}));
  }
  return costs.back();
}

// Of the first word that parsing left over, with what may have been meant. "" if it is no flag or command.
inline std::string NameUnknownWord(const CLI::App &command) {
  const std::vector<std::string> left = command.remaining();
  const auto commands = command.get_subcommands([](const CLI::App *) { return true; });
  const std::string word = left.empty() ? "" : left.front().substr(0, left.front().find('='));
  const bool flag = word.size() > 1 && word.front() == '-' && word != "--";
  if (word.empty() || (!flag && commands.empty()))
    return "";
  std::string nearest;
  // Of two that are as far, one of the same length is more likely, as letters get swapped.
  size_t least = 2 * std::min<size_t>(word.size() / 2, 3);
  const auto weigh = [&](const std::string &known) {
    if (const size_t distance = 2 * EditDistance(word, known) + (known.size() == word.size() ? 0 : 1);
        distance < least)
      std::tie(nearest, least) = std::pair(known, distance);
  };
  for (const CLI::Option *option : command.get_options())
    for (const std::string &name : option->get_lnames())
      weigh("--" + name);
  for (const CLI::App *other : commands)
    weigh(other->get_name());
  return Text("there is no ", flag ? "flag " : "command ", Quoted(word),
              nearest.empty() ? "" : " (did you mean " + nearest + "?)");
}

} // namespace voxfilt

#endif
