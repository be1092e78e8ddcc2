// Reads a chain's steps, each of which is typed as a filter's own command is, less IN and OUT.
#ifndef VOXFILT_APPS_CHAIN_STEPS_H
#define VOXFILT_APPS_CHAIN_STEPS_H

#include "jobs/arguments.h"

namespace voxfilt {

constexpr const char *chain_example = R"(voxfilt chain IN OUT "median --radius 1" "gaussian --sigma 1.5mm")";

struct ChainStep {
  // For messages, as in "step 2, gaussian".
  std::string title;
  const Operation *operation;
  Typed typed;
};

// What the chain takes on behalf of its steps.
const std::vector<Parameter> &ChainParameters();
// Whether it is a filter's name, and then more words.
bool StartsLikeStep(const std::string &text);
// `shared` holds what was typed for the chain's parameters. Opens no file.
std::vector<ChainStep> ParseSteps(const std::vector<std::string> &texts, const Typed &shared);

} // namespace voxfilt

#endif
