#ifndef VOXFILT_APPS_TRACK_FIELD_H
#define VOXFILT_APPS_TRACK_FIELD_H

#include "job.h"
#include "jobs/input_guard.h"
#include "measured.h"

namespace voxfilt {

// What --field or --strain-field writes: the last frame's image, or each frame's if the name holds {}.
class FieldFiles {
public:
  // Refuses names, places and formats that cannot take the images. The parameters must outlive them.
  static std::vector<FieldFiles> AskedFor(const TrackRequest &request, const ImageHeader &reference,
                                          size_t strain_axes, const vox_track_params &tracking,
                                          const WriteOptions &writing, InputGuard &guard);

  bool HoldStrain() const { return !header_.displacements; }
  bool ForEachFrame() const { return name_.find("{}") != std::string::npos; }
  // A frame with no good point gets no file.
  void Write(vox_context *context, int64_t frame, const std::vector<vox_point> &points,
             const Measured &measured, const Workers &workers);
  // Warns of the points that were filled in, and throws if a frame got no file.
  void Finish(const Log &log) const;

private:
  FieldFiles(std::string name, ImageHeader header, const vox_field_params &params,
             const vox_track_params &tracking, WriteOptions writing, InputGuard &guard);

  std::filesystem::path PathOf(int64_t frame) const;
  void CheckMayWrite(int64_t frame) const;
  void Fill(vox_context *context, const Image &field, const std::vector<vox_point> &points,
            const Measured &measured) const;
  void FillStrain(vox_context *context, const vox_view *const *components,
                  const std::vector<vox_point> &points, const std::vector<vox_strain> &strains) const;

  std::string name_;
  ImageHeader header_;
  vox_field_params params_;
  const vox_track_params &tracking_;
  WriteOptions writing_;
  InputGuard &guard_;
  size_t failed_points_ = 0;
  int64_t frames_without_ = 0, first_without_ = 0;
};

} // namespace voxfilt

#endif
