#ifndef itkVoxEnums_h
#define itkVoxEnums_h

#include "VoxfiltExport.h"
#include "voxfilt.h"

#include <cstdint>
#include <ostream>

namespace itk
{
/** \class VoxEnums
 * \brief The enumerations that the Vox filters share.
 * \ingroup Voxfilt
 */
class VoxEnums
{
public:
  /** \ingroup Voxfilt
   * Where a filter runs. */
  enum class Backend : std::uint8_t
  {
    Default = VOX_BACKEND_DEFAULT, ///< the context's, else VOXFILT_BACKEND, else Auto
    Auto = VOX_BACKEND_AUTO,
    CPU = VOX_BACKEND_CPU,
    CUDA = VOX_BACKEND_CUDA, ///< an exception where it cannot run, never a fallback
    Stock = 255              ///< the code of the ITK class that the filter derives from
  };

  /** \ingroup Voxfilt
   * What lies beyond the edge of the image a b c d. */
  enum class Boundary : std::uint8_t
  {
    Default = VOX_BOUNDARY_DEFAULT,   ///< the filter's own rule
    Nearest = VOX_BOUNDARY_NEAREST,   ///< a a | a b c d | d d
    Constant = VOX_BOUNDARY_CONSTANT, ///< v v | a b c d | v v
    Reflect = VOX_BOUNDARY_REFLECT,   ///< b a | a b c d | d c
    Mirror = VOX_BOUNDARY_MIRROR,     ///< c b | a b c d | c b
    Wrap = VOX_BOUNDARY_WRAP,         ///< c d | a b c d | a b
    Crop = VOX_BOUNDARY_CROP          ///< nothing: the window shrinks. Not for convolution
  };

  /** \ingroup Voxfilt
   * What a pixel gets that is outside the mask, or is a NaN that is left out. */
  enum class Outside : std::uint8_t
  {
    Default = VOX_OUTSIDE_DEFAULT, ///< its input; but in a deviation or a similarity 0, unless it is such a NaN
    Keep = VOX_OUTSIDE_KEEP,       ///< its input
    Fill = VOX_OUTSIDE_FILL,       ///< the filter's result, from the pixels near it that count
    Value = VOX_OUTSIDE_VALUE      ///< the outside value
  };

  /** \ingroup Voxfilt
   * Which pixels around each are filtered. */
  enum class Window : std::uint8_t
  {
    Box = VOX_WINDOW_BOX,   ///< 2 radius + 1 pixels along each axis
    Ball = VOX_WINDOW_BALL, ///< those of FlatStructuringElement::Ball
    Footprint = 255         ///< those of the filter's footprint, whatever the radius
  };

  /** \ingroup Voxfilt
   * Which of a window's values is picked. */
  enum class RankFilter : std::uint8_t
  {
    Median = VOX_RANK_MEDIAN,         ///< of an even count, the upper of the middle two
    Percentile = VOX_RANK_PERCENTILE, ///< of n sorted values, number min(floor(n P / 100), n - 1)
    Minimum = VOX_RANK_MIN,
    Maximum = VOX_RANK_MAX,
    Opening = VOX_RANK_OPEN,       ///< the minimum, and then the maximum with the window mirrored
    Closing = VOX_RANK_CLOSE,      ///< the maximum, and then the minimum with the window mirrored
    Despeckle = VOX_RANK_DESPECKLE ///< the median where the pixel differs from it by more than a threshold
  };

  /** \ingroup Voxfilt
   * The pixels that despeckling replaces. */
  enum class Specks : std::uint8_t
  {
    Both = VOX_SPECKS_BOTH,
    Bright = VOX_SPECKS_BRIGHT,
    Dark = VOX_SPECKS_DARK
  };

  /** \ingroup Voxfilt
   * Which approximation of a Gaussian is used. */
  enum class GaussianForm : std::uint8_t
  {
    Sampled = VOX_GAUSSIAN_SAMPLED,    ///< the bell curve's values, as in SciPy and MATLAB
    Discrete = VOX_GAUSSIAN_ITK,       ///< the taps of DiscreteGaussianImageFilter at its defaults; not for derivatives
    Recursive = VOX_GAUSSIAN_RECURSIVE ///< RecursiveGaussianImageFilter's, at a cost that does not grow with sigma
  };

