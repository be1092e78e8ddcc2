#include "call.h"

#include <getopt.h>

namespace voxfilt {
namespace {

struct Flag {
  std::string spelling, name;
  bool has_value;
};

// Leaves optind at the first positional.
Typed ReadFlags(const Module &module, int argc, char **argv) {
  std::vector<Flag> flags = {{"xml", "xml", false},
                             {"help", "help", false},
                             {"version", "version", false},
                             {"returnparameterfile", "returnparameterfile", true}};
  for (const Field &field : module.fields)
    if (!field.positional && field.group != Group::Results)
      flags.push_back({field.Identifier(), field.name, field.tag != "boolean"});
  // Past every letter, so that none is mistaken for an error.
  constexpr int first_code = 256;
  std::vector<option> options(flags.size() + 1);
  for (size_t index = 0; index < flags.size(); ++index)
    options[index] = {flags[index].spelling.c_str(), flags[index].has_value ? required_argument : no_argument,
                      nullptr, first_code + static_cast<int>(index)};
  Typed typed;
  for (int code = 0; (code = getopt_long(argc, argv, "", options.data(), nullptr)) != -1;) {
    // getopt has named the fault.
    if (code < first_code)
      throw UsageError("see '" + module.name + " --help'");
    const Flag &flag = flags[static_cast<size_t>(code - first_code)];
    if (!flag.has_value || std::string(optarg).find_first_not_of(' ') != std::string::npos)
      typed[flag.name] = flag.has_value ? optarg : "";
  }
  return typed;
}

bool LeavesOut(const Parameter &parameter, const std::string &text) {
  if (parameter.kind == Kind::Count)
    return text == no_count && parameter.default_text.empty() && parameter.suggestion.empty();
  return parameter.kind == Kind::Choice && (text == no_choice || text == parameter.default_text);
}

// A form sends every value, also those that the user left alone and those that other choices make idle.
void DropIdleValues(const std::vector<Parameter> &parameters, Typed &typed) {
  for (const Parameter &parameter : parameters)
    if (const auto text = typed.find(parameter.name);
        text != typed.end() && LeavesOut(parameter, text->second))
      typed.erase(text);
  for (const Parameter &parameter : parameters) {
    const bool always_sent = !parameter.default_text.empty() || !parameter.suggestion.empty();
    if (!WhyIdle(parameter, parameters, typed).empty() ||
        (always_sent && typed.count(parameter.excludes) != 0))
      typed.erase(parameter.name);
  }
}

} // namespace

Typed ReadCall(const Module &module, int argc, char **argv) {
  Typed typed = ReadFlags(module, argc, argv);
  if (typed.count("xml") + typed.count("help") + typed.count("version") > 0)
    return typed;
  int next = optind;
  for (const Field &field : module.fields)
    if (field.positional) {
      if (next == argc)
        throw UsageError(
            Text("no file is named for ", field.Identifier(), "; see '", module.name, " --help'"));
      typed[field.name] = argv[next++];
    }
  if (next < argc)
    throw UsageError(Text(Quoted(argv[next]), " is one file too many; see '", module.name, " --help'"));
  if (auto file = typed.extract("kernel-file"); file && !typed.emplace("kernel", file.mapped()).second)
    throw UsageError("give either a kernel or a kernel file, not both");
  // A script may leave out what the form starts with.
  for (const Parameter &parameter : module.parameters)
    if (!parameter.suggestion.empty())
      typed.emplace(parameter.name, parameter.suggestion);
  DropIdleValues(module.parameters, typed);
  return typed;
}

std::string UsageOf(const Module &module) {
  std::string positionals, lines;
  for (const Field &field : module.fields) {
    if (field.positional)
      positionals += " " + field.Identifier();
    if (field.group != Group::Results)
      lines += Text("  ", field.positional ? "" : "--", field.Identifier(), ": ", field.help, "\n");
  }
  return Text(module.summary, ". A module for 3D Slicer, which reads --xml.\n\n", module.name, " [FLAG...]",
              positionals, "\n", lines);
}

} // namespace voxfilt
