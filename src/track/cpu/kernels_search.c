/* One point's search: see track/search.h. Fills the stage that VOX_THIS_COPY(vox_search_stage) names. */
#include <string.h>

#include "track/cpu/kernels.h"

/* A block of windows whose sums fill the registers. The wide one wastes fewer rows. */
#ifdef __AVX512F__
enum { WIDE_LANES = 32, WIDE_ROWS = 4, LANES = 16, ROWS = 6 };
#elif defined(__AVX2__)
enum { WIDE_LANES = 16, WIDE_ROWS = 4, LANES = 16, ROWS = 6 };
#else
enum { WIDE_LANES = 8, WIDE_ROWS = 4, LANES = 8, ROWS = 6 };
#endif

typedef struct window_sums {
  double steps, squares;
} window_sums;

typedef struct workspace {
  const vox_match_rules *rules;
  vox_search search;
  int width[3], area[3];
  int64_t subset_pitch, tap_column, pitch, slice, score_pitch, score_slice;
  vox_spread subset;
  double *deviations; /* of the subset from its mean */
  float *taps;        /* those with a norm of 1, y fastest, with ROWS zeros around each column */
  double *voxels;     /* the area that the windows cover */
  float *steps;       /* those less the pivot, and scaled */
  double *column_steps, *column_squares;
  double *slice_steps, *slice_squares; /* of each window's place, over all earlier slices */
  float *scores;                       /* the sums of products, and then the most that each score can be */
  float *least;
} workspace;

static int64_t lay_out(workspace *w, const vox_match_rules *rules, char *block) {
  int64_t windows[3], area[3];
  for (int a = 0; a < 3; ++a) {
    w->width[a] = vox_subset_width(rules, a);
    windows[a] = vox_most_windows(rules, a);
    area[a] = windows[a] + w->width[a] - 1;
  }
  w->rules = rules;
  w->subset_pitch = vox_round_up(w->width[0], VOX_DOUBLE_LANES);
  w->tap_column = w->width[1] + 2 * ROWS;
  w->score_pitch = vox_round_up(windows[0], windows[0] > 16 ? 32 : 16);
  w->score_slice = w->score_pitch * (windows[1] + ROWS);
  w->pitch = vox_round_up(w->score_pitch + w->subset_pitch, 16);
  w->slice = w->pitch * area[1];
  vox_arena arena = {block, 0};
  w->deviations = vox_arena_take(&arena, w->subset_pitch * w->width[1] * w->width[2], sizeof(double));
  w->taps = vox_arena_take(&arena, w->tap_column * w->width[0] * w->width[2], sizeof(float));
  w->voxels = vox_arena_take(&arena, w->slice * area[2], sizeof(double));
  w->steps = vox_arena_take(&arena, w->slice * area[2], sizeof(float));
  w->column_steps = vox_arena_take(&arena, w->pitch, sizeof(double));
  w->column_squares = vox_arena_take(&arena, w->pitch, sizeof(double));
  w->slice_steps = vox_arena_take(&arena, w->score_slice * (area[2] + 1), sizeof(double));
  w->slice_squares = vox_arena_take(&arena, w->score_slice * (area[2] + 1), sizeof(double));
  w->scores = vox_arena_take(&arena, w->score_slice * windows[2], sizeof(float));
  w->least = vox_arena_take(&arena, w->score_pitch, sizeof(float));
  return arena.used;
}

static int64_t search_scratch(const vox_match_rules *rules, const void *request) {
  (void)request;
  workspace w;
  return lay_out(&w, rules, NULL);
}

static void load_subset(workspace *w, const vox_point_job *job, const vox_view *image) {
  const int *first = w->search.subset, rows = w->width[1] * w->width[2];
  memset(w->deviations, 0, (size_t)(rows * w->subset_pitch) * sizeof(double));
  for (int row = 0; row < rows; ++row)
    vox_load_doubles(w->deviations + row * w->subset_pitch, image, job->doubles, first[0],
                     first[1] + row % w->width[1], first[2] + row / w->width[1], w->width[0]);
  w->subset = vox_spread_of_block((vox_block){w->deviations, w->subset_pitch, w->subset_pitch * w->width[1]},
                                  w->rules->radius, vox_subset_voxels(w->rules), NULL, NULL);
}

