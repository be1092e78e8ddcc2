#ifndef itkVoxGrid_h
#define itkVoxGrid_h

#include "VoxfiltExport.h"
#include "itkImageBase.h"
#include "itkProcessObject.h"

#include <string>
#include <vector>

namespace itk
{
/** \class VoxGrid
 * \brief Where an image's pixels lie in physical space, whatever its dimension. For the Vox filters' own use.
 * \ingroup Voxfilt
 */
class Voxfilt_EXPORT VoxGrid
{
public:
  /** The pixel at `first` is the one that must lie on the other grid's. */
  template <unsigned int VDimension>
  VoxGrid(const ImageBase<VDimension> & image, const Index<VDimension> & first)
    : m_Spacing(image.GetSpacing().Begin(), image.GetSpacing().End())
    , m_Direction(image.GetDirection().GetVnlMatrix().begin(), image.GetDirection().GetVnlMatrix().end())
  {
    typename ImageBase<VDimension>::PointType place;
    image.TransformIndexToPhysicalPoint(first, place);
    m_FirstPixel.assign(place.Begin(), place.End());
  }

  /** The grid of the image's first slice or volume, which has so many axes. */
  VoxGrid
  Section(size_t axes) const;

  /** As "the spacing is [1, 1] in the image and [2, 2] in the mask"; empty if the grids agree. The tolerances are
   * ImageToImageFilter's. */
  std::string
  DescribeDifference(const std::string & name,
                     const VoxGrid &     other,
                     const std::string & otherName,
                     double              coordinateTolerance,
                     double              directionTolerance) const;

  /** Throws unless a mask's grid agrees with this one, its image's. */
  void
  VerifyMask(const ProcessObject & filter,
             const std::string &   name,
             const VoxGrid &       mask,
             double                coordinateTolerance,
             double                directionTolerance) const;

private:
  std::vector<double> m_Spacing;
  std::vector<double> m_Direction;
  std::vector<double> m_FirstPixel;
};
} // namespace itk

#endif
