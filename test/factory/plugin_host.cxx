// A program that knows nothing of Voxfilt. It prints the class of each filter that it gets, and a result of
// it.
#include "itkMedianImageFilter.h"

#include <dlfcn.h>
#include <iostream>
#include <string>

namespace {

using Image = itk::Image<short, 2>;
using Median = itk::MedianImageFilter<Image, Image>;

// Filters and images in static storage are destroyed while ITK shuts down.
Median::Pointer keptPastMain;

void Use(Median &median) {
  const auto ramp = Image::New();
  ramp->SetRegions(Image::SizeType{{300, 200}});
  ramp->Allocate();
  for (int i = 0; i < 300 * 200; ++i)
    ramp->GetBufferPointer()[i] = static_cast<short>(i % 300);
  ramp->SetPixel({{7, 100}}, -1000);
  median.SetInput(ramp);
  median.Update();
  std::cout << median.GetNameOfClass() << ' ' << median.GetOutput()->GetPixel({{7, 100}}) << '\n';
}

// Loads the plug-in as a second copy of ITK would, which leaves its factory unknown to the first.
int LoadForAnotherItk(const char *plugin) {
  struct Access : itk::ObjectFactoryBase {
    using ObjectFactoryBase::CreateObject;
  };
  void *const library = dlopen(plugin, RTLD_LAZY);
  if (library == nullptr)
    return 1;
  auto *const factory = reinterpret_cast<itk::ObjectFactoryBase *(*)()>(dlsym(library, "itkLoad"))();
  std::cout << ((factory->*&Access::CreateObject)(typeid(Median).name()) ? "served" : "declined") << '\n';
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "foreign")
    return LoadForAnotherItk(argv[2]);

  keptPastMain = Median::New();
  Use(*keptPastMain);
  if (mode == "unload") {
    unsetenv("ITK_AUTOLOAD_PATH");
    itk::ObjectFactoryBase::UnRegisterAllFactories();
    Use(*keptPastMain);
    Use(*Median::New());
  } else if (mode == "rehash") {
    itk::ObjectFactoryBase::ReHash();
    Use(*Median::New());
  }
}
