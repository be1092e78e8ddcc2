#include "staging.h"

#include "errors.h"

#include <random>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

void CheckHoldsOnly(const fs::path &folder, const fs::path &own) {
  if (fs::exists(folder))
    for (const fs::path &entry : fs::directory_iterator(folder))
      if (entry.filename() != own.filename())
        throw std::runtime_error("the folder already holds " + Quoted(entry.filename()) +
                                 ", and a DICOM series is never mixed with other files; name a new or empty "
                                 "folder");
}

} // namespace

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
  moves_.push_back({staged, destination, true});
}

void Staging::AddNew(const fs::path &staged, const fs::path &destination) {
  moves_.push_back({staged, destination});
}

// A folder that exists is filled from within: it may be a mount point, a link or somebody's working folder.
fs::path Staging::AddFolder(const fs::path &destination) {
  fs::path staged = NewFolderBeside(fs::exists(destination) ? destination / "" : destination);
  folder_moves_.push_back({staged, destination});
  return staged;
}

// Of two jobs that fill one folder, the later always meets the other's hidden folder or its files.
std::vector<Staging::Move> Staging::PlanMoves() const {
  std::vector<Move> moves;
  for (const Move &folder : folder_moves_)
    Explained("cannot write " + Quoted(folder.to / ""), [&] {
      CheckHoldsOnly(folder.to, folder.from);
      if (folder.from.parent_path() != folder.to)
        return moves.push_back(folder);
      for (const fs::path &file : fs::directory_iterator(folder.from))
        moves.push_back({file, folder.to / file.filename()});
    });
  moves.insert(moves.end(), moves_.begin(), moves_.end());
  return moves;
}

// Old files are set aside, so that they can be put back if a later move fails. The last needs no such care.
void Staging::Commit() {
  const std::vector<Move> moves = PlanMoves();
  std::vector<Move> done;
  const auto move = [&](const fs::path &from, const fs::path &to) {
    fs::rename(from, to);
    done.push_back({from, to});
  };
  try {
    for (const Move &next : moves)
      Explained("cannot write " + Quoted(next.to), [&] {
        if (!next.replaces) {
          CheckNameIsFree(next.to);
        } else if (fs::is_regular_file(next.to)) {
          std::error_code ignored;
          fs::permissions(next.from, fs::status(next.to).permissions(), ignored);
          if (&next != &moves.back())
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

void CheckFolderIsFree(const fs::path &folder) {
  if (fs::is_directory(folder)) {
    CheckHoldsOnly(folder, {});
    CheckFolderTakes(folder / "");
  } else {
    CheckNameIsFree(folder);
    CheckFolderTakes(folder);
  }
}

void CheckNameIsFree(const fs::path &file) {
  if (fs::exists(fs::symlink_status(file)))
    throw std::runtime_error(Quoted(file) +
                             " exists, and DICOM output replaces nothing; choose another name");
}

} // namespace voxfilt
