#include "common/core.h"
#include "common/log.h"
#include "common/program.h"
#include "common/stopwatch.h"
#include "comparison.h"
#include "io/reader.h"
#include "io/writer.h"
#include "phantom.h"

#include <cmath>
#include <cstdlib>

namespace voxfilt {
namespace {

// Of the image's largest magnitude: the loosest of the filters' error bounds.
constexpr double relative_tolerance = 1e-5;

// The ITK classes are compiled for int16 and float32 volumes alone.
Image FirstVolume(Image image) {
  const ImageHeader &header = image.Header();
  if (header.VolumeCount() == 1 && (header.type == VOX_INT16 || header.type == VOX_FLOAT32))
    return image;
  Image volume(ImageHeader::Plain(VOX_FLOAT32, {header.Size(0), header.Size(1), header.Size(2)}));
  const vox_view source = image.Volume(0);
  auto *const values = static_cast<float *>(volume.Volume(0).data);
  const auto count = static_cast<int64_t>(volume.Header().ValueCount());
  VisitType(header.type, [&](auto zero) {
    for (int64_t index = 0; index < count; ++index)
      values[index] =
          static_cast<float>(static_cast<const decltype(zero) *>(source.data)[index * source.stride[0]]);
  });
  std::cout << "            " << (header.VolumeCount() > 1 ? "its first channel or time point is " : "")
            << "filtered as float32\n";
  return volume;
}

Image Load(const std::string &path) {
  const auto read = [&] {
    const ImageReader reader(path);
    Log().WarnOfEach(reader.Warnings());
    return reader.Read();
  };
  Image image = path.empty() ? MakePhantom() : read();
  std::cout << "image:      " << (path.empty() ? "a generated CT phantom" : path) << ", "
            << Join(image.Header().Sizes(), " x ") << ' ' << vox_type_name(image.Header().type) << '\n';
  return FirstVolume(std::move(image));
}

double LargestMagnitude(const Image &image) {
  double largest = 0;
  const size_t count = image.Header().ValueCount();
  VisitType(image.Header().type, [&](auto zero) {
    const auto *const values = static_cast<const decltype(zero) *>(image.Volume(0).data);
    for (size_t index = 0; index < count; ++index)
      if (const double magnitude = std::abs(static_cast<double>(values[index])); std::isfinite(magnitude))
        largest = std::max(largest, magnitude);
  });
  return largest;
}

// Left to itself, the library would keep a small image on the CPU.
vox_backend StartBackend() {
  const char *const variable = std::getenv("VOXFILT_BACKEND");
  const std::string chosen = variable != nullptr ? variable : "";
  std::cout << "cpu:        " << DescribeCpu(nullptr) << '\n';
  if (chosen == "cpu")
    return VOX_BACKEND_CPU;
  Stopwatch stopwatch;
  Check(vox_context_prepare(nullptr, VOX_BACKEND_DEFAULT));
  if (vox_context_prepare(nullptr, VOX_BACKEND_CUDA) != VOX_OK) {
    std::cout << "gpu:        none: " << vox_last_error() << '\n';
    return VOX_BACKEND_CPU;
  }
  const double start_ms = stopwatch.Lap();
  std::cout << "gpu:        " << DescribeGpu(0) << "\nstart-up:   " << Fixed(start_ms, 0)
            << " ms to start the GPU, once per process; not part of the times below\n";
  return chosen.empty() ? VOX_BACKEND_CUDA : VOX_BACKEND_DEFAULT;
}

void Print(const Comparison &comparison, double tolerance) {
  std::cout << "\nitk::" << comparison.stock_class << " and itk::Vox" << comparison.stock_class << '\n'
            << "  stock ITK:          " << Fixed(comparison.stock_ms, 1) << " ms\n"
            << "  Voxfilt:            " << Fixed(comparison.first_ms, 1) << " ms, "
            << Fixed(comparison.stock_ms / comparison.first_ms, 1)
            << " times as fast (a second run: " << Fixed(comparison.second_ms, 1) << " ms)\n"
            << "  back end:           " << vox_backend_name(comparison.report.backend) << ", method "
            << comparison.report.method << '\n'
            << "  largest difference: "
            << Text(std::setprecision(2), comparison.largest_difference, " (allowed: ", tolerance, ")")
            << '\n';
  if (comparison.stock_nans > 0)
    std::cout << "  stock ITK gave NaN in " << comparison.stock_nans << " flat windows, counted as 0\n";
  if (comparison.unordered > 0)
    std::cout << "  " << comparison.unordered
              << " windows hold a NaN, which stock ITK cannot order; left out\n";
  std::cout.flush();
}

void RunDemo(const std::string &path, const std::string &picture_path, const WriteOptions &writing) {
  const ImageWriter writer({picture_path}, writing);
  const Image image = Load(path);
  const vox_backend backend = StartBackend();
  std::cout << "filters:    median of radius " << demo_median_radius << ", mean and std of radius "
            << demo_radius << ", Gaussian of sigma " << demo_sigma << ", in voxels\n"
            << std::flush;

  const double tolerance = relative_tolerance * LargestMagnitude(image);
  std::vector<Slice> slices;
  std::vector<std::string> disagreeing;
  CompareWithStock(image, backend, [&](Comparison comparison) {
    const double allowed = comparison.exact ? 0 : tolerance;
    Print(comparison, allowed);
    if (comparison.largest_difference > allowed)
      disagreeing.push_back(comparison.stock_class);
    slices.push_back(std::move(comparison.slice));
  });

  std::vector<Image> pictures;
  pictures.push_back(
      ComposePicture(MiddleSlice(image.Volume(0)), slices.at(0), slices.at(1), slices.at(2), slices.at(3)));
  writer.Write(pictures);
  std::cout << "\npicture:    " << picture_path
            << " (the middle slice: original, median and their difference, then mean, std and Gaussian)\n";
  if (!disagreeing.empty())
    throw std::runtime_error("Voxfilt disagrees with " + Join(disagreeing, " and "));
  std::cout << "Voxfilt and stock ITK agree.\n";
}

void DefineProgram(CLI::App &app) {
  const auto image = std::make_shared<std::string>();
  const auto picture = std::make_shared<std::string>("voxfilt-demo.png");
  app.description("Runs Voxfilt's ITK filters beside the stock ones, and compares their times and results");
  app.add_option("IMAGE", *image, "An image file or a DICOM folder; a generated CT phantom by default")
      ->type_name("");
  app.add_option("--picture", *picture, "Where to write the picture")
      ->type_name("PNG")
      ->capture_default_str();
  const auto writing = std::make_shared<WriteOptions>();
  app.add_flag("--force", writing->replace, "Replace the picture if it exists");
  app.callback([image, picture, writing] { RunDemo(*image, *picture, *writing); });
}

} // namespace
} // namespace voxfilt

int main(int argc, char **argv) {
  return voxfilt::RunProgram("voxfilt-demo", argc, argv, voxfilt::DefineProgram);
}
