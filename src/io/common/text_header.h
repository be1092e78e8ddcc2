// What NRRD and MetaImage share: a header of text, with the voxels after it or in a second file.
#ifndef VOXFILT_IO_TEXT_HEADER_H
#define VOXFILT_IO_TEXT_HEADER_H

#include "errors.h"
#include "file_encoder.h"
#include "output_file.h"

#include <charconv>

namespace voxfilt {

// Each number in the fewest digits that read back exactly.
inline std::string ExactNumbers(const std::vector<double> &numbers, const char *separator) {
  std::vector<std::string> texts;
  for (const double number : numbers) {
    std::array<char, 32> text{};
    // Adding 0 turns -0 into 0.
    texts.emplace_back(text.data(), std::to_chars(text.data(), text.data() + text.size(), number + 0.0).ptr);
  }
  return Join(texts, separator);
}

class TextHeaderEncoder : public FileEncoder {
public:
  // Gets the data file's name, or "", and the voxels' length in the file, which must not change its own.
  using HeaderText = std::function<std::string(const std::string &, uint64_t)>;

  TextHeaderEncoder(const std::filesystem::path &path, Framing framing, HeaderText text)
      : path_(path), data_path_(DataFileOf(path, framing != Framing::None)), text_(std::move(text)),
        file_(data_path_.empty() ? path : data_path_) {
    if (data_path_.empty())
      file_.Append(text_("", 0));
    file_.StartStream(framing);
  }

  void Append(const std::byte *data, size_t bytes, const Effort &effort) override {
    file_.Append(data, bytes, effort);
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
};

} // namespace voxfilt

#endif
