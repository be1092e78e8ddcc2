// The images that a filter takes beside its input: a kernel, a template or a mask.
#ifndef VOXFILT_APPS_OPERANDS_H
#define VOXFILT_APPS_OPERANDS_H

#include "common/log.h"
#include "io/reader.h"
#include "jobs/arguments.h"

namespace voxfilt {

// Whether its format says where the voxels lie in space.
bool HoldsGeometry(const ImageReader &reader);

struct Operand {
  Parameter parameter;
  std::filesystem::path path;
  ImageReader reader;
  Image image;

  // "the kernel 'k.txt'"
  std::string Title() const;
};

// Each is read once, and serves every input.
class Operands {
public:
  Operands(const std::vector<Parameter> &parameters, const Arguments &arguments, const Log &log);

  // 1 if the same voxels serve every channel of the input, else its count of channels. Throws UsageError if
  // an operand has other channels, or more axes.
  int64_t ChannelsFor(const ImageHeader &input) const;
  // Null if it was not given. Valid as long as this object.
  const vox_view *View(const std::string &name, int64_t channel) const;

  std::vector<std::filesystem::path> Paths() const;
  // Throws if a mask does not lie where its image does.
  void CheckMasksFit(const ImageHeader &input) const;
  // A warning for each operand whose voxels plainly have another size or direction than the input's.
  std::vector<std::string> CompareGrids(const ImageReader &input) const;

private:
  std::vector<Operand> operands_;
  // By name, then by channel.
  std::map<std::string, std::vector<vox_view>> views_;
};

} // namespace voxfilt

#endif
