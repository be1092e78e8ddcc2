// Runs ITK filters on the type-erased image.
#ifndef VOXFILT_APPS_ITK_BRIDGE_H
#define VOXFILT_APPS_ITK_BRIDGE_H

#include "common/stopwatch.h"
#include "io/image.h"

#include "itkImage.h"
#include "itkProcessObject.h"

namespace voxfilt {

template <typename Pixel>
using Volume = itk::Image<Pixel, 3>;

// Shares the voxels of an image that has one volume. The spacing is 1, so that lengths are in voxels.
template <typename Pixel>
typename Volume<Pixel>::Pointer AsItkImage(const Image &image) {
  itk::Size<3> size{};
  for (unsigned axis = 0; axis < 3; ++axis)
    size[axis] = static_cast<itk::SizeValueType>(image.Header().Size(axis));
  const auto volume = Volume<Pixel>::New();
  volume->SetRegions(size);
  volume->GetPixelContainer()->SetImportPointer(static_cast<Pixel *>(image.Volume(0).data),
                                                image.Header().ValueCount());
  return volume;
}

// Returns milliseconds.
inline double TimeUpdate(itk::ProcessObject &filter) {
  try {
    Stopwatch stopwatch;
    filter.Update();
    return stopwatch.Lap();
  } catch (const itk::MemoryAllocationError &) {
    throw std::bad_alloc();
  } catch (const itk::ExceptionObject &error) {
    // The description starts with the filter's class and address.
    const std::string text = error.GetDescription();
    const size_t address_end = text.find("): ");
    throw std::runtime_error(address_end == std::string::npos ? text : text.substr(address_end + 3));
  }
}

} // namespace voxfilt

#endif
