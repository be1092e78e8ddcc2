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
    Nearest = VOX_BOUNDARY_NEAREST,   ///< a a | a b c d | d d
    Constant = VOX_BOUNDARY_CONSTANT, ///< v v | a b c d | v v
    Reflect = VOX_BOUNDARY_REFLECT,   ///< b a | a b c d | d c
    Mirror = VOX_BOUNDARY_MIRROR,     ///< c b | a b c d | c b
    Wrap = VOX_BOUNDARY_WRAP,         ///< c d | a b c d | a b
    Crop = VOX_BOUNDARY_CROP          ///< nothing: the window shrinks. For statistics only
  };
};

using VoxBackendEnum = VoxEnums::Backend;
using VoxBoundaryEnum = VoxEnums::Boundary;

/** These print the names that the command line uses, such as "cuda" and "nearest". */
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Backend value);
extern Voxfilt_EXPORT std::ostream &
                      operator<<(std::ostream & out, VoxEnums::Boundary value);
} // namespace itk

#endif
