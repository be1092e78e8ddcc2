#include "imagej.h"

#include "io/common/errors.h"
#include "io/common/letters.h"
#include "io/common/stored_voxels.h"

namespace voxfilt {
namespace {

std::vector<KeyValue> StillTruePairs(const std::vector<KeyValue> &pairs, const ImageHeader &header) {
  std::vector<KeyValue> kept;
  for (const KeyValue &pair : pairs)
    if (header.StillTrue(pair.lasts))
      kept.push_back(RescaledRange(pair, {1, header.type == VOX_INT16 ? -INT16_MIN : 0.0}));
  return kept;
}

std::string ImagejDescription(const ImageHeader &header, const TiffCalibration &calibration) {
  const int64_t channels = HasChannelPages(header) ? header.channels : 1;
  std::vector<KeyValue> lines = {{"ImageJ", "1.11a"}};
  const auto add = [&lines](bool wanted, const std::string &key, const std::string &value) {
    if (wanted &&
        std::none_of(lines.begin(), lines.end(), [&](const KeyValue &line) { return line.key == key; }))
      lines.push_back({key, value});
  };
  // With this, ImageJ reads the pages as one run, which it cannot do for 16-bit RGB.
  const int64_t pages = channels * header.Size(2) * header.Size(3);
  add(pages > 1 && !(header.channels > channels && header.type == VOX_UINT16), "images", Text(pages));
  add(channels > 1, "channels", Text(channels));
  add(header.Size(2) > 1, "slices", Text(header.Size(2)));
  add(header.Size(3) > 1, "frames", Text(header.Size(3)));
  add(calibration.slice_spacing != 0, "spacing", ExactNumbers({calibration.slice_spacing}, ""));
  add(calibration.frame_interval != 0, "finterval", ExactNumbers({calibration.frame_interval}, ""));
  add(!calibration.unit.empty(), "unit", calibration.unit);
  add(!calibration.time_unit.empty(), "tunit", calibration.time_unit);
  // ImageJ passes over this line, which tells our reader what the pages were.
  add(channels > 1 && (header.colour || header.alpha), "colour",
      !header.colour ? "grey+alpha"
      : header.alpha ? "rgba"
                     : "rgb");
  for (const KeyValue &line :
       header.tiff ? StillTruePairs(header.tiff->imagej_lines, header) : std::vector<KeyValue>())
    add(true, line.key, line.value);
  add(channels > 1 || header.Size(3) > 1, "hyperstack", "true");
  add(channels > 1, "mode", "composite");
  std::string text;
  for (const KeyValue &line : lines)
    text += line.key + "=" + line.value + "\n";
  return text;
}

// A slice that was added has no label.
void AddLabels(const ImageHeader &header, const TiffOrigin &origin, std::vector<KeyValue> &entries) {
  const bool pages = HasChannelPages(header);
  const int64_t channels = pages ? header.channels : 1, input_channels = origin.channel_pages ? channels : 1;
  const bool by_name = pages && TiffChannelNames(header).size() == static_cast<size_t>(channels);
  for (int64_t page = 0;
       page < channels * header.Size(2) * header.Size(3) && (by_name || !origin.labels.empty()); ++page) {
    const int64_t slice = page / channels % header.Size(2) + header.first_voxel[2],
                  frame = page / channels / header.Size(2);
    const auto index =
        static_cast<size_t>(page % input_channels + input_channels * (slice + origin.slices * frame));
    const bool read =
        slice >= 0 && (slice < origin.slices || header.Size(2) == 1) && index < origin.labels.size();
    entries.push_back({"labl", by_name ? TiffChannelNames(header)[static_cast<size_t>(page % channels)]
                               : read  ? origin.labels[index]
                                       : ""});
  }
}

std::vector<KeyValue> EntriesFor(const ImageHeader &header) {
  std::vector<KeyValue> entries;
  static const TiffOrigin none;
  const TiffOrigin &origin = header.tiff ? *header.tiff : none;
  if (!origin.description.empty())
    entries.push_back({"info", origin.description});
  AddLabels(header, origin, entries);
  for (const KeyValue &entry : StillTruePairs(origin.imagej_entries, header))
    entries.push_back(entry);
  return entries;
}

} // namespace

bool NeedsImagejTags(const ImageHeader &header, const TiffCalibration &calibration) {
  const TiffOrigin *const origin = header.tiff.get();
  return header.Size(2) * header.Size(3) > 1 || HasChannelPages(header) || !calibration.unit.empty() ||
         header.palette.only_for_display ||
         (origin != nullptr &&
          origin->labels.size() + origin->imagej_lines.size() + origin->imagej_entries.size() > 0);
}

std::vector<TiffTag> ImagejTags(const ImageHeader &header, const TiffCalibration &calibration) {
  std::vector<TiffTag> tags = {
      {TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, ImagejDescription(header, calibration)}};
  const std::vector<KeyValue> entries = EntriesFor(header);
  if (entries.empty())
    return tags;
  const ByteOrder order = NativeOrder();
  const auto word = [order](size_t value) { return BytesOfValue(static_cast<uint32_t>(value), order); };
  std::string list = KindBytes(std::string(entries_mark), order), counts, body;
  for (size_t first = 0, end = 0; first < entries.size(); first = end) {
    for (; end < entries.size() && entries[end].key == entries[first].key; ++end) {
      const KeyValue &entry = entries[end];
      const std::string data = HoldsWords(entry.key)
                                   ? Recode(AsUtf8(entry.value), "UTF-8", Utf16Of(order)).value_or("")
                                   : entry.value;
      counts += word(data.size());
      body += data;
    }
    list += KindBytes(entries[first].key, order) + word(end - first);
  }
  tags.push_back({imagej_counts_tag, TIFF_LONG, word(list.size()) + counts});
  tags.push_back({imagej_entries_tag, TIFF_BYTE, list + body});
  return tags;
}

} // namespace voxfilt
