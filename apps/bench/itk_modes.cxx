#include "common/itk_bridge.h"
#include "modes.h"

#include "itkVoxChainImageFilter.h"
#include "itkVoxConvolutionImageFilter.h"
#include "itkVoxGaussianImageFilter.h"
#include "itkVoxLocalRankImageFilter.h"
#include "itkVoxLocalStatisticsImageFilter.h"
#include "itkVoxMeanImageFilter.h"
#include "itkVoxMedianImageFilter.h"
#include "itkVoxNoiseImageFilter.h"
#include "itkVoxPointTrackingFilter.h"
#include "itkVoxTemplateMatchingImageFilter.h"

#include <cstring>
#include <list>

namespace voxfilt {
namespace {

void CopyOnHost(void *to, const void *from, size_t bytes) { std::memcpy(to, from, bytes); }

template <typename Filter, typename Configure>
Timing TimeFilter(const Trial &trial, vox_backend backend, Configure configure) {
  const auto input = AsItkImage<typename Filter::InputImageType::PixelType>(trial.input);
  const auto make = [&] {
    const auto filter = Filter::New();
    filter->SetInput(input);
    filter->SetContext(trial.context);
    filter->SetBackend(static_cast<itk::VoxBackendEnum>(backend));
    configure(*filter);
    return filter;
  };

  auto first = make();
  TimeUpdate(*first);
  std::vector<const void *> results(first->GetNumberOfIndexedOutputs());
  for (unsigned index = 0; index < results.size(); ++index)
    results[index] = first->GetOutput(index)->GetBufferPointer();
  trial.check.Verify(results, CopyOnHost);
  const vox_report report = first->GetReport();
  first = nullptr;
  return {MedianOfFive([&] { return TimeUpdate(*make()); }), report,
          TimeMaking([&] { return trial.workload.MakePlan(trial.context); })};
}

Timing TimePlanAndRun(const Trial &trial, vox_backend backend) {
  std::list<vox_view> views;
  std::vector<const vox_view *> inputs;
  for (const Image *input : trial.Inputs())
    inputs.push_back(&views.emplace_back(input->Volume(0)));
  auto options = VOX_INIT(vox_run_options);
  options.backend = backend;
  auto report = VOX_INIT(vox_report);
  const auto make = [&] { return trial.workload.MakePlan(trial.context); };
  const auto run = [&] {
    Image result(trial.workload.Output());
    const vox_view output = result.Volume(0), *const outputs = &output;
    Check(vox_run_inputs(make().get(), inputs.data(), static_cast<int32_t>(inputs.size()), &outputs, 1,
                         &options, &report));
    return result;
  };
  trial.check.Verify({run().Data()}, CopyOnHost);
  const double ms = TimeMaking(run);
  return {ms, report, TimeMaking(make)};
}

template <typename Pixel>
Timing TimeWorkload(const Trial &trial, vox_backend backend) {
  if (trial.workload.family == Family::Chain)
    return TimeFilter<itk::VoxChainImageFilter<Volume<Pixel>, Volume<float>>>(
        trial, backend, [&](auto &filter) {
          const std::array<Workload, 3> steps = trial.workload.Steps();
          const auto median = itk::VoxMedianImageFilter<Volume<Pixel>>::New();
          median->SetRadius(AsItkSize<3>(steps[0].length));
          filter.AddStep(median);
          const auto gaussian = itk::VoxGaussianImageFilter<Volume<Pixel>, Volume<float>>::New();
          gaussian->SetSigmaArray(itk::FixedArray<double, 3>(steps[1].length.data()));
          filter.AddStep(gaussian);
          const auto deviation = itk::VoxNoiseImageFilter<Volume<float>, Volume<float>>::New();
          deviation->SetRadius(AsItkSize<3>(steps[2].length));
          filter.AddStep(deviation);
        });
  const auto method = static_cast<itk::VoxMethodEnum>(trial.workload.method);
  if (trial.workload.family == Family::Convolution)
    return TimeFilter<itk::VoxConvolutionImageFilter<Volume<Pixel>, Volume<float>, Volume<float>>>(
        trial, backend, [&](auto &filter) {
          filter.SetKernelImage(AsItkImage<float>(*trial.workload.kernel));
          filter.SetBoundary(itk::VoxBoundaryEnum::Constant);
          filter.SetMethod(method);
        });
  if (trial.workload.family == Family::Ncc)
    return TimeFilter<itk::VoxTemplateMatchingImageFilter<Volume<Pixel>, Volume<float>>>(
        trial, backend, [&](auto &filter) {
          filter.SetTemplateImage(AsItkImage<Pixel>(*trial.workload.kernel));
          filter.SetMethod(method);
        });
  const itk::FixedArray<double, 3> length(trial.workload.length.data());
  const auto set_mask = [&](auto &filter) {
    if (trial.mask != nullptr)
      filter.SetMaskImage(AsItkImage<uint8_t>(*trial.mask));
  };
  const auto set_window = [&](auto &filter, const auto &radius) {
    filter.SetRadius(radius);
    filter.SetWindow(trial.workload.window == VOX_WINDOW_BALL ? itk::VoxWindowEnum::Ball
                                                              : itk::VoxWindowEnum::Box);
    set_mask(filter);
  };
  if (trial.workload.family == Family::Rank)
    return TimeFilter<itk::VoxLocalRankImageFilter<Volume<Pixel>>>(trial, backend, [&](auto &filter) {
      filter.SetRankFilter(itk::VoxRankFilterEnum::Percentile);
      filter.SetPercent(trial.workload.percent);
      set_window(filter, length);
    });
  if (trial.workload.family == Family::Mean)
    return TimeFilter<itk::VoxMeanImageFilter<Volume<Pixel>, Volume<float>>>(
        trial, backend, [&](auto &filter) { set_window(filter, AsItkSize<3>(trial.workload.length)); });
  if (trial.workload.family == Family::Statistics)
    return TimeFilter<itk::VoxLocalStatisticsImageFilter<Volume<Pixel>, Volume<float>>>(
        trial, backend, [&](auto &filter) { set_window(filter, length); });
  return TimeFilter<itk::VoxGaussianImageFilter<Volume<Pixel>, Volume<float>>>(trial, backend,
                                                                               [&](auto &filter) {
                                                                                 filter.SetSigmaArray(length);
                                                                                 set_mask(filter);
                                                                               });
}

template <typename Pixel>
Timing TimePointTracking(const TrackingTrial &trial, vox_backend backend) {
  using Filter = itk::VoxPointTrackingFilter<Volume<Pixel>>;
  const TrackingWorkload &workload = trial.workload;
  const auto reference = AsItkImage<Pixel>(trial.images.reference),
             frame = AsItkImage<Pixel>(trial.images.frame);
  const auto points = Filter::FeaturePointsType::New();
  for (const vox_point &point : workload.points)
    points->SetPoint(points->GetNumberOfPoints(), itk::Point<double, 3>(point.position));
  const auto make = [&] {
    const auto filter = Filter::New();
    filter->SetFixedImage(reference);
    filter->SetMovingImage(frame);
    filter->SetFeaturePoints(points);
    filter->SetContext(trial.context);
    filter->SetBackend(static_cast<itk::VoxBackendEnum>(backend));
    filter->SetMethod(static_cast<itk::VoxTrackingMethodEnum>(workload.params.method));
    filter->SetBlockRadius(AsItkSize<3>(workload.params.radius.along));
    if (!workload.params.any_motion)
      filter->SetSearchRadius(AsItkSize<3>(workload.params.search.along));
    filter->SetRoundingStep(workload.params.round_step);
    return filter;
  };

  const auto first = make();
  TimeUpdate(*first);
  std::vector<vox_motion> motions(workload.points.size());
  for (size_t id = 0; id < motions.size(); ++id) {
    std::copy_n(first->GetDisplacements()->GetPointData()->GetElement(id).Begin(), 3,
                motions[id].displacement);
    motions[id].score = first->GetScores()->GetPointData()->GetElement(id);
    motions[id].status = static_cast<vox_point_status>(first->GetStatuses()->GetPointData()->GetElement(id));
  }
  trial.check.Verify(motions);

  auto options = VOX_INIT(vox_run_options);
  options.backend = backend;
  return {MedianOfFive([&] { return TimeUpdate(*make()); }), first->GetReport(), TimeMaking([&] {
            return workload.MakeTracker(trial.context, trial.images.reference.Volume(0), options);
          })};
}

} // namespace

Timing TimeItkFilter(const Trial &trial, vox_backend backend) {
  if (trial.workload.IsDerivative() || trial.workload.HasOtherImage())
    return TimePlanAndRun(trial, backend);
  return VisitWorkloadType(trial.input.Header().type,
                           [&](auto zero) { return TimeWorkload<decltype(zero)>(trial, backend); });
}

Timing TimeItkFilter(const TrackingTrial &trial, vox_backend backend) {
  return VisitWorkloadType(trial.workload.image.type,
                           [&](auto zero) { return TimePointTracking<decltype(zero)>(trial, backend); });
}

void SetItkThreads(int threads) {
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(static_cast<itk::ThreadIdType>(threads));
}

} // namespace voxfilt
