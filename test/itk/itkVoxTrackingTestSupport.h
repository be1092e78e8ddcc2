// What the tests of both tracking filters share.
#ifndef itkVoxTrackingTestSupport_h
#define itkVoxTrackingTestSupport_h

#include "itkVoxDisplacementFieldImageFilter.h"
#include "itkVoxPointTrackingFilter.h"
#include "itkVoxSpecimen.h"

namespace itk::VoxTest
{
using PictureTracker = VoxPointTrackingFilter<Picture>;
using VolumeTracker = VoxPointTrackingFilter<Volume>;
using PictureFieldFilter = VoxDisplacementFieldImageFilter<Picture>;

/** A hundredth of the smallest spacing. */
constexpr double TrackingTolerance = 0.005;

template <typename TPointSet>
typename TPointSet::PixelType
DataOf(const TPointSet * output, IdentifierType id)
{
  return output->GetPointData()->CastToSTLConstContainer().at(id);
}

template <typename TFilter, unsigned int VDimension>
void
ExpectFound(const SmartPointer<TFilter> & filter,
            const Specimen<VDimension> &  specimen,
            double                        tolerance = TrackingTolerance)
{
  filter->Update();
  const auto & points = *filter->GetFeaturePoints()->GetPoints();
  ASSERT_EQ(filter->GetDisplacements()->GetNumberOfPoints(), points.Size());
  for (auto point = points.Begin(); point != points.End(); ++point)
  {
    const IdentifierType id = point.Index();
    ASSERT_EQ(DataOf(filter->GetStatuses(), id), VoxPointStatusEnum::Ok) << id;
    EXPECT_EQ(filter->GetDisplacements()->GetPoint(id), point.Value());
    EXPECT_LT((DataOf(filter->GetDisplacements(), id) - specimen.DisplacementAt(point.Value())).GetNorm(), tolerance)
      << id;
    EXPECT_GT(DataOf(filter->GetScores(), id), 0.9) << id;
  }
}

inline void
CountEvents(Object & object, const EventObject & event, int & count)
{
  object.AddObserver(event, [&count](const EventObject &) { ++count; });
}

class VoxTracking : public OnEachBackend
{
protected:
  template <typename TFilter, unsigned int VDimension>
  static typename TFilter::Pointer
  CreateOn(const Specimen<VDimension> & specimen)
  {
    auto filter = TFilter::New();
    filter->SetFixedImage(specimen.fixed);
    filter->SetMovingImage(specimen.moving);
    filter->SetBackend(GetParam());
    return filter;
  }

  template <unsigned int VDimension>
  static auto
  CreateTracker(const Specimen<VDimension> & specimen, double pixelsApart = 20)
  {
    auto filter = CreateOn<VoxPointTrackingFilter<Image<float, VDimension>>>(specimen);
    filter->SetFeaturePoints(specimen.MakePoints(pixelsApart));
    return filter;
  }
};
} // namespace itk::VoxTest

#endif
