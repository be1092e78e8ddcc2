#include "batch_names.h"

#include "io/dicom/output/series_writer.h"
#include "paths.h"

#include <map>
#include <regex>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

constexpr const char *dicom_series = "/", *dicom_file = ".dcm";

std::string ExtensionNamed(const std::string &format) {
  if (std::regex_match(format, std::regex("dicom|/", std::regex::icase)))
    return dicom_series;
  const std::string dotted = format.rfind('.', 0) == 0 ? format : "." + format;
  if (dotted.rfind('.') == 0 && NamesDicomFile("image" + dotted))
    return dicom_file;
  const Extension *extension = FindExtension("image" + dotted);
  if (extension == nullptr || extension->text.size() != dotted.size())
    throw UsageError("--format '" + format + "': choose one of " + KnownExtensions() + ", .dcm, dicom");
  return extension->text;
}

struct Name {
  std::string stem, extension;
};

// The extension is the one that the outputs get by default.
Name SplitName(const fs::path &input, Format format) {
  const std::string name = OwnName(input);
  if (const Extension *known = FindExtension(name); known != nullptr && known->format == format) {
    const size_t stem_length = name.size() - known->text.size();
    return {name.substr(0, stem_length),
            known->data_extension.empty() ? name.substr(stem_length) : known->text};
  }
  // Any other ending may be all that tells two files apart, as in frame.001.
  static const std::regex meaningless(R"(\.(dcm|ima|bin|dat)$)", std::regex::icase);
  return {std::regex_replace(name, meaningless, ""), format == Format::Raw ? ".raw" : dicom_file};
}

bool IsOneSlice(const fs::path &input, const ReadOptions &options) {
  try {
    return fs::is_regular_file(input) && DicomFileCount(ImageReader(input, options).Header()) == 1;
  } catch (const std::runtime_error &) {
    return false; // Its own job will say why.
  }
}

// The files that an image of this name occupies, each under one spelling.
std::vector<fs::path> PlacesOf(const fs::path &image) {
  std::vector<fs::path> places;
  for (const fs::path &file : {image.has_filename() ? image : image.parent_path(), DataFileOf(image)})
    if (!file.empty())
      places.push_back(PlaceOf(file));
  return places;
}

void CheckNothingIsReplaced(const std::vector<JobFiles> &jobs) {
  std::map<fs::path, fs::path> read_by, written_by;
  for (const JobFiles &job : jobs)
    for (const fs::path &place : PlacesOf(job.input))
      read_by.emplace(place, job.input);
  for (const JobFiles &job : jobs)
    for (const fs::path &output : job.outputs)
      for (const fs::path &place : PlacesOf(output)) {
        if (const auto reader = read_by.find(place); reader != read_by.end())
          throw UsageError(Text("the output ", Quoted(output), " would replace the input ",
                                Quoted(reader->second), "; choose another --out-dir"));
        if (const auto [writer, is_new] = written_by.emplace(place, job.input); !is_new)
          throw UsageError(
              Text(Quoted(writer->second), " and ", Quoted(job.input), " would both be written to ",
                   Quoted(output.has_filename() ? output.parent_path() / place.filename() : output),
                   "; rename one, or filter them into different folders"));
      }
}

} // namespace

std::vector<JobFiles> NameBatch(const JobSettings &settings, const std::vector<fs::path> &inputs,
                                const fs::path &folder, const std::optional<std::string> &format) {
  if (folder.empty())
    throw UsageError("--out-dir is empty; name a folder");
  const std::string chosen_extension = format ? ExtensionNamed(*format) : "";
  const std::vector<Result> &results = settings.recipe.Results();
  std::vector<JobFiles> jobs;
  for (const fs::path &input : inputs) {
    if (input.empty())
      throw UsageError("one of the inputs has an empty name");
    const Name name = SplitName(input, InputFormat(input, settings.reading.raw));
    std::string extension = format ? chosen_extension : name.extension;
    if (extension == dicom_file && !IsOneSlice(input, settings.reading))
      extension = dicom_series;
    JobFiles &job = jobs.emplace_back(JobFiles{input, {}});
    for (const Result &result : results)
      job.outputs.push_back(folder / Text(name.stem, results.size() > 1 ? "_" + result.name : "", extension));
  }
  CheckNothingIsReplaced(jobs);
  return jobs;
}

} // namespace voxfilt
