#ifndef VOXFILT_APPS_TRACK_FRAME_ORDER_H
#define VOXFILT_APPS_TRACK_FRAME_ORDER_H

#include <filesystem>
#include <string>
#include <vector>

namespace voxfilt {

// Puts names that differ in one number by that number, if a shell has sorted them as text: all of them, or
// else all after the first. Returns whether that changed their order.
bool UndoShellOrder(std::vector<std::filesystem::path> &files);
// A warning if the names after the first look sorted as text, with frame10 before frame2; else "".
std::string CheckFrameOrder(const std::vector<std::filesystem::path> &files);

} // namespace voxfilt

#endif
