// Several images in one buffer, and runs that take them at once.
#ifndef VOXFILT_TEST_BATCH_H
#define VOXFILT_TEST_BATCH_H

#include "harness.h"

using Images = std::vector<Image>;

// Where the batch's axis lies in memory. Gaps are in voxels.
struct Packing {
  int faster_axes = 3;
  int64_t gap_between = 0, gap_after = 0; // each item's turn, and the last one's
  int direction = 1;                      // 0: every item is the first
};

constexpr Packing kItemsSlowest = {3}, kItemsFastest = {0};

std::string DescribePacking(const Packing &packing);

// Holds one box of each image, with marked bytes round and between the voxels.
class Batch {
public:
  Batch(const Images &items, Packing packing, const vox_box &box);
  explicit Batch(const Images &items, Packing packing = {}) : Batch(items, packing, items[0].View().box) {}

  vox_view View() const;
  Image &Buffer() { return buffer_; }
  void CopyTo(Images &items) const;
  bool PaddingIsIntact() const;

private:
  // Gives each voxel's item, its index in the image, and its index in the buffer.
  void ForEach(const std::function<void(size_t, Index, Index)> &visit) const;

  vox_view view_;
  int64_t origin_ = 0;
  Image buffer_;
};

struct BatchCall {
  Packing input = {}, output = {};
  Index pieces = {1, 1, 1};
  bool inputs_are_whole = false; // else each run is given just the parts that it needs
  vox_type output_type = VOX_TYPE_DEFAULT;
};

// A result for each image of the first input. Each has the last run's report.
std::vector<Result> RunBatch(const Runner &runner, const Filter &filter, const std::vector<Images> &inputs,
                             const BatchCall &call = {});

// Each is other noise.
Images NoiseImages(size_t count, vox_type type, Index size);

#endif
