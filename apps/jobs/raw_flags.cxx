#include "raw_flags.h"

#include "io/raw/raw_file.h"

#include <algorithm>

namespace voxfilt {
namespace {

bool WritesRaw(const JobFiles &job) {
  return std::any_of(job.outputs.begin(), job.outputs.end(), [](const std::filesystem::path &output) {
    const Extension *extension = FindExtension(output);
    return extension != nullptr && extension->format == Format::Raw;
  });
}

} // namespace

const std::vector<Parameter> &RawParameters() {
  static const vox_choice orders[] = {
      {"big", static_cast<int>(ByteOrder::Big)}, {"little", static_cast<int>(ByteOrder::Little)}, {}};
  static const std::vector<Parameter> parameters = {
      {"size", "X,Y[,Z]", "A raw input's width, height and slices"},
      {"input-type", FileTypes(), "A raw input's pixel type"},
      {"byte-order", orders, "Of raw inputs and outputs; ImageJ saves big by default"}};
  return parameters;
}

RawLayout ReadRawFlags(const Typed &typed) {
  const Arguments flags(RawParameters(), typed);
  if (flags.Has("size") != flags.Has("input-type"))
    throw UsageError("--size and --input-type describe a raw input together; give both, or neither");
  RawLayout raw;
  if (flags.Has("size")) {
    const std::string &size = flags.AsTyped("size");
    raw.size = Explained("--size '" + size + "'", [&] { return ParseSize(size); });
    raw.type = flags.Chosen<vox_type>("input-type");
  }
  if (flags.Has("byte-order"))
    raw.byte_order = flags.Chosen<ByteOrder>("byte-order");
  return raw;
}

void CheckRawFlagsFit(const RawLayout &raw, const std::vector<JobFiles> &jobs, bool millimetres) {
  const auto reads_raw = [&](const JobFiles &job) { return InputFormat(job.input, raw) == Format::Raw; };
  if (const auto job = std::find_if(jobs.begin(), jobs.end(), reads_raw); job != jobs.end()) {
    Explained("cannot read " + Quoted(job->input), [&] { CheckRawInput(raw); });
    if (millimetres)
      throw UsageError(Quoted(job->input) +
                       " is raw, and so has no pixel size; give lengths in voxels, or add --spacing");
  } else if (!raw.size.empty()) {
    throw UsageError(Text("--size and --input-type are for raw inputs",
                          jobs.empty()
                              ? "; name one"
                              : ", and " + Quoted(jobs.front().input) + " has a header; leave them out"));
  } else if (raw.byte_order && std::none_of(jobs.begin(), jobs.end(), WritesRaw)) {
    throw UsageError("--byte-order has no effect without a raw input or output");
  }
}

} // namespace voxfilt
