/* Times auto beside the two back ends, over a sweep of sizes, and prints a TSV table. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "voxfilt.h"

typedef enum family { MEAN, STATS, GAUSS, MEDIAN, CONV, NCC, CHAIN } family;

typedef struct workload {
  const char *name;
  family family;
  int axes;
  vox_type type;
  int length; /* a radius, a sigma, or a kernel's width */
} workload;

static const workload WORKLOADS[] = {
    {"mean-2d-u8-r2", MEAN, 2, VOX_UINT8, 2},          {"mean-3d-f32-r1", MEAN, 3, VOX_FLOAT32, 1},
    {"stats-2d-f32-r7", STATS, 2, VOX_FLOAT32, 7},     {"stats-3d-i16-r2", STATS, 3, VOX_INT16, 2},
    {"stats-3d-i16-r15", STATS, 3, VOX_INT16, 15},     {"stats-3d-f32-r15", STATS, 3, VOX_FLOAT32, 15},
    {"stats-3d-f64-r2", STATS, 3, VOX_FLOAT64, 2},     {"gauss-2d-u16-s1", GAUSS, 2, VOX_UINT16, 1},
    {"gauss-2d-f32-s8", GAUSS, 2, VOX_FLOAT32, 8},     {"gauss-3d-f32-s2", GAUSS, 3, VOX_FLOAT32, 2},
    {"gauss-3d-i16-s8", GAUSS, 3, VOX_INT16, 8},       {"gauss-3d-f64-s2", GAUSS, 3, VOX_FLOAT64, 2},
    {"median-2d-u16-r1", MEDIAN, 2, VOX_UINT16, 1},    {"median-2d-u8-r2", MEDIAN, 2, VOX_UINT8, 2},
    {"median-2d-u16-r4", MEDIAN, 2, VOX_UINT16, 4},    {"median-2d-f32-r3", MEDIAN, 2, VOX_FLOAT32, 3},
    {"median-2d-u16-r7", MEDIAN, 2, VOX_UINT16, 7},    {"median-2d-u16-r15", MEDIAN, 2, VOX_UINT16, 15},
    {"median-2d-f32-r25", MEDIAN, 2, VOX_FLOAT32, 25}, {"median-3d-i16-r1", MEDIAN, 3, VOX_INT16, 1},
    {"median-3d-f32-r1", MEDIAN, 3, VOX_FLOAT32, 1},   {"median-3d-f64-r1", MEDIAN, 3, VOX_FLOAT64, 1},
    {"median-3d-i16-r2", MEDIAN, 3, VOX_INT16, 2},     {"median-3d-i16-r3", MEDIAN, 3, VOX_INT16, 3},
    {"median-3d-i16-r5", MEDIAN, 3, VOX_INT16, 5},     {"conv-2d-f32-k5", CONV, 2, VOX_FLOAT32, 5},
    {"conv-2d-f32-k15", CONV, 2, VOX_FLOAT32, 15},     {"conv-2d-f32-k63", CONV, 2, VOX_FLOAT32, 63},
    {"conv-3d-i16-k5", CONV, 3, VOX_INT16, 5},         {"conv-3d-f32-k15", CONV, 3, VOX_FLOAT32, 15},
    {"ncc-2d-f32-t9", NCC, 2, VOX_FLOAT32, 9},         {"ncc-2d-u16-t32", NCC, 2, VOX_UINT16, 32},
    {"ncc-3d-f32-t16", NCC, 3, VOX_FLOAT32, 16},       {"chain-3d-i16", CHAIN, 3, VOX_INT16, 0}};

static const vox_backend BACKENDS[] = {VOX_BACKEND_CPU, VOX_BACKEND_CUDA, VOX_BACKEND_AUTO};

typedef struct timing {
  double ms;
  vox_backend backend;
} timing;

static void fail(const char *cause) {
  (void)fprintf(stderr, "voxfilt-auto-sweep: %s\n", cause);
  exit(1);
}

static void check(vox_status status) {
  if (status != VOX_OK)
    fail(vox_last_error());
}

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static vox_view allocate(vox_type type, const int64_t size[3]) {
  void *data = malloc((size_t)(size[0] * size[1] * size[2]) * vox_type_size(type));
  if (!data)
    fail("out of memory");
  return vox_dense_view(data, type, size[0], size[1], size[2]);
}

