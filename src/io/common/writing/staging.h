#ifndef VOXFILT_IO_STAGING_H
#define VOXFILT_IO_STAGING_H

#include <filesystem>
#include <vector>

namespace voxfilt {

// Files that are written in hidden folders beside their destinations, then put in place together. Without
// Commit, nothing changes.
class Staging {
public:
  Staging() = default;
  Staging(const Staging &) = delete;
  Staging &operator=(const Staging &) = delete;
  ~Staging();

  // Returns an empty folder on the same file system as `destination`, and makes any that are missing on the
  // way.
  std::filesystem::path NewFolderBeside(const std::filesystem::path &destination);
  // `staged` lies in one of those folders. Without `replaces`, Commit fails if the name is taken by then.
  void Add(const std::filesystem::path &staged, const std::filesystem::path &destination, bool replaces);
  // A file that goes when the others come. It lies beside the last of those folders.
  void Retire(const std::filesystem::path &file);
  // Returns an empty folder, whose files will be the only ones in `destination` once others are retired.
  std::filesystem::path AddFolder(const std::filesystem::path &destination);
  void Commit();

private:
  struct Move {
    std::filesystem::path from, to;
    bool replaces = false;
  };
  std::vector<Move> PlanMoves() const;

  std::vector<std::filesystem::path> hidden_folders_, made_folders_;
  std::vector<Move> retirements_, moves_, folder_moves_;
};

// Throws the cause, unless a file could be made at `destination`.
void CheckFolderTakes(const std::filesystem::path &destination, bool make_folders = false);
// A link counts, even one that leads nowhere.
bool NameIsTaken(const std::filesystem::path &file);
// Throws UsageError.
[[noreturn]] void RefuseToReplace(const std::filesystem::path &file);
// In the order of their names. None if there is no such folder.
std::vector<std::filesystem::path> EntriesOf(const std::filesystem::path &folder);

} // namespace voxfilt

#endif
