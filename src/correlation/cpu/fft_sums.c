#include "correlation/cpu/fft_sums.h"

#include <string.h>

/* Keeps rows, and a point's spectra, out of each other's cache sets. */
enum { ROW_PADDING_BYTES = 64, SPECTRUM_PADDING_BYTES = 256 };

static vox_fft_shape shape_of(const vox_plan *plan, int64_t real_size) {
  const int64_t *length = vox_correlation_of(plan)->cpu_tiles.length;
  return (vox_fft_shape){.length = {length[0], length[1]},
                         .pitch = length[0] + ROW_PADDING_BYTES / real_size,
                         .spectrum_bytes = 2 * length[0] * length[1] * real_size + SPECTRUM_PADDING_BYTES};
}

/* Returns the kernel's spectra. */
static char *lay_out_prepared(vox_fft_shape *shape, vox_arena *arena, const vox_plan *plan,
                              int64_t real_size) {
  for (int axis = 0; axis < 2; ++axis)
    shape->twiddles[axis] = vox_arena_take(arena, 2 * shape->length[axis], (size_t)real_size);
  return vox_arena_take(arena,
                        vox_window_width(&plan->window, 2) * vox_spectrum_count(vox_correlation_of(plan)),
                        (size_t)shape->spectrum_bytes);
}

static int64_t prepared_bytes(const vox_plan *plan, int64_t real_size) {
  vox_fft_shape shape = shape_of(plan, real_size);
  vox_arena arena = {NULL, 0};
  lay_out_prepared(&shape, &arena, plan, real_size);
  return arena.used;
}

void vox_fft_lay_out(vox_fft_sums *sums, vox_arena *arena, const vox_plan *plan, int64_t depth,
                     int64_t real_size) {
  vox_fft_shape *shape = &sums->shape;
  *shape = shape_of(plan, real_size);
  shape->line = vox_arena_take(arena, 2 * shape->length[1], VOX_FFT_LANE_BYTES);
  for (int part = 0; part < 2; ++part)
    sums->parts[part] = vox_arena_take(arena, shape->pitch * shape->length[1], (size_t)real_size);
  sums->taps = vox_window_width(&plan->window, 2);
  /* A longer block reads the ring from memory less often, but makes it larger. */
  sums->block = vox_min(depth, sums->taps == 1 ? 1 : vox_min(2 * sums->taps, 24));
  sums->slots = sums->block + sums->taps - 1;
  sums->ring = vox_arena_take(arena, sums->slots, (size_t)shape->spectrum_bytes);
  sums->spectra = vox_arena_take(arena, sums->slots, sizeof *sums->spectra);
}

void vox_fft_start(vox_fft_sums *sums, const vox_cpu_tile *tile, const vox_real_kernels *real,
                   vox_term weights, const int64_t size[3]) {
  sums->real = real;
  sums->progress = tile->progress;
  sums->kernel = lay_out_prepared(&sums->shape, &(vox_arena){tile->prepared, 0}, tile->job.plan, real->size) +
                 weights * sums->taps * sums->shape.spectrum_bytes;
  memcpy(sums->size, size, sizeof sums->size);
  sums->loaded = sums->filled[0] = sums->filled[1] = 0;
  sums->survey = (vox_survey){0, INFINITY, false};
}

/* Returns whether it holds anything but zeros. */
static bool load_slice(vox_fft_sums *sums, int64_t z) {
  bool is_filled = false;
  const vox_fft_shape *shape = &sums->shape;
  const vox_real_kernels *real = sums->real;
  for (int part = 0; part < 2; ++part) {
    for (int64_t y = 0; y < shape->length[1]; ++y) {
      char *row = vox_fft_row(sums, part, y);
      const int64_t filled = sums->source(sums->user, part, row, y, z);
      memset(row + filled * real->size, 0, (size_t)((shape->pitch - filled) * real->size));
    }
    const vox_survey survey =
        vox_fft_of(real)->keep_finite(sums->parts[part], shape->pitch * shape->length[1]);
    sums->survey = (vox_survey){fmax(sums->survey.largest, survey.largest),
                                fmin(sums->survey.least_nonzero, survey.least_nonzero),
                                sums->survey.saw_non_finite || survey.saw_non_finite};
    is_filled |= survey.largest > 0;
  }
  if (sums->on_load)
    sums->on_load(sums->listener, z);
  return is_filled;
}

