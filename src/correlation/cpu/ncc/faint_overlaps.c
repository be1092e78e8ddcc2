#include "correlation/cpu/ncc/faint_overlaps.h"

#include <string.h>

#include "core/loops.h"
#include "correlation/score.h"

enum { STRIP = VOX_STRIP_LANES, VOXELS = 0, WEIGHTS = 1 };

typedef struct vox_overlap_sums {
  double sums[2], squares[2], products;
  double norm;       /* the root of the product of the spreads, or NaN where rounding may have spoilt one */
  double negligible; /* a sum of the products of two strips that may be left out */
} overlap_sums;

/* Windows of one row. At a shift, column i of the weights lies on column i + shift of the voxels. */
typedef struct window_run {
  int64_t first_shift, count;
  int64_t lines;
} window_run;

bool vox_overlaps_are_boxes(const vox_plan *plan) {
  const vox_correlation *pattern = vox_correlation_of(plan);
  return plan->input_count == 1 && pattern->present == pattern->count;
}

void vox_overlaps_lay_out(vox_faint_overlaps *faint, vox_arena *arena, const vox_plan *plan) {
  const int64_t *length = vox_correlation_of(plan)->cpu_tiles.length, strips = length[0] / STRIP;
  for (vox_strips *side = faint->sides; side < faint->sides + 2; ++side) {
    side->values =
        vox_arena_take(arena, length[0] * length[1] * vox_window_width(&plan->window, 2), sizeof(double));
    side->lines = vox_arena_take(arena, strips * length[1], sizeof *side->lines);
    side->is_loaded = vox_arena_take(arena, length[1], sizeof *side->is_loaded);
    side->sums = vox_arena_take(arena, length[0], sizeof(double));
    side->squares = vox_arena_take(arena, length[0], sizeof(double));
    side->norms = vox_arena_take(arena, strips, sizeof(double));
  }
  faint->row = vox_arena_take(arena, length[0], sizeof *faint->row);
  faint->windows = vox_arena_take(arena, vox_window_width(&plan->window, 0), sizeof *faint->windows);
}

void vox_overlaps_start(vox_faint_overlaps *faint, const vox_cpu_tile *tile, const vox_slices *input) {
  const vox_plan *plan = tile->job.plan;
  const vox_box *covered = &input->covered;
  vox_strips *voxels = &faint->sides[VOXELS], *weights = &faint->sides[WEIGHTS];
  faint->input = input;
  faint->kernels = vox_ncc_kernels_for(tile->kernels->set);
  faint->scorer = vox_scorer_of(&tile->job);
  for (int axis = 0; axis < 2; ++axis) {
    voxels->start[axis] = vox_max(covered->start[axis], 0);
    voxels->size[axis] =
        vox_min(covered->start[axis] + covered->size[axis], plan->extent[axis]) - voxels->start[axis];
    weights->start[axis] = 0;
    weights->size[axis] = vox_window_width(&plan->window, axis);
  }
  voxels->start[2] = voxels->size[2] = weights->start[2] = weights->size[2] = 0;
}

static double *line_in(const vox_strips *side, int64_t strip, int64_t y) {
  return side->values + (strip * side->size[1] + y) * side->size[2] * STRIP;
}

static vox_strip_summary *summary_in(const vox_strips *side, int64_t strip, int64_t y) {
  return side->lines + strip * side->size[1] + y;
}

static const double *read_row(const vox_faint_overlaps *faint, int which, int64_t y, int64_t z) {
  const int64_t *start = faint->sides[which].start, *size = faint->sides[which].size;
  const int64_t *covered = faint->input->covered.start;
  if (which == WEIGHTS)
    return faint->scorer.weights + ((start[2] + z) * size[1] + y) * size[0];
  vox_load_covered_row(faint->input, faint->row, start[1] + y - covered[1], start[2] + z - covered[2]);
  return faint->row + (start[0] - covered[0]);
}