static void make_taps(const workspace *w) {
  const vox_spread subset = w->subset;
  const double gain = 1 / sqrt(subset.spread);
  memset(w->taps, 0, (size_t)(w->tap_column * w->width[0] * w->width[2]) * sizeof(float));
  for (int z = 0; z < w->width[2]; ++z)
    for (int y = 0; y < w->width[1]; ++y) {
      double *row = w->deviations + (z * w->width[1] + y) * w->subset_pitch;
      float *taps = w->taps + z * w->width[0] * w->tap_column + ROWS + y;
      for (int x = 0; x < w->width[0]; ++x) {
        row[x] = row[x] - subset.pivot - subset.mean_step;
        taps[x * w->tap_column] = (float)(row[x] * gain);
      }
    }
}

typedef struct area_summary {
  double energy; /* of the scaled steps */
  bool finite, flat;
} area_summary;

/* The pivot is a voxel of the area; but for cpcorr it is 0, so that the sums can skip the padding. */
static area_summary load_area(const workspace *w, const vox_point_job *job, const vox_view *image) {
  const vox_search *s = &w->search;
  const int *size = s->held_size;
  const int before[3] = {s->held[0] - s->first[0], s->held[1] - s->first[1], s->held[2] - s->first[2]};
  const double gain = vox_unit_gain(w->subset.spread, vox_subset_voxels(w->rules));
  const double pivot = before[0] ? 0
                                 : vox_view_value(image, s->held[0] + size[0] / 2, s->held[1] + size[1] / 2,
                                                  s->held[2] + size[2] / 2);
  for (int z = 0; z < w->area[2]; ++z)
    for (int y = 0; y < w->area[1]; ++y) {
      double *row = w->voxels + z * w->slice + y * w->pitch;
      const bool held =
          y >= before[1] && y < before[1] + size[1] && z >= before[2] && z < before[2] + size[2];
      for (int64_t x = 0; x < w->pitch; x += 16)
        for (int i = 0; i < 16; ++i)
          row[x + i] = pivot;
      if (held)
        vox_load_doubles(row + before[0], image, job->doubles, s->held[0], s->first[1] + y, s->first[2] + z,
                         size[0]);
    }
  double energy[16] = {0}, change[16] = {0}, poison[16] = {0};
  for (int z = 0; z < w->area[2]; ++z)
    for (int64_t x = z * w->slice; x < z * w->slice + w->area[1] * w->pitch; x += 16) {
      const double *restrict voxels = w->voxels + x;
      float *restrict steps = w->steps + x;
      VOX_ROLLED
      for (int i = 0; i < 16; ++i) {
        const double step = (voxels[i] - pivot) * gain;
        steps[i] = (float)step;
        energy[i] += step * step;
        change[i] += fabs(voxels[i] - pivot);
        poison[i] += voxels[i] * 0;
      }
    }
  return (area_summary){vox_sum_of_lanes(energy) + vox_sum_of_lanes(energy + 8),
                        vox_sum_of_lanes(poison) + vox_sum_of_lanes(poison + 8) == 0,
                        vox_sum_of_lanes(change) + vox_sum_of_lanes(change + 8) == 0};
}

/* Which of a run's places along an axis, counted from the window `from`, meet a held voxel. */
static inline void held_range(const workspace *w, int axis, int from, int run, int limit, int *first,
                              int *end) {
  const int before = w->search.held[axis] - w->search.first[axis] - from;
  *first = (int)vox_max(before - (run - 1), 0);
  *end = (int)vox_min(before + w->search.held_size[axis], limit);
}

/* Each vector of the area serves several rows of windows, through as many rows of taps. */
VOX_ALWAYS_INLINE void correlate_block(const workspace *w, int x, int y, int z, const int lanes,
                                       const int rows) {
  int first[3], end[3];
  held_range(w, 0, x, lanes, w->width[0], &first[0], &end[0]);
  held_range(w, 1, y, 1, w->width[1] + rows - 1, &first[1], &end[1]);
  held_range(w, 2, z, 1, w->width[2], &first[2], &end[2]);
  float sums[ROWS][WIDE_LANES] = {{0}};
  for (int slice = first[2]; slice < end[2]; ++slice)
    for (int row = first[1]; row < end[1]; ++row) {
      const float *steps = w->steps + (z + slice) * w->slice + (y + row) * w->pitch + x;
      const float *taps = w->taps + slice * w->width[0] * w->tap_column + ROWS + row;
      for (int64_t k = first[0]; k < end[0]; ++k) {
        VOX_ROLLED
        for (int i = 0; i < lanes; ++i) {
          VOX_UNROLLED
          for (int r = 0; r < rows; ++r)
            sums[r][i] = vox_multiply_add(taps[k * w->tap_column - r], steps[k + i], sums[r][i]);
        }
      }
    }
  VOX_UNROLLED
  for (int r = 0; r < rows; ++r)
    memcpy(w->scores + z * w->score_slice + (y + r) * w->score_pitch + x, sums[r],
           (size_t)lanes * sizeof(float));
}