  /** \ingroup Voxfilt
   * The output's size, along an axis where the input has N pixels and the kernel or template K. */
  enum class Shape : std::uint8_t
  {
    Same = VOX_SHAPE_SAME,  ///< N
    Full = VOX_SHAPE_FULL,  ///< N + K - 1: wherever the two overlap
    Valid = VOX_SHAPE_VALID ///< N - K + 1: wherever the kernel lies inside the input
  };

  /** \ingroup Voxfilt
   * How a convolution or a correlation is computed. */
  enum class Method : std::uint8_t
  {
    Auto = VOX_METHOD_AUTO,
    Direct = VOX_METHOD_DIRECT,
    FFT = VOX_METHOD_FFT,            ///< on the GPU it needs cuFFT
    Separable = VOX_METHOD_SEPARABLE ///< for convolution only, with a kernel of rank one
  };

  /** \ingroup Voxfilt
   * How a point's match is placed between pixels. */
  enum class TrackingMethod : std::uint8_t
  {
    Refined = VOX_TRACK_REFINED,     ///< Gauss-Newton on a block that deforms, which follows any motion
    Quadratic = VOX_TRACK_QUADRATIC, ///< the highest correlation, and a quadratic fit to its neighbours
    Cpcorr = VOX_TRACK_CPCORR        ///< the rules of MATLAB's cpcorr, with the block's radius as its half-size
  };

  /** \ingroup Voxfilt
   * Whether a point was found, or why not. */
  enum class PointStatus : std::uint8_t
  {
    Ok = VOX_POINT_OK,
    Outside = VOX_POINT_OUTSIDE,             ///< the block or its match leaves the image
    Flat = VOX_POINT_FLAT,                   ///< the block has no texture
    Weak = VOX_POINT_WEAK,                   ///< the score is under the minimum, or no better than chance
    EdgeOfSearch = VOX_POINT_EDGE_OF_SEARCH, ///< the best match is on the rim of the search range
    NotConverged = VOX_POINT_NOT_CONVERGED,  ///< the fit found no optimum
    NonFinite = VOX_POINT_NON_FINITE,        ///< the point, its guess or a pixel near it is NaN or infinite
    Ambiguous = VOX_POINT_AMBIGUOUS,         ///< several matches score alike, and nothing decides between them
    Inconsistent = VOX_POINT_INCONSISTENT,   ///< its neighbours, or a part of its block, contradict the match
    Masked = VOX_POINT_MASKED                ///< the point, or over half of its block, is outside the mask
  };

  /** \ingroup Voxfilt
   * A strain in terms of the deformation gradient F, with G = F - I. */
  enum class StrainForm : std::uint8_t
  {
    Biot = VOX_STRAIN_BIOT,                  ///< sqrt(F'F) - I: change of length over length, whatever the rotation
    Green = VOX_STRAIN_GREEN,                ///< (F'F - I) / 2
    Infinitesimal = VOX_STRAIN_INFINITESIMAL ///< (G + G') / 2, which takes a rotation for a small compression
  };
};

using VoxBackendEnum = VoxEnums::Backend;
using VoxBoundaryEnum = VoxEnums::Boundary;
using VoxOutsideEnum = VoxEnums::Outside;
using VoxWindowEnum = VoxEnums::Window;
using VoxRankFilterEnum = VoxEnums::RankFilter;
using VoxSpecksEnum = VoxEnums::Specks;
using VoxGaussianFormEnum = VoxEnums::GaussianForm;
using VoxShapeEnum = VoxEnums::Shape;
using VoxMethodEnum = VoxEnums::Method;
using VoxTrackingMethodEnum = VoxEnums::TrackingMethod;
using VoxPointStatusEnum = VoxEnums::PointStatus;
using VoxStrainFormEnum = VoxEnums::StrainForm;

/** These print the names that the command line uses, such as "cuda" and "nearest". */
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Backend value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Boundary value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Outside value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Window value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::RankFilter value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Specks value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::GaussianForm value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Shape value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Method value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::TrackingMethod value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::PointStatus value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::StrainForm value);
} // namespace itk

#endif
