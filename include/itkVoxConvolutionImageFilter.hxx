#ifndef itkVoxConvolutionImageFilter_hxx
#define itkVoxConvolutionImageFilter_hxx

namespace itk
{
template <typename TInputImage, typename TKernelImage, typename TOutputImage>
void
VoxConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>::SetShape(VoxShapeEnum shape)
{
  if (m_Shape != shape)
  {
    m_Shape = shape;
    Superclass::SetOutputRegionMode(shape == VoxShapeEnum::Valid ? OutputRegionModeEnum::VALID
                                                                 : OutputRegionModeEnum::SAME);
    this->Modified();
  }
}

template <typename TInputImage, typename TKernelImage, typename TOutputImage>
void
VoxConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>::SetOutputRegionMode(OutputRegionModeEnum mode)
{
  this->SetShape(mode == OutputRegionModeEnum::VALID ? VoxShapeEnum::Valid : VoxShapeEnum::Same);
}

template <typename TInputImage, typename TKernelImage, typename TOutputImage>
void
VoxConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>::SetBoundaryCondition(
  ImageBoundaryCondition<TInputImage> * condition)
{
  this->SetBoundary(VoxBoundaryEnum::Default);
  Superclass::SetBoundaryCondition(condition);
}

template <typename TInputImage, typename TKernelImage, typename TOutputImage>
VoxOperation
VoxConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>::GetOperation() const
{
  VoxOperation operation;
  auto         parameters = VOX_INIT(vox_convolve_params);
  parameters.kernel = operation.TakeImage(this->GetKernelImage(), "kernel");
  parameters.shape = static_cast<vox_shape>(m_Shape);
  parameters.method = static_cast<vox_method>(m_Method);
  parameters.normalize = this->GetNormalize();
  if (m_Boundary == VoxBoundaryEnum::Default)
  {
    operation.TakeBoundary(this->GetBoundaryCondition(), parameters);
  }
  else
  {
    parameters.boundary = static_cast<vox_boundary>(m_Boundary);
    parameters.value = m_BoundaryValue;
    operation.UnsupportedByStockCode = "SetBoundary; use SetBoundaryCondition";
  }
  if (m_Shape == VoxShapeEnum::Full)
  {
    operation.UnsupportedByStockCode = "the shape full";
  }
  operation.BindConvolution(parameters);
  return operation;
}

template <typename TInputImage, typename TKernelImage, typename TOutputImage>
void
VoxConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "Shape: " << m_Shape << '\n';
  os << indent << "Method: " << m_Method << '\n';
  os << indent << "Boundary: " << m_Boundary << '\n';
  os << indent << "BoundaryValue: " << m_BoundaryValue << '\n';
}
} // namespace itk

#endif
