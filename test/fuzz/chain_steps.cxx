// Reads the bytes as a chain's steps, with | between them. A part that starts with the name of one of the
// chain's own parameters, and =, is typed for that.
#include "cli/chain_steps.h"
#include "io/common/errors.h"
#include "parsing.h"

namespace voxfilt::fuzz {

void FuzzChainSteps(const std::string &bytes) {
  std::vector<std::string> texts;
  Typed shared;
  // A program's arguments hold no NUL.
  std::istringstream parts(bytes.substr(0, bytes.find('\0')));
  for (std::string part; std::getline(parts, part, '|');) {
    const std::string name = part.substr(0, part.find('='));
    if (name != part && (name == "boundary" || name == "value" || name == "nan" || name == "output-type"))
      shared[name] = part.substr(name.size() + 1);
    else
      texts.push_back(part);
  }
  MayRefuse<UsageError>([&] {
    const std::vector<ChainStep> steps = ParseSteps(texts, shared);
    Require(steps.size() == texts.size(), "each text gives a step");
    for (size_t index = 0; index < steps.size(); ++index) {
      const Operation &operation = *steps[index].operation;
      const Arguments arguments(operation.parameters, steps[index].typed);
      Require(StartsLikeStep(texts[index]), "a step starts like one");
      Require(operation.results.size() == 1, "a step has one result");
      Require(arguments.Chosen<vox_boundary>("boundary") != VOX_BOUNDARY_WRAP, "no step wraps");
    }
  });
}

} // namespace voxfilt::fuzz
