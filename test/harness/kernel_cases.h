// The sizes and methods that the tests of convolution and NCC share.
#ifndef VOXFILT_TEST_KERNEL_CASES_H
#define VOXFILT_TEST_KERNEL_CASES_H

#include "device_copy.h"
#include "harness.h"

#ifdef VOX_CUDA_IS_EMULATED
constexpr bool kGpuIsEmulated = true;
#else
constexpr bool kGpuIsEmulated = false;
#endif

inline constexpr std::array kDirectAndFft = {VOX_METHOD_DIRECT, VOX_METHOD_FFT};

struct Sizes {
  Index image, kernel;

  bool Allow(vox_shape shape) const {
    return shape != VOX_SHAPE_VALID ||
           (kernel[0] <= image[0] && kernel[1] <= image[1] && kernel[2] <= image[2]);
  }
};

// 1D to 3D, even and prime, axes of one voxel, and kernels as large as the image or larger.
constexpr std::array<Sizes, 10> kSizes = {{{{1, 1, 1}, {2, 3, 2}},
                                           {{131, 1, 1}, {8, 1, 1}},
                                           {{1, 29, 3}, {1, 5, 2}},
                                           {{23, 17, 1}, {4, 7, 1}},
                                           {{8, 6, 1}, {8, 6, 1}},
                                           {{5, 3, 1}, {12, 7, 1}},
                                           {{11, 7, 5}, {3, 2, 4}},
                                           {{6, 5, 13}, {1, 1, 6}},
                                           {{16, 8, 3}, {3, 3, 1}},
                                           {{3, 4, 2}, {2, 5, 7}}}};

class OnKernelCases : public OnTarget {
protected:
  // Every size, shape and edge, with the pixel types by turns.
  void Sweep(size_t edge_count, const std::function<Filter(Index, vox_shape, Edge, unsigned)> &make) {
    unsigned turn = 0;
    for (const Sizes &sizes : kSizes)
      for (const vox_shape shape : kOutputShapes)
        for (size_t edge = 0; edge < edge_count && sizes.Allow(shape); ++edge, ++turn)
          ASSERT_TRUE(IsRight(make(sizes.kernel, shape, kEdges.at(edge), turn),
                              Image(TypeOfTurn(turn), sizes.image).FillWithNoise(turn)));
  }

  static bool AffordsLargeCases() { return !(kGpuIsEmulated && OnGpu()); }
};

#endif
