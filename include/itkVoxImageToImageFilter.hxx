#ifndef itkVoxImageToImageFilter_hxx
#define itkVoxImageToImageFilter_hxx

namespace itk
{
template <typename TInputImage, typename TOutputImage, typename TParentImageFilter>
std::string
VoxImageToImageFilter<TInputImage, TOutputImage, TParentImageFilter>::GetReasonForStockCode(
  const VoxOperation & operation) const
{
  const VoxImageBuffer input(*this->GetInput());
  const VoxImageBuffer output(*this->GetOutput());

  std::string reason;
  if (m_Backend == VoxBackendEnum::Stock)
  {
    reason = "the back end is set to stock";
  }
  else if (!input.Unsupported.empty())
  {
    reason = "Voxfilt does not read " + input.Unsupported;
  }
  else if (!output.Unsupported.empty())
  {
    reason = "Voxfilt does not write " + output.Unsupported;
  }
  else if (input.Components != output.Components)
  {
    reason = "the input's and the output's pixels differ in their number of components";
  }
  else if (!operation.Unsupported.empty())
  {
    reason = "Voxfilt does not support " + operation.Unsupported;
  }
  else
  {
    return {};
  }

  if (std::is_same_v<TParentImageFilter, ImageToImageFilter<TInputImage, TOutputImage>>)
  {
    itkExceptionMacro(<< reason << ", and this filter has no stock code to run instead");
  }
  if (!operation.UnsupportedByStockCode.empty())
  {
    itkExceptionMacro(<< reason << ", and the stock code does not support " << operation.UnsupportedByStockCode);
  }
  if (VoxPlan::DemandsCUDA(m_Context, m_Backend))
  {
    itkExceptionMacro(<< reason << ". The back end is cuda; set it to auto to run ITK's stock code instead");
  }
  return reason;
}

template <typename TInputImage, typename TOutputImage, typename TParentImageFilter>
VoxPlan
VoxImageToImageFilter<TInputImage, TOutputImage, TParentImageFilter>::CreatePlan(const VoxOperation & operation)
{
  return { *this, m_Context, operation, VoxImageBuffer(*this->GetInput()), VoxImageBuffer(*this->GetOutput()).Type };
}

template <typename TInputImage, typename TOutputImage, typename TParentImageFilter>
void
VoxImageToImageFilter<TInputImage, TOutputImage, TParentImageFilter>::GenerateInputRequestedRegion()
{
  const VoxOperation operation = this->GetOperation();
  if (!this->GetReasonForStockCode(operation).empty())
  {
    Superclass::GenerateInputRequestedRegion();
    return;
  }

  const ImageIORegion needed = this->CreatePlan(operation).GetInputRegion(VoxImageBuffer(*this->GetOutput()).Requested);
  typename TInputImage::RegionType region;
  ImageIORegionAdaptor<TInputImage::ImageDimension>::Convert(needed, region, typename TInputImage::IndexType{});
  const_cast<TInputImage *>(this->GetInput())->SetRequestedRegion(region);
}

template <typename TInputImage, typename TOutputImage, typename TParentImageFilter>
void
VoxImageToImageFilter<TInputImage, TOutputImage, TParentImageFilter>::GenerateData()
{
  m_BackendUsed = VoxBackendEnum::Default;
  m_MethodUsed.clear();
  m_Report = {};

  const VoxOperation operation = this->GetOperation();
  if (const std::string reason = this->GetReasonForStockCode(operation); !reason.empty())
  {
    Superclass::GenerateData();
    m_BackendUsed = VoxBackendEnum::Stock;
    m_MethodUsed = "stock: " + reason;
    return;
  }

  const VoxPlan plan = this->CreatePlan(operation);
  this->AllocateOutputs(); // Uninitialised: the core's threads are the first to touch the pages.
  std::vector<VoxImageBuffer> outputs;
  for (unsigned int i = 0; i < this->GetNumberOfIndexedOutputs(); ++i)
  {
    outputs.emplace_back(*this->GetOutput(i));
  }
  try
  {
    m_Report = plan.Run(outputs, m_Backend);
  }
  catch (...)
  {
    // Or the pipeline could take a half-written buffer for an up-to-date one.
    for (const auto & output : this->GetIndexedOutputs())
    {
      output->ReleaseData();
    }
    throw;
  }
  m_BackendUsed = static_cast<VoxBackendEnum>(m_Report.backend);
  m_MethodUsed = m_Report.method;

  for (uint32_t bit = 1; bit != 0; bit <<= 1U)
  {
    if (m_Report.warnings & bit)
    {
      itkWarningMacro(<< vox_warning_text(static_cast<vox_warning>(bit)));
    }
  }
}

template <typename TInputImage, typename TOutputImage, typename TParentImageFilter>
void
VoxImageToImageFilter<TInputImage, TOutputImage, TParentImageFilter>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "Backend: " << m_Backend << '\n';
  os << indent << "Context: " << m_Context << '\n';
  os << indent << "BackendUsed: " << m_BackendUsed << '\n';
  os << indent << "MethodUsed: " << m_MethodUsed << '\n';
}
} // namespace itk

#endif
