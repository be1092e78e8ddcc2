/* Picks a convolution's or an NCC's method and FFT tiles, by the time that each should take. */
#include "core/context.h"
#include "ops/correlation.h"

/* Nanoseconds for one output, or for one real point of a tile, in float32. They are fitted to sweeps of
 * bench/correlation_sweep.py. */
typedef struct costs {
  double direct, direct_tap, separable, separable_tap;
  double spectrum_tap;   /* a term of the sum along the remaining axis */
  double in_double;      /* how much more each takes in float64 */
  double masked_tap;     /* the masked form's direct sums, which take a window at a time */
  double masked_spectra; /* its FFTs, against the plain form's */
} costs;

/* One core with AVX-512. */
static const costs CPU = {0.8, 0.04, 1.0, 0.04, 0.05, 2, 8, 8};
static const double CPU_POINT = 0.7, CPU_POINT_PER_LEVEL = 0.08;
static const double CPU_CACHED_POINTS = 1 << 16; /* of a tile; larger ones cost more for each doubling */

/* An H100. Its transforms take the time of their passes over memory. */
static const costs GPU = {2.5e-3, 4.2e-5, 4e-3, 6e-5, 8e-5, 2, 4e-3, 7};
static const double GPU_PASS = 3e-3, GPU_LAUNCH = 3000;
enum { GPU_LONGEST_ONE_PASS = 4096 };

enum { SHORTEST_TRANSFORM = 16, TILES_PER_THREAD = 2 };

static int64_t width_of(const vox_plan *plan, int axis) { return vox_window_width(&plan->window, axis); }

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
  return vox_min(length - width_of(plan, axis) + 1, outputs);
}

