#include "itkVoxFilterFactory.h"

#include "itkVersion.h"
#include "itkVoxOverrideList.h"

#include <algorithm>
#include <cstring>

namespace itk
{
namespace
{
class OverrideCreator : public CreateObjectFunctionBase
{
public:
  using Pointer = SmartPointer<OverrideCreator>;
  itkFactorylessNewMacro(OverrideCreator);

  LightObject::Pointer
  CreateObject() override
  {
    return Create();
  }

  LightObject::Pointer (*Create)(){};
};

template <typename... TPixels>
std::vector<std::vector<VoxOverrides::Entry>>
ListOverridesOfEach()
{
  return { VoxOverrides::ListOverrides<TPixels>()... };
}

bool
IsVoxFactory(const ObjectFactoryBase * factory)
{
  return dynamic_cast<const VoxFilterFactory *>(factory) != nullptr;
}
} // namespace

VoxFilterFactory::VoxFilterFactory()
{
  // Another version's classes have the same names, but not the same members. ITK itself only warns.
  if (std::strcmp(Version::GetITKSourceVersion(), ITK_SOURCE_VERSION) != 0)
  {
    return;
  }
  for (const auto & entries : ListOverridesOfEach<VOXFILT_FACTORY_TYPES>())
  {
    for (const VoxOverrides::Entry & entry : entries)
    {
      const auto creator = OverrideCreator::New();
      creator->Create = entry.Create;
      this->RegisterOverride(entry.StockName, entry.VoxName, "Voxfilt's filter", true, creator);
    }
  }
}

VoxFilterFactory::~VoxFilterFactory() = default;

auto
VoxFilterFactory::New() -> Pointer
{
  Pointer factory = new Self;
  factory->UnRegister();
  return factory;
}

const char *
VoxFilterFactory::GetNameOfClass() const
{
  return "VoxFilterFactory";
}

const char *
VoxFilterFactory::GetITKSourceVersion() const
{
  return ITK_SOURCE_VERSION;
}

const char *
VoxFilterFactory::GetDescription() const
{
  return "Voxfilt's filters in place of the stock ones";
}

LightObject::Pointer
VoxFilterFactory::CreateObject(const char * className)
{
  // Every New() in the process comes here, and few are for filters.
  if (std::strstr(className, "ImageFilter") == nullptr)
  {
    return nullptr;
  }
  LightObject::Pointer filter = Superclass::CreateObject(className);
  if (filter && !m_IsInOurITK)
  {
    // A program with its own copy of ITK can load the plug-in too. Its pipelines count time on another clock than
    // our filters, and would take old outputs for new ones.
    const auto registered = GetRegisteredFactories();
    if (std::find(registered.begin(), registered.end(), this) == registered.end())
    {
      return nullptr;
    }
    m_IsInOurITK = true;
  }
  return filter;
}

void
VoxFilterFactory::RegisterOneFactory()
{
  const auto registered = GetRegisteredFactories();
  if (std::none_of(registered.begin(), registered.end(), IsVoxFactory))
  {
    RegisterFactory(New());
  }
}

void
VoxFilterFactory::UnRegisterFactories()
{
  for (ObjectFactoryBase * factory : GetRegisteredFactories())
  {
    if (IsVoxFactory(factory))
    {
      UnRegisterFactory(factory);
    }
  }
}
} // namespace itk