static void correlate(const workspace *w, vox_progress *progress) {
  const int *count = w->search.count;
  const bool wide = count[0] > 16;
  for (int z = 0; z < count[2]; ++z)
    for (int y = 0; y < count[1] && vox_progress_poll(progress); y += wide ? WIDE_ROWS : ROWS)
      for (int x = 0; x < count[0]; x += wide ? WIDE_LANES : LANES)
        if (wide)
          correlate_block(w, x, y, z, WIDE_LANES, WIDE_ROWS);
        else
          correlate_block(w, x, y, z, LANES, ROWS);
}

static inline void add_to_columns(const workspace *w, const float *restrict steps, double sign) {
  double *restrict sums = w->column_steps, *restrict squares = w->column_squares;
  for (int64_t x = 0; x < w->area[0]; x += 16) {
    VOX_ROLLED
    for (int i = 0; i < 16; ++i) {
      sums[x + i] += sign * steps[x + i];
      squares[x + i] += sign * steps[x + i] * steps[x + i];
    }
  }
}

static void sum_slice(const workspace *w, int z) {
  const float *steps = w->steps + z * w->slice;
  const double *columns = w->column_steps, *column_squares = w->column_squares;
  const int last = w->width[0] - 1;
  memset(w->column_steps, 0, (size_t)w->pitch * sizeof(double));
  memset(w->column_squares, 0, (size_t)w->pitch * sizeof(double));
  for (int y = 0; y < w->width[1] - 1; ++y)
    add_to_columns(w, steps + y * w->pitch, 1);
  for (int y = 0; y < w->search.count[1]; ++y) {
    add_to_columns(w, steps + (y + w->width[1] - 1) * w->pitch, 1);
    window_sums sum = {0, 0};
    for (int x = 0; x < last; x += 2)
      sum = (window_sums){sum.steps + (columns[x] + columns[x + 1]),
                          sum.squares + (column_squares[x] + column_squares[x + 1])};
    for (int64_t x = 0, at = z * w->score_slice + y * w->score_pitch; x < w->search.count[0]; ++x, ++at) {
      w->slice_steps[at + w->score_slice] = w->slice_steps[at] + (sum.steps + columns[x + last]);
      w->slice_squares[at + w->score_slice] = w->slice_squares[at] + (sum.squares + column_squares[x + last]);
      sum.steps += columns[x + last] - columns[x];
      sum.squares += column_squares[x + last] - column_squares[x];
    }
    add_to_columns(w, steps + y * w->pitch, -1);
  }
}

/* The products round by a share of the window's own steps, and the running sums by one of the whole area's.
 * Returns a score that the peak is sure to reach. */
static float screen(const workspace *w, double energy) {
  const int *count = w->search.count;
  const bool either_sign = w->rules->method == VOX_TRACK_CPCORR;
  const double share = 1.0 / vox_subset_voxels(w->rules);
  const float relative = vox_screen_error(w->rules), running = (float)(1e-13 * energy + 1e-25);
  const int64_t depth = w->width[2] * w->score_slice;
  memset(w->slice_steps, 0, (size_t)w->score_slice * sizeof(double));
  memset(w->slice_squares, 0, (size_t)w->score_slice * sizeof(double));
  for (int z = 0; z < w->area[2]; ++z)
    sum_slice(w, z);
  float *restrict least = w->least, sure = -2;
  for (int x = 0; x < count[0]; ++x)
    least[x] = -2;
  for (int row = 0; row < count[1] * count[2]; ++row) {
    const int64_t at = row / count[1] * w->score_slice + row % count[1] * w->score_pitch;
    const double *restrict steps = w->slice_steps + at, *restrict all_squares = w->slice_squares + at;
    float *restrict scores = w->scores + at;
    for (int x = 0; x < count[0]; ++x) {
      const double sum = steps[x + depth] - steps[x], squares = all_squares[x + depth] - all_squares[x];
      const float root = 1 / sqrtf((float)(squares - sum * sum * share));
      const float score = (either_sign ? fabsf(scores[x]) : scores[x]) * root;
      const float error = (relative * sqrtf((float)squares) + running * root) * root;
      const bool bounded = (error < 0.25F) & (fabsf(score) < 2);
      scores[x] = bounded ? score + error : 2;
      least[x] = (bounded & (score - error > least[x])) ? score - error : least[x];
    }
  }
  for (int x = 0; x < count[0]; ++x)
    sure = least[x] > sure ? least[x] : sure;
  return sure;
}

