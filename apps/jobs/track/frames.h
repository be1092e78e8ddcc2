#ifndef VOXFILT_APPS_TRACK_FRAMES_H
#define VOXFILT_APPS_TRACK_FRAMES_H

#include "io/reader.h"

#include <deque>
#include <future>
#include <optional>
#include <set>

namespace voxfilt {

struct Frame {
  // Keeps the view's voxels alive.
  std::shared_ptr<const Image> file;
  vox_view grey;
  // Its file, for messages.
  std::string name;
  // Only those that no earlier frame gave.
  std::vector<std::string> warnings;
  // Of the whole series, as far as it is known by now.
  int64_t frame_count;
};

// The time points of some files, in order and in grey. The first is the reference, and the rest are frames.
class FrameSeries {
public:
  // Refuses missing files, and whatever the first two headers show to be wrong. Reads no voxels. For
  // `physical` results, frames that have a place in space must have the reference's.
  FrameSeries(std::vector<std::filesystem::path> files, ReadOptions options, bool physical);

  const ImageReader &Reference() const { return opened_.front(); }
  // A file that is not yet read is taken to hold as many time points as the last that was.
  int64_t FrameCount() const;

  // Starts to read, on that many threads or as many as the memory for reading ahead allows.
  void ReadAhead(int threads);
  // The reference, then each frame, then nothing. Throws for a bad file when its turn comes.
  std::optional<Frame> Next();

  // Of the file that Next last took a frame from.
  const ImageHeader &LastHeader() const { return last_header_; }

  size_t ReaderCount() const;
  // Summed over the threads.
  double ReadMs() const { return read_ms_; }

private:
  struct File {
    std::shared_ptr<const Image> grey;
    // Without the file's name.
    std::vector<std::string> warnings;
    size_t bytes;
    double read_ms;
  };
  ImageReader Open(size_t index) const;
  File Read(size_t index) const;
  void StartReads();

  std::vector<std::filesystem::path> files_;
  ReadOptions options_;
  bool physical_;
  // The first one or two files.
  std::vector<ImageReader> opened_;
  size_t threads_ = 1, largest_file_ = 1;

  size_t files_taken_ = 0;
  int64_t time_points_taken_ = 0, time_points_per_file_ = 1;
  std::shared_ptr<const Image> current_;
  ImageHeader last_header_;
  int64_t next_time_point_ = 0;
  std::set<std::string> warned_;
  double read_ms_ = 0;
  // Last, so that the threads end before what they use is gone.
  std::deque<std::future<File>> reads_;
};

} // namespace voxfilt

#endif
