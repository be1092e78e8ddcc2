// Images past what 32 bits can count. They need 9 GB of memory, and run only with VOXFILT_TEST_HUGE=1.
#include <algorithm>
#include <cstring>

#include "jobs.h"

namespace {

constexpr int64_t kProbeRadius = 3;

// A dense image of bytes, which start as zeros, in the host's memory or the device's.
class Bytes {
public:
  Bytes(Index size, vox_memory memory)
      : view_(vox_dense_view(nullptr, VOX_UINT8, size[0], size[1], size[2])),
        count_(size[0] * size[1] * size[2]) {
    view_.memory = memory;
    if (memory == VOX_MEMORY_HOST)
      memory_.reset(std::calloc(static_cast<size_t>(count_), 1), std::free);
#ifdef VOX_HAVE_CUDA
    else if (void *block = nullptr; cudaMalloc(&block, static_cast<size_t>(count_)) == cudaSuccess) {
      memory_.reset(block, cudaFree);
      cudaMemsetAsync(block, 0, static_cast<size_t>(count_), nullptr);
    }
#endif
    if (!memory_)
      throw std::bad_alloc();
    view_.data = memory_.get();
  }

  const vox_view &View() const { return view_; }
  int64_t Count() const { return count_; }
  Index IndexOf(int64_t offset) const {
    return {offset % view_.stride[1], offset % view_.stride[2] / view_.stride[1], offset / view_.stride[2]};
  }
  int64_t OffsetOf(Index at) const { return at[0] + at[1] * view_.stride[1] + at[2] * view_.stride[2]; }
  void Write(int64_t offset, const void *from, int64_t count) { Copy(At(offset), from, count); }
  void Read(int64_t offset, void *to, int64_t count) const { Copy(to, At(offset), count); }

  Image Cut(Index start, Index size) const {
    Image part(VOX_UINT8, size);
    Image(VOX_UINT8, {1, size[1], size[2]}).ForEach([&](Index row) {
      Read(OffsetOf({start[0], start[1] + row[1], start[2] + row[2]}),
           part.View({{0, row[1], row[2]}, {size[0], 1, 1}}).data, size[0]);
    });
    return part;
  }

  // The noise repeats, but at a distance that no power of two is a multiple of.
  void FillWithNoise() {
    const Image noise = Image(VOX_UINT8, {10000019, 1, 1}).FillWithNoise(1);
    for (int64_t offset = 0; offset < count_; offset += noise.Size()[0])
      Write(offset, noise.View().data, std::min(noise.Size()[0], count_ - offset));
  }

private:
  char *At(int64_t offset) const { return static_cast<char *>(view_.data) + offset; }
  void Copy(void *to, const void *from, int64_t count) const {
    if (view_.memory == VOX_MEMORY_HOST)
      std::memcpy(to, from, static_cast<size_t>(count));
#ifdef VOX_HAVE_CUDA
    else if (cudaMemcpy(to, from, static_cast<size_t>(count), cudaMemcpyDefault) != cudaSuccess)
      throw std::runtime_error(cudaGetErrorString(cudaGetLastError()));
#endif
  }

  vox_view view_;
  int64_t count_;
  std::shared_ptr<void> memory_;
};

// The reference sees a cut that holds all that the voxels around this offset depend on.
void ExpectRightAround(int64_t offset, const Filter &filter, const vox_plan_info &info, const Bytes &input,
                       const Bytes &output) {
  const Index centre = input.IndexOf(offset);
  Index start{}, size{};
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t reach = kProbeRadius + info.radius[axis];
    start[axis] = std::max<int64_t>(centre[axis] - reach, 0);
    size[axis] = std::min(centre[axis] + reach + 1, input.View().extent[axis]) - start[axis];
  }
  const auto [images, tolerance] = ReferenceOf(filter, input.Cut(start, size));
  const Image &expected = images[0], actual = output.Cut(start, size);
  const double allowed = 0.5 + tolerance;
  int wrong = 0;
  actual.ForEach([&](Index at) {
    for (int axis = 0; axis < 3; ++axis)
      if (std::abs(start[axis] + at[axis] - centre[axis]) > kProbeRadius)
        return;
    wrong += !(std::abs(actual.At(at) - std::clamp(expected.At(at), 0.0, 255.0)) <= allowed);
  });
  EXPECT_EQ(wrong, 0) << filter.name << ", round " << Describe(centre);
}

