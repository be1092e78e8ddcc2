#ifndef itkVoxGaussianImageFilter_hxx
#define itkVoxGaussianImageFilter_hxx

namespace itk
{
template <typename TInputImage, typename TOutputImage>
void
VoxGaussianImageFilter<TInputImage, TOutputImage>::SetKernelRadius(const RadiusType & radius)
{
  if (m_KernelRadius != radius)
  {
    m_KernelRadius = radius;
    this->Modified();
  }
  this->UseKernelRadiusOn();
}

template <typename TInputImage, typename TOutputImage>
VoxOperation
VoxGaussianImageFilter<TInputImage, TOutputImage>::GetOperation() const
{
  VoxOperation operation;
  auto         parameters = VOX_INIT(vox_gaussian_params);
  parameters.sigma = operation.TakeLengths(m_SigmaArray, m_UseImageSpacing);
  parameters.boundary = static_cast<vox_boundary>(m_Boundary);
  parameters.value = m_BoundaryValue;
  if (m_UseKernelRadius)
  {
    // Sigma alone says which axes are filtered.
    RadiusType radius = m_KernelRadius;
    for (unsigned int axis = 3; axis < ImageDimension; ++axis)
    {
      radius[axis] = 0;
    }
    parameters.use_radius = 1;
    parameters.radius = operation.TakeLengths(radius, false);
  }
  else if (m_Truncate > 0)
  {
    parameters.truncate = m_Truncate;
  }
  else
  {
    itkExceptionMacro("Truncate must be positive, but is " << m_Truncate);
  }
  parameters.counting = this->TakeCounting(operation);
  operation.Bind(vox_plan_gaussian, parameters);
  return operation;
}

template <typename TInputImage, typename TOutputImage>
void
VoxGaussianImageFilter<TInputImage, TOutputImage>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "SigmaArray: " << m_SigmaArray << '\n';
  os << indent << "UseImageSpacing: " << (m_UseImageSpacing ? "On" : "Off") << '\n';
  os << indent << "Truncate: " << m_Truncate << '\n';
  os << indent << "KernelRadius: " << m_KernelRadius << '\n';
  os << indent << "UseKernelRadius: " << (m_UseKernelRadius ? "On" : "Off") << '\n';
  os << indent << "Boundary: " << m_Boundary << '\n';
  os << indent << "BoundaryValue: " << m_BoundaryValue << '\n';
}
} // namespace itk

#endif