static double exact_score(const workspace *w, int x, int y, int z) {
  double products = 0;
  const vox_block window = {w->voxels + z * w->slice + y * w->pitch + x, w->pitch, w->slice};
  const double spread =
      vox_spread_of_block(window, w->rules->radius, vox_subset_voxels(w->rules), w->deviations, &products)
          .spread;
  return vox_exact_score(products, w->subset.spread, spread);
}

/* Returns the peak's score. */
static double find_peak(const workspace *w, float sure, int peak[3], vox_progress *progress) {
  const int *count = w->search.count;
  double best = -2, score = 0;
  for (int z = 0; z < count[2]; ++z)
    for (int y = 0; y < count[1]; ++y)
      for (int x = 0; x < count[0]; ++x) {
        if (w->scores[z * w->score_slice + y * w->score_pitch + x] < sure || !vox_progress_poll(progress))
          continue;
        const double exact = exact_score(w, x, y, z);
        const double height = w->rules->method == VOX_TRACK_CPCORR ? fabs(exact) : exact;
        if (height > best) {
          best = height, score = exact;
          peak[0] = x, peak[1] = y, peak[2] = z;
        }
      }
  return score;
}

static bool is_summit(const workspace *w, int x, int y, int z) {
  const int axes = w->rules->axes, *count = w->search.count;
  const float *own = w->scores + z * w->score_slice + y * w->score_pitch + x;
  for (int n = 0; n < vox_neighbour_count(axes); ++n) {
    const int step[3] = {vox_neighbour_step(n, 0, axes), vox_neighbour_step(n, 1, axes),
                         vox_neighbour_step(n, 2, axes)};
    if (vox_fits(x + step[0], 1, count[0]) && vox_fits(y + step[1], 1, count[1]) &&
        vox_fits(z + step[2], 1, count[2]) &&
        own[step[2] * w->score_slice + step[1] * w->score_pitch + step[0]] > *own)
      return false;
  }
  return true;
}

static bool has_rivals(const workspace *w, double height) {
  const int *count = w->search.count;
  const float least = VOX_RIVAL_SHARE * (float)height;
  int summits = 0;
  for (int z = 0; z < count[2]; ++z)
    for (int y = 0; y < count[1]; ++y)
      for (int x = 0; x < count[0] && summits < 2; ++x)
        summits += w->scores[z * w->score_slice + y * w->score_pitch + x] >= least && is_summit(w, x, y, z);
  return summits > 1;
}

static vox_search_answer search(const vox_point_job *job) {
  const vox_match_rules *rules = job->rules;
  const bool swapped = rules->method == VOX_TRACK_CPCORR;
  workspace w;
  const vox_point_status status = vox_plan_search(rules, job->request, &w.search);
  if (status != VOX_POINT_OK)
    return vox_failed_search(status);
  lay_out(&w, rules, job->scratch);
  for (int a = 0; a < 3; ++a)
    w.area[a] = w.search.count[a] + w.width[a] - 1;
  load_subset(&w, job, swapped ? job->frame : job->source);
  const area_summary area = load_area(&w, job, swapped ? job->source : job->frame);
  if (!area.finite || !vox_is_finite(w.subset.spread))
    return vox_failed_search(VOX_POINT_NON_FINITE);
  if (w.subset.spread <= 0)
    return vox_failed_search(VOX_POINT_FLAT);

  int peak[3] = {0, 0, 0};
  double scores[VOX_MOST_NEIGHBOURS] = {0};
  const int axes = rules->axes, neighbours = vox_neighbour_count(axes);
  if (!area.flat) {
    make_taps(&w);
    correlate(&w, job->progress);
    scores[neighbours / 2] = find_peak(&w, screen(&w, area.energy), peak, job->progress);
  }
  const bool surrounded = vox_has_neighbours(rules, &w.search, peak);
  for (int n = 0; n < neighbours && surrounded; ++n)
    if (n != neighbours / 2)
      scores[n] =
          exact_score(&w, peak[0] + vox_neighbour_step(n, 0, axes), peak[1] + vox_neighbour_step(n, 1, axes),
                      peak[2] + vox_neighbour_step(n, 2, axes));
  vox_search_answer answer = vox_conclude_search(rules, &w.search, peak, scores, surrounded);
  answer.has_rivals = vox_minds_rivals(rules, answer.motion.score) && has_rivals(&w, answer.motion.score);
  return answer;
}

static void run_search(const vox_point_job *job) { *(vox_search_answer *)job->answer = search(job); }

const vox_track_stage VOX_THIS_COPY(vox_search_stage) = {search_scratch, run_search};
