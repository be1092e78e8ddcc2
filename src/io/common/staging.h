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

  // Returns an empty folder on the same file system as `destination`.
  std::filesystem::path NewFolderBeside(const std::filesystem::path &destination);
  // `staged` lies in one of those folders.
  void Add(const std::filesystem::path &staged, const std::filesystem::path &destination);
  // As Add, for a file that replaces none.
  void AddNew(const std::filesystem::path &staged, const std::filesystem::path &destination);
  // Returns an empty folder, whose files will be the only ones in `destination`.
  std::filesystem::path AddFolder(const std::filesystem::path &destination);
  void Commit();

private:
  struct Move {
    std::filesystem::path from, to;
    bool replaces = false;
  };
  std::vector<Move> PlanMoves() const;

  std::vector<std::filesystem::path> folders_;
  std::vector<Move> moves_, folder_moves_;
};

// Throws the cause, unless a file could be made at `destination`.
void CheckFolderTakes(const std::filesystem::path &destination);
// Throws the cause, unless `folder` could be made, or is empty and could be filled.
void CheckFolderIsFree(const std::filesystem::path &folder);
// Throws if anything has that name.
void CheckNameIsFree(const std::filesystem::path &file);

} // namespace voxfilt

#endif
