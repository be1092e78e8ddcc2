/* Times one thread of the CPU on other types than float32, and on batches, and prints each time over that of
 * one large float32 image as a TSV table. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "voxfilt.h"

typedef enum operation { GAUSSIAN, MEAN, STD, MEDIAN, CONVOLVE } operation;

static const char *const NAMES[] = {"gaussian", "mean", "std", "median", "convolve"};

typedef struct workload {
  operation operation;
  int axes, length; /* a sigma or a radius */
} workload;

static const workload WORKLOADS[] = {{GAUSSIAN, 2, 1}, {GAUSSIAN, 2, 8}, {GAUSSIAN, 3, 1}, {GAUSSIAN, 3, 6},
                                     {MEAN, 2, 1},     {MEAN, 2, 12},    {MEAN, 3, 1},     {MEAN, 3, 12},
                                     {STD, 2, 1},      {STD, 2, 12},     {STD, 3, 1},      {STD, 3, 12},
                                     {MEDIAN, 2, 1},   {MEDIAN, 2, 2},   {MEDIAN, 2, 4},   {MEDIAN, 2, 7},
                                     {MEDIAN, 2, 15},  {MEDIAN, 3, 1},   {MEDIAN, 3, 2},   {MEDIAN, 3, 3},
                                     {MEDIAN, 3, 5},   {CONVOLVE, 2, 1}, {CONVOLVE, 2, 3}, {CONVOLVE, 2, 15},
                                     {CONVOLVE, 3, 1}, {CONVOLVE, 3, 2}, {CONVOLVE, 3, 7}};

typedef struct form {
  const char *name;
  vox_type type;
  bool is_batch, interleaves;
} form;

static const form FORMS[] = {{"float32_ns", VOX_FLOAT32, false, false},
                             {"int32", VOX_INT32, false, false},
                             {"float64", VOX_FLOAT64, false, false},
                             {"items_first", VOX_FLOAT32, true, false},
                             {"items_last", VOX_FLOAT32, true, true}};

enum { FORM_COUNT = sizeof FORMS / sizeof *FORMS, MOST_VOXELS = 8 << 20, LEAST_RUNS = 3, MOST_RUNS = 9 };

/* x, y, z and items, by axes and by whether it is a batch: a picture, RGB, a volume and an fMRI series. */
static const int64_t SHAPES[2][2][4] = {{{3000, 2200, 1, 1}, {2000, 1100, 1, 3}},
                                        {{200, 200, 200, 1}, {64, 64, 40, 50}}};

/* Slow workloads get fewer runs. */
static const double ENOUGH_NANOSECONDS = 1e9;

static void fail(const char *cause) {
  (void)fprintf(stderr, "voxfilt-cpu-ratios: %s\n", cause);
  exit(1);
}

static void check(vox_status status) {
  if (status != VOX_OK)
    fail(vox_last_error());
}

/* Of this thread, so that other programs disturb it less. */
static double nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void *make_noise(vox_type type) {
  void *voxels = malloc(MOST_VOXELS * vox_type_size(type));
  if (!voxels)
    fail("out of memory");
  uint64_t state = 1;
  for (int64_t i = 0; i < MOST_VOXELS; ++i) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    const double value = (double)(state >> 11) * 0x1p-41 - 1024;
    if (type == VOX_INT32)
      ((int32_t *)voxels)[i] = (int32_t)(value * 4096);
    else if (type == VOX_FLOAT32)
      ((float *)voxels)[i] = (float)value;
    else
      ((double *)voxels)[i] = value;
  }
  return voxels;
}

static vox_view view_of(void *voxels, vox_type type, const int64_t shape[4], bool interleaves) {
  vox_view view = vox_dense_view(voxels, type, shape[0], shape[1], shape[2]);
  view.batch_size = shape[3];
  view.batch_stride = interleaves ? 1 : shape[0] * shape[1] * shape[2];
  for (int axis = 0; axis < 3 && interleaves; ++axis)
    view.stride[axis] *= shape[3];
  return view;
}

typedef struct bench {
  vox_context *context;
  void *noise[VOX_FLOAT64 + 1], *output;
} bench;

