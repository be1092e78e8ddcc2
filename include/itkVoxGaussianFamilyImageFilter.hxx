#ifndef itkVoxGaussianFamilyImageFilter_hxx
#define itkVoxGaussianFamilyImageFilter_hxx

namespace itk
{
template <typename TInputImage, typename TOutputImage, typename TSuperclass>
void
VoxGaussianFamilyImageFilter<TInputImage, TOutputImage, TSuperclass>::SetSigmaArray(SigmaArrayType sigma)
{
  if (m_SigmaArray != sigma || !m_SigmaIsSet)
  {
    m_SigmaArray = sigma;
    m_SigmaIsSet = true;
    this->Modified();
  }
}

template <typename TInputImage, typename TOutputImage, typename TSuperclass>
void
VoxGaussianFamilyImageFilter<TInputImage, TOutputImage, TSuperclass>::SetKernelRadius(const RadiusType & radius)
{
  if (m_KernelRadius != radius)
  {
    m_KernelRadius = radius;
    this->Modified();
  }
  this->UseKernelRadiusOn();
}

template <typename TInputImage, typename TOutputImage, typename TSuperclass>
vox_gaussian_params
VoxGaussianFamilyImageFilter<TInputImage, TOutputImage, TSuperclass>::TakeParameters(VoxOperation & operation) const
{
  auto       parameters = VOX_INIT(vox_gaussian_params);
  const bool hasFullWidth = m_FullWidthAtHalfMaximum != SigmaArrayType::Filled(0.0);
  if (hasFullWidth)
  {
    parameters.fwhm = operation.TakeLengths(m_FullWidthAtHalfMaximum, m_UseImageSpacing);
  }
  if (m_SigmaIsSet || !hasFullWidth)
  {
    parameters.sigma = operation.TakeLengths(m_SigmaArray, m_UseImageSpacing);
  }
  parameters.form = static_cast<vox_gaussian_form>(m_Form);
  parameters.scale_normalize = m_NormalizeAcrossScale;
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
  return parameters;
}

template <typename TInputImage, typename TOutputImage, typename TSuperclass>
void
VoxGaussianFamilyImageFilter<TInputImage, TOutputImage, TSuperclass>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "SigmaArray: " << m_SigmaArray << '\n';
  os << indent << "FullWidthAtHalfMaximum: " << m_FullWidthAtHalfMaximum << '\n';
  os << indent << "UseImageSpacing: " << (m_UseImageSpacing ? "On" : "Off") << '\n';
  os << indent << "Form: " << m_Form << '\n';
  os << indent << "NormalizeAcrossScale: " << (m_NormalizeAcrossScale ? "On" : "Off") << '\n';
  os << indent << "Truncate: " << m_Truncate << '\n';
  os << indent << "KernelRadius: " << m_KernelRadius << '\n';
  os << indent << "UseKernelRadius: " << (m_UseKernelRadius ? "On" : "Off") << '\n';
  os << indent << "Boundary: " << m_Boundary << '\n';
  os << indent << "BoundaryValue: " << m_BoundaryValue << '\n';
}
} // namespace itk

#endif
