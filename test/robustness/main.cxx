#include <gtest/gtest.h>

#include "crowd.h"

int main(int argc, char **argv) {
  if (argc == 3 && std::string(argv[1]) == kCrowdFlag)
    return HoldGpuMemory(std::stoull(argv[2]));
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
