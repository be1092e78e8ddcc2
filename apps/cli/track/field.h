#ifndef VOXFILT_APPS_TRACK_FIELD_H
#define VOXFILT_APPS_TRACK_FIELD_H

#include "cli/arguments.h"
#include "cli/input_guard.h"
#include "common/log.h"

namespace voxfilt {

// What --field writes: the last frame's displacement field, or each frame's if the name holds {}.
class FieldFiles {
public:
  // Refuses names, places and formats that cannot take the fields.
  FieldFiles(const Arguments &arguments, const ImageHeader &reference, int64_t frame_count,
             WriteOptions writing, InputGuard &guard);

  bool ForEachFrame() const { return name_.find("{}") != std::string::npos; }
  // A frame with no good point gets no file.
  void Write(vox_context *context, int64_t frame, const std::vector<vox_point> &points,
             const std::vector<vox_motion> &motions, const Effort &effort);
  // Warns of the points that were filled in, and throws if a frame got no file.
  void Finish(const Log &log) const;

private:
  std::filesystem::path PathOf(int64_t frame) const;
  void CheckMayWrite(int64_t frame) const;

  std::string name_;
  WriteOptions writing_;
  InputGuard &guard_;
  ImageHeader header_;
  vox_field_params params_ = VOX_INIT(vox_field_params);
  size_t failed_points_ = 0;
  int64_t frames_without_ = 0, first_without_ = 0;
};

} // namespace voxfilt

#endif