/* Under a deep kernel, as many slices may lie beyond an edge of zeros as in the image. */
static void transform_slice(vox_fft_sums *sums, void *spectrum, int64_t z, double scale) {
  if (!vox_progress_poll(sums->progress))
    return;
  if (load_slice(sums, z)) {
    vox_fft_of(sums->real)->forward(spectrum, sums->parts, scale, &sums->shape);
    sums->filled[1] = z + 1;
    return;
  }
  memset(spectrum, 0, (size_t)sums->shape.spectrum_bytes);
  if (sums->filled[0] == z)
    sums->filled[0] = sums->filled[1] = z + 1;
}

static void *slot(const vox_fft_sums *sums, int64_t z) {
  return sums->ring + z % sums->slots * sums->shape.spectrum_bytes;
}

void vox_fft_move_to(vox_fft_sums *sums, int64_t z) {
  const vox_fft_shape *shape = &sums->shape;
  const double scale = VOX_FFT_HEADROOM / (double)(shape->length[0] * shape->length[1]);
  if (sums->taps == 1) {
    load_slice(sums, z);
    vox_fft_of(sums->real)->correlate(sums->parts, sums->ring, scale, sums->kernel, sums->size, shape);
    return;
  }
  if (z % sums->block == 0) {
    const int64_t count = vox_min(sums->block, sums->size[2] - z), read = count + sums->taps - 1;
    for (; sums->loaded < z + read; ++sums->loaded)
      transform_slice(sums, slot(sums, sums->loaded), sums->loaded, scale);
    if (!vox_progress_poll(sums->progress))
      return;
    for (int64_t i = 0; i < read; ++i)
      sums->spectra[i] = slot(sums, z + i);
    const int64_t filled[2] = {sums->filled[0] - z, sums->filled[1] - z};
    vox_fft_of(sums->real)->sum_spectra(sums->spectra, count, filled, sums->kernel, sums->taps, shape);
  }
  vox_fft_of(sums->real)->inverse(sums->parts, slot(sums, z), sums->size, shape);
}

double vox_fft_time(const vox_fft_sums *sums) {
  const int64_t points = sums->shape.length[0] * sums->shape.length[1] * (sums->size[2] + sums->taps / 2);
  return (double)points * (12 + 0.2 * (double)sums->taps);
}

void vox_fft_tile_size(const vox_plan *plan, const vox_box *box, int threads, int64_t size[3]) {
  vox_cut_for_fft(plan, &vox_correlation_of(plan)->cpu_tiles, box->size, threads, size);
}

typedef struct kernel_source {
  const vox_plan *plan;
  const vox_real_kernels *real;
  vox_term term;
  vox_levels levels;
  int64_t steps[3];
} kernel_source;

static int64_t kernel_row(const void *user, int part, void *row, int64_t y, int64_t z) {
  const kernel_source *source = user;
  const int64_t width = vox_window_width(&source->plan->window, 0),
                height = vox_window_width(&source->plan->window, 1);
  if ((part == 1 && source->term != VOX_TERM_SQUARE) || y >= height)
    return 0;
  const double *weights =
      vox_correlation_of(source->plan)->weights + y * source->steps[1] + z * source->steps[2];
  const vox_term term = part == 0 ? source->term : VOX_TERM_NON_FINITE;
  const double sign = part == 0 ? 1 : -1; /* sums take the kernel's conjugate */
  for (int64_t x = 0; x < width; ++x)
    vox_put(row, source->real, x,
            sign * vox_weight_term(weights[x * source->steps[0]], term, source->levels));
  return width;
}

void vox_fft_transform_weights(vox_fft_sums sums, const vox_cpu_tile *tile, vox_term term, vox_levels levels,
                               char *spectra) {
  kernel_source source = {.plan = tile->job.plan, .real = sums.real, .term = term, .levels = levels};
  vox_turned_weight_steps(&source.plan->window, tile->row_axis, source.steps);
  sums.source = kernel_row;
  sums.user = &source;
  for (int64_t z = 0; z < sums.taps; ++z)
    transform_slice(&sums, spectra + z * sums.shape.spectrum_bytes, z, 1);
}

