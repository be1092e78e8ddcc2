#ifndef itkVoxChainImageFilter_hxx
#define itkVoxChainImageFilter_hxx

namespace itk
{
template <typename TInputImage, typename TOutputImage>
void
VoxChainImageFilter<TInputImage, TOutputImage>::AddStep(ProcessObject * step)
{
  m_Chain.Add(step);
  const auto outputs = step->GetNumberOfIndexedOutputs();
  for (auto i = this->GetNumberOfIndexedOutputs(); i < outputs; ++i)
  {
    this->SetNthOutput(i, TOutputImage::New());
  }
  this->SetNumberOfRequiredOutputs(outputs);
  this->SetNumberOfIndexedOutputs(outputs);
  this->Modified();
}

template <typename TInputImage, typename TOutputImage>
void
VoxChainImageFilter<TInputImage, TOutputImage>::ClearSteps()
{
  m_Chain.Clear();
  this->Modified();
}

template <typename TInputImage, typename TOutputImage>
const TOutputImage *
VoxChainImageFilter<TInputImage, TOutputImage>::ConnectSteps()
{
  m_Grid->CopyInformation(this->GetInput());
  const auto * const last = dynamic_cast<const TOutputImage *>(m_Chain.Connect(m_Grid));
  if (last == nullptr)
  {
    itkExceptionMacro("the last step gives another type of image than the chain's output");
  }
  return last;
}

template <typename TInputImage, typename TOutputImage>
void
VoxChainImageFilter<TInputImage, TOutputImage>::UpdateOutputInformation()
{
  Superclass::UpdateOutputInformation();
  // This covers every step, and whatever makes their kernels.
  const ModifiedTimeType changed = this->ConnectSteps()->GetPipelineMTime();
  if (changed > this->GetOutput()->GetPipelineMTime())
  {
    this->GenerateOutputInformation();
    for (const auto & output : this->GetIndexedOutputs())
    {
      output->SetPipelineMTime(changed);
    }
  }
}

template <typename TInputImage, typename TOutputImage>
void
VoxChainImageFilter<TInputImage, TOutputImage>::GenerateOutputInformation()
{
  const TOutputImage * const last = this->ConnectSteps();
  for (unsigned int i = 0; i < this->GetNumberOfIndexedOutputs(); ++i)
  {
    TOutputImage * const output = this->GetOutput(i);
    const bool           wholeWasRequested = output->GetRequestedRegion() == output->GetLargestPossibleRegion();
    output->CopyInformation(last);
    if (wholeWasRequested)
    {
      output->SetRequestedRegionToLargestPossibleRegion();
    }
  }
}

template <typename TInputImage, typename TOutputImage>
void
VoxChainImageFilter<TInputImage, TOutputImage>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "Steps:\n";
  for (const auto & step : m_Chain.GetSteps())
  {
    step->Print(os, indent.GetNextIndent());
  }
}
} // namespace itk

#endif
