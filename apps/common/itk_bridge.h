// Runs ITK filters on the type-erased image.
#ifndef VOXFILT_APPS_ITK_BRIDGE_H
#define VOXFILT_APPS_ITK_BRIDGE_H

#include "io/common/image.h"
#include "stopwatch.h"

#include "itkImage.h"
#include "itkProcessObject.h"

namespace voxfilt {

template <typename Pixel>
using Volume = itk::Image<Pixel, 3>;

template <unsigned Dimension, typename Numbers>
itk::Size<Dimension> AsItkSize(const Numbers &numbers) {
  itk::Size<Dimension> size{};
  for (unsigned axis = 0; axis < Dimension; ++axis)
    size[axis] = static_cast<itk::SizeValueType>(numbers[axis]);
  return size;
}

// Shares the voxels of an image that has one volume. The spacing is 1, so that lengths are in voxels.
template <typename Pixel, unsigned Dimension = 3>
typename itk::Image<Pixel, Dimension>::Pointer AsItkImage(const Image &image) {
  const auto volume = itk::Image<Pixel, Dimension>::New();
  volume->SetRegions(AsItkSize<Dimension>(image.Volume(0).extent));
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
