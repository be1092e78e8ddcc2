#include "correlation/fft_tiles.h"

#include "core/context.h"
#include "correlation/score.h"
#include "cpu/tile.h"

/* For one real point of a tile, one row, one term of the sum along the remaining axis, or one output. */
static const double CPU_POINT = 1.25, CPU_ROW = 16, CPU_SPECTRUM_TAP = 0.1, CPU_FFT_OUTPUT = 1.75;
static const double CPU_MASKED_TRANSFORMS = 4, CPU_MASKED_SCORE = 50, CPU_FRESH_BYTE = 0.1;
/* The points of a larger tile cost more for each doubling. */
static const double CPU_CACHED_POINTS = 1 << 16, CPU_POINT_PER_DOUBLING = 0.6;

/* The GPU's transforms take the time of their passes over memory. */
static const double GPU_PASS = 3e-3, GPU_SPECTRUM_TAP = 8e-5;
enum { GPU_LONGEST_ONE_PASS = 4096 };

enum { SHORTEST_TRANSFORM = 16, TILES_PER_THREAD = 2 };

/* The CPU's lengths are 1 or 3 times a power of two. cuFFT is as fast with 5, 7 and 9. */
static int64_t next_length(int64_t length, bool on_gpu) {
  int64_t unit = 1;
  while (unit * (on_gpu ? 8 : 4) <= length)
    unit *= 2;
  return length + vox_max(unit, SHORTEST_TRANSFORM);
}

static int64_t first_length(int64_t width, bool on_gpu) {
  int64_t length = SHORTEST_TRANSFORM;
  while (length < width)
    length = next_length(length, on_gpu);
  return length;
}

/* Where one tile holds the whole axis, the zeros before the image also serve as those after it. */
static int64_t step_of(const vox_plan *plan, int axis, int64_t length) {
  const vox_window *window = &plan->window;
  const bool zeros = window->boundary == VOX_BOUNDARY_CROP ||
                     (window->boundary == VOX_BOUNDARY_CONSTANT && window->value == 0);
  const int64_t outputs = plan->output_extent[axis];
  if (zeros && length >= window->before[axis] + plan->extent[axis] && length >= outputs + window->after[axis])
    return outputs;
  return vox_min(length - vox_window_width(&plan->window, axis) + 1, outputs);
}

void vox_cut_for_fft(const vox_plan *plan, const vox_fft_tiles *tiles, const int64_t box[3], int threads,
                     int64_t size[3]) {
  const int64_t across[2] = {vox_divide_up(box[0], tiles->step[0]), vox_divide_up(box[1], tiles->step[1])};
  const int64_t in_pairs[2] = {vox_divide_up(across[0], 2) * across[1],
                               across[0] * vox_divide_up(across[1], 2)};
  const int64_t halo = vox_window_width(&plan->window, 2) - 1;
  int paired = in_pairs[1] < in_pairs[0];
  int64_t columns = in_pairs[paired];
  /* Halves along z fill both parts of every tile, but each has a halo. */
  if (vox_correlation_of(plan)->masked ||
      across[0] * across[1] * (vox_divide_up(box[2], 2) + halo) <= columns * (box[2] + halo))
    paired = 2, columns = across[0] * across[1];
  for (int axis = 0; axis < 2; ++axis)
    size[axis] = vox_min(tiles->step[axis] * (paired == axis ? 2 : 1), box[axis]);
  const int64_t wanted = threads > 1 ? vox_divide_up((int64_t)threads * TILES_PER_THREAD, columns) : 1;
  const int64_t depth = vox_max(vox_divide_up(box[2], wanted), (paired == 2 ? 2 : 1) * (2 * halo + 1));
  size[2] = vox_divide_up(box[2], vox_max(box[2] / depth, 1));
}

/* The plan holds the tiles, and a method that uses them. */
static double cpu_fft_time(const vox_plan *plan) {
  const vox_correlation *correlation = vox_correlation_of(plan);
  const vox_fft_tiles *tiles = &correlation->cpu_tiles;
  const int threads = vox_context_threads(plan->context);
  const int64_t *box = plan->output_extent, taps = vox_window_width(&plan->window, 2);
  int64_t size[3], count = 1;
  vox_cut_for_fft(plan, tiles, box, threads, size);
  for (int axis = 0; axis < 3; ++axis)
    count *= vox_divide_up(box[axis], size[axis]);
  const bool halves = !correlation->masked && size[0] <= tiles->step[0] && size[1] <= tiles->step[1];
  const double depth = (double)(halves ? vox_divide_up(size[2], 2) : size[2]),
               slices = depth + (double)taps - 1;
  const double precision = vox_precision_of(plan);
  const double points = (double)tiles->length[0] * (double)tiles->length[1];
  const double doublings = fmax(log2(points * precision / CPU_CACHED_POINTS), 0);
  const double transform = precision * points * (CPU_POINT + CPU_POINT_PER_DOUBLING * doublings) +
                           CPU_ROW * (double)tiles->length[1];
  const double summing = taps > 1 ? 2 * precision * points * depth * (double)taps * CPU_SPECTRUM_TAP : 0;
  const double sums = transform * (slices + depth) + summing,
               outputs = (double)vox_volume(box) / (double)count;
  const double tile = correlation->masked ? sums * CPU_MASKED_TRANSFORMS + outputs * CPU_MASKED_SCORE
                      : vox_is_ncc(plan)
                          ? sums + outputs * CPU_FFT_OUTPUT + 2 * points * slices * VOX_CPU_SPREAD_TIME
                          : sums + outputs * CPU_FFT_OUTPUT * precision;

  const int64_t scratch = plan->cpu->scratch(plan, size);
  const int64_t workers = vox_min(vox_min(threads, count), vox_affordable_threads(scratch));
  const double bytes = (double)(scratch * workers + plan->cpu->prepared_bytes(plan));
  const double time = (double)vox_divide_up(count, workers) * tile +
                      transform * (double)(taps * vox_spectrum_count(correlation)) + bytes * CPU_FRESH_BYTE;
  /* Past the budget, twice the memory must halve the time. That gives a large kernel tiles of about twice its
   * width: narrower ones have next to no outputs. */
  return time * fmax(bytes / VOX_CPU_BUDGET, 1);
}

