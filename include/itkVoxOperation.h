#ifndef itkVoxOperation_h
#define itkVoxOperation_h

#include "itkSize.h"
#include "voxfilt.h"

#include <functional>
#include <string>

namespace itk
{
/** \class VoxOperation
 * \brief What a filter asks of the core: a plan function with its parameters. For the Vox filters' own use.
 * \ingroup Voxfilt
 */
class VoxOperation
{
public:
  template <typename TParameters>
  using PlanFunction = vox_status (*)(vox_context *, const vox_view *, vox_type, const TParameters *, vox_plan **);

  /** The operation of a BoxImageFilter that takes a mean or a standard deviation. */
  template <unsigned int VDimension>
  static VoxOperation
  OverBox(PlanFunction<vox_stats_params> function, const Size<VDimension> & radius, vox_boundary boundary)
  {
    VoxOperation operation;
    auto         parameters = VOX_INIT(vox_stats_params);
    parameters.radius = operation.TakeLengths(radius, false);
    parameters.boundary = boundary;
    operation.Bind(function, parameters);
    return operation;
  }

  template <typename TParameters>
  void
  Bind(PlanFunction<TParameters> function, const TParameters & parameters)
  {
    CreatePlan = [=](vox_context * context, const vox_view * image, vox_type outputType, vox_plan ** plan) {
      return function(context, image, outputType, &parameters, plan);
    };
  }

  /** The first three of a length per axis. One that is not 0 on a later axis makes the operation unsupported. */
  template <typename TArray>
  vox_lengths
  TakeLengths(const TArray & lengths, bool physical)
  {
    vox_lengths  result{ {}, physical ? VOX_UNITS_MM : VOX_UNITS_VOXELS };
    unsigned int axis = 0;
    for (const auto length : lengths)
    {
      if (axis < 3)
      {
        result.along[axis] = static_cast<double>(length);
      }
      else if (length != 0)
      {
        Unsupported = "a window that reaches along axis " + std::to_string(axis) + " (only axes 0 to 2 are filtered)";
      }
      ++axis;
    }
    return result;
  }

  /** What the core cannot express about this operation; empty if it can. */
  std::string Unsupported;

  /** What the stock code cannot express about it; empty if it can. */
  std::string UnsupportedByStockCode;

  std::function<vox_status(vox_context *, const vox_view *, vox_type, vox_plan **)> CreatePlan;
};
} // namespace itk

#endif
