#include "failures.h"

#include "io/common/errors.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace voxfilt {
namespace {

// "" where no flag would help.
std::string AdviceFor(vox_point_status status, const vox_track_params &params, bool series) {
  const bool refined = params.method == VOX_TRACK_REFINED;
  const std::string reach = refined ? "leave out --search and --passes, or raise them"
                            : params.method == VOX_TRACK_CPCORR ? "raise --radius or --passes"
                                                                : "raise --search or --passes";
  switch (status) {
  case VOX_POINT_OUTSIDE: return "a smaller --radius gets closer to it";
  case VOX_POINT_FLAT:
    return Text("raise --radius", params.mask == nullptr ? ", or leave them out with --mask" : "");
  case VOX_POINT_WEAK:
    return params.any_motion == 0 ? "if they moved far, " + reach
           : series && params.reference == VOX_REFERENCE_FIXED
               ? "raise --radius, lower --min-score, or try --reference previous"
               : "raise --radius, or lower --min-score";
  case VOX_POINT_EDGE_OF_SEARCH: return params.any_motion == 0 ? reach : "";
  case VOX_POINT_NOT_CONVERGED:
    return refined ? "try another --radius, or --method quadratic" : "raise --radius";
  case VOX_POINT_AMBIGUOUS: return "give guesses with --points, or add frames in between";
  case VOX_POINT_INCONSISTENT: return "a smaller --radius gets closer to it";
  default: return "";
  }
}

} // namespace

size_t CountFailed(const std::vector<vox_motion> &motions) {
  return static_cast<size_t>(std::count_if(motions.begin(), motions.end(), [](const vox_motion &motion) {
    return motion.status != VOX_POINT_OK;
  }));
}

void Failures::Add(const std::vector<vox_motion> &motions) {
  ++frames_;
  for (const vox_motion &motion : motions)
    ++by_status_.at(motion.status);
  if (CountFailed(motions) > 0 && frames_with_any_++ == 0)
    first_frame_ = frames_;
}

std::string Failures::Summary(const vox_track_params &params) const {
  if (frames_with_any_ == 0)
    return "";
  const int64_t all = std::accumulate(by_status_.begin(), by_status_.end(), int64_t{0});
  std::string text = Text(all - by_status_[VOX_POINT_OK], " of ", all,
                          frames_ == 1 ? " points failed:"
                                       : Text(" rows failed, in ", frames_with_any_, " of ", frames_,
                                              " frames, first in frame ", first_frame_, ":"));
  std::multimap<int64_t, vox_point_status, std::greater<>> commonest_first;
  for (size_t index = VOX_POINT_OK + 1; index < by_status_.size(); ++index)
    if (by_status_[index] > 0)
      commonest_first.emplace(by_status_[index], static_cast<vox_point_status>(index));
  for (const auto &[count, status] : commonest_first) {
    const std::string advice = AdviceFor(status, params, frames_ > 1);
    text += Text("\n  ", count, " ", vox_point_status_name(status), ": ", vox_point_status_cause(status),
                 advice.empty() ? "" : "; ", advice);
  }
  return text;
}

} // namespace voxfilt
