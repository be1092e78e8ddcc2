#include "slice_folder.h"

#include "io/codecs.h"
#include "io/common/letters.h"
#include "io/common/plane_rows.h"
#include "io/common/value_maps.h"
#include "io/common/writing/staging.h"
#include "io/tiff/tiff_origin.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

bool IsHiddenFile(const fs::path &file) { return Starts(file.filename().string(), "."); }

std::vector<fs::path> PicturesIn(const fs::path &folder) {
  std::vector<fs::path> pictures;
  for (const fs::path &entry : EntriesOf(folder))
    if (const Extension *extension = FindExtension(entry);
        extension != nullptr && IsPicture(extension->format) && !IsHiddenFile(entry))
      pictures.push_back(entry);
  return pictures;
}

// A DICOM file needs no mark, but then has no other extension.
bool MayBeDicom(const fs::directory_entry &entry) {
  std::error_code unreachable;
  const fs::path &file = entry.path();
  return FindExtension(file) == nullptr && !IsHiddenFile(file) && entry.is_regular_file(unreachable) &&
         (!file.has_extension() || NamesDicomFile(file) || HasDicomMark(file));
}

// The name that most of the pictures fit. Each run of digits in a name could be the slice's number.
NumberedName CommonestName(const fs::path &folder, const std::vector<fs::path> &pictures) {
  std::map<std::pair<std::string, std::string>, size_t> counts;
  NumberedName commonest{folder, "", ""};
  size_t most = 0;
  for (const fs::path &picture : pictures) {
    const std::string name = picture.filename().string();
    for (size_t end = 0, start = 0; (start = name.find_first_of("0123456789", end)) != std::string::npos;) {
      end = name.find_first_not_of("0123456789", start);
      const std::pair round(name.substr(0, start), name.substr(end));
      if (const size_t count = ++counts[round]; count >= most) {
        most = count;
        commonest = {folder, round.first, round.second};
      }
    }
  }
  if (most == 0)
    throw std::runtime_error("its pictures, such as " + Quoted(pictures.front().filename()) +
                             ", have no numbers, and so are no slices; name the files, with " +
                             terms.output_folder);
  return commonest;
}

SlicesOrigin NumberingOf(const NumberedName &names) {
  if (const std::string before = "_" + names.before;
      before.size() > 1 && before.substr(before.size() - 2) == "_-")
    throw std::runtime_error("the numbers in " + Quoted(names.Pattern()) +
                             " may be negative; number the slices from 0 up");
  SlicesOrigin slices{names.Files()};
  if (slices.files.empty())
    throw std::runtime_error("no file has that name, with a number in place of {}");
  std::vector<int64_t> numbers;
  numbers.reserve(slices.files.size());
  for (const fs::path &file : slices.files)
    numbers.push_back(names.NumberOf(file).value_or(0));
  slices.first = numbers.front();
  slices.digits = slices.files.front().filename().string().size() - names.before.size() - names.after.size();
  for (size_t index = 1; index < numbers.size(); ++index) {
    const int64_t step = numbers[index] - numbers[index - 1];
    if (step == 0)
      throw std::runtime_error(Text(Quoted(slices.files[index - 1].filename()), " and ",
                                    Quoted(slices.files[index].filename()), " have the same number"));
    slices.step = index == 1 ? step : std::min(slices.step, step);
  }
  for (size_t index = 1; index < numbers.size(); ++index)
    if (const int64_t expected = numbers[index - 1] + slices.step; numbers[index] != expected)
      throw std::runtime_error(Text("the slice ", Quoted(names.NameOf(expected, slices.digits)),
                                    " is missing, before ", Quoted(slices.files[index].filename())));
  return slices;
}

ImageSource OpenSlice(const fs::path &file, const ReadOptions &options) {
  ImageSource slice = OpenFile(file, FindExtension(file)->format, {});
  if (slice.header.Size(2) * slice.header.TimePoints() > 1)
    throw std::runtime_error(Text("it is ", Join(slice.header.Sizes(), " x "),
                                  ", and not one slice; name the files, with ", terms.output_folder));
  ApplyPalette(slice, options.keeps_indices);
  return slice;
}

std::string DescribeSlice(const ImageSource &slice) {
  const ImageHeader &header = slice.header;
  const char *const carried[] = {vox_type_name(header.type), "float16", "int64", "uint64"};
  return Text(header.Size(0), " x ", header.Size(1), " ", carried[static_cast<size_t>(slice.carried)],
              header.channels > 1 ? Text(" with ", header.channels, " channels") : "",
              header.states_spacing && slice.spacing_doubt.empty()
                  ? Text(", of ", header.axes[0].spacing, " x ", header.axes[1].spacing, " mm")
                  : "",
              slice.rescale.ChangesValues()
                  ? Text(", times ", slice.rescale.slope, " plus ", slice.rescale.intercept)
                  : "",
              header.inverted ? ", with 0 as white" : "");
}

