#include "frames.h"

#include "common/stopwatch.h"
#include "io/codecs.h"
#include "io/common/errors.h"
#include "io/common/luminance.h"
#include "jobs/filter/missing.h"
#include "jobs/geometry.h"

#include <algorithm>

namespace voxfilt {
namespace {

constexpr size_t bytes_read_ahead = size_t{1} << 30;
constexpr int fewest_readers = 2, most_readers = 16;

size_t BytesToRead(const ImageHeader &header) {
  const size_t greys = header.channels > 2 || header.IsPadded()
                           ? header.ValueCount() / static_cast<size_t>(header.channels)
                           : 0;
  return header.ByteCount() + greys * sizeof(double);
}

// Padding stays where it is, and its edge would hold back every subset that sees it. A mask would not do: it
// lies on the reference alone, and a match may reach the frame's padding. Empty if no voxel is padding.
std::optional<Image> WithPaddingAsNan(const Image &grey, const ImageReader &reader, const Workers &workers) {
  ImageHeader header = grey.Header();
  std::optional<Image> map;
  if (header.has_padding_map)
    map.emplace(reader.ReadPaddingMap(workers));
  const Image &witness = map ? *map : grey;
  const std::optional<Padding> values = map ? padding_in_a_map : header.padding;
  if (!values || !MayLackVoxels(Volumes::Of(witness), values, workers))
    return std::nullopt;
  header.type = FloatThatHolds(header.type);
  Image marked(header);
  for (int64_t time = 0; time < header.TimePoints(); ++time)
    CopyWithPaddingAsNan(grey.Volume(time), {witness.Volume(time), values}, marked.Volume(time), workers);
  return marked;
}

void CheckTrackable(const ImageReader &reader, const ImageHeader &reference, bool physical) {
  const ImageHeader &header = reader.Header();
  if (header.channels > 4 || (header.channels == 2 && !header.alpha))
    throw std::runtime_error(Text("it has ", header.channels, " channels; save it as grey or RGB"));
  if (header.axes.size() < 2)
    throw std::runtime_error("it is 1D; tracking needs a picture or a volume");
  if (!header.irregularity.empty())
    throw std::runtime_error(
        Text("it has ", header.irregularity,
             ", so displacements would be wrong; resample it first, for example with dcm2niix"));
  if (SizeInSpace(header) != SizeInSpace(reference))
    throw std::runtime_error(
        Text("it is ", SizeInSpace(header), ", but the reference is ", SizeInSpace(reference)));
  if (const std::string what = GeometryThatDiffers(header, reference);
      physical && !what.empty() && header.states_place && reference.states_place)
    throw std::runtime_error("its " + what +
                             " differs from the reference's, so millimetres, strains and fields would be "
                             "wrong; resample it onto that grid");
}

} // namespace

FrameSeries::FrameSeries(std::vector<std::filesystem::path> files, ReadOptions options, bool physical)
    : files_(std::move(files)), options_(std::move(options)), physical_(physical) {
  for (const std::filesystem::path &file : files_) {
    Explained("cannot read " + Quoted(file), [&] {
      // An empty file is a bad frame like any other, and costs none of those before it.
      if (!std::filesystem::exists(file))
        CheckReadable(file);
    });
    // A pattern may have matched a table or a note.
    if (InputFormat(file, options_.raw) == Format::Dicom && std::filesystem::is_regular_file(file) &&
        !HasDicomMark(file))
      std::ignore = ImageReader(file, options_);
  }
  while (opened_.size() < std::min<size_t>(files_.size(), 2)) {
    opened_.push_back(Open(opened_.size()));
    largest_file_ = std::max(largest_file_, BytesToRead(opened_.back().Header()));
  }
  time_points_per_file_ = opened_.back().Header().TimePoints();
  if (FrameCount() == 0)
    throw UsageError(
        Text("name the frames after REFERENCE: ", Quoted(files_.front()), " holds one ",
             Reference().Header().Size(2) > 1 ? "volume, and a stack's slices are not frames" : "image"));
}

int64_t FrameSeries::FrameCount() const {
  const int64_t known = files_taken_ == 0 ? Reference().Header().TimePoints() : time_points_taken_;
  return known - 1 +
         static_cast<int64_t>(files_.size() - std::max<size_t>(files_taken_, 1)) * time_points_per_file_;
}

ImageReader FrameSeries::Open(size_t index) const {
  if (index < opened_.size())
    return opened_[index];
  ImageReader reader(files_[index], options_);
  Explained("cannot track " + Quoted(files_[index]),
            [&] { CheckTrackable(reader, (index == 0 ? reader : Reference()).Header(), physical_); });
  return reader;
}

FrameSeries::File FrameSeries::Read(size_t index) const {
  Stopwatch stopwatch;
  const ImageReader reader = Open(index);
  const ImageHeader &header = reader.Header();
  std::vector<std::string> warnings;
  for (const std::string &warning : reader.Warnings())
    warnings.push_back(warning.substr(Quoted(files_[index]).size()));
  if (const std::string what = GeometryThatDiffers(header, Reference().Header()); !what.empty())
    warnings.push_back(
        ": its " + what +
        " differs from the reference's; frames are compared voxel on voxel, with no resampling");
  if (header.channels > 2 && !header.colour)
    warnings.emplace_back(": its first three channels are taken for red, green and blue");
  Image image = reader.Read(options_.workers);
  auto grey = std::make_shared<const Image>(header.channels > 2 ? Luminance(image) : std::move(image));
  if (std::optional<Image> marked = WithPaddingAsNan(*grey, reader, options_.workers)) {
    grey = std::make_shared<const Image>(std::move(*marked));
    warnings.emplace_back(": its padding is taken for NaN, so the points in it or near it are non-finite");
  }
  return {std::move(grey), std::move(warnings), BytesToRead(header), stopwatch.Lap()};
}

size_t FrameSeries::ReaderCount() const {
  return std::clamp<size_t>(bytes_read_ahead / largest_file_, 1, threads_);
}

void FrameSeries::StartReads() {
  while (reads_.size() < ReaderCount() && files_taken_ + reads_.size() < files_.size())
    reads_.push_back(std::async(std::launch::async, &FrameSeries::Read, this, files_taken_ + reads_.size()));
}

void FrameSeries::ReadAhead(int threads) {
  threads_ = static_cast<size_t>(std::clamp(threads, fewest_readers, most_readers));
  // The files that are read at once share out the threads.
  options_.workers.threads = std::max(1, threads / static_cast<int>(std::min(ReaderCount(), files_.size())));
  StartReads();
}

std::optional<Frame> FrameSeries::Next() {
  std::vector<std::string> warnings;
  if (!current_) {
    if (reads_.empty())
      return {};
    const File file = reads_.front().get();
    reads_.pop_front();
    for (const std::string &warning : file.warnings)
      if (warned_.insert(warning).second)
        warnings.push_back(Quoted(files_[files_taken_]) + warning);
    current_ = file.grey;
    last_header_ = current_->Header();
    next_time_point_ = 0;
    time_points_taken_ += current_->Header().TimePoints();
    if (files_taken_++ > 0)
      time_points_per_file_ = current_->Header().TimePoints();
    largest_file_ = std::max(largest_file_, file.bytes);
    read_ms_ += file.read_ms;
    StartReads();
  }
  const std::string name =
      Quoted(files_[files_taken_ - 1]) +
      (current_->Header().TimePoints() > 1 ? Text(", time point ", next_time_point_) : "");
  Frame frame{current_, current_->Volume(next_time_point_ * current_->Header().channels), name,
              std::move(warnings), FrameCount()};
  if (++next_time_point_ == current_->Header().TimePoints())
    current_.reset();
  return frame;
}

} // namespace voxfilt