static vox_view make_noise(vox_type type, int axes, int64_t side) {
  const vox_view image = allocate(type, (int64_t[]){side, side, axes == 3 ? side : 1});
  uint64_t state = 1;
  for (int64_t i = 0; i < side * side * image.extent[2]; ++i) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    const uint16_t value = (uint16_t)(state >> 52);
    switch (type) {
    case VOX_UINT8: ((uint8_t *)image.data)[i] = (uint8_t)value; break;
    case VOX_FLOAT32: ((float *)image.data)[i] = value; break;
    case VOX_FLOAT64: ((double *)image.data)[i] = value; break;
    default: ((uint16_t *)image.data)[i] = value; break;
    }
  }
  return image;
}

static vox_plan *plan_filter(vox_context *context, family which, double length, const vox_view *image,
                             const vox_view *kernel) {
  const vox_lengths lengths = {{length, length, image->extent[2] > 1 ? length : 0}, VOX_UNITS_VOXELS};
  const vox_stats_params box = {sizeof box, .radius = lengths};
  const vox_gaussian_params gauss = {sizeof gauss, .sigma = lengths};
  const vox_median_params median = {sizeof median, .radius = lengths};
  const vox_convolve_params conv = {sizeof conv, .kernel = kernel};
  const vox_ncc_params ncc = {sizeof ncc, .template_image = kernel};
  vox_plan *plan = NULL;
  check(which == MEAN     ? vox_plan_mean(context, image, VOX_TYPE_DEFAULT, &box, &plan)
        : which == STATS  ? vox_plan_stats(context, image, VOX_TYPE_DEFAULT, &box, &plan)
        : which == GAUSS  ? vox_plan_gaussian(context, image, VOX_TYPE_DEFAULT, &gauss, &plan)
        : which == MEDIAN ? vox_plan_median(context, image, VOX_TYPE_DEFAULT, &median, &plan)
        : which == CONV   ? vox_plan_convolve(context, image, VOX_TYPE_DEFAULT, &conv, &plan)
                          : vox_plan_ncc(context, image, VOX_TYPE_DEFAULT, &ncc, &plan));
  return plan;
}

static vox_plan *plan_chain(vox_context *context, const vox_view *image) {
  vox_view blurred = *image;
  blurred.type = VOX_FLOAT32;
  vox_plan *chain = NULL, *steps[] = {plan_filter(context, MEDIAN, 1, image, NULL),
                                      plan_filter(context, GAUSS, 1.5, image, NULL),
                                      plan_filter(context, STATS, 2, &blurred, NULL)};
  check(vox_plan_chain((const vox_plan *const *)steps, 3, &chain));
  for (int i = 0; i < 3; ++i)
    vox_plan_destroy(steps[i]);
  return chain;
}

typedef struct trial {
  const workload *workload;
  vox_context *context;
  vox_view image, kernel;
} trial;

/* A new plan, and new outputs, as a filter's update has. */
static timing time_once(const trial *t, vox_backend backend) {
  const workload *w = t->workload;
  const double start = now_ms();
  vox_plan *plan = w->family == CHAIN ? plan_chain(t->context, &t->image)
                                      : plan_filter(t->context, w->family, w->length, &t->image, &t->kernel);
  vox_plan_info info = VOX_INIT(vox_plan_info);
  check(vox_plan_get_info(plan, &info));
  const vox_view first = allocate(info.output_type, info.output_extent);
  const vox_view second =
      info.output_count > 1 ? allocate(info.output_type, info.output_extent) : (vox_view){0};
  const vox_run_options options = {sizeof options, .backend = backend};
  vox_report report = VOX_INIT(vox_report);
  check(
      vox_run(plan, &t->image, (const vox_view *[]){&first, &second}, info.output_count, &options, &report));
  vox_plan_destroy(plan);
  const timing result = {now_ms() - start, report.backend};
  free(first.data);
  free(second.data);
  return result;
}

/* The first call of a process that has not touched CUDA. */
static timing time_cold(const trial *t, vox_backend backend) {
  int ends[2];
  timing result;
  if (fflush(stdout) != 0 || pipe(ends) != 0)
    fail("cannot make a pipe");
  if (fork() == 0) {
    result = time_once(t, backend);
    _exit(write(ends[1], &result, sizeof result) != sizeof result);
  }
  close(ends[1]);
  if (read(ends[0], &result, sizeof result) != sizeof result)
    fail("a run failed");
  close(ends[0]);
  wait(NULL);
  return result;
}

