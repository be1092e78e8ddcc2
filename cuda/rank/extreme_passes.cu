// Cuts a window's merges into launches. A box grows an axis at a time, so a wide one can take a kernel that
// suits each axis.
#include "cuda/rank/extremes.cuh"

namespace vox {
namespace {

// Past these widths, a tile would spend more on its rim or its slices than another pass costs.
constexpr int kWidestJoinedY = 15, kWidestJoinedZ = 7;

class Passes {
public:
  int count = 0;

  explicit Passes(const vox_plan &plan) : plan_(plan), merges_(*rank_operation(plan).merges) {
    for (int index = 2; index < merges_.node_count && !plan.footprint; ++index)
      if (axis_of(index) != axis_of(index - 1) && (is_wide(axis_of(index)) || walks(count, index - 1)))
        ends_[++count] = index - 1;
    ends_[++count] = merges_.node_count - 1;
  }

  MergeRange range(int pass) const { return {merges_, ends_[pass], ends_[pass + 1]}; }
  // 0 for a pass that takes tiles.
  int walked_axis(int pass) const { return walks(pass, ends_[pass + 1]) ? axis_of(ends_[pass + 1]) : 0; }
  int width(int axis) const { return static_cast<int>(vox_window_width(&plan_.window, axis)); }

private:
  int axis_of(int node) const {
    const int32_t *at = merges_.terms[merges_.nodes[node].first_term + 1].at;
    return at[0] ? 0 : at[1] ? 1 : 2;
  }

  bool is_wide(int axis) const { return width(axis) > (axis == 1 ? kWidestJoinedY : kWidestJoinedZ); }

  // Only tiles leave voxels out.
  bool walks(int pass, int last) const {
    return !plan_.footprint && last > 0 && axis_of(last) > 0 && axis_of(last) == axis_of(ends_[pass] + 1) &&
           (pass > 0 || !plan_.counted.is_on);
  }

  const vox_plan &plan_;
  const vox_merges &merges_;
  int ends_[4] = {};
};

vox_box box_of(const vox_merge_node &node, const int64_t size[3]) {
  return {{0, 0, 0}, {size[0] + node.margin[0], size[1] + node.margin[1], size[2] + node.margin[2]}};
}

vox_view view_of(void *keys, const vox_job &job, const vox_box &box) {
  vox_view view = vox_dense_view(keys, job.plan->input_types[0], box.size[0], box.size[1], box.size[2]);
  view.batch_stride = vox_volume(box.size);
  return view;
}

// `from` and `to` are null for the job's own images.
ExtremePass make_pass(const vox_cuda_launch &launch, Gate gate, const MergeRange &range, void *from,
                      void *to) {
  const vox_job &job = launch.job;
  const vox_box covered = vox_covered_box(&job.plan->window, &job.box);
  ExtremePass pass = {gate,
                      {launch, {1, 1, 1}},
                      {covered.start[0], covered.start[1], covered.start[2]},
                      counted_bits(launch),
                      {covered.size[0], covered.size[1]},
                      from != nullptr,
                      to != nullptr};
  if (from) {
    pass.job.source = Source(view_of(from, job, box_of(range.node(0), job.box.size)), VOX_BOUNDARY_NEAREST);
    std::fill_n(pass.first, 3, 0);
    pass.counted = {};
  }
  if (to) {
    pass.job.box = box_of(range.merges.nodes[range.last], job.box.size);
    pass.job.sink = Sink(view_of(to, job, pass.job.box), pass.job.box, nullptr);
    pass.job.wanted.bits = {};
  }
  return pass;
}

} // namespace

ExtremesInPasses::ExtremesInPasses(const vox_plan &plan, const int64_t size[3], int64_t items,
                                   vox_arena &arena) {
  const Passes passes(plan);
  for (int index = 1; index < passes.count; ++index)
    between_[index - 1] =
        vox_arena_take(&arena, vox_volume(box_of(passes.range(index).node(0), size).size) * items,
                       vox_type_size(plan.input_types[0]));
}

bool ExtremesInPasses::fits(const vox_plan &plan, const vox_device_limits &limits) {
  const Passes passes(plan);
  for (int index = 0; index < passes.count; ++index) {
    const int axis = passes.walked_axis(index);
    if (!(axis ? fits_lines(passes.width(axis), plan, limits)
               : fits_tiles(passes.range(index), plan, limits)))
      return false;
  }
  return true;
}

void ExtremesInPasses::run(const vox_cuda_launch &launch, Gate gate) const {
  const Passes passes(*launch.job.plan);
  if (march_small_box(launch, make_pass(launch, gate, passes.range(0), nullptr, nullptr)))
    return;
  for (int index = 0; index < passes.count; ++index) {
    const ExtremePass pass =
        make_pass(launch, gate, passes.range(index), index > 0 ? between_[index - 1] : nullptr,
                  index + 1 < passes.count ? between_[index] : nullptr);
    if (const int axis = passes.walked_axis(index))
      walk_lines(launch, pass, axis, passes.width(axis));
    else
      merge_tiles(launch, pass, passes.range(index));
  }
}

} // namespace vox
