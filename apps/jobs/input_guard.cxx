#include "input_guard.h"

#include "io/common/errors.h"
#include "paths.h"

#include <sys/stat.h>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

std::optional<std::pair<uint64_t, uint64_t>> IdentityOf(const fs::path &file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0)
    return {};
  return std::pair<uint64_t, uint64_t>(status.st_dev, status.st_ino);
}

} // namespace

std::vector<size_t> InputGuard::OwnersOf(const fs::path &file) {
  const std::optional<Identity> identity = IdentityOf(file);
  if (!identity)
    return {};
  if (!owners_) {
    owners_.emplace();
    for (size_t index = 0; index < inputs_.size(); ++index)
      for (const fs::path &part : FilesOfInput(inputs_[index], raw_))
        if (const std::optional<Identity> known = IdentityOf(part))
          (*owners_)[*known].push_back(index);
  }
  const auto found = owners_->find(*identity);
  return found == owners_->end() ? std::vector<size_t>() : found->second;
}

void InputGuard::Refuse(const fs::path &output, size_t input) const {
  throw UsageError(Text("the output ", Quoted(output), " would replace the input ", Quoted(inputs_[input]),
                        ", which not even --force allows; write it elsewhere"));
}

void InputGuard::CheckFile(const fs::path &output) {
  for (const size_t input : OwnersOf(output))
    Refuse(output, input);
}

void InputGuard::Check(const OutputName &output, const fs::path &own) {
  const std::vector<fs::path> occupants = output.Occupants();
  if (occupants.empty())
    return;
  const bool in_place = !own.empty() && (output.slices ? InputFormat(own, raw_) == Format::Slices
                                                       : IdentityOf(output.path) == IdentityOf(own));
  for (const fs::path &file : occupants) {
    const std::vector<size_t> owners = OwnersOf(file);
    for (const size_t input : owners)
      if (!in_place || input != owners.front() || inputs_[input] != own)
        Refuse(output.path, inputs_[input] == own ? owners.back() : input);
  }
  // A DICOM input is all of its folder, which may hold other series too.
  if (output.format == Format::Dicom)
    for (fs::path folder = PlaceOf(occupants.front()).parent_path(); folder.has_relative_path();
         folder = folder.parent_path())
      for (const size_t input : OwnersOf(folder))
        Refuse(output.path, input);
}

} // namespace voxfilt