/* The last column also fills the rest of its strip. */
static void load_line(const vox_faint_overlaps *faint, int which, int64_t y) {
  const vox_strips *side = &faint->sides[which];
  const int64_t width = side->size[0], strips = vox_divide_up(width, STRIP);
  for (int64_t z = 0; z < side->size[2]; ++z) {
    const double *row = read_row(faint, which, y, z);
    for (int64_t strip = 0; strip < width / STRIP; ++strip)
      memcpy(line_in(side, strip, y) + z * STRIP, row + strip * STRIP, STRIP * sizeof *row);
    for (int64_t x = width / STRIP * STRIP; x < strips * STRIP; ++x)
      line_in(side, strips - 1, y)[z * STRIP + x % STRIP] = row[vox_min(x, width - 1)];
  }
  for (int64_t strip = 0; strip < strips; ++strip)
    faint->kernels->summarise_strip(summary_in(side, strip, y), line_in(side, strip, y), side->size[2]);
  side->is_loaded[y] = true;
}

/* `part` counts from the image's first voxel, or the template's. */
static void load_overlap(vox_faint_overlaps *faint, int which, const vox_box *part) {
  vox_strips *side = &faint->sides[which];
  if (part->start[2] != side->start[2] || part->size[2] != side->size[2])
    memset(side->is_loaded, 0, (size_t)side->size[1] * sizeof *side->is_loaded);
  side->start[2] = part->start[2];
  side->size[2] = part->size[2];
  side->first_line = part->start[1] - side->start[1];
  for (int64_t y = side->first_line; y < side->first_line + part->size[1]; ++y)
    if (!side->is_loaded[y])
      load_line(faint, which, y);
}

/* The median of three of a column's values. That is mostly the background, whose steps then vanish. */
static double pivot_in(const vox_strips *side, int64_t lines, int64_t column) {
  const double *values = line_in(side, column / STRIP, side->first_line) + column % STRIP;
  const int64_t depth = side->size[2];
  const double first = values[0], middle = values[(lines / 2 * depth + depth / 2) * STRIP],
               last = values[(lines * depth - 1) * STRIP];
  return fmax(fmin(first, last), fmin(fmax(first, last), middle));
}

/* Sums each column's steps from the pivot, and their squares. */
static void sum_strip(const vox_strips *side, int64_t lines, int64_t strip) {
  const vox_strip_summary *first = summary_in(side, strip, side->first_line);
  const double depth = (double)side->size[2];
  double sums[STRIP] = {0}, squares[STRIP] = {0}, all_squares = 0;
  for (const vox_strip_summary *line = first; line < first + lines; ++line) {
    VOX_ROLLED
    for (int i = 0; i < STRIP; ++i) {
      const double step = line->means[i] - side->pivot, sum = line->sums[i] + depth * step;
      sums[i] += sum;
      squares[i] += line->squares[i] + step * (line->sums[i] + sum);
    }
  }
  for (int i = 0; i < STRIP; ++i) {
    side->sums[strip * STRIP + i] = sums[i];
    side->squares[strip * STRIP + i] = squares[i];
    all_squares += squares[i];
  }
  side->norms[strip] = sqrt(all_squares);
}

/* Gives each window its sums and squares of one side. They grow outwards from the shared column, since a
 * difference of running sums would lose a faint window. */
static void sum_side(vox_faint_overlaps *faint, const window_run *run, int side) {
  vox_strips *strips = &faint->sides[side];
  const int64_t width = strips->size[0], span = faint->sides[1 - side].size[0];
  const int64_t lowest = side == VOXELS ? run->first_shift : 1 - run->first_shift - run->count,
                highest = lowest + run->count - 1; /* of the columns where the other side starts */
  const int64_t begin = vox_max(lowest, 0), end = vox_min(highest + span, width);
  const int64_t shared = lowest < 0 ? vox_max(highest, 0) : vox_min(lowest + span, width) - 1;
  strips->pivot = pivot_in(strips, run->lines, shared);
  for (int64_t strip = begin / STRIP; strip * STRIP < end; ++strip)
    sum_strip(strips, run->lines, strip);
  for (int64_t x = shared - 2; x >= begin; --x)
    strips->sums[x] += strips->sums[x + 1], strips->squares[x] += strips->squares[x + 1];
  for (int64_t x = shared + 1; x < end; ++x)
    strips->sums[x] += strips->sums[x - 1], strips->squares[x] += strips->squares[x - 1];
  for (int64_t start = lowest; start <= highest; ++start) {
    overlap_sums *window = &faint->windows[side == VOXELS ? start - lowest : highest - start];
    const int64_t first = vox_max(start, 0), last = vox_min(start + span, width) - 1;
    window->sums[side] = strips->sums[last] + (first < shared ? strips->sums[first] : 0);
    window->squares[side] = strips->squares[last] + (first < shared ? strips->squares[first] : 0);
  }
}

