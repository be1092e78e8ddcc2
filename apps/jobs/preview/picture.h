// The picture that a filter's --preview writes.
#ifndef VOXFILT_APPS_PREVIEW_PICTURE_H
#define VOXFILT_APPS_PREVIEW_PICTURE_H

#include "jobs/filter/step.h"

namespace voxfilt {

struct ShownResult {
  std::string name;
  vox_quantity quantity;
  const Image &image;
};

// The input, and each result after it. `origin` is the index in the input of the results' first voxel. The
// planes pass through the mask, if there is one on the input's grid.
Image DrawPreview(const ImageReader &reader, const Image &input, const std::vector<ShownResult> &results,
                  const int64_t (&origin)[3], const std::optional<vox_view> &mask);

} // namespace voxfilt

#endif
