// What a call does to each image: one filter, or a chain of them.
#ifndef VOXFILT_APPS_RECIPE_H
#define VOXFILT_APPS_RECIPE_H

#include "operations.h"
#include "plan_cache.h"

#include <list>

namespace voxfilt {

class Recipe {
public:
  Recipe() = default;
  Recipe(const Operation &operation, const Typed &typed, const Log &log) { Add(operation, typed, log); }

  // Reads the step's kernel or template.
  void Add(const Operation &operation, const Typed &typed, const Log &log);

  std::string Name() const;
  const std::vector<Result> &Results() const { return steps_.back().operation.results; }
  // Never Units::OfKernel.
  Units UnitsOf(const Result &result) const;
  Change ChangeOf(const Result &result) const;
  // VOX_TYPE_DEFAULT unless one was chosen.
  vox_type OutputType() const;
  // For each result. They name no file.
  std::vector<std::string> Descriptions() const;
  bool UsesMillimetres() const;
  bool KeepsSize() const;
  // 0 unless the result's highest peaks are asked for.
  int64_t PeakCount() const;

  // Throws if a length in millimetres means nothing in this image.
  void CheckLengthsFit(const ImageHeader &image) const;
  Plans MakePlans(vox_context *context, const ImageHeader &image, vox_type output_type) const;

  // These are those of Operands, for every step.
  std::vector<std::filesystem::path> OperandPaths() const;
  void CheckMasksFit(const ImageHeader &input, const Plans &plans) const;
  std::vector<std::string> CompareGrids(const ImageReader &input) const;

private:
  struct Step {
    const Operation &operation;
    Arguments arguments;
    Operands operands;
  };
  Plan MakePlan(vox_context *context, ImageHeader image, int64_t channel, vox_type output_type,
                std::vector<std::array<int64_t, 3>> &step_starts) const;
  // Whether no result can lie outside the range of the input's type.
  bool StaysInRange() const;

  std::list<Step> steps_;
};

} // namespace voxfilt

#endif
