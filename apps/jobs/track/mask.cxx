#include "mask.h"

#include "io/reader.h"
#include "jobs/geometry.h"

namespace voxfilt {
namespace {

void CheckMaskFits(const ImageHeader &mask, const ImageHeader &reference) {
  if (SizeInSpace(mask) != SizeInSpace(reference))
    throw std::runtime_error(
        Text("it is ", SizeInSpace(mask), ", but the reference is ", SizeInSpace(reference)));
  if (mask.TimePoints() > 1)
    throw std::runtime_error(Text("it has ", mask.TimePoints(), " time points; give the reference's alone"));
  if (const std::string what = GeometryThatDiffers(mask, reference);
      !what.empty() && mask.states_place && reference.states_place)
    throw std::runtime_error("its " + what +
                             " differs from the reference's, so it would mask the wrong voxels; resample it "
                             "onto that grid");
}

// A voxel is inside if any of its channels is above 0. Returns whether one is.
template <typename Value>
bool FindInside(const Image &mask, uint8_t *inside) {
  const auto *values = reinterpret_cast<const Value *>(mask.Data());
  const auto channels = static_cast<size_t>(mask.Header().channels);
  const size_t count = mask.Header().ValueCount() / channels;
  for (size_t voxel = 0; voxel < count; ++voxel, values += channels)
    inside[voxel] = std::any_of(values, values + channels, [](Value value) { return value > 0; });
  return std::find(inside, inside + count, 1) != inside + count;
}

} // namespace

TrackMask::TrackMask(const Arguments &arguments, const ImageHeader &reference, const Log &log) {
  if (!arguments.Has("mask"))
    return;
  const std::filesystem::path path = arguments.Path("mask");
  ReadOptions options;
  options.keeps_indices = options.marks_region = true;
  const ImageReader reader = Explained("--mask", [&] { return ImageReader::ImageOrText(path, options); });
  const std::string context = "cannot use the mask " + Quoted(path);
  Explained(context, [&] { CheckMaskFits(reader.Header(), reference); });
  log.WarnOfEach(reader.Warnings());
  const Image stored = reader.Read();
  const Image &inside = inside_.emplace(
      ImageHeader::Plain(VOX_UINT8, {reference.Size(0), reference.Size(1), reference.Size(2)}));
  view_ = inside.Volume(0);
  VisitType(stored.Header().type, [&](auto zero) {
    if (!FindInside<decltype(zero)>(stored, reinterpret_cast<uint8_t *>(inside.Data())))
      throw std::runtime_error(context + ": it is empty: no voxel is above 0. Paint the specimen white");
  });
}

} // namespace voxfilt
