#ifndef itkVoxPointTrackingFilter_hxx
#define itkVoxPointTrackingFilter_hxx

#include "itkImageToImageFilterCommon.h"

#include <algorithm>

namespace itk
{
template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints>
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints>::VoxPointTrackingFilter()
{
  Self::SetPrimaryInputName("FeaturePoints");
  Self::AddRequiredInputName("FixedImage", 1);
  Self::AddRequiredInputName("MovingImage", 2);
  Self::AddOptionalInputName("InitialDisplacements", 3);
  for (const auto index : { DisplacementsIndex, ScoresIndex, StatusesIndex, StrainsIndex })
  {
    Self::SetNthOutput(index, Self::MakeOutput(index));
  }
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints>
DataObject::Pointer
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints>::MakeOutput(
  ProcessObject::DataObjectPointerArraySizeType index)
{
  switch (index)
  {
    case DisplacementsIndex:
      return DisplacementsType::New().GetPointer();
    case ScoresIndex:
      return ScoresType::New().GetPointer();
    case StatusesIndex:
      return StatusesType::New().GetPointer();
    case StrainsIndex:
      return StrainsType::New().GetPointer();
    default:
      itkExceptionMacro("there is no output " << index);
  }
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints>::VerifyInputInformation() const
{
  this->VerifyImages(ImageToImageFilterCommon::GetGlobalDefaultCoordinateTolerance(),
                     ImageToImageFilterCommon::GetGlobalDefaultDirectionTolerance());
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints>
std::vector<vox_point>
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints>::ListPoints(const VoxTracker & tracker) const
{
  const FeaturePointsType * const features = this->GetFeaturePoints();
  const DisplacementsType * const guesses = this->GetInitialDisplacements();
  if (features->GetNumberOfPoints() == 0)
  {
    itkExceptionMacro("FeaturePoints holds no points");
  }

  std::vector<vox_point> points;
  points.reserve(features->GetNumberOfPoints());
  for (auto feature = features->GetPoints()->Begin(); feature != features->GetPoints()->End(); ++feature)
  {
    DisplacementType guess(0.0);
    if (guesses && !guesses->GetPointData(feature.Index(), &guess))
    {
      itkExceptionMacro("InitialDisplacements has no data for point " << feature.Index());
    }
    points.push_back(tracker.ToPixels(VoxTracker::Pad(feature.Value()), VoxTracker::Pad(guess)));
  }
  return points;
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints>
template <typename TOutput, typename TDataOf>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints>::FillOutput(TOutput & output, TDataOf dataOf) const
{
  // Directly, since an ITK container raises an event for each element that it is given.
  auto &       points = output.GetPoints()->CastToSTLContainer();
  auto &       data = output.GetPointData()->CastToSTLContainer();
  const auto & features = *this->GetFeaturePoints()->GetPoints();
  if constexpr (HasConsecutiveIdentifiers)
  {
    points.resize(features.Size());
    data.resize(features.Size());
  }
  size_t n = 0;
  for (auto feature = features.Begin(); feature != features.End(); ++feature)
  {
    points[feature.Index()] = feature.Value();
    data[feature.Index()] = dataOf(n++);
  }
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints>::GenerateStrains(const VoxTracker & tracker)
{
  if (m_NumberOfStrainNeighbors == 0U)
  {
    itkExceptionMacro("NumberOfStrainNeighbors is 0, and a strain needs more than the image has axes");
  }
  auto parameters = VOX_INIT(vox_strain_params);
  parameters.form = static_cast<vox_strain_form>(m_StrainForm);
  parameters.neighbours = static_cast<int32_t>(std::min<unsigned int>(this->GetNumberOfStrainNeighbors(), INT32_MAX));
  const std::vector<VoxTracker::MatrixType> tensors = tracker.ComputeStrains(this->GetTracks(), parameters);
  this->FillOutput(*this->GetStrains(), [&](size_t n) {
    StrainType strain;
    for (unsigned int row = 0; row < ImageDimension; ++row)
    {
      for (unsigned int column = row; column < ImageDimension; ++column)
      {
        strain(row, column) = tensors[n](row, column);
      }
    }
    return strain;
  });
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints>::GenerateData()
{
  const auto reset = [](auto * output) {
    output->Initialize();
    // Or each later Update() would find its request unmet, and track again.
    output->SetRequestedRegionToLargestPossibleRegion();
    output->SetBufferedRegion(output->GetRequestedRegion());
  };
  reset(this->GetDisplacements());
  reset(this->GetScores());
  reset(this->GetStatuses());
  reset(this->GetStrains());

  const VoxTracker tracker = this->MakeTracker();
  this->Track(tracker, [&] { return this->ListPoints(tracker); });
  if (m_ComputeStrains)
  {
    this->GenerateStrains(tracker);
  }

  const std::vector<vox_motion> & motions = this->GetTracks().Motions;
  this->FillOutput(*this->GetDisplacements(),
                   [&](size_t n) { return DisplacementType(tracker.ToPhysical(motions[n]).GetDataPointer()); });
  this->FillOutput(*this->GetScores(), [&](size_t n) { return motions[n].score; });
  this->FillOutput(*this->GetStatuses(), [&](size_t n) { return static_cast<VoxPointStatusEnum>(motions[n].status); });
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "ComputeStrains: " << (m_ComputeStrains ? "On" : "Off") << '\n';
  os << indent << "StrainForm: " << m_StrainForm << '\n';
  os << indent << "NumberOfStrainNeighbors: " << this->GetNumberOfStrainNeighbors() << '\n';
}
} // namespace itk

#endif
