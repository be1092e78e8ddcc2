#ifndef itkVoxImageBuffer_h
#define itkVoxImageBuffer_h

#include "itkImage.h"
#include "itkImageIORegion.h"
#include "itkVectorImage.h"
#include "voxfilt.h"

#include <complex>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <vector>

namespace itk
{
/** \class VoxImageBuffer
 * \brief An image's memory and regions without its template arguments. For the Vox filters' own use.
 * \ingroup Voxfilt
 */
class VoxImageBuffer
{
public:
  template <typename TImage>
  explicit VoxImageBuffer(const TImage & image)
    : Components(image.GetNumberOfComponentsPerPixel())
    , Spacing(image.GetSpacing().Begin(), image.GetSpacing().End())
    , Largest(ToIORegion(image.GetLargestPossibleRegion()))
    , Buffered(ToIORegion(image.GetBufferedRegion()))
    , Requested(ToIORegion(image.GetRequestedRegion()))
  {
    using Stored = typename TImage::InternalPixelType;
    using Value = typename NumericTraits<Stored>::ValueType;
    constexpr unsigned int Dimension = TImage::ImageDimension;
    constexpr bool         IsPlainPixel =
      std::is_same_v<Stored, Value> || SizeOfArray(static_cast<Stored *>(nullptr)) == sizeof(Stored);

    if constexpr (!std::is_base_of_v<Image<Stored, Dimension>, TImage> &&
                  !std::is_base_of_v<VectorImage<Stored, Dimension>, TImage>)
    {
      Unsupported = std::string("an image of class ") + image.GetNameOfClass();
    }
    else if constexpr (!IsPlainPixel || TypeOf<Value>() == VOX_TYPE_DEFAULT)
    {
      Unsupported = std::string("pixels of type ") + NameOf<std::conditional_t<IsPlainPixel, Value, Stored>, Value>();
    }
    else
    {
      Data = const_cast<Stored *>(image.GetBufferPointer());
      Type = TypeOf<Value>();
    }
  }

  /** Of pixels that no image holds. */
  template <unsigned int VDimension>
  VoxImageBuffer(double * pixels, const Size<VDimension> & size)
    : Data(pixels)
    , Type(VOX_FLOAT64)
    , Components(1)
    , Spacing(VDimension, 1.0)
    , Largest(ToIORegion(ImageRegion<VDimension>(size)))
    , Buffered(Largest)
    , Requested(Largest)
  {}

  /** Sets the requested region of an image of that dimension. */
  template <unsigned int VDimension>
  static void
  Request(const DataObject & image, const ImageIORegion & needed)
  {
    ImageRegion<VDimension> region;
    ImageIORegionAdaptor<VDimension>::Convert(needed, region, Index<VDimension>{});
    dynamic_cast<ImageBase<VDimension> &>(const_cast<DataObject &>(image)).SetRequestedRegion(region);
  }

  /** What the core cannot take about this image; empty if it can. */
  std::string Unsupported;

  void *              Data{};
  vox_type            Type{ VOX_TYPE_DEFAULT };
  unsigned int        Components;
  std::vector<double> Spacing;
  ImageIORegion       Largest;
  ImageIORegion       Buffered;
  ImageIORegion       Requested;

private:
  template <unsigned int VDimension>
  static ImageIORegion
  ToIORegion(const ImageRegion<VDimension> & region)
  {
    ImageIORegion result(VDimension);
    ImageIORegionAdaptor<VDimension>::Convert(region, result, Index<VDimension>{});
    return result;
  }

  /** Colour, vector and tensor pixels all derive from FixedArray. */
  template <typename TValue, unsigned int VLength>
  static constexpr size_t
  SizeOfArray(const FixedArray<TValue, VLength> *)
  {
    return VLength * sizeof(TValue);
  }

  static constexpr size_t
  SizeOfArray(const void *)
  {
    return 0;
  }

  template <typename TValue>
  static constexpr vox_type
  TypeOf()
  {
    if constexpr (std::is_integral_v<TValue> && !std::is_same_v<TValue, bool> && sizeof(TValue) <= 4)
    {
      constexpr vox_type Types[2][3] = { { VOX_UINT8, VOX_UINT16, VOX_UINT32 }, { VOX_INT8, VOX_INT16, VOX_INT32 } };
      return Types[std::is_signed_v<TValue>][sizeof(TValue) / 2];
    }
    if constexpr (std::is_same_v<TValue, float>)
    {
      return VOX_FLOAT32;
    }
    return std::is_same_v<TValue, double> ? VOX_FLOAT64 : VOX_TYPE_DEFAULT;
  }

  template <typename TPixel, typename TValue>
  static const char *
  NameOf()
  {
    if constexpr (std::is_same_v<TPixel, bool>)
    {
      return "bool";
    }
    if constexpr (std::is_integral_v<TPixel>)
    {
      return std::is_signed_v<TPixel> ? "int64" : "uint64";
    }
    if constexpr (std::is_same_v<TPixel, long double>)
    {
      return "long double";
    }
    return std::is_same_v<TPixel, std::complex<TValue>> ? "complex" : typeid(TPixel).name();
  }
};
} // namespace itk

#endif
