#include "losses.h"

#include "codecs.h"
#include "io/common/letters.h"
#include "io/common/pictures.h"

#include <algorithm>

namespace voxfilt {
namespace {

bool IsPlaced(const ImageHeader &header) {
  for (size_t index = 0; index < header.axes.size() && header.states_place; ++index)
    if (const Axis &axis = header.axes[index]; axis.origin != 0 || axis.direction[index] != 1)
      return true;
  return false;
}

bool IsSpaced(const ImageHeader &header) {
  return header.states_spacing &&
         (header.axes[0].spacing != 1 || (header.axes.size() > 1 && header.axes[1].spacing != 1));
}

std::string NameOfPair(const KeyValue &pair) {
  if (Starts(pair.key, "DWMRI_"))
    return "diffusion gradients and b-value (DWMRI)";
  return pair.lasts == Lasts::WhileLabelsStay ? "segments' names and colours (Segment fields)"
                                              : "field " + Quoted(pair.key);
}

void AddOnce(std::vector<std::string> &names, const std::string &name) {
  if (std::find(names.begin(), names.end(), name) == names.end())
    names.push_back(name);
}

} // namespace

std::string TellLosses(const ImageHeader &header, Format format, Shortfall shortfall) {
  const unsigned holds = CodecOf(format).holds;
  std::vector<std::string> lost, outdated;
  const auto weigh = [&](const std::string &name, bool held, Lasts lasts = Lasts::Always) {
    if (!header.StillTrue(lasts))
      AddOnce(outdated, name);
    else if (!held)
      AddOnce(lost, name);
  };
  if (IsPlaced(header))
    weigh("origin and direction", (holds & holds_place) != 0);
  if (IsSpaced(header))
    weigh("spacing",
          (holds & (header.dpi[0] > 0 && !header.respaced ? holds_spacing | holds_dpi : holds_spacing)) != 0);
  if (header.inverted)
    weigh("polarity (its lowest value is white, so this will show as a negative)",
          (holds & holds_polarity) != 0);
  if (header.IsPadded())
    weigh("mark of padding (so its padding will pass for values)", format == Format::Dicom && header.padding);
  if (!header.palette.colours.empty())
    weigh("palette", (holds & holds_palette) != 0 && header.type == VOX_UINT8, Lasts::WhileUnitsStay);
  if (header.dpi[0] > 0 && !IsScreenDpi(header.dpi[0]) && !header.states_spacing)
    weigh("dpi", (holds & holds_dpi) != 0);
  for (const KeyValue &pair : header.key_values)
    weigh(NameOfPair(pair), (holds & holds_key_values) != 0, pair.lasts);
  for (const Extra &extra : header.extras)
    weigh(extra.name, extra.holders.Has(format), extra.lasts);
  for (const std::string &name : shortfall.lost)
    AddOnce(lost, name);

  std::vector<std::string> clauses;
  if (!lost.empty())
    clauses.push_back(Text("this ", FormatName(format), " file cannot hold the input's ", Listed(lost)));
  if (!outdated.empty())
    clauses.push_back("left out, as no longer true: the input's " + Listed(outdated));
  std::move(shortfall.remarks.begin(), shortfall.remarks.end(), std::back_inserter(clauses));
  return Join(clauses, "; ");
}

} // namespace voxfilt
