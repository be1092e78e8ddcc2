// A user's program, which is built by the CMake lines in the manual: mine IN OUT.
#include <itkImageFileReader.h>
#include <itkImageFileWriter.h>
#include <itkVoxMedianImageFilter.h>

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  using Image = itk::Image<unsigned char, 2>;
  const auto median = itk::VoxMedianImageFilter<Image>::New();
  median->SetInput(itk::ReadImage<Image>(argv[1]));
  itk::WriteImage(median->GetOutput(), argv[2]);
}
