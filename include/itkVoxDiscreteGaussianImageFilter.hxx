#ifndef itkVoxDiscreteGaussianImageFilter_hxx
#define itkVoxDiscreteGaussianImageFilter_hxx

#include <algorithm>
#include <cmath>

namespace itk
{
template <typename TInputImage, typename TOutputImage>
VoxOperation
VoxDiscreteGaussianImageFilter<TInputImage, TOutputImage>::GetOperation() const
{
  const unsigned int filteredAxes = std::min(this->GetFilterDimensionality(), TInputImage::ImageDimension);

  auto                           parameters = VOX_INIT(vox_gaussian_params);
  typename Superclass::ArrayType sigma{};
  for (unsigned int axis = 0; axis < filteredAxes; ++axis)
  {
    const double variance = this->GetVariance()[axis];
    const double maximumError = this->GetMaximumError()[axis];
    if (!(variance >= 0))
    {
      itkExceptionMacro("Variance must be 0 or more, but is " << variance << " along axis " << axis);
    }
    if (!(maximumError > 0 && maximumError < 1))
    {
      itkExceptionMacro("MaximumError must lie between 0 and 1, but is " << maximumError << " along axis " << axis);
    }
    sigma[axis] = std::sqrt(variance);
    if (axis < 3)
    {
      parameters.max_error[axis] = maximumError;
    }
  }

  VoxOperation operation;
  parameters.form = VOX_GAUSSIAN_ITK;
  parameters.sigma = operation.TakeLengths(sigma, this->GetUseImageSpacing());
  // The stock kernel has reached radius 2 when it first looks at this limit.
  parameters.max_kernel_width =
    static_cast<int32_t>(std::clamp<unsigned int>(this->GetMaximumKernelWidth(), 2, INT32_MAX));

  // The stock code uses the input's condition in its first pass, and the real one in the others.
  const auto boundary = VoxOperation::MatchBoundary(this->GetInputBoundaryCondition());
  if (boundary && (filteredAxes < 2 || boundary == VoxOperation::MatchBoundary(this->GetRealBoundaryCondition())))
  {
    parameters.boundary = boundary->first;
    parameters.value = boundary->second;
  }
  else
  {
    operation.Unsupported = "a custom boundary condition, or input and real boundary conditions that differ";
  }
  parameters.counting = this->TakeCounting(operation);
  operation.Bind(vox_plan_gaussian, parameters);
  return operation;
}
} // namespace itk

#endif