static double gpu_fft_time(const vox_plan *plan, const vox_fft_tiles *tiles) {
  const vox_correlation *correlation = vox_correlation_of(plan);
  const int64_t *box = plan->output_extent, taps = vox_window_width(&plan->window, tiles->along);
  const double precision = vox_precision_of(plan);
  const double points = (double)tiles->length[0] * (double)tiles->length[1];
  const double count = (double)vox_divide_up(box[0], tiles->step[0]) *
                       (double)vox_divide_up(box[tiles->across], tiles->step[1]);
  const double depth = (double)box[tiles->along], halo = (double)taps - 1;
  const double slices = fmax(count * (depth + halo), 2 * (ceil(depth / 2) + halo));
  double passes = 0;
  for (int i = 0; i < 2; ++i)
    passes += tiles->length[i] == 1 ? 0 : tiles->length[i] > GPU_LONGEST_ONE_PASS ? 2 : 1;
  const double summing = fmax(GPU_PASS, (double)taps * GPU_SPECTRUM_TAP);
  const double time =
      precision * points *
          (slices * (1 + passes) * GPU_PASS + count * depth * ((1 + passes) * GPU_PASS + summing)) +
      (2 * passes + 3) * VOX_GPU_LAUNCH_TIME;
  /* The spectra and a pair of tiles must leave room for the image. */
  const double bytes = 8 * precision * points * (double)(taps * (2 + vox_spectrum_count(correlation)));
  const double crowding = fmax(4 * bytes / (double)vox_context_gpu_budget(plan->context), 1);
  return time * crowding * crowding * (correlation->masked ? VOX_MASKED_SUMS : 1);
}

/* Each axis tries lengths from the kernel's width until one tile holds it all, or the halo no longer counts.
 */
static bool is_long_enough(const vox_plan *plan, const vox_fft_tiles *tiles, int i, bool on_gpu) {
  const int axis = i ? tiles->across : 0;
  return tiles->step[i] == plan->output_extent[axis] ||
         tiles->length[i] >= vox_max(16 * vox_window_width(&plan->window, axis), on_gpu ? 256 : 128);
}

static void try_lengths(vox_timed_tiles *best, const vox_plan *plan, int across, bool on_gpu) {
  vox_fft_tiles tiles = {.across = across, .along = 3 - across};
  const bool one_axis = on_gpu && vox_window_width(&plan->window, across) == 1;
  for (tiles.length[0] = first_length(vox_window_width(&plan->window, 0), on_gpu);;
       tiles.length[0] = next_length(tiles.length[0], on_gpu)) {
    tiles.step[0] = step_of(plan, 0, tiles.length[0]);
    for (tiles.length[1] = one_axis ? 1 : first_length(vox_window_width(&plan->window, across), on_gpu);;
         tiles.length[1] = next_length(tiles.length[1], on_gpu)) {
      tiles.step[1] = step_of(plan, across, tiles.length[1]);
      if (!on_gpu)
        ((vox_correlation *)plan->operation)->cpu_tiles = tiles;
      const double time = on_gpu ? gpu_fft_time(plan, &tiles) : cpu_fft_time(plan);
      if (time < best->time)
        *best = (vox_timed_tiles){tiles, time};
      if (one_axis || is_long_enough(plan, &tiles, 1, on_gpu))
        break;
    }
    if (is_long_enough(plan, &tiles, 0, on_gpu))
      break;
  }
}

vox_timed_tiles vox_best_cpu_tiles(const vox_plan *draft, const vox_cpu_method *by_fft) {
  vox_correlation correlation = *vox_correlation_of(draft);
  vox_plan trial = vox_turned_plan(draft);
  trial.operation = &correlation;
  trial.cpu = by_fft;
  vox_timed_tiles best = {.time = INFINITY};
  try_lengths(&best, &trial, 1, false);
  return best;
}

vox_timed_tiles vox_best_gpu_tiles(const vox_plan *draft) {
  vox_timed_tiles best = {.time = INFINITY};
  try_lengths(&best, draft, 1, true);
  if (vox_window_width(&draft->window, 2) == 1) /* x alone is transformed, and y summed directly */
    try_lengths(&best, draft, 2, true);
  return best;
}