static vox_plan *make_plan(const bench *b, const workload *w, const vox_view *image) {
  const int64_t width = 2 * w->length + 1;
  const vox_view kernel =
      vox_dense_view(b->noise[VOX_FLOAT32], VOX_FLOAT32, width, width, w->axes == 3 ? width : 1);
  const vox_lengths lengths = {{w->length, w->length, w->axes == 3 ? w->length : 0}, VOX_UNITS_VOXELS};
  const vox_gaussian_params gaussian = {sizeof gaussian, .sigma = lengths};
  const vox_stats_params box = {sizeof box, .radius = lengths};
  const vox_median_params median = {sizeof median, .radius = lengths};
  const vox_convolve_params convolve = {sizeof convolve, .kernel = &kernel};
  vox_plan *plan = NULL;
  switch (w->operation) {
  case GAUSSIAN: check(vox_plan_gaussian(b->context, image, VOX_TYPE_DEFAULT, &gaussian, &plan)); break;
  case MEAN: check(vox_plan_mean(b->context, image, VOX_TYPE_DEFAULT, &box, &plan)); break;
  case STD: check(vox_plan_std(b->context, image, VOX_TYPE_DEFAULT, &box, &plan)); break;
  case MEDIAN: check(vox_plan_median(b->context, image, VOX_TYPE_DEFAULT, &median, &plan)); break;
  case CONVOLVE: check(vox_plan_convolve(b->context, image, VOX_TYPE_DEFAULT, &convolve, &plan)); break;
  }
  return plan;
}

/* Returns the time for a voxel, and adds that of the run to `spent`. */
static double time_once(const bench *b, const workload *w, const form *f, double *spent) {
  const int64_t *shape = SHAPES[w->axes - 2][f->is_batch];
  const vox_view input = view_of(b->noise[f->type], f->type, shape, f->interleaves);
  vox_plan *plan = make_plan(b, w, &input);
  vox_plan_info info = VOX_INIT(vox_plan_info);
  check(vox_plan_get_info(plan, &info));
  const vox_view output = view_of(b->output, info.output_type, shape, f->interleaves), *outputs = &output;
  const double start = nanoseconds();
  check(vox_run(plan, &input, &outputs, 1, NULL, NULL));
  const double time = nanoseconds() - start;
  vox_plan_destroy(plan);
  *spent += time;
  return time / (double)(shape[0] * shape[1] * shape[2] * shape[3]);
}

static void print_row(const bench *b, const workload *w, const char *name) {
  double best[FORM_COUNT] = {0}, spent = 0;
  for (int run = 0; run < (spent < ENOUGH_NANOSECONDS ? MOST_RUNS : LEAST_RUNS); ++run)
    for (int i = 0; i < FORM_COUNT; ++i)
      best[i] = fmin(run ? best[i] : INFINITY, time_once(b, w, &FORMS[i], &spent));
  printf("%s", name);
  for (int i = 0; i < FORM_COUNT; ++i)
    printf("\t%.2f", i ? best[i] / best[0] : best[0]);
  printf("\n");
  (void)fflush(stdout);
}

int main(int argc, char **argv) {
  bench b = {.output = make_noise(VOX_FLOAT64)};
  const vox_context_options options = {sizeof options, .backend = VOX_BACKEND_CPU, .threads = 1};
  check(vox_context_create(&options, &b.context));
  printf("workload");
  for (const form *f = FORMS; f < FORMS + FORM_COUNT; ++f) {
    b.noise[f->type] = b.noise[f->type] ? b.noise[f->type] : make_noise(f->type);
    printf("\t%s", f->name);
  }
  printf("\n");
  for (const workload *w = WORKLOADS; w < WORKLOADS + sizeof WORKLOADS / sizeof *WORKLOADS; ++w) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s-%dd-%c%d", NAMES[w->operation], w->axes,
                   w->operation == GAUSSIAN ? 's' : 'r', w->length);
    bool is_wanted = argc == 1;
    for (int i = 1; i < argc; ++i)
      is_wanted |= strstr(name, argv[i]) != NULL;
    if (is_wanted)
      print_row(&b, w, name);
  }
  for (int type = 0; type <= VOX_FLOAT64; ++type)
    free(b.noise[type]);
  free(b.output);
  vox_context_destroy(b.context);
  return 0;
}
