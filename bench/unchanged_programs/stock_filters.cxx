// usage: stock_filters IMAGE KERNEL FOLDER
// Runs stock ITK filters, prints the least CPU time of each, and writes its output to FOLDER.
#include "itkBinaryDilateImageFilter.h"
#include "itkBinaryMedianImageFilter.h"
#include "itkBinaryMorphologicalOpeningImageFilter.h"
#include "itkBoxMeanImageFilter.h"
#include "itkBoxSigmaImageFilter.h"
#include "itkConvolutionImageFilter.h"
#include "itkDiscreteGaussianImageFilter.h"
#include "itkGradientMagnitudeRecursiveGaussianImageFilter.h"
#include "itkGrayscaleDilateImageFilter.h"
#include "itkImageBufferRange.h"
#include "itkImageFileReader.h"
#include "itkImageFileWriter.h"
#include "itkImageKernelOperator.h"
#include "itkLaplacianRecursiveGaussianImageFilter.h"
#include "itkMeanImageFilter.h"
#include "itkMedianImageFilter.h"
#include "itkNoiseImageFilter.h"
#include "itkNormalizedCorrelationImageFilter.h"
#include "itkRankImageFilter.h"
#include "itkSmoothingRecursiveGaussianImageFilter.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <iostream>
#include <string>

namespace {

template <typename Pixel>
struct Trials {
  using Image = itk::Image<Pixel, 3>;

  template <typename Filter, typename Setup>
  void Time(const std::string &name, const Setup &setUp) const {
    double least = HUGE_VAL, total = 0;
    typename Filter::Pointer filter;
    for (int run = 0; run < 5 && total < 1; ++run) {
      filter = nullptr;
      const std::clock_t start = std::clock();
      filter = Filter::New();
      filter->SetInput(image);
      setUp(*filter);
      filter->Update();
      const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
      least = std::min(least, seconds);
      total += seconds;
    }
    std::cout << name << '-' << type << '\t' << least << '\n';
    itk::WriteImage(filter->GetOutput(), folder + '/' + name + '-' + type + ".mha");
  }

  void TimeAll() const {
    const auto radius = [](auto r) { return [=](auto &filter) { filter.SetRadius(r); }; };
    const auto sigma = [](double s) {
      return [=](auto &filter) {
        filter.SetSigma(s);
        filter.SetUseImageSpacing(false);
      };
    };
    Time<itk::MedianImageFilter<Image, Image>>("median-r1", radius(1));
    Time<itk::MedianImageFilter<Image, Image>>("median-r2", radius(2));
    Time<itk::MeanImageFilter<Image, Image>>("mean-r2", radius(2));
    Time<itk::BoxMeanImageFilter<Image, Image>>("boxmean-r2", radius(2));
    Time<itk::NoiseImageFilter<Image, Image>>("noise-r2", radius(2));
    Time<itk::BoxSigmaImageFilter<Image, Image>>("boxsigma-r2", radius(2));
    Time<itk::DiscreteGaussianImageFilter<Image, Image>>("gaussian-s2", sigma(2));
    Time<itk::DiscreteGaussianImageFilter<Image, Image>>("gaussian-s6", sigma(6));
    const auto twoMillimetres = [](auto &filter) { filter.SetSigma(2); };
    using Real = itk::Image<float, 3>;
    Time<itk::SmoothingRecursiveGaussianImageFilter<Image, Real>>("recursive-s2", twoMillimetres);
    Time<itk::LaplacianRecursiveGaussianImageFilter<Image, Real>>("laplacian-s2", twoMillimetres);
    Time<itk::GradientMagnitudeRecursiveGaussianImageFilter<Image, Real>>("gradient-s2", twoMillimetres);
    Time<itk::ConvolutionImageFilter<Image>>("convolution-k5", [&](auto &filter) {
      filter.SetKernelImage(itk::ReadImage<Image>(kernelFile));
      filter.NormalizeOn();
    });

    using Kernel = itk::FlatStructuringElement<3>;
    const auto ball = [](auto &filter) { filter.SetKernel(Kernel::Ball(Kernel::RadiusType::Filled(2))); };
    Time<itk::RankImageFilter<Image, Image>>("rank-r2", radius(2));
    Time<itk::GrayscaleDilateImageFilter<Image, Image, Kernel>>("dilate-ball2", ball);
    if constexpr (std::is_integral_v<Pixel>) {
      const auto labels = itk::ReadImage<Image>(imageFile);
      for (Pixel &pixel : itk::MakeImageBufferRange(labels.GetPointer()))
        pixel = pixel > 0;
      const auto onLabels = [&](const auto &setUp) {
        return [&, setUp](auto &filter) {
          filter.SetInput(labels);
          filter.SetForegroundValue(1);
          setUp(filter);
        };
      };
      Time<itk::BinaryMedianImageFilter<Image, Image>>("binary-median-r2",
                                                       onLabels(radius(Image::SizeType::Filled(2))));
      Time<itk::BinaryDilateImageFilter<Image, Image, Kernel>>("binary-dilate-ball2", onLabels(ball));
      Time<itk::BinaryMorphologicalOpeningImageFilter<Image, Image, Kernel>>("binary-open-ball2",
                                                                             onLabels(ball));
    }

    itk::ImageKernelOperator<float, 3> pattern;
    pattern.SetImageKernel(itk::ReadImage<itk::Image<float, 3>>(kernelFile));
    pattern.CreateToRadius(2);
    Time<itk::NormalizedCorrelationImageFilter<Image, Image, itk::Image<float, 3>>>(
        "correlation-k5", [&](auto &filter) { filter.SetTemplate(pattern); });
  }

  std::string type, imageFile, kernelFile, folder;
  typename Image::Pointer image = itk::ReadImage<Image>(imageFile);
};

} // namespace

int main(int argc, char **argv) {
  if (argc != 4) {
    std::cerr << "usage: stock_filters IMAGE KERNEL FOLDER\n";
    return 2;
  }
  Trials<short>{"int16", argv[1], argv[2], argv[3]}.TimeAll();
  Trials<float>{"float32", argv[1], argv[2], argv[3]}.TimeAll();
}
