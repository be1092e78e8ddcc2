#include <iostream>
#include <itkVoxLocalStatisticsImageFilter.h>

int main() {
  using Image = itk::Image<short, 3>;
  const Image::IndexType centre{{32, 32, 32}};
  auto image = Image::New();
  image->SetRegions(Image::SizeType{{64, 64, 64}});
  image->Allocate(true);
  image->SetPixel(centre, 1000);

  auto filter = itk::VoxLocalStatisticsImageFilter<Image>::New();
  filter->SetInput(image);
  filter->SetRadius(2); // a 5x5x5 window
  filter->Update();

  std::cout << "mean " << filter->GetMeanOutput()->GetPixel(centre);
  std::cout << ", std " << filter->GetSigmaOutput()->GetPixel(centre);
  std::cout << ", on " << filter->GetBackendUsed() << '\n';
}
