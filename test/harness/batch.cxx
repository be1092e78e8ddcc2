#include "batch.h"

#include <algorithm>
#include <cstring>
#include <list>

#include "device_copy.h"

namespace {

// Sets the strides as if the items ran forwards, and returns how many voxels the buffer needs.
int64_t Pack(vox_view &view, const Packing &packing) {
  int64_t span = 1;
  for (int axis = 0; axis <= 3; ++axis) {
    if (axis == packing.faster_axes) {
      view.batch_stride = span + packing.gap_between;
      span = view.batch_stride * view.batch_size + packing.gap_after;
    }
    if (axis < 3) {
      view.stride[axis] = span;
      span *= view.box.size[axis];
    }
  }
  return span;
}

vox_view FormatOf(const Images &items, const vox_box &box) {
  vox_view view = items[0].View(box);
  view.batch_size = static_cast<int64_t>(items.size());
  return view;
}

vox_report RunBatchBox(Target target, const Plan &plan, const std::vector<Images> &inputs,
                       std::vector<Images> &outputs, const BatchCall &call, const vox_box &box) {
  std::list<Batch> batches;
  for (const Images &items : outputs)
    batches.emplace_back(items, call.output, box);
  for (size_t i = 0; i < inputs.size(); ++i) {
    vox_box held = inputs[i][0].View().box;
    if (!call.inputs_are_whole) {
      EXPECT_EQ(vox_plan_box_of_input(plan.get(), static_cast<int32_t>(i), &box, &held), VOX_OK);
    }
    batches.emplace_back(inputs[i], call.input, held);
  }
  std::list<DeviceCopy> copies;
  std::list<vox_view> views;
  std::vector<const vox_view *> pointers;
  for (Batch &batch : batches)
    pointers.push_back(&views.emplace_back(target.memory == VOX_MEMORY_DEVICE
                                               ? copies.emplace_back(batch.Buffer()).View(batch.View())
                                               : batch.View()));

  auto report = VOX_INIT(vox_report);
  if (vox_run_inputs(plan.get(), &pointers[outputs.size()], static_cast<int32_t>(inputs.size()),
                     pointers.data(), static_cast<int32_t>(outputs.size()), nullptr, &report))
    throw std::runtime_error(vox_last_error());
  auto batch = batches.begin();
  auto copy = copies.begin();
  for (Images &items : outputs) {
    if (copy != copies.end())
      copy++->CopyTo(batch->Buffer());
    EXPECT_TRUE(batch->PaddingIsIntact()) << report.method << " into " << DescribePacking(call.output);
    batch++->CopyTo(items);
  }
  return report;
}

} // namespace

std::string DescribePacking(const Packing &packing) {
  return "items after " + std::to_string(packing.faster_axes) + " axes, with gaps " +
         std::to_string(packing.gap_between) + " and " + std::to_string(packing.gap_after) +
         ", in direction " + std::to_string(packing.direction);
}

Batch::Batch(const Images &items, Packing packing, const vox_box &box)
    : view_(FormatOf(items, box)), buffer_(view_.type, {Pack(view_, packing), 1, 1}) {
  origin_ = packing.direction < 0 ? view_.batch_stride * (view_.batch_size - 1) : 0;
  view_.batch_stride *= packing.direction;
  ForEach([&](size_t item, Index at, Index place) {
    std::memcpy(buffer_.Address(place), items[item].Address(at), vox_type_size(view_.type));
  });
}

void Batch::ForEach(const std::function<void(size_t, Index, Index)> &visit) const {
  const int64_t *start = view_.box.start, *size = view_.box.size, *stride = view_.stride;
  for (int64_t item = 0; item < view_.batch_size; ++item)
    for (int64_t z = 0; z < size[2]; ++z)
      for (int64_t y = 0; y < size[1]; ++y)
        for (int64_t x = 0; x < size[0]; ++x)
          visit(static_cast<size_t>(item), {start[0] + x, start[1] + y, start[2] + z},
                {origin_ + item * view_.batch_stride + x * stride[0] + y * stride[1] + z * stride[2], 0, 0});
}

vox_view Batch::View() const {
  vox_view view = view_;
  view.data = buffer_.View({{origin_, 0, 0}, {1, 1, 1}}).data;
  return view;
}

void Batch::CopyTo(Images &items) const {
  ForEach([&](size_t item, Index at, Index place) {
    std::memcpy(items[item].Address(at), buffer_.Address(place), vox_type_size(view_.type));
  });
}

bool Batch::PaddingIsIntact() const {
  Image padding = buffer_;
  ForEach([&](size_t, Index, Index place) {
    std::memset(padding.Address(place), kMark, vox_type_size(view_.type));
  });
  return padding.Bytes() == Image(view_.type, padding.Size()).Bytes();
}

std::vector<Result> RunBatch(const Runner &runner, const Filter &filter, const std::vector<Images> &inputs,
                             const BatchCall &call) {
  const Images &images = inputs.front();
  const Plan plan = filter.MakePlan(runner.Context(), images[0].View(), call.output_type);
  const vox_plan_info info = InfoOf(plan);
  EXPECT_EQ(info.input_count, static_cast<int64_t>(inputs.size()));
  const Index size = filter.OutputSize(images[0].Size());
  std::vector outputs(static_cast<size_t>(info.output_count),
                      Images(images.size(), Image(info.output_type, size)));
  vox_report report{};
  for (const vox_box &box : BoxesOf(size, call.pieces))
    report = RunBatchBox(runner.GetTarget(), plan, inputs, outputs, call, box);
  EXPECT_EQ(report.backend, runner.GetTarget().backend);

  std::vector<Result> results(images.size(), {{}, report});
  for (Images &items : outputs)
    for (size_t item = 0; item < items.size(); ++item)
      results[item].outputs.push_back(std::move(items[item]));
  return results;
}

Images NoiseImages(size_t count, vox_type type, Index size) {
  Images images;
  for (unsigned seed = 0; seed < count; ++seed)
    images.emplace_back(type, size).FillWithNoise(seed);
  return images;
}