static double count_of(const vox_faint_overlaps *faint, const window_run *run, int64_t shift) {
  const int64_t columns =
      vox_min(faint->sides[WEIGHTS].size[0], faint->sides[VOXELS].size[0] - shift) - vox_max(-shift, 0);
  return (double)(columns * run->lines * faint->sides[VOXELS].size[2]);
}

static void find_norms(const vox_faint_overlaps *faint, const window_run *run) {
  const int64_t width = faint->sides[WEIGHTS].size[0], depth = faint->sides[WEIGHTS].size[2];
  const double additions = (double)(run->lines * depth + width); /* in the longest chain of them */
  for (int64_t i = 0; i < run->count; ++i) {
    overlap_sums *window = &faint->windows[i];
    const double count = count_of(faint, run, run->first_shift + i);
    window->products = 0;
    window->norm = 1;
    for (int side = VOXELS; side <= WEIGHTS; ++side) {
      const double squares = window->squares[side],
                   spread = vox_spread_of(window->sums[side], squares, count);
      const bool is_sound = squares > 1e-280 && squares < 1e290 && squares * additions < 1e9 * spread;
      window->norm *= is_sound ? sqrt(spread) : NAN;
    }
    window->negligible = 1e-7 * window->norm / (double)width;
  }
}

static double longest_step(const vox_strips *side, int64_t strip, int64_t line) {
  const vox_strip_summary *summary = summary_in(side, strip, side->first_line + line);
  const double up = summary->highest - side->pivot, down = side->pivot - summary->lowest;
  return up > down ? up : down;
}

/* From one line towards another: the first line that cannot be left out with those before it. */
static int64_t skip_lines(const vox_strips *sides, const int64_t strips[2], int64_t line, int64_t stop,
                          double negligible) {
  double left = negligible / (double)(STRIP * sides[VOXELS].size[2]);
  for (const int step = stop > line ? 1 : -1; line != stop; line += step) {
    left -= longest_step(&sides[VOXELS], strips[VOXELS], line) *
            longest_step(&sides[WEIGHTS], strips[WEIGHTS], line);
    if (!(left > 0))
      break;
  }
  return line;
}

/* Leaves out what cannot matter: in the tails of two spots, that is nearly everything. */
static void multiply_strips(const vox_faint_overlaps *faint, int64_t lines, const int64_t strips[2],
                            double negligible, double products[STRIP][STRIP]) {
  const vox_strips *sides = faint->sides;
  if (sides[VOXELS].norms[strips[VOXELS]] * sides[WEIGHTS].norms[strips[WEIGHTS]] < negligible)
    return;
  const int64_t first = skip_lines(sides, strips, 0, lines, negligible);
  if (first == lines)
    return;
  const int64_t last = skip_lines(sides, strips, lines - 1, first, negligible);
  const double *rows[2];
  for (int side = VOXELS; side <= WEIGHTS; ++side)
    rows[side] = line_in(&sides[side], strips[side], sides[side].first_line + first);
  double block[STRIP][STRIP];
  faint->kernels->multiply_strips(block, rows, (double[]){sides[VOXELS].pivot, sides[WEIGHTS].pivot},
                                  (last - first + 1) * sides[VOXELS].size[2]);
  for (int64_t k = 0; k < vox_min(STRIP, sides[WEIGHTS].size[0] - strips[WEIGHTS] * STRIP); ++k)
    for (int64_t i = 0; i < vox_min(STRIP, sides[VOXELS].size[0] - strips[VOXELS] * STRIP); ++i)
      products[k][i] += block[k][i];
}

