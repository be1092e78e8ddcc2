#ifndef itkVoxTracker_h
#define itkVoxTracker_h

#include "VoxfiltExport.h"
#include "itkProcessObject.h"
#include "itkVoxEnums.h"
#include "itkVoxGrid.h"
#include "itkVoxImageBuffer.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace itk
{
/** \class VoxTracker
 * \brief The core's tracking in ITK's terms: physical space, events and exceptions. For the Vox filters' own use.
 *
 * Its vectors and matrices have three axes, whatever the images have.
 *
 * \ingroup Voxfilt
 */
class Voxfilt_EXPORT VoxTracker
{
public:
  using VectorType = Vector<double, 3>;
  using MatrixType = Matrix<double, 3, 3>;

  /** A buffer, and where it lies in physical space. */
  struct PlacedImage : VoxImageBuffer
  {
    template <typename TImage>
    explicit PlacedImage(const TImage & image)
      : VoxImageBuffer(image)
      , Grid(image, image.GetLargestPossibleRegion().GetIndex())
    {
      typename TImage::PointType first;
      image.TransformIndexToPhysicalPoint(image.GetLargestPossibleRegion().GetIndex(), first);
      FirstPixel = Pad(first);
      Direction.SetIdentity();
      for (unsigned int row = 0; row < TImage::ImageDimension; ++row)
      {
        std::copy_n(image.GetDirection()[row], TImage::ImageDimension, Direction[row]);
      }
    }

    VoxGrid    Grid;
    VectorType FirstPixel;
    MatrixType Direction;
  };

  /** The points of one run and their motions, in pixels counted from the fixed image's first. */
  struct Tracks
  {
    std::vector<vox_point>  Points;
    std::vector<vox_motion> Motions;
    vox_report              Report;
    /** Empty unless they were asked for. The strains lie along the axes of physical space. */
    std::vector<vox_motion_details> Details;
    std::vector<MatrixType>         Strains;

    SizeValueType
    CountFailed() const;

    /** How many were found, and a line for each kind of failure with its likely cause, commonest first. */
    std::string
    Summarize() const;
  };

  /** The filter gives the thread limit, receives progress and is named in exceptions. */
  VoxTracker(ProcessObject &                    filter,
             vox_context *                      context,
             PlacedImage                        fixed,
             const std::optional<PlacedImage> & mask,
             const vox_track_params &           parameters);

  template <typename TArray>
  static VectorType
  Pad(const TArray & values)
  {
    VectorType padded(0.0);
    std::copy(values.Begin(), values.End(), padded.Begin());
    return padded;
  }

  /** What the core takes for settings that are not given, in 2D. */
  static vox_track_params
  GetDefaults(VoxTrackingMethodEnum method);

  /** Throws unless the images and any mask can be tracked, and lie on one grid. The tolerances are
   * ImageToImageFilter's. */
  static void
  VerifyImages(const ProcessObject &              filter,
               const PlacedImage &                fixed,
               const PlacedImage &                moving,
               double                             coordinateTolerance,
               double                             directionTolerance,
               const std::optional<PlacedImage> & mask = std::nullopt);

  vox_point
  ToPixels(const VectorType & position, const VectorType & guess) const;

  VectorType
  ToPhysical(const vox_motion & motion) const;

  MatrixType
  ToPhysicalGradient(const vox_motion_details & details) const;

  /** The errors along the image's axes count as independent. */
  VectorType
  ToPhysicalError(const vox_motion_details & details) const;

  /** With no step, the points are a block's radius apart. */
  std::vector<vox_point>
  MakeGrid(const std::optional<vox_lengths> & givenStep) const;

  Tracks
  Track(const VoxImageBuffer & moving, std::vector<vox_point> points, VoxBackendEnum backend, bool withDetails) const;

  /** Along the axes of physical space. */
  std::vector<MatrixType>
  ComputeStrains(const Tracks & tracks, vox_strain_params parameters) const;

  /** Fills the field's requested region with physical displacements. */
  void
  FillField(const Tracks & tracks, bool keepGaps, const VoxImageBuffer & field) const;

  /** Fills the requested region of an image of symmetric tensors from the tracks' strains. */
  void
  FillStrainImage(const Tracks & tracks, const VoxImageBuffer & image) const;

private:
  const vox_view *
  GetMask() const
  {
    return m_Mask ? &*m_Mask : nullptr;
  }

  vox_track_params
  GetParameters() const;

  ProcessObject &         m_Filter;
  vox_context *           m_Context;
  PlacedImage             m_Fixed;
  std::optional<vox_view> m_Mask;
  vox_track_params        m_Parameters;
  MatrixType              m_PixelsToPhysical;
  MatrixType              m_PhysicalToPixels;
};
} // namespace itk

#endif
