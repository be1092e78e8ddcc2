#include "staging.h"

#include "errors.h"

#include <random>

namespace voxfilt {

namespace fs = std::filesystem;

Staging::~Staging() {
  std::error_code ignored;
  for (const fs::path &folder : folders_)
    fs::remove_all(folder, ignored);
}

fs::path Staging::NewFolderBeside(const fs::path &destination) {
  std::random_device random;
  while (true) {
    fs::path folder = destination.parent_path() / Text(".voxfilt-", random());
    if (fs::create_directory(folder))
      return folders_.emplace_back(std::move(folder));
  }
}

void Staging::Add(const fs::path &staged, const fs::path &destination) {
  moves_.push_back({staged, destination});
}

// Old files are set aside, so that they can be put back if a later move fails. The last needs no such care.
void Staging::Commit() {
  std::vector<Move> done;
  const auto move = [&](const fs::path &from, const fs::path &to) {
    fs::rename(from, to);
    done.push_back({from, to});
  };
  try {
    for (const Move &next : moves_)
      Explained("cannot write " + Quoted(next.to), [&] {
        if (fs::is_regular_file(next.to)) {
          std::error_code ignored;
          fs::permissions(next.from, fs::status(next.to).permissions(), ignored);
          if (&next != &moves_.back())
            move(next.to, next.from.parent_path() / Text("old-", done.size()));
        }
        move(next.from, next.to);
      });
  } catch (...) {
    std::error_code ignored;
    for (auto undo = done.rbegin(); undo != done.rend(); ++undo)
      fs::rename(undo->to, undo->from, ignored);
    throw;
  }
}

void CheckFolderTakes(const fs::path &destination) {
  const fs::path folder = destination.has_parent_path() ? destination.parent_path() : ".";
  if (!fs::is_directory(folder))
    throw std::runtime_error("the folder " + Quoted(folder) + " does not exist; create it first");
  // Only trying tells whether a folder can be written.
  Staging().NewFolderBeside(destination);
}

} // namespace voxfilt
