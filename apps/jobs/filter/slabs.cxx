#include "slabs.h"

#include <algorithm>
#include <cstring>

namespace voxfilt {
namespace {

int64_t LayerRows(const ImageHeader &header, size_t axis) { return axis == 2 ? header.Size(1) : 1; }

size_t LayerBytes(const ImageHeader &header, size_t axis) {
  return static_cast<size_t>(LayerRows(header, axis)) * header.RowBytes();
}

// Some layers of an image.
class Slab {
public:
  Slab(const ImageHeader &whole, size_t axis, int64_t most_layers)
      : whole_(whole), axis_(axis), voxels_(HeaderFor(most_layers)) {}

  std::byte *Data() const { return voxels_.Data(); }
  size_t BytesOf(int64_t layers) const { return static_cast<size_t>(layers) * LayerBytes(whole_, axis_); }

  void Place(int64_t first, int64_t count) {
    if (count > voxels_.Header().Size(axis_))
      throw std::logic_error("a slab is thicker than was planned");
    first_ = first;
    count_ = count;
  }

  // The layers that the last slab had too are moved, so that a compressed file is read only once.
  void Load(const RowReader &read, int64_t time_point, int64_t first, int64_t count) {
    const bool follows = time_point == time_point_ && first >= first_ && first < first_ + count_;
    const int64_t kept = follows ? std::min(first_ + count_ - first, count) : 0,
                  rows = LayerRows(whole_, axis_);
    if (follows)
      std::memmove(Data(), Data() + BytesOf(first - first_), BytesOf(kept));
    Place(first, count);
    time_point_ = time_point;
    if (kept < count)
      read((time_point * whole_.Size(axis_) + first + kept) * rows, (count - kept) * rows,
           Data() + BytesOf(kept));
  }

  vox_view View(int64_t channel) const {
    vox_view view = whole_.VolumeLayout();
    view.data = voxels_.Volume(channel).data;
    view.box.start[axis_] = first_;
    view.box.size[axis_] = count_;
    return view;
  }

private:
  ImageHeader HeaderFor(int64_t layers) const {
    std::vector<int64_t> sizes = {whole_.Size(0), whole_.Size(1), 1};
    sizes[axis_] = layers;
    ImageHeader header = ImageHeader::Plain(whole_.type, sizes);
    header.channels = whole_.channels;
    return header;
  }

  const ImageHeader &whole_;
  size_t axis_;
  Image voxels_;
  int64_t time_point_ = 0, first_ = 0, count_ = 0;
};

} // namespace

std::string MemorySize(size_t bytes) {
  const int shift = bytes > size_t{1} << 20 ? 20 : 10;
  return Text(((bytes - 1) >> shift) + 1, shift == 20 ? "M" : "K");
}

Slabs::Slabs(const ImageReader &reader, const Plans &plans, std::vector<ImageHeader> outputs, size_t budget)
    : reader_(reader), plans_(plans), outputs_(std::move(outputs)), info_(InfoOf(plans.Of(0))),
      axis_(std::max(reader.Header().Size(2), output_.Size(2)) > 1 ? 2 : 1), thickness_(Thickest(budget)) {
  if (!reader.ReadsInParts())
    throw std::runtime_error(Text("this ", FormatName(reader.FileFormat()),
                                  " input can only be read whole; convert it to .mha, .nrrd or .nii with raw "
                                  "voxels, which can be read in slabs, or raise --memory"));
  const int64_t layers = InputLayersFor(1);
  if (thickness_ == 0)
    throw std::runtime_error(
        Text("its thinnest slab takes ", MemorySize(BytesFor(1)), ", since each result needs ", layers,
             axis_ == 2 ? " slice" : " row", layers == 1 ? "" : "s", " of the input; raise --memory",
             layers > 2 * info_.radius[axis_] + 1 ? ", or choose another --boundary than wrap" : ""));
  // Thicker slabs are no faster, and Ctrl-C waits while one is read.
  constexpr size_t ample = size_t{512} << 20;
  thickness_ = std::min(thickness_, std::max(Thickest(ample), 8 * layers));
}

std::string Slabs::Describe() const {
  return Text("slabs of ", thickness_, axis_ == 2 ? " slice" : " row", thickness_ == 1 ? "" : "s");
}

vox_box Slabs::OutputBox(int64_t first, int64_t count) const {
  vox_box box = output_.VolumeLayout().box;
  box.start[axis_] = first;
  box.size[axis_] = count;
  return box;
}

vox_box Slabs::InputBox(const vox_box &output) const {
  vox_box input{};
  Check(vox_plan_input_box(plans_.Of(0).get(), &output, &input));
  return input;
}

// A slab needs the most away from the edges, except under wrap, where each needs all.
int64_t Slabs::InputLayersFor(int64_t thickness) const {
  return std::clamp(thickness + 2 * info_.radius[axis_], InputBox(OutputBox(0, thickness)).size[axis_],
                    reader_.Header().Size(axis_));
}

size_t Slabs::BytesFor(int64_t thickness) const {
  return static_cast<size_t>(InputLayersFor(thickness)) * LayerBytes(reader_.Header(), axis_) +
         static_cast<size_t>(thickness * info_.output_count) * LayerBytes(output_, axis_);
}

int64_t Slabs::Thickest(size_t budget) const {
  int64_t fits = 0;
  for (int64_t too_thick = output_.Size(axis_) + 1; too_thick - fits > 1;) {
    const int64_t middle = fits + (too_thick - fits) / 2;
    (BytesFor(middle) <= budget ? fits : too_thick) = middle;
  }
  return fits;
}

void Slabs::Run(const ImageWriter &writer, ChannelFilter &filter, int64_t runs_to_follow,
                const Workers &workers, const std::string &context) const {
  const int64_t layers = output_.Size(axis_), channels = output_.channels;
  const int64_t time_points = output_.TimePoints();
  Slab input = Explained(context, [&] { return Slab(reader_.Header(), axis_, InputLayersFor(thickness_)); });
  std::vector<Slab> outputs;
  while (outputs.size() < static_cast<size_t>(info_.output_count))
    Explained(context, [&] { outputs.emplace_back(output_, axis_, thickness_); });
  runs_to_follow = (runs_to_follow + 1) * ((layers + thickness_ - 1) / thickness_) - 1;

  const auto run = [&](int64_t channel, const Workers &part) {
    std::vector<vox_view> views(outputs.size());
    for (size_t index = 0; index < outputs.size(); ++index)
      views[index] = outputs[index].View(channel);
    Explained(context, [&] { filter.Run(channel, input.View(channel), views, runs_to_follow, part); });
  };
  const RowReader read = reader_.OpenRows();
  writer.WriteInParts(outputs_, [&](const ImageWriter::Append &append) {
    for (int64_t done = 0, count = 0; done < time_points * layers; done += count) {
      const int64_t first = done % layers;
      count = std::min(thickness_, layers - first);
      const Workers slab =
          workers.Part(Fraction(done, time_points * layers), Fraction(done + count, time_points * layers));
      const vox_box needed = InputBox(OutputBox(first, count));
      input.Load(read, done / layers, needed.start[axis_], needed.size[axis_]);
      for (Slab &output : outputs)
        output.Place(first, count);
      for (int64_t channel = 0; channel < channels; ++channel)
        run(channel, slab.Part(0.2, 0.7).Step(channel, channels));
      for (size_t index = 0; index < outputs.size(); ++index)
        append(index, outputs[index].Data(), outputs[index].BytesOf(count),
               slab.Part(0.7, 1).Step(index, outputs.size()));
    }
  });
}

} // namespace voxfilt