static int by_time(const void *a, const void *b) {
  const double difference = ((const timing *)a)->ms - ((const timing *)b)->ms;
  return (difference > 0) - (difference < 0);
}

/* Medians. The back ends take turns, so that a busy moment of the machine hits all alike. */
static void time_warm(const trial *t, timing results[3]) {
  enum { MOST_ROUNDS = 41, FEWEST_ROUNDS = 3, ENOUGH_MS = 60 };
  timing times[3][MOST_ROUNDS];
  int rounds = 0;
  for (const double start = now_ms();
       rounds < MOST_ROUNDS && (rounds < FEWEST_ROUNDS || now_ms() - start < ENOUGH_MS); ++rounds)
    for (int i = 0; i < 3; ++i) {
      time_once(t, BACKENDS[i]); /* the caches are as another back end left them */
      times[i][rounds] = time_once(t, BACKENDS[i]);
    }
  for (int i = 0; i < 3; ++i) {
    qsort(times[i], (size_t)rounds, sizeof(timing), by_time);
    results[i] = times[i][rounds / 2];
  }
}

/* Returns the CPU's time. */
static double print_row(const trial *t, bool cold) {
  enum { BELOW_ANY_START_MS = 60 };
  timing times[3];
  if (cold) {
    times[0] = time_cold(t, VOX_BACKEND_CPU);
    times[1] = times[0].ms < BELOW_ANY_START_MS ? (timing){.ms = NAN} : time_cold(t, VOX_BACKEND_CUDA);
    times[2] = time_cold(t, VOX_BACKEND_AUTO);
  } else {
    time_warm(t, times);
  }
  const double best = fmin(times[0].ms, times[1].ms);
  printf("%s\t%d\t%.4f\t%.4f\t%.4f\t%s\t%.2f\t%.2f\n", t->workload->name, (int)t->image.extent[0],
         times[0].ms, times[1].ms, times[2].ms, vox_backend_name(times[2].backend), times[2].ms / best,
         times[times[2].backend == VOX_BACKEND_CUDA].ms / best);
  return times[0].ms;
}

/* Each size has about three times the voxels of the last. It stops when the CPU has clearly lost. */
static void sweep(const workload *w, vox_context *context, bool cold) {
  const bool has_kernel = w->family == CONV || w->family == NCC;
  trial t = {w, context, .kernel = make_noise(VOX_FLOAT32, w->axes, has_kernel ? w->length : 1)};
  double cpu_ms = 0;
  for (int64_t voxels = cold ? 1 << 18 : 1 << 9;
       voxels < (cold ? 600000000 : 40000000) && cpu_ms < (cold ? 400 : 15); voxels *= 3) {
    const int64_t side = llround(pow((double)voxels, 1.0 / w->axes));
    if (side < t.kernel.extent[0])
      continue;
    t.image = make_noise(w->type, w->axes, side);
    cpu_ms = print_row(&t, cold);
    free(t.image.data);
  }
  free(t.kernel.data);
}

int main(int argc, char **argv) {
  if (argc < 2 || (strcmp(argv[1], "cold") != 0 && strcmp(argv[1], "warm") != 0))
    fail("usage: voxfilt-auto-sweep cold|warm [THREADS [PART_OF_A_NAME...]]");
  const bool cold = strcmp(argv[1], "cold") == 0;
  const vox_context_options options = {sizeof options,
                                       .threads = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0};
  vox_context *context = NULL;
  check(vox_context_create(&options, &context));
  puts("workload\tside\tcpu_ms\tcuda_ms\tauto_ms\tauto_took\tauto_over_best\tchoice_over_best");
  for (size_t i = 0; i < sizeof WORKLOADS / sizeof *WORKLOADS; ++i) {
    bool selected = argc <= 3;
    for (int k = 3; k < argc; ++k)
      selected |= strstr(WORKLOADS[i].name, argv[k]) != NULL;
    if (selected)
      sweep(&WORKLOADS[i], context, cold);
  }
  vox_context_destroy(context);
  return 0;
}
