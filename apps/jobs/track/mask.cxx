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

// A voxel is inside if it is opaque and any of its colours is above 0. Returns whether one is.
template <typename Value>
bool FindInside(const Image &mask, Format format, uint8_t *inside) {
  const ImageHeader &header = mask.Header();
  const auto *const values = reinterpret_cast<const Value *>(mask.Data());
  const auto channels = static_cast<size_t>(header.channels);
  const size_t count = header.ValueCount() / channels;
  // JPEG leaves ripples around every edge.
  const double black =
      format == Format::Jpeg ? *std::max_element(values, values + count * channels) / 2.0 : 0;
  // A TIFF of bits may store white as 0.
  const bool inverted = header.one_bit && header.inverted;
  const auto opaque = [&](size_t voxel) { return !header.alpha || values[(voxel + 1) * channels - 1] > 0; };
  bool any = false, any_clear = false;
  for (size_t voxel = 0; voxel < count; ++voxel) {
    const Value *const colours = values + voxel * channels;
    inside[voxel] = opaque(voxel) && inverted != std::any_of(colours, colours + header.FilteredChannels(),
                                                             [black](Value value) { return value > black; });
    any = any || inside[voxel] != 0;
    any_clear = any_clear || !opaque(voxel);
  }
  // A shape that is painted in black on a clear ground.
  if (!any && any_clear)
    for (size_t voxel = 0; voxel < count; ++voxel)
      inside[voxel] = opaque(voxel);
  return std::find(inside, inside + count, 1) != inside + count;
}

} // namespace

TrackMask::TrackMask(const Arguments &arguments, const ImageHeader &reference, const Log &log) {
  if (!arguments.Has("mask"))
    return;
  const std::filesystem::path path = arguments.Path("mask");
  ReadOptions options;
  options.keeps_indices = true;
  const ImageReader reader = Explained("--mask", [&] { return ImageReader::ImageOrText(path, options); });
  const std::string context = "cannot use the mask " + Quoted(path);
  Explained(context, [&] { CheckMaskFits(reader.Header(), reference); });
  log.WarnOfEach(reader.Warnings());
  const Image stored = reader.Read();
  const Image &inside = inside_.emplace(
      ImageHeader::Plain(VOX_UINT8, {reference.Size(0), reference.Size(1), reference.Size(2)}));
  view_ = inside.Volume(0);
  VisitType(stored.Header().type, [&](auto zero) {
    if (!FindInside<decltype(zero)>(stored, reader.FileFormat(), reinterpret_cast<uint8_t *>(inside.Data())))
      throw std::runtime_error(context + ": it is empty: no voxel is above 0. Paint the specimen white");
  });
}

} // namespace voxfilt
