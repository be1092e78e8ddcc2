// What NRRD and MetaImage share: a header of text, with the voxels after it or in a second file.
#ifndef VOXFILT_IO_TEXT_HEADER_H
#define VOXFILT_IO_TEXT_HEADER_H

#include "errors.h"
#include "io/common/writing/file_encoder.h"
#include "io/common/writing/voxel_writer.h"
#include "letters.h"

namespace voxfilt {

// Leaves out what ITK's readers note of the file that they read. A Slicer segmentation's fields speak of its
// labels, and of its grid.
inline void AddKeyValue(ImageHeader &header, const std::string &key, const std::string &value) {
  const bool segments =
      Starts(key, "Segmentation_") || (Starts(key, "Segment") && key.find_first_of("0123456789") == 7);
  if (key != "ITK_InputFilterName" && !Starts(key, "ITK_original_"))
    header.key_values.push_back({key, value, segments ? Lasts::WhileLabelsStay : Lasts::Always});
}

class TextHeaderEncoder : public FileEncoder {
public:
  // Gets the data file's name, or "", and the voxels' length in the file, which must not change its own.
  using HeaderText = std::function<std::string(const std::string &, uint64_t)>;

  TextHeaderEncoder(const ImageHeader &header, const std::filesystem::path &path, Framing framing,
                    bool planar, HeaderText text)
      : path_(path), data_path_(DataFileOf(path, framing != Framing::None)), text_(std::move(text)),
        file_(data_path_.empty() ? path : data_path_),
        voxels_(file_, header, planar, data_path_.empty() ? text_("", 0).size() : 0) {
    if (data_path_.empty())
      file_.Append(text_("", 0));
    file_.StartStream(framing);
  }

  void Append(const std::byte *data, size_t bytes, const Workers &workers) override {
    voxels_.Append(data, bytes, workers);
  }

  void Finish() override {
    const std::string text = text_(data_path_.filename().string(), file_.EndStream());
    if (data_path_.empty()) {
      file_.Seek(0);
      file_.Append(text);
    } else {
      WriteWholeFile(path_, text);
    }
    file_.Close();
  }

private:
  std::filesystem::path path_, data_path_;
  HeaderText text_;
  OutputFile file_;
  VoxelWriter voxels_;
};

} // namespace voxfilt

#endif
