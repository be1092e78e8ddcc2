#include "copies.h"

#include "io/common/errors.h"
#include "pixels.h"
#include "stack.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace voxfilt::dicom {
namespace {

// At each position, the first plane of every file that starts there.
using Positions = std::vector<Planes>;

// How much the headers of a copy and its original must share. UIDs tell nothing: an export may make new ones,
// and an anonymiser may give every file the same.
enum class Likeness : uint8_t { Whole, ButForNumber, TimePoint };

bool FilledEvenly(const Positions &positions) {
  return std::all_of(positions.begin(), positions.end(),
                     [&](const Planes &planes) { return planes.size() == positions.front().size(); });
}

class CopyFinder {
public:
  CopyFinder(const std::vector<Header> &images, Workers workers) : workers_(std::move(workers)) {
    for (const Header &image : images)
      planes_[image.file.get()] = &image.planes;
  }

  // Blank slices of a time series are alike too. So files whose headers differ are copies only if whole
  // volumes are left, and those of other times only if there were none before.
  Positions Originals(Positions positions) {
    positions = Thinned(positions, Likeness::Whole);
    for (const Likeness likeness : {Likeness::ButForNumber, Likeness::TimePoint}) {
      // One position is enough to show that a series is no repeated export, and spares reading the rest.
      const Positions sample = {positions[positions.size() / 2]};
      if (FilledEvenly(positions) &&
          (likeness == Likeness::TimePoint || Thinned(sample, likeness)[0].size() == sample[0].size()))
        break;
      if (Positions thinned = Thinned(positions, likeness); FilledEvenly(thinned))
        positions = std::move(thinned);
    }
    return positions;
  }

private:
  std::string HeaderKey(const Plane &first, Likeness likeness) const {
    const Planes &planes = *planes_.at(first.file.get());
    const Moment &moment = first.moment;
    std::ostringstream key;
    key << planes.size() << ' ' << Join(planes.back().position - first.position, " ") << std::hexfloat << ' '
        << moment.time_point;
    if (likeness != Likeness::TimePoint)
      key << first.image_type << ' ' << first.stack << ' ' << first.diffusion << ' ' << first.b_value
          << first.echo_time << moment.acquisition << moment.delay << moment.clock
          << Join(moment.indices, " ");
    if (likeness == Likeness::Whole)
      key << moment.instance;
    return key.str();
  }

  void HashPixels(const std::set<const File *> &wanted) {
    std::vector<const File *> files;
    for (const File *file : wanted)
      if (hashes_.try_emplace(file).second)
        files.push_back(file);
    workers_.ForEach(files.size(), [&](size_t index) {
      try {
        hashes_.at(files[index]) = HashValues(*planes_.at(files[index]));
      } catch (const std::runtime_error &) {
        // It counts as no copy, and reading its series will name the damage.
      }
    });
  }

  Positions Thinned(const Positions &positions, Likeness likeness) {
    std::vector<std::pair<const File *, const File *>> alike;
    std::set<const File *> suspects;
    for (const Planes &planes : positions) {
      std::map<std::string, const Plane *> firsts;
      for (const Plane &plane : planes)
        if (const Plane &first = *firsts.try_emplace(HeaderKey(plane, likeness), &plane).first->second;
            &first != &plane && SamePosition(first, plane)) {
          alike.emplace_back(first.file.get(), plane.file.get());
          suspects.insert({first.file.get(), plane.file.get()});
        }
    }
    HashPixels(suspects);
    std::set<std::pair<const File *, std::vector<size_t>>> seen;
    std::set<const File *> copies;
    for (const auto &[first, file] : alike) {
      seen.emplace(first, hashes_.at(first));
      if (!hashes_.at(file).empty() && !seen.emplace(first, hashes_.at(file)).second)
        copies.insert(file);
    }
    Positions thinned(positions.size());
    for (size_t index = 0; index < positions.size(); ++index)
      std::copy_if(positions[index].begin(), positions[index].end(), std::back_inserter(thinned[index]),
                   [&](const Plane &plane) { return copies.count(plane.file.get()) == 0; });
    return thinned;
  }

  Workers workers_;
  std::map<const File *, const Planes *> planes_;
  // One for each plane, or none if the pixels cannot be read.
  std::map<const File *, std::vector<size_t>> hashes_;
};

} // namespace

std::vector<std::filesystem::path> RemoveCopies(std::vector<Header> &images, const Workers &workers) {
  std::map<std::string, Planes> series;
  for (const Header &image : images)
    if (!image.planes.empty())
      series[image.file->SeriesKey()].push_back(image.planes.front());
  CopyFinder finder(images, workers);
  std::set<const File *> originals;
  for (auto &[key, firsts] : series)
    for (Planes &parallel : SplitByGrid(std::move(firsts)))
      for (const Planes &planes : finder.Originals(ByPosition(std::move(parallel))))
        for (const Plane &plane : planes)
          originals.insert(plane.file.get());
  std::vector<std::filesystem::path> copies;
  for (Header &image : std::exchange(images, {}))
    if (image.planes.empty() || originals.count(image.file.get()) > 0)
      images.push_back(std::move(image));
    else
      copies.emplace_back(image.file->name);
  return copies;
}

} // namespace voxfilt::dicom
