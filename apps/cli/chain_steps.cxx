#include "chain_steps.h"

#include "common/unknown_word.h"
#include "flags.h"

namespace voxfilt {
namespace {

constexpr const char *blanks = " \t\r\n";

// The first word, and what follows it.
std::pair<std::string, std::string> SplitStep(const std::string &text) {
  const size_t first = std::min(text.find_first_not_of(blanks), text.size());
  const size_t end = std::min(text.find_first_of(blanks, first), text.size());
  return {text.substr(first, end - first), text.substr(end)};
}

Typed ParseStepFlags(const Operation &operation, const std::string &words) {
  Typed typed;
  CLI::App command;
  command.set_help_flag();
  AddParameters(command, operation.parameters, typed);
  for (const Parameter &parameter : operation.parameters)
    if (parameter.Is(VOX_TRAIT_POSITIONAL))
      command.add_option_function<std::string>(
          parameter.Label(), [&typed, &parameter](const std::string &text) { typed[parameter.name] = text; });
  try {
    command.parse(words);
  } catch (const CLI::ParseError &error) {
    const std::string unknown = NameUnknownWord(command);
    throw UsageError(Text(unknown.empty() ? error.what() : unknown, "; see 'voxfilt ", operation.name,
                          " --help', and leave out IN and OUT"));
  } catch (const std::invalid_argument &error) {
    throw UsageError(error.what());
  }
  return typed;
}

void CheckFitsChain(const ChainStep &step, bool is_last) {
  if (const std::vector<vox_result> &results = step.operation->results; results.size() > 1)
    throw UsageError(Text("it has two results, and a chain has one; use a filter that gives only ",
                          results[0].name, " or ", results[1].name));
  if (step.typed.count("peaks") != 0)
    throw UsageError(
        Text("a chain lists no peaks; run ", step.operation->name, " alone on the chain's output"));
  if (const auto boundary = step.typed.find("boundary");
      boundary != step.typed.end() && Folded(boundary->second) == "wrap")
    throw UsageError(
        "the boundary wrap needs whole axes at once; run this step alone, or use another boundary");
  if (!is_last && step.typed.count("output-type") != 0)
    throw UsageError("only the last step takes --output-type; the others give their default type");
}

void Inherit(ChainStep &step, const Typed &shared, bool is_last) {
  const bool has_own_boundary = step.typed.count("boundary") != 0;
  const auto inherit = [&](const std::string &name, bool applies) {
    if (applies && shared.count(name) != 0)
      step.typed.emplace(name, shared.at(name));
  };
  inherit("boundary", !has_own_boundary);
  inherit("value", !has_own_boundary);
  inherit("nan", Declares(step.operation->declared, "nan"));
  inherit("output-type", is_last);
}

// Less wrap, which no chain takes.
const vox_choice *ChainBoundaries() {
  static const std::vector<vox_choice> choices = [] {
    std::vector<vox_choice> kept;
    for (const vox_choice *each = NamedChoices<vox_boundary_name, VOX_BOUNDARY_NEAREST, VOX_BOUNDARY_CROP>();
         each->name != nullptr; ++each)
      if (each->value != VOX_BOUNDARY_WRAP)
        kept.push_back(*each);
    kept.emplace_back();
    return kept;
  }();
  return choices.data();
}

} // namespace

const std::vector<Parameter> &ChainParameters() {
  static const vox_choice nans[] = {{"omit", VOX_NAN_OMIT}, {"propagate", VOX_NAN_PROPAGATE}, {}};
  static const std::vector<Parameter> parameters = {
      {"boundary", ChainBoundaries(), "What lies beyond the edge, for each step that does not say"},
      {"value", VOX_KIND_NUMBER, "The value beyond a constant edge, for the same steps"},
      {"nan", nans, "Whether NaNs and DICOM's padding are left out, for each step that can and does not say",
       "omit"},
      {"output-type", FileTypes(), "The output's pixel type; by default the last step's"}};
  return parameters;
}

bool StartsLikeStep(const std::string &text) {
  const auto [name, words] = SplitStep(text);
  return FindOperation(name) != nullptr && !words.empty();
}

std::vector<ChainStep> ParseSteps(const std::vector<std::string> &texts, const Typed &shared) {
  if (texts.size() > VOX_MAX_CHAIN_STEPS)
    throw UsageError(Text("the chain has ", texts.size(), " steps, and the limit is ", VOX_MAX_CHAIN_STEPS));
  std::vector<ChainStep> steps;
  for (const std::string &text : texts) {
    const std::pair<std::string, std::string> parts = SplitStep(text);
    const std::string number = Text("step ", steps.size() + 1);
    ChainStep &step =
        steps.emplace_back(ChainStep{number + ", " + parts.first, FindOperation(parts.first), {}});
    if (step.operation == nullptr) {
      std::vector<std::string> names;
      for (const Operation &operation : Operations())
        if (operation.results.size() == 1)
          names.push_back(operation.name);
      throw UsageError(Text(number, ", '", text, "', starts with no filter's name: ", Join(names, ", ")));
    }
    Explained(step.title, [&] {
      step.typed = ParseStepFlags(*step.operation, parts.second);
      Inherit(step, shared, &text == &texts.back());
      CheckFitsChain(step, &text == &texts.back());
    });
  }
  if (shared.count("nan") != 0 && std::none_of(steps.begin(), steps.end(), [](const ChainStep &step) {
        return Declares(step.operation->declared, "nan");
      }))
    throw UsageError("--nan has no effect, as none of the steps can leave voxels out");
  return steps;
}

} // namespace voxfilt
