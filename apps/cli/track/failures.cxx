#include "failures.h"

#include "io/common/errors.h"

#include <algorithm>
#include <numeric>

namespace voxfilt {
namespace {

std::string HintFor(vox_point_status status, const vox_track_params &params, bool series) {
  const bool cpcorr = params.method == VOX_TRACK_CPCORR;
  const char *const reach = cpcorr ? "--radius or --passes" : "--search or --passes";
  switch (status) {
  case VOX_POINT_OUTSIDE: return "beyond the image or too near its edge; a smaller --radius gets closer";
  case VOX_POINT_FLAT: return "no texture, or only an edge or stripes; raise --radius to take in some";
  case VOX_POINT_WEAK:
    return Text("no good match; if they moved far, raise ", reach,
                series && params.reference == VOX_REFERENCE_FIXED
                    ? "; if they changed much, try --reference previous or lower --min-score"
                    : "; if the images are noisy, lower --min-score");
  case VOX_POINT_EDGE_OF_SEARCH: return Text("they moved too far; raise ", reach);
  case VOX_POINT_NOT_CONVERGED:
    return Text("no clear optimum; raise --radius",
                params.method == VOX_TRACK_REFINED ? ", smooth the images a little, or try --method quadratic"
                                                   : "");
  default: return "a NaN or an infinity in the point or near it";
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
  for (size_t index = VOX_POINT_OK + 1; index < by_status_.size(); ++index)
    if (const auto status = static_cast<vox_point_status>(index); by_status_[index] > 0)
      text += Text("\n  ", by_status_[index], " ", vox_point_status_name(status), ": ",
                   HintFor(status, params, frames_ > 1));
  return text;
}

} // namespace voxfilt
