#include "itkVoxFilterFactory.h"

#include <mutex>
#include <vector>

/** ITK calls this in each library on ITK_AUTOLOAD_PATH. Every call gets a factory of its own, since ITK writes into
 * it, and a process may hold several copies of ITK. */
extern "C" ITK_ABI_EXPORT itk::ObjectFactoryBase *
                          itkLoad()
{
  // ITK takes a reference only after the call, and none if it declines the factory.
  static std::vector<itk::VoxFilterFactory::Pointer> loaded;
  static std::mutex                                  mutex;

  const auto            factory = itk::VoxFilterFactory::New();
  const std::lock_guard lock(mutex);
  return loaded.emplace_back(factory);
}