/* Adds the products of each strip of the weights with the strip of the voxels that is `apart` further on. */
static void add_products(const vox_faint_overlaps *faint, const window_run *run, int64_t apart) {
  const vox_strips *voxels = &faint->sides[VOXELS], *weights = &faint->sides[WEIGHTS];
  const int64_t middle = apart * STRIP - run->first_shift;
  const int64_t begin = vox_max(middle - STRIP + 1, 0), end = vox_min(middle + STRIP, run->count);
  double negligible = INFINITY, products[STRIP][STRIP] = {{0}};
  for (int64_t i = begin; i < end; ++i)
    negligible = faint->windows[i].negligible < negligible ? faint->windows[i].negligible : negligible;
  const int64_t strips =
      vox_min(vox_divide_up(weights->size[0], STRIP), vox_divide_up(voxels->size[0], STRIP) - apart);
  const int64_t last_shift = run->first_shift + run->count - 1;
  for (int64_t strip = vox_max(-apart, 0); negligible < INFINITY && strip < strips; ++strip) {
    const int64_t column = strip * STRIP, under = column + apart * STRIP;
    const bool is_reached = column + STRIP > -last_shift && column < voxels->size[0] - run->first_shift &&
                            under + STRIP > run->first_shift && under < last_shift + weights->size[0];
    if (is_reached)
      multiply_strips(faint, run->lines, (int64_t[]){strip + apart, strip}, negligible, products);
  }
  for (int k = 0; k < STRIP; ++k)
    for (int64_t i = vox_max(begin, middle - k); i < vox_min(end, middle - k + STRIP); ++i)
      faint->windows[i].products += products[k][i - middle + k];
}

static void score_run(vox_faint_overlaps *faint, const window_run *run, double *scores) {
  sum_side(faint, run, VOXELS);
  sum_side(faint, run, WEIGHTS);
  find_norms(faint, run);
  for (int64_t apart = run->first_shift / STRIP - 1; (apart - 1) * STRIP < run->first_shift + run->count;
       ++apart)
    add_products(faint, run, apart);
  for (int64_t i = 0; i < run->count; ++i) {
    const overlap_sums *window = &faint->windows[i];
    const double count = count_of(faint, run, run->first_shift + i);
    const double score =
        (window->products - window->sums[VOXELS] * window->sums[WEIGHTS] / count) / window->norm;
    /* A 0 may be due to the products that were left out. */
    if (scores[i] == VOX_DOUBTFUL && isfinite(score) && score != 0)
      scores[i] = vox_clamp_score(score);
  }
}

void vox_score_overlaps(vox_faint_overlaps *faint, const vox_cpu_tile *tile, double *scores, int64_t y,
                        int64_t z) {
  const vox_box *box = &tile->job.box;
  const int64_t at[3] = {box->start[0], box->start[1] + y, box->start[2] + z};
  const int64_t *before = faint->scorer.window.before;
  const vox_box overlap = vox_overlap_box(&faint->scorer, at);
  vox_box under = overlap;
  for (int axis = 1; axis < 3; ++axis)
    under.start[axis] += at[axis] - before[axis];
  load_overlap(faint, VOXELS, &under);
  load_overlap(faint, WEIGHTS, &overlap);
  window_run run = {.lines = overlap.size[1]};
  /* Up to this length, the windows of a run share a column on each side. */
  const int64_t longest = vox_min(faint->sides[VOXELS].size[0], faint->sides[WEIGHTS].size[0]);
  for (int64_t x = 0; x < box->size[0]; ++x) {
    if (scores[x] != VOX_DOUBTFUL || !vox_progress_poll(tile->progress))
      continue;
    run.first_shift = at[0] + x - before[0] - faint->sides[VOXELS].start[0];
    run.count = 1;
    for (int64_t i = 1; i < vox_min(vox_min(longest, box->size[0] - x), run.count + STRIP); ++i)
      run.count = scores[x + i] == VOX_DOUBTFUL ? i + 1 : run.count;
    score_run(faint, &run, scores + x);
    x += run.count - 1;
  }
}
