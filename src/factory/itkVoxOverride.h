// The class that the factory makes: a Vox filter that keeps to the stock class's meaning wherever the two differ.
#ifndef itkVoxOverride_h
#define itkVoxOverride_h

#include "itkGaussianOperator.h"
#include "itkVoxConvolutionImageFilter.h"
#include "itkVoxDiscreteGaussianImageFilter.h"
#include "itkVoxNormalizedCorrelationImageFilter.h"
#include "itkVoxOverrideSupport.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace itk::VoxOverrides
{
/** Each Prepare sets a new filter up, and each Amend corrects its operation. Most filters need neither. */
inline void
Prepare(const ProcessObject &)
{}

inline void
Amend(VoxOperation &, const ProcessObject &)
{}

/** Direct sums are exactly 0 where the image is, and a huge pixel spoils only its neighbours, as in the stock code.
 * Neither holds for an FFT. */
template <typename... TImages>
void
Prepare(VoxConvolutionImageFilter<TImages...> & filter)
{
  filter.SetMethod(VoxMethodEnum::Direct);
}

/** The stock taps, so that the radius is the one that the pipeline was asked for, and a cut kernel is no warning. */
template <typename TInputImage, typename TOutputImage>
void
Amend(VoxOperation & operation, const VoxDiscreteGaussianImageFilter<TInputImage, TOutputImage> & filter)
{
  if (filter.GetMaskImage() || filter.GetOmitNan())
  {
    return; // A convolution cannot leave pixels out.
  }
  AxisTaps taps;
  for (unsigned int axis = 0; axis < std::min(filter.GetFilterDimensionality(), TInputImage::ImageDimension); ++axis)
  {
    const double                spacing = filter.GetUseImageSpacing() ? filter.GetInput()->GetSpacing()[axis] : 1.0;
    const double                variance = filter.GetVariance()[axis] / (spacing * spacing);
    GaussianOperator<double, 1> kernel;
    kernel.SetVariance(variance);
    kernel.SetMaximumError(filter.GetMaximumError()[axis]);
    kernel.SetMaximumKernelWidth(filter.GetMaximumKernelWidth());
    kernel.CreateDirectional();
    taps[axis].assign(kernel.Begin(), kernel.End());
    if (!std::all_of(taps[axis].begin(), taps[axis].end(), [](double tap) { return std::isfinite(tap); }))
    {
      return; // From a sigma of 27 pixels the stock taps overflow.
    }
  }
  auto parameters = VOX_INIT(vox_separable_params);
  operation.TakeBoundary(filter.GetInputBoundaryCondition(), parameters);
  BindTaps(operation, parameters, std::move(taps));
}

/** The stock class reads its mask at the input's indices, wherever the mask starts. */
template <typename... TArguments>
void
Amend(VoxOperation & operation, const VoxNormalizedCorrelationImageFilter<TArguments...> & filter)
{
  const auto * const mask = filter.GetMaskImage();
  if (mask && !mask->GetLargestPossibleRegion().IsInside(filter.GetInput()->GetLargestPossibleRegion()))
  {
    operation.Unsupported = "a mask that covers part of the input";
    operation.UnsupportedByStockCode.clear();
  }
}

/** The stock class checks the inputs and settles the regions. Only then is it decided whose code fills the output,
 * and whatever the Vox filter would refuse goes to the stock code. */
template <typename TVoxFilter>
class Override final : public TVoxFilter
{
public:
  using StockFilter = typename TVoxFilter::StockFilterType;

  /** Not New(): that would ask the factories again. */
  static LightObject::Pointer
  Create()
  {
    LightObject::Pointer filter = new Override;
    filter->UnRegister();
    return filter;
  }

  LightObject::Pointer
  CreateAnother() const override
  {
    return Create();
  }

private:
  Override() { Prepare(static_cast<TVoxFilter &>(*this)); }

  void
  VerifyInputInformation() const override
  {
    StockFilter::VerifyInputInformation(); // NOLINT(bugprone-parent-virtual-call)
  }

  void
  GenerateInputRequestedRegion() override
  {
    StockFilter::GenerateInputRequestedRegion(); // NOLINT(bugprone-parent-virtual-call)
  }

  void
  GenerateData() override
  {
    m_Operation = CheckOperation(
      *this, this->GetContext(), &Describe, VoxImageBuffer(*this->GetInput()), VoxImageBuffer(*this->GetOutput()));
    TVoxFilter::GenerateData();
    Log(*this, this->GetBackendUsed(), this->GetMethodUsed());
  }

  /** Empty but for the one call that GenerateData makes, so that the stock class sets the output's region. */
  VoxOperation
  GetOperation() const override
  {
    return std::exchange(m_Operation, {});
  }

  static VoxOperation
  Describe(const ProcessObject & object)
  {
    const auto & filter = static_cast<const Override &>(object);
    VoxOperation operation = filter.TVoxFilter::GetOperation();
    Amend(operation, static_cast<const TVoxFilter &>(filter));
    return operation;
  }

  mutable VoxOperation m_Operation;
};
} // namespace itk::VoxOverrides

#endif