class Huge : public InSetting {
protected:
  void SetUp() override {
    const char *wanted = std::getenv("VOXFILT_TEST_HUGE");
    if (!wanted || std::string(wanted) != "1")
      GTEST_SKIP() << "set VOXFILT_TEST_HUGE=1";
    if (kGpuIsEmulated && GetParam().backend == VOX_BACKEND_CUDA)
      GTEST_SKIP() << "too slow to emulate";
    InSetting::SetUp();
  }

  static void ExpectRight(const Filter &filter, const Bytes &input, const Bytes &output) {
    const Runner runner({GetParam().name, GetParam().backend, VOX_INSTRUCTIONS_BEST, GetParam().memory}, 0, 0,
                        GetParam().gpu_workers);
    const Plan plan = filter.MakePlan(runner.Context(), input.View(), VOX_UINT8);
    const vox_view *outputs = &output.View();
    auto report = VOX_INIT(vox_report);
    ASSERT_EQ(vox_run(plan.get(), &input.View(), &outputs, 1, nullptr, &report), VOX_OK)
        << filter.name << ": " << vox_last_error();
    EXPECT_EQ(report.backend, GetParam().backend);
    for (const int64_t offset : {int64_t{0}, int64_t{1} << 31, int64_t{1} << 32, input.Count() - 1})
      if (offset < input.Count())
        ExpectRightAround(offset, filter, InfoOf(plan), input, output);
  }

  static void ExpectEveryFamilyRight(Index size) {
    Bytes input(size, GetParam().memory);
    const Bytes output(size, GetParam().memory);
    ASSERT_GT(input.Count(), int64_t{1} << 32);
    input.FillWithNoise();
    const int64_t depth = size[2] > 1;
    const Filter gaussian = Gaussian({0.7, 0.7, 0.5 * static_cast<double>(depth)}),
                 median = Median({1, 1, depth});
    const Image kernel = Image(VOX_FLOAT32, {3, 3, 1 + 2 * depth}).FillWithNoise(2, 0, 1);
    // Of so few voxels that many scores round to 1.
    const Image pattern = RandomKernel({3, 2, 1}, 3);
    for (const Filter &filter :
         {Mean({2, 2, depth}), Std({1, 1, depth}), gaussian, median,
          Convolution(kernel, VOX_METHOD_DIRECT, VOX_SHAPE_SAME, {}, true),
          Ncc(pattern, VOX_METHOD_DIRECT, VOX_SHAPE_SAME),
          Convolution(kernel, VOX_METHOD_FFT, VOX_SHAPE_SAME, {}, true), Chain({median, gaussian})})
      ExpectRight(filter, input, output);
  }
};

TEST_P(Huge, ABlockInTheLastCornerStaysThere) {
  constexpr int64_t side = 1300, block = 5;
  Bytes input({side, side, side}, GetParam().memory);
  const Bytes output({side, side, side}, GetParam().memory);
  const std::vector<uint8_t> bright(block, 216);
  for (int64_t z = side - block; z < side; ++z)
    for (int64_t y = side - block; y < side; ++y)
      input.Write(input.OffsetOf({side - block, y, z}), bright.data(), block);
  ExpectRight(Mean({1, 1, 1}), input, output);
  int64_t zeros = 0;
  std::vector<uint8_t> slice(side * side);
  for (int64_t z = 0; z < side; ++z) {
    output.Read(z * side * side, slice.data(), side * side);
    zeros += std::count(slice.begin(), slice.end(), 0);
  }
  EXPECT_EQ(output.Count() - zeros, (block + 1) * (block + 1) * (block + 1));
}

TEST_P(Huge, AVolume) { ExpectEveryFamilyRight({1700, 1601, 1599}); }
TEST_P(Huge, ASingleSlice) { ExpectEveryFamilyRight({66001, 65999, 1}); }

RUN_ON(Huge, kOnCpu, kOnGpu, kOnDevice);

} // namespace
