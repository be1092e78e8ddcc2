#ifndef itkVoxChain_h
#define itkVoxChain_h

#include "VoxfiltExport.h"
#include "itkProcessObject.h"
#include "itkVoxOperation.h"

#include <vector>

namespace itk
{
/** \class VoxChainStep
 * \brief What a chain asks of a filter, whatever its image types. For the Vox filters' own use.
 * \ingroup Voxfilt
 */
class Voxfilt_EXPORT VoxChainStep
{
protected:
  virtual ~VoxChainStep();

private:
  friend class VoxChain;

  /** Returns false if the image is not of the filter's input type. */
  virtual bool
  ConnectAsStep(const DataObject * input) = 0;

  virtual VoxOperation
  GetOperationAsStep() const = 0;

  virtual VoxImageBuffer
  DescribeOutput() const = 0;
};

/** \class VoxChain
 * \brief The steps of a VoxChainImageFilter. For its own use.
 *
 * They form a pipeline that is never run: it only works out each step's grid, and notices changes.
 *
 * \ingroup Voxfilt
 */
class Voxfilt_EXPORT VoxChain
{
public:
  /** The owner is named in exceptions. */
  explicit VoxChain(const ProcessObject & owner)
    : m_Owner(owner)
  {}

  void
  Add(ProcessObject * step);

  void
  Clear()
  {
    m_Steps.clear();
  }

  const std::vector<ProcessObject::Pointer> &
  GetSteps() const
  {
    return m_Steps;
  }

  /** Connects the steps to an image that holds only the input's grid. Returns the last step's first output,
   * with its information up to date. */
  const DataObject *
  Connect(const DataObject * grid);

  VoxOperation
  GetOperation() const;

private:
  const ProcessObject &               m_Owner;
  std::vector<ProcessObject::Pointer> m_Steps;
};
} // namespace itk

#endif
