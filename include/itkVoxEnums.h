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
    Crop = VOX_BOUNDARY_CROP          ///< nothing: the window shrinks. For statistics and correlation only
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
};

using VoxBackendEnum = VoxEnums::Backend;
using VoxBoundaryEnum = VoxEnums::Boundary;
using VoxShapeEnum = VoxEnums::Shape;
using VoxMethodEnum = VoxEnums::Method;

/** These print the names that the command line uses, such as "cuda" and "nearest". */
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Backend value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Boundary value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Shape value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Method value);
} // namespace itk

#endif