void vox_cut_for_fft(const vox_plan *plan, const vox_fft_tiles *tiles, const int64_t box[3], int threads,
                     int64_t size[3]) {
  const int64_t across[2] = {vox_divide_up(box[0], tiles->step[0]), vox_divide_up(box[1], tiles->step[1])};
  const int64_t in_pairs[2] = {vox_divide_up(across[0], 2) * across[1],
                               across[0] * vox_divide_up(across[1], 2)};
  const int64_t halo = width_of(plan, 2) - 1;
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

static double cpu_fft_time(const vox_plan *plan, const vox_fft_tiles *tiles) {
  const vox_correlation *correlation = vox_correlation_of(plan);
  const int threads = vox_context_threads(plan->context);
  const int64_t *box = plan->output_extent, taps = width_of(plan, 2);
  int64_t size[3], count = 1;
  vox_cut_for_fft(plan, tiles, box, threads, size);
  for (int axis = 0; axis < 3; ++axis)
    count *= vox_divide_up(box[axis], size[axis]);
  const bool halves = !correlation->masked && size[0] <= tiles->step[0] && size[1] <= tiles->step[1];
  const double depth = (double)(halves ? vox_divide_up(size[2], 2) : size[2]),
               slices = depth + (double)taps - 1;
  const double precision = correlation->in_float ? 1 : CPU.in_double;
  const double points = (double)tiles->length[0] * (double)tiles->length[1];
  const double held = points * precision * (double)(taps > 1 ? 4 : 1);
  const double transform = precision * points * (CPU_POINT + CPU_POINT_PER_LEVEL * log2(points)) *
                           (1 + 0.25 * fmax(log2(held / CPU_CACHED_POINTS), 0));
  const double tile =
      transform * (slices + depth) + 2 * precision * points * depth * (double)taps * CPU.spectrum_tap;
  const double time = (double)vox_divide_up(count, threads) * tile;
  return (correlation->masked ? time * CPU.masked_spectra / 2 : time) +
         transform * (double)(taps * vox_spectrum_count(correlation));
}

static double gpu_fft_time(const vox_plan *plan, const vox_fft_tiles *tiles) {
  const vox_correlation *correlation = vox_correlation_of(plan);
  const int64_t *box = plan->output_extent, taps = width_of(plan, tiles->along);
  const double precision = correlation->in_float ? 1 : GPU.in_double;
  const double points = (double)tiles->length[0] * (double)tiles->length[1];
  const double count = (double)vox_divide_up(box[0], tiles->step[0]) *
                       (double)vox_divide_up(box[tiles->across], tiles->step[1]);
  const double depth = (double)box[tiles->along], halo = (double)taps - 1;
  const double slices = fmax(count * (depth + halo), 2 * (ceil(depth / 2) + halo));
  double passes = 0;
  for (int i = 0; i < 2; ++i)
    passes += tiles->length[i] == 1 ? 0 : tiles->length[i] > GPU_LONGEST_ONE_PASS ? 2 : 1;
  const double summing = fmax(GPU_PASS, (double)taps * GPU.spectrum_tap);
  const double time =
      precision * points *
          (slices * (1 + passes) * GPU_PASS + count * depth * ((1 + passes) * GPU_PASS + summing)) +
      (2 * passes + 3) * GPU_LAUNCH;
  /* The spectra and a pair of tiles must leave room for the image. */
  const double bytes = 8 * precision * points * (double)(taps * (2 + vox_spectrum_count(correlation)));
  const double crowding = fmax(4 * bytes / (double)vox_context_gpu_budget(plan->context), 1);
  return time * crowding * crowding * (correlation->masked ? GPU.masked_spectra : 1);
}

typedef struct choice {
  vox_fft_tiles tiles;
  double time;
} choice;

/* Each axis tries lengths from the kernel's width until one tile holds it all, or the halo no longer counts.
 */
static bool is_long_enough(const vox_plan *plan, const vox_fft_tiles *tiles, int i) {
  const int axis = i ? tiles->across : 0;
  return tiles->step[i] == plan->output_extent[axis] ||
         tiles->length[i] >= vox_max(16 * width_of(plan, axis), 256);
}

static void try_lengths(choice *best, const vox_plan *plan, int across, bool on_gpu) {
  vox_fft_tiles tiles = {.across = across, .along = 3 - across};
  const bool one_axis = on_gpu && width_of(plan, across) == 1;
  for (tiles.length[0] = first_length(width_of(plan, 0), on_gpu);;
       tiles.length[0] = next_length(tiles.length[0], on_gpu)) {
    tiles.step[0] = step_of(plan, 0, tiles.length[0]);
    for (tiles.length[1] = one_axis ? 1 : first_length(width_of(plan, across), on_gpu);;
         tiles.length[1] = next_length(tiles.length[1], on_gpu)) {
      tiles.step[1] = step_of(plan, across, tiles.length[1]);
      const double time = on_gpu ? gpu_fft_time(plan, &tiles) : cpu_fft_time(plan, &tiles);
      if (time < best->time)
        *best = (choice){tiles, time};
      if (one_axis || is_long_enough(plan, &tiles, 1))
        break;
    }
    if (is_long_enough(plan, &tiles, 0))
      break;
  }
}

static vox_method fastest(const vox_plan *plan, const costs *cost, double workers, double fft_time) {
  const vox_correlation *correlation = vox_correlation_of(plan);
  const double outputs = (double)vox_volume(plan->output_extent) / workers;
  const double precision = correlation->in_float ? 1 : cost->in_double;
  if (correlation->separable_block) {
    const double taps = (double)(width_of(plan, 0) + width_of(plan, 1) + width_of(plan, 2));
    /* It is the more exact, and needs no cuFFT, so it wins a near tie. */
    const double time = outputs * precision * (cost->separable + cost->separable_tap * taps) / 1.2;
    return time <= fft_time ? VOX_METHOD_SEPARABLE : VOX_METHOD_FFT;
  }
  const double tap = correlation->masked ? cost->masked_tap : precision * cost->direct_tap;
  return outputs * (cost->direct + tap * (double)correlation->count) <= fft_time ? VOX_METHOD_DIRECT
                                                                                 : VOX_METHOD_FFT;
}

vox_chosen_methods vox_choose_correlation(vox_plan *draft, vox_method asked) {
  vox_correlation *correlation = draft->operation;
  choice cpu = {.time = INFINITY}, gpu = cpu;
  try_lengths(&cpu, draft, 1, false);
  try_lengths(&gpu, draft, 1, true);
  if (width_of(draft, 2) == 1) /* x alone is transformed, and y summed directly */
    try_lengths(&gpu, draft, 2, true);
  correlation->cpu_tiles = cpu.tiles;
  correlation->cuda_tiles = gpu.tiles;
  if (asked != VOX_METHOD_AUTO)
    return (vox_chosen_methods){asked, asked};
  return (vox_chosen_methods){fastest(draft, &CPU, vox_context_threads(draft->context), cpu.time),
                              fastest(draft, &GPU, 1, gpu.time)};
}