static void prepare(vox_cpu_tile *tile, const vox_real_kernels *real) {
  const vox_plan *plan = tile->job.plan;
  const vox_correlation *kernel = vox_correlation_of(plan);
  vox_fft_sums sums = {0};
  vox_fft_lay_out(&sums, &(vox_arena){tile->scratch, 0}, plan, 1, real->size);
  vox_fft_start(&sums, tile, real, VOX_TERM_VALUE, tile->full_size);
  for (int axis = 0; axis < 2; ++axis)
    for (int64_t i = 0; i < sums.shape.length[axis]; ++i) {
      const double angle = -2 * acos(-1) * (double)i / (double)sums.shape.length[axis];
      vox_put((void *)sums.shape.twiddles[axis], real, 2 * i, cos(angle));
      vox_put((void *)sums.shape.twiddles[axis], real, 2 * i + 1, sin(angle));
    }
  for (int term = 0; term < vox_spectrum_count(kernel); ++term)
    vox_fft_transform_weights(sums, tile, (vox_term)term, kernel->levels,
                              (char *)sums.kernel + term * sums.taps * sums.shape.spectrum_bytes);
}

int64_t vox_fft_float_bytes(const vox_plan *plan) { return prepared_bytes(plan, sizeof(float)); }
int64_t vox_fft_double_bytes(const vox_plan *plan) { return prepared_bytes(plan, sizeof(double)); }
void vox_fft_prepare_floats(vox_cpu_tile *tile) { prepare(tile, &tile->kernels->floats); }
void vox_fft_prepare_doubles(vox_cpu_tile *tile) { prepare(tile, &tile->kernels->doubles); }

/* Along the axis on which the executor's tiles hold two steps, or else along z. */
static void halve(vox_box halves[2], const vox_plan *plan, const vox_box *box, const int64_t full_size[3]) {
  const int64_t *step = vox_correlation_of(plan)->cpu_tiles.step;
  const int axis = full_size[0] > step[0] ? 0 : full_size[1] > step[1] ? 1 : 2;
  halves[0] = halves[1] = *box;
  halves[0].size[axis] = vox_divide_up(box->size[axis], 2);
  halves[1].start[axis] += halves[0].size[axis];
  halves[1].size[axis] -= halves[0].size[axis];
}

void vox_fft_pair_lay_out(vox_fft_pair *pair, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                          int64_t real_size, int64_t half[3]) {
  halve(pair->halves, plan, &(vox_box){{0, 0, 0}, {size[0], size[1], size[2]}}, size);
  memcpy(half, pair->halves[0].size, sizeof pair->halves[0].size);
  vox_fft_lay_out(&pair->sums, arena, plan, half[2], real_size);
  for (int part = 0; part < 2; ++part)
    vox_slices_lay_out(&pair->inputs[part], arena, plan);
}

static int64_t half_row(const void *user, int part, void *row, int64_t y, int64_t z) {
  const vox_fft_pair *pair = user;
  const vox_slices *input = &pair->inputs[part];
  if (!vox_half_has_slice(&pair->halves[part], 0) || y >= input->covered.size[1] ||
      z >= input->covered.size[2])
    return 0;
  vox_load_covered_row(input, row, y, z);
  return input->covered.size[0];
}

void vox_fft_pair_start(vox_fft_pair *pair, const vox_cpu_tile *tile, const vox_real_kernels *real) {
  halve(pair->halves, tile->job.plan, &tile->job.box, tile->full_size);
  for (int part = 0; part < 2 && vox_half_has_slice(&pair->halves[part], 0); ++part) {
    vox_slices_start(&pair->inputs[part], &tile->job, real, &pair->halves[part]);
    vox_slices_limit(&pair->inputs[part], pair->sums.shape.length);
  }
  pair->sums.source = half_row;
  pair->sums.user = pair;
  vox_fft_start(&pair->sums, tile, real, VOX_TERM_VALUE, pair->halves[0].size);
}
