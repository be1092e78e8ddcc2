#include "output_guard.h"

#include "io/common/errors.h"

#include <sys/stat.h>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

// Of the files that an image of this name occupies.
std::vector<std::pair<uint64_t, uint64_t>> Identities(const fs::path &path) {
  std::vector<std::pair<uint64_t, uint64_t>> identities;
  for (const fs::path &file : {path, DataFileOf(path)})
    if (struct stat status{}; stat(file.c_str(), &status) == 0)
      identities.emplace_back(status.st_dev, status.st_ino);
  return identities;
}

} // namespace

OutputGuard::OutputGuard(const std::vector<fs::path> &inputs, ImageHeader reference, RawLayout raw)
    : reference_(std::move(reference)), raw_(std::move(raw)) {
  for (const fs::path &input : inputs)
    for (const auto &identity : Identities(input))
      inputs_.emplace(identity, input);
}

void OutputGuard::CheckNoInput(const std::string &flag, const fs::path &output) const {
  for (const auto &identity : Identities(output))
    if (const auto input = inputs_.find(identity); input != inputs_.end())
      throw UsageError(Text(flag, " ", Quoted(output), " would replace the input ", Quoted(input->second),
                            "; write it elsewhere"));
}

bool OutputGuard::LooksLikeFrame(const fs::path &file) const {
  try {
    const ImageHeader header = ImageReader(file, {raw_}).Header();
    const bool field =
        header.channels > 1 && !header.colour && (header.type == VOX_FLOAT32 || header.type == VOX_FLOAT64);
    return !field && header.Size(0) == reference_.Size(0) && header.Size(1) == reference_.Size(1) &&
           header.Size(2) == reference_.Size(2);
  } catch (const std::runtime_error &) {
    return false; // No image is there.
  }
}

void OutputGuard::CheckTable(const fs::path &output) const {
  if (output == "-")
    return;
  CheckNoInput("--out", output);
  std::error_code absent;
  const bool holds_image = fs::is_regular_file(output, absent) &&
                           (HasDicomMark(output) || (!raw_.size.empty() && LooksLikeFrame(output)));
  if (FindExtension(output) != nullptr || output.extension() == ".img" || holds_image)
    throw UsageError(Text("--out ", Quoted(output),
                          " names an image, but --out is the CSV table; --field writes an image"));
}

void OutputGuard::CheckImage(const std::string &flag, const fs::path &output) const {
  CheckNoInput(flag, output);
  if (LooksLikeFrame(output))
    throw UsageError(Text(flag, " ", Quoted(output), " would replace an image of the input's size; give ",
                          flag, " a name of its own, or delete that file"));
}

void CheckNamesPng(const fs::path &preview) {
  if (const Extension *extension = FindExtension(preview);
      extension == nullptr || extension->format != Format::Png)
    throw UsageError("--preview " + Quoted(preview) + " must end in .png");
}

} // namespace voxfilt