// Opens each slice when it is needed, so that memory does not grow with their number.
struct SliceFiles {
  template <typename Use>
  void With(size_t index, Use use) const {
    const fs::path &file = origin->files[index];
    Explained(Quoted(file.filename()), [&] {
      const ImageSource slice = OpenSlice(file, options);
      if (const std::string kind = DescribeSlice(slice); kind != first_kind)
        throw std::runtime_error(
            Text("it is ", kind, ", but ", Quoted(origin->files.front().filename()), " is ", first_kind));
      if (slice.header.palette.colours != palette.colours && !palette.only_for_display)
        throw std::runtime_error("its palette is not that of " + Quoted(origin->files.front().filename()));
      use(slice);
    });
  }

  void Read(size_t first, size_t count, std::byte *to, const Workers &workers) const {
    workers.ForEach(count, [&](size_t index) {
      With(first + index,
           [&](const ImageSource &slice) { slice.read(to + index * slice.header.ByteCount(), {}); });
    });
  }

  std::shared_ptr<const SlicesOrigin> origin;
  ReadOptions options;
  std::string first_kind;
  Palette palette;
};

} // namespace

bool NamesSlices(const fs::path &path) {
  std::error_code unreachable;
  if (!fs::is_directory(path, unreachable))
    return NumberedName::OfPattern(path) && !fs::exists(path, unreachable);
  fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, unreachable);
  size_t lead = unreachable ? 0 : PicturesIn(path).size();
  for (; lead > 0 && entry != fs::recursive_directory_iterator(); entry.increment(unreachable))
    lead -= MayBeDicom(*entry) ? 1 : 0;
  return lead > 0;
}

NumberedName SliceNames(const fs::path &path) {
  if (std::optional<NumberedName> names = NumberedName::OfPattern(path); names && !fs::is_directory(path)) {
    if (const Extension *extension = FindExtension(path);
        extension == nullptr || !IsPicture(extension->format))
      throw UsageError("numbered slices are TIFF, PNG, BMP or JPEG files");
    return *names;
  }
  const std::vector<fs::path> pictures = PicturesIn(path);
  NumberedName names = CommonestName(path, pictures);
  for (const fs::path &file : EntriesOf(path))
    if (!names.NumberOf(file) && (std::binary_search(pictures.begin(), pictures.end(), file) ||
                                  (NamesDicomFile(file) && !IsHiddenFile(file))))
      throw std::runtime_error(Text(Quoted(file.filename()), " is not one of its slices, ",
                                    Quoted(names.Pattern()), "; move it away, or name ",
                                    Quoted(path / names.Pattern())));
  return names;
}

ImageSource OpenSlices(const fs::path &path, const ReadOptions &options) {
  const auto origin = std::make_shared<const SlicesOrigin>(NumberingOf(SliceNames(path)));
  const fs::path &first = origin->files.front();
  ImageSource source = Explained(Quoted(first.filename()), [&] { return OpenSlice(first, options); });
  const SliceFiles files{origin, options, DescribeSlice(source), source.header.palette};
  options.workers.ForEach(origin->files.size(),
                          [&](size_t index) { files.With(index, [](const ImageSource &) {}); });

  ImageHeader &header = source.header;
  header.SetAxisCount(3);
  header.axes[2].size = static_cast<int64_t>(origin->files.size());
  header.slices = origin;
  if (const double step = header.tiff ? header.tiff->calibration.SliceMillimetres() : 0; step > 0)
    header.axes[2].spacing = step;
  else if (source.spacing_doubt.empty())
    source.spacing_doubt = "it states no slice spacing, so a slice counts as 1 mm";
  source.facts.emplace_back("slices",
                            Text(Quoted(first.filename()), " to ", Quoted(origin->files.back().filename())));
  source.data_files = origin->files;
  source.has_series = false;
  source.read = [files](std::byte *to, const Workers &workers) {
    files.Read(0, files.origin->files.size(), to, workers);
  };
  source.open_rows = [files, header] {
    return RowsOfPlanes(header, [files](size_t slice, size_t count, std::byte *to) {
      files.Read(slice, count, to, {files.options.workers.threads});
    });
  };
  return source;
}

} // namespace voxfilt
