#ifndef itkVoxPlan_h
#define itkVoxPlan_h

#include "VoxfiltExport.h"
#include "itkProcessObject.h"
#include "itkVoxEnums.h"
#include "itkVoxImageBuffer.h"
#include "itkVoxOperation.h"

#include <memory>
#include <vector>

namespace itk
{
/** \class VoxPlan
 * \brief A plan of the core, in ITK's terms: regions, events and exceptions. For the Vox filters' own use.
 * \ingroup Voxfilt
 */
class Voxfilt_EXPORT VoxPlan
{
public:
  /** The filter gives the thread limit, receives progress and is named in exceptions. */
  VoxPlan(ProcessObject &      filter,
          vox_context *        context,
          const VoxOperation & operation,
          VoxImageBuffer       input,
          vox_type             outputType);

  /** The part of the input that a part of the output depends on. */
  ImageIORegion
  GetInputRegion(const ImageIORegion & outputRegion) const;

  /** Fills the outputs' requested region: one run for each component, and each index past the third axis. */
  vox_report
  Run(const std::vector<VoxImageBuffer> & outputs, VoxBackendEnum backend) const;

  /** Whether this choice of back end allows nothing but CUDA. */
  static bool
  DemandsCUDA(vox_context * context, VoxBackendEnum backend);

private:
  void
  Check(vox_status status) const;

  ProcessObject &                                 m_Filter;
  VoxImageBuffer                                  m_Input;
  std::unique_ptr<vox_plan, void (*)(vox_plan *)> m_Plan{ nullptr, vox_plan_destroy };
};
} // namespace itk

#endif
