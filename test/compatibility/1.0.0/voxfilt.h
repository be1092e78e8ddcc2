/* Voxfilt's C interface: neighbourhood filters on the CPU and on CUDA GPUs.
 *
 * Axes are in the order x, y, z. A 2D image has extent 1 and radius 0 along z.
 *
 * Structs that start with struct_size may grow. Zero them, set struct_size and fill in what you need:
 * zero is the default of every optional field. VOX_INIT does the first two steps. The other structs never
 * change. Enums may gain values.
 *
 * Every function may be called from several threads at once. None prints or aborts. */
#ifndef VOXFILT_H
#define VOXFILT_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(VOX_BUILDING_LIBRARY)
#define VOX_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define VOX_API __attribute__((visibility("default")))
#else
#define VOX_API
#endif

#define VOX_VERSION "1.0.0"
#define VOX_VERSION_MAJOR 1
#define VOX_VERSION_MINOR 0

/* The largest radius, in voxels, of any window or kernel. */
#define VOX_MAX_RADIUS 100000
/* The most voxels in a median's window: 1023 x 1023, or 101 x 101 x 101. */
#define VOX_MAX_MEDIAN_WINDOW 1048576
/* The most voxels in a kernel or a template: 512 x 512 x 512. Along one axis, 2 VOX_MAX_RADIUS + 1. */
#define VOX_MAX_KERNEL_VOXELS 134217728
#define VOX_MAX_PEAKS 1000000
#define VOX_MAX_CHAIN_STEPS 32
#define VOX_MAX_THREADS 1024
#define VOX_MAX_DEVICES 16
/* Tracking: the most points and passes, the largest radius of a subset, and the most voxels that a point's
 * search may cover (4095 x 4095, or 255 x 255 x 255). */
#define VOX_MAX_POINTS 16777216
#define VOX_MAX_PASSES 12
#define VOX_MAX_SUBSET_RADIUS 127
#define VOX_MAX_SEARCH_VOXELS 16777216

/* vox_stats_params params = VOX_INIT(vox_stats_params); */
#ifdef __cplusplus
#define VOX_INIT(type) vox_init<type>()
template <typename Struct>
inline Struct vox_init() {
  Struct value{};
  value.struct_size = sizeof(Struct);
  return value;
}
extern "C" {
#else
#define VOX_INIT(type)                                                                                       \
  { .struct_size = sizeof(type) }
#endif

/* The version of the library that is loaded. */
VOX_API const char *vox_version(void);

/* ---- Errors and warnings ---- */

typedef enum vox_status {
  VOX_OK = 0,
  VOX_ERROR_ARGUMENT = 1,    /* the call is wrong; nothing was written */
  VOX_ERROR_UNAVAILABLE = 2, /* the back end cannot run here; nothing was written */
  VOX_ERROR_MEMORY = 3,      /* out of host or GPU memory, or past the GPU memory budget */
  VOX_ERROR_DEVICE = 4,      /* CUDA reported a failure */
  VOX_ERROR_CANCELLED = 5    /* the progress callback asked to stop; the outputs are incomplete */
} vox_status;

/* The cause of this thread's last failure. Valid until the thread's next call. */
VOX_API const char *vox_last_error(void);

typedef enum vox_warning {
  VOX_WARNING_NAN_TO_ZERO = 1,  /* a NaN result became 0 in an integer output */
  VOX_WARNING_KERNEL_CAPPED = 2 /* max_kernel_width cut a Gaussian short */
} vox_warning;

/* A sentence for one warning bit, or NULL. */
VOX_API const char *vox_warning_text(vox_warning warning);

/* ---- Images ---- */

typedef enum vox_type {
  VOX_TYPE_DEFAULT = 0, /* for an output: float32, but the input's type for float64 and for the median */
  VOX_UINT8 = 1,
  VOX_INT8 = 2,
  VOX_UINT16 = 3,
  VOX_INT16 = 4,
  VOX_UINT32 = 5,
  VOX_INT32 = 6,
  VOX_FLOAT32 = 7,
  VOX_FLOAT64 = 8
} vox_type;

/* "uint8" ... "float64", and the size in bytes. NULL and 0 for any other value. */
VOX_API const char *vox_type_name(vox_type type);
VOX_API size_t vox_type_size(vox_type type);

typedef enum vox_memory { VOX_MEMORY_HOST = 0, VOX_MEMORY_DEVICE = 1 } vox_memory;

/* Voxel indices count from 0 at the whole image's first voxel. */
typedef struct vox_box {
  int64_t start[3];
  int64_t size[3];
} vox_box;

/* Voxels in memory, and where they lie in the whole image. Edge rules apply at the extent, not at the
 * box, so an image filtered piece by piece equals the image filtered whole. */
typedef struct vox_view {
  size_t struct_size;
  void *data; /* the voxel at box.start; an input's is never written */
  vox_type type;
  vox_memory memory;
  int64_t stride[3]; /* in voxels, of either sign */
  vox_box box;       /* the part of the image that data holds */
  int64_t extent[3]; /* the size of the whole image */
  double spacing[3]; /* millimetres per voxel; read only for lengths in millimetres */
} vox_view;

/* A whole image in host memory, x fastest, with spacing 1. */
static inline vox_view vox_dense_view(const void *data, vox_type type, int64_t nx, int64_t ny, int64_t nz) {
  const int64_t slice = (int64_t)((uint64_t)nx * (uint64_t)ny);
  vox_view view = {sizeof(vox_view),          (void *)data, type,     VOX_MEMORY_HOST, {1, nx, slice},
                   {{0, 0, 0}, {nx, ny, nz}}, {nx, ny, nz}, {1, 1, 1}};
  return view;
}

/* ---- Contexts ---- */

typedef enum vox_backend {
  VOX_BACKEND_DEFAULT = 0, /* the call's, else the context's, else VOXFILT_BACKEND, else auto */
  VOX_BACKEND_AUTO = 1,
  VOX_BACKEND_CPU = 2,
  VOX_BACKEND_CUDA = 3 /* an error where it cannot run, never a fallback */
} vox_backend;

/* "auto", "cpu" or "cuda"; NULL for any other value. */
VOX_API const char *vox_backend_name(vox_backend backend);

typedef enum vox_instruction_set {
  VOX_INSTRUCTIONS_BEST = 0,
  VOX_INSTRUCTIONS_BASELINE = 1,
  VOX_INSTRUCTIONS_AVX2 = 2,
  VOX_INSTRUCTIONS_AVX512 = 3
} vox_instruction_set;

/* "baseline", "avx2" or "avx512"; NULL for any other value. */
VOX_API const char *vox_instruction_set_name(vox_instruction_set set);

/* Owns threads, GPUs and buffers, each set up when first needed. Wherever a context is asked for, NULL
 * means one that the process shares, with default options. */
typedef struct vox_context vox_context;

typedef struct vox_context_options {
  size_t struct_size;
  vox_backend backend;
  int32_t threads;                     /* 0: one per processor that the process may use */
  vox_instruction_set instruction_set; /* the highest that the CPU kernels may use */
  /* CUDA's device numbers, one for each GPU worker; a card may be named twice. The workers share a host
   * image's slabs, or the points to track. A count of 0 means device 0 alone. */
  int32_t device_count, devices[VOX_MAX_DEVICES];
  uint64_t gpu_memory; /* most bytes of GPU memory for a call, per worker; 0: the library chooses */
} vox_context_options;

/* options may be NULL. Does not touch CUDA. */
VOX_API vox_status vox_context_create(const vox_context_options *options, vox_context **context);
/* Destroy its plans first. */
VOX_API void vox_context_destroy(vox_context *context);

/* Replaces VOX_BACKEND_DEFAULT by what it stands for in this context: auto, cpu or cuda. */
VOX_API vox_status vox_context_resolve_backend(vox_context *context, vox_backend *backend);

/* Starts a back end now, so that the first run does not pay for it, or fails as that run would. Does
 * nothing for auto and cpu. */
VOX_API vox_status vox_context_prepare(vox_context *context, vox_backend backend);
/* Gives back the GPU memory and the pinned memory that the context keeps between runs. */
VOX_API void vox_context_trim(vox_context *context);

typedef struct vox_cpu_info {
  size_t struct_size;
  int32_t threads;
  vox_instruction_set instruction_set;
} vox_cpu_info;

/* What the context's CPU back end uses. */
VOX_API vox_status vox_context_get_cpu_info(vox_context *context, vox_cpu_info *info);

typedef struct vox_device_info {
  size_t struct_size;
  char name[256];
  int32_t compute_capability; /* 90 for 9.0 */
  int32_t multiprocessors;
  uint64_t memory; /* bytes */
} vox_device_info;

/* With no GPU to use, the count is 0 and the status is VOX_ERROR_UNAVAILABLE, with the cause. */
VOX_API vox_status vox_device_count(int32_t *count);
VOX_API vox_status vox_device_get_info(int32_t device, vox_device_info *info);

/* ---- Parameters ---- */

/* What lies beyond the edge of the image a b c d. */
typedef enum vox_boundary {
  VOX_BOUNDARY_DEFAULT = 0,  /* nearest; but constant for convolution and NCC, and crop with a mask */
  VOX_BOUNDARY_NEAREST = 1,  /* a a | a b c d | d d */
  VOX_BOUNDARY_CONSTANT = 2, /* v v | a b c d | v v */
  VOX_BOUNDARY_REFLECT = 3,  /* b a | a b c d | d c */
  VOX_BOUNDARY_MIRROR = 4,   /* c b | a b c d | c b */
  VOX_BOUNDARY_WRAP = 5,     /* c d | a b c d | a b */
  VOX_BOUNDARY_CROP = 6      /* nothing: the window shrinks. Mean, std and NCC only */
} vox_boundary;

/* "nearest" ... "crop"; NULL for any other value. */
VOX_API const char *vox_boundary_name(vox_boundary boundary);

typedef enum vox_units { VOX_UNITS_VOXELS = 0, VOX_UNITS_MM = 1 } vox_units;

/* A length per axis; 0 leaves that axis alone. A radius in voxels is a whole number, and one in
 * millimetres is rounded to the nearest voxel. */
typedef struct vox_lengths {
  double along[3];
  vox_units units;
} vox_lengths;

typedef enum vox_std_form {
  VOX_STD_SAMPLE = 0,    /* divides by n - 1 */
  VOX_STD_POPULATION = 1 /* divides by n */
} vox_std_form;

/* For mean, std and stats. The window is 2 radius + 1 voxels along each axis. */
typedef struct vox_stats_params {
  size_t struct_size;
  vox_lengths radius;
  vox_boundary boundary;
  vox_std_form std_form;
  double value; /* for VOX_BOUNDARY_CONSTANT */
} vox_stats_params;

typedef enum vox_gaussian_form {
  VOX_GAUSSIAN_SAMPLED = 0, /* the bell curve's values, as in SciPy and MATLAB */
  VOX_GAUSSIAN_ITK = 1      /* the Bessel taps of ITK's DiscreteGaussianImageFilter */
} vox_gaussian_form;

typedef struct vox_gaussian_params {
  size_t struct_size;
  vox_lengths sigma;
  vox_gaussian_form form;
  vox_boundary boundary;
  double value;             /* for VOX_BOUNDARY_CONSTANT */
  double truncate;          /* sampled form: the radius in sigmas; 0 means 4 */
  double max_error[3];      /* ITK form: the weight that the taps may leave out; 0 means 0.01 */
  int32_t max_kernel_width; /* ITK form: as in ITK, a cap on the radius; 0 means 32 */
  int32_t use_radius;       /* nonzero: radius replaces the three fields above */
  vox_lengths radius;
} vox_gaussian_params;

/* The output's extent, along an axis where the image has N voxels and the kernel or template K. */
typedef enum vox_shape {
  VOX_SHAPE_DEFAULT = 0, /* same for convolution, valid for NCC */
  VOX_SHAPE_SAME = 1,    /* N: the kernel's voxel K / 2 lies on each voxel of the image */
  VOX_SHAPE_FULL = 2,    /* N + K - 1: wherever the two overlap */
  VOX_SHAPE_VALID = 3    /* N - K + 1: wherever the kernel lies inside the image */
} vox_shape;

/* "same", "full" or "valid"; NULL for any other value. */
VOX_API const char *vox_shape_name(vox_shape shape);

typedef enum vox_method {
  VOX_METHOD_AUTO = 0,
  VOX_METHOD_DIRECT = 1,
  VOX_METHOD_FFT = 2,      /* on the GPU it needs cuFFT */
  VOX_METHOD_SEPARABLE = 3 /* convolution only, with a kernel of rank one */
} vox_method;

/* "auto", "direct", "fft" or "separable"; NULL for any other value. */
VOX_API const char *vox_method_name(vox_method method);

/* In the shape same, out[i] = sum over m of kernel[m] in[i + K / 2 - m]. */
typedef struct vox_convolve_params {
  size_t struct_size;
  const vox_view *kernel; /* a whole image of any type, in host memory; copied by the plan */
  vox_shape shape;
  vox_method method;
  int32_t normalize; /* nonzero: the kernel is divided by its sum */
  vox_boundary boundary;
  double value; /* for VOX_BOUNDARY_CONSTANT */
} vox_convolve_params;

/* Convolution with the product of one vector of taps per axis. */
typedef struct vox_separable_params {
  size_t struct_size;
  const double *taps[3]; /* copied by the plan */
  int64_t count[3];      /* 0 leaves that axis alone */
  vox_shape shape;
  int32_t normalize; /* nonzero: each vector is divided by its sum */
  vox_boundary boundary;
  double value; /* for VOX_BOUNDARY_CONSTANT */
} vox_separable_params;

/* Zero-mean normalized cross-correlation, from -1 to 1, and 0 on a flat window. In the shape same, the
 * template's voxel m lies on in[i - K / 2 + m]. The views are whole images of any type, in host memory, and
 * are copied by the plan.
 *
 * The masked form has the boundary crop. It normalises over the overlap: the voxels inside the image where
 * both masks are above 0. A score is 0 where the overlap is too small, or flat in either image. */
typedef struct vox_ncc_params {
  size_t struct_size;
  const vox_view *template_image;
  vox_shape shape;
  vox_method method;
  vox_boundary boundary;
  double value;                  /* for VOX_BOUNDARY_CONSTANT */
  const vox_view *mask;          /* of the image's extent; may be NULL */
  const vox_view *template_mask; /* of the template's extent; may be NULL */
  /* The least overlap: a fraction of the largest at any position, rounded down, and a count, capped at that
   * largest. The greater holds. Like a mask, either asks for the masked form. */
  double min_overlap;
  int64_t min_overlap_voxels;
} vox_ncc_params;

/* The window is 2 radius + 1 voxels along each axis. */
typedef struct vox_median_params {
  size_t struct_size;
  vox_lengths radius;
  vox_boundary boundary;
  double value; /* for VOX_BOUNDARY_CONSTANT; rounded to the input's type */
} vox_median_params;

/* ---- Plans ---- */

/* An operation, fixed for one pixel type and extent. Making one does not touch CUDA. Its first run may
 * prepare what later ones reuse, such as a kernel's spectrum. Of `image`, only the type, the extent and the
 * spacing are read. */
typedef struct vox_plan vox_plan;

VOX_API vox_status vox_plan_mean(vox_context *context, const vox_view *image, vox_type output_type,
                                 const vox_stats_params *params, vox_plan **plan);
VOX_API vox_status vox_plan_std(vox_context *context, const vox_view *image, vox_type output_type,
                                const vox_stats_params *params, vox_plan **plan);
/* Two outputs from one pass: the mean, then the std. */
VOX_API vox_status vox_plan_stats(vox_context *context, const vox_view *image, vox_type output_type,
                                  const vox_stats_params *params, vox_plan **plan);
VOX_API vox_status vox_plan_gaussian(vox_context *context, const vox_view *image, vox_type output_type,
                                     const vox_gaussian_params *params, vox_plan **plan);
VOX_API vox_status vox_plan_convolve(vox_context *context, const vox_view *image, vox_type output_type,
                                     const vox_convolve_params *params, vox_plan **plan);
VOX_API vox_status vox_plan_convolve_separable(vox_context *context, const vox_view *image,
                                               vox_type output_type, const vox_separable_params *params,
                                               vox_plan **plan);
VOX_API vox_status vox_plan_ncc(vox_context *context, const vox_view *image, vox_type output_type,
                                const vox_ncc_params *params, vox_plan **plan);
VOX_API vox_status vox_plan_median(vox_context *context, const vox_view *image, vox_type output_type,
                                   const vox_median_params *params, vox_plan **plan);
/* Runs the plans in a row, and gives what running them one by one would. The images between them stay on the
 * GPU, or on the CPU in tiles. Each step must be planned for the output of the one before, in the same
 * context. Only the last may have two outputs, and none may wrap. A chain among the steps counts as its own
 * steps. They may be destroyed at once. */
VOX_API vox_status vox_plan_chain(const vox_plan *const *steps, int32_t count, vox_plan **plan);
VOX_API void vox_plan_destroy(vox_plan *plan);

typedef struct vox_plan_info {
  size_t struct_size;
  int32_t output_count;
  vox_type output_type;    /* never VOX_TYPE_DEFAULT */
  int64_t radius[3];       /* half the window's width in voxels, rounded down */
  const char *cpu_method;  /* static text */
  const char *cuda_method; /* static text; NULL in a build without CUDA */
  uint64_t cpu_scratch;    /* bytes of host memory that the CPU back end needs for the whole image */
  uint64_t cuda_scratch;   /* bytes of GPU memory that the kernels may need to take it in one piece */
  uint32_t warnings;       /* vox_warning bits known before running */
  /* The outputs' extent, and the input's index on which their first voxel is centred. */
  int64_t output_extent[3], output_origin[3];
  int64_t max_overlap; /* masked NCC: the most voxels that overlap at any position of the shape full */
} vox_plan_info;

VOX_API vox_status vox_plan_get_info(const vox_plan *plan, vox_plan_info *info);

/* The part of the input that a part of the output depends on. Under wrap, the whole of each filtered
 * axis. */
VOX_API vox_status vox_plan_input_box(const vox_plan *plan, const vox_box *output, vox_box *input);

/* ---- Running ---- */

/* Called on the thread that called vox_run, with a fraction that rises from 0 to 1. Return nonzero to
 * cancel. A call made from it cannot take host images to the same context's GPU. */
typedef int (*vox_progress_fn)(void *user, double fraction);

typedef struct vox_run_options {
  size_t struct_size;
  vox_backend backend;
  int32_t max_threads; /* 0: all of the context's */
  void *stream;        /* a cudaStream_t, for views of device memory; NULL: the default stream */
  vox_progress_fn progress;
  void *progress_user;
  int64_t runs_to_follow; /* on images like this one, if known: auto weighs the GPU's start against them */
} vox_run_options;

typedef struct vox_report {
  size_t struct_size;
  vox_backend backend;                 /* cpu or cuda */
  vox_instruction_set instruction_set; /* when the CPU ran */
  const char *method;                  /* static text */
  int32_t threads;
  uint32_t warnings;    /* vox_warning bits */
  uint64_t host_memory; /* bytes used beyond the images */
  uint64_t gpu_memory;
  uint64_t bytes_uploaded;
  uint64_t bytes_downloaded;
  int32_t gpu_workers; /* those that took a share; the memory and the bytes are of all together */
} vox_report;

/* Fills the box that the outputs hold, from an input that holds at least vox_plan_input_box of it. The
 * views are all in host memory or all in device memory, and do not overlap. options and report may be NULL.
 *
 * With host memory the outputs are complete on return. With device memory the work is queued on the
 * stream; the call waits for it only if a report must tell whether a NaN became an integer, or in a plan's
 * first run, to put a spectrum or a template on the GPU. Destroying such a plan waits for the whole GPU, so
 * keep one plan for many images. */
VOX_API vox_status vox_run(const vox_plan *plan, const vox_view *input, const vox_view *const *outputs,
                           int32_t output_count, const vox_run_options *options, vox_report *report);

/* ---- Matches ---- */

/* The position is an index into the scores. In the image, that is the place of the template's first voxel
 * for the shape valid, of its voxel K / 2 for same, and of its last for full. */
typedef struct vox_peak {
  double position[3];
  int64_t index[3]; /* the whole position that scores best, within a voxel of that */
  double score;     /* at the index */
} vox_peak;

typedef struct vox_peak_params {
  size_t struct_size;
  int64_t max_count; /* 1 to VOX_MAX_PEAKS */
  double min_score;  /* only scores above it are listed */
  /* Two matches are this far apart along some axis, or more. 0 means half the template, rounded up. */
  int64_t separation[3];
} vox_peak_params;

/* Lists the best separate matches, best first, given an NCC plan, its whole input, and the whole float output
 * of its run, both in host memory. `peaks` has room for max_count; `count` gets the number found. If the
 * plan is masked and has no least overlap, matches that overlap by under 0.3 of the largest are left out. */
VOX_API vox_status vox_find_peaks(const vox_plan *plan, const vox_view *input, const vox_view *scores,
                                  const vox_peak_params *params, vox_peak *peaks, int64_t *count);

/* ---- Tracking ---- */

/* Positions are voxel indices in the reference, counted from 0, and need not be whole. Displacements are in
 * voxels, from the reference to a frame. An image with one slice is 2D: z is then ignored. */
typedef struct vox_point {
  double position[3];
  double guess[3]; /* the displacement round which the first frame is searched */
} vox_point;

typedef enum vox_point_status {
  VOX_POINT_OK = 0,
  VOX_POINT_OUTSIDE = 1,        /* the subset or its match leaves the image */
  VOX_POINT_FLAT = 2,           /* the subset has no texture */
  VOX_POINT_WEAK = 3,           /* the score is under min_score */
  VOX_POINT_EDGE_OF_SEARCH = 4, /* the best match is on the rim of the search range */
  VOX_POINT_NOT_CONVERGED = 5,  /* the fit found no optimum */
  VOX_POINT_NON_FINITE = 6      /* the point, or a voxel near it, is NaN or infinite */
} vox_point_status;

/* "ok", "outside", "flat", "weak", "edge-of-search", "not-converged" or "non-finite"; NULL for any other
 * value. */
VOX_API const char *vox_point_status_name(vox_point_status status);

typedef struct vox_motion {
  double displacement[3]; /* NaN unless the status is ok */
  double score;           /* NaN where nothing was matched */
  vox_point_status status;
  int32_t steps; /* of Gauss-Newton */
} vox_motion;

typedef enum vox_track_method {
  VOX_TRACK_REFINED = 0,   /* the quadratic peak, then Gauss-Newton on an affine subset */
  VOX_TRACK_QUADRATIC = 1, /* the highest NCC, and a quadratic fit to its neighbours */
  VOX_TRACK_CPCORR = 2     /* the rules of MATLAB's cpcorr, with the radius as its half-size */
} vox_track_method;

/* "refined", "quadratic" or "cpcorr"; NULL for any other value. */
VOX_API const char *vox_track_method_name(vox_track_method method);

/* What each frame is compared with. Either way, displacements count from the reference. */
typedef enum vox_track_reference { VOX_REFERENCE_FIXED = 0, VOX_REFERENCE_PREVIOUS = 1 } vox_track_reference;

/* "fixed" or "previous"; NULL for any other value. */
VOX_API const char *vox_track_reference_name(vox_track_reference reference);

typedef struct vox_track_params {
  size_t struct_size;
  vox_track_method method;
  vox_track_reference reference;
  vox_lengths radius; /* of a subset; all 0 means 15 voxels in 2D, 10 in 3D and 5 for cpcorr */
  vox_lengths search; /* either side of the guess; all 0 means 15 voxels in 2D and 5 in 3D. Not for cpcorr */
  double min_score;   /* -1 to 1; 0 means 0.7, or 0.5 for cpcorr */
  double round_step;  /* cpcorr only: 0.001 to 1; 0 means MATLAB's 0.1 */
  int32_t passes;     /* each beyond the first starts from images half as large; 0 means 1 */
  /* Nonzero: every image stays alive and unchanged for as long as the tracker, so the CPU copies none. */
  int32_t images_persist;
  int64_t frame_count; /* how many frames will follow, if known: auto weighs the GPU's start against them */
} vox_track_params;

/* Checks the parameters for an image, of which only the extent and the spacing are read. Writes them to
 * `resolved` with the defaults filled in, and the lengths in voxels. */
VOX_API vox_status vox_track_resolve(const vox_view *image, const vox_track_params *params,
                                     vox_track_params *resolved);

/* Points `step` apart, x fastest, that leave room for their subsets to move; the step is rounded to whole
 * voxels. `count` gets their number. Call it with NULL for `points` first, to learn that. */
VOX_API vox_status vox_track_grid(const vox_view *image, const vox_track_params *params,
                                  const vox_lengths *step, vox_point *points, int64_t *count);

/* Follows points through a series. Its memory does not grow with the number of frames. */
typedef struct vox_tracker vox_tracker;

/* Copies the points and the reference, a whole image. The options may be NULL, and hold for the tracker's
 * life: the back end is chosen here, and the progress callback counts each frame from 0 to 1. */
VOX_API vox_status vox_tracker_create(vox_context *context, const vox_view *reference,
                                      const vox_point *points, int64_t count, const vox_track_params *params,
                                      const vox_run_options *options, vox_tracker **tracker);
VOX_API void vox_tracker_destroy(vox_tracker *tracker);

/* Copies the next frame: a whole image of the reference's extent, of any type. Device memory is read in the
 * order of the options' stream, and needs the cuda back end. Two frames may be loaded and not yet tracked,
 * and one thread may load while another runs, so the next frame uploads while this one is tracked. */
VOX_API vox_status vox_tracker_load(vox_tracker *tracker, const vox_view *frame);
/* Tracks the oldest loaded frame, and writes each point's motion to host memory. The motions become the next
 * frame's guesses. A failed or cancelled run drops its frame and leaves `motions` undefined, but keeps the
 * guesses. report may be NULL.
 */
VOX_API vox_status vox_tracker_run(vox_tracker *tracker, vox_motion *motions, vox_report *report);
/* Forgets all motion, so that the next frame is tracked as if it were the first. Not during a run. */
VOX_API void vox_tracker_reset(vox_tracker *tracker);

/* From the deformation gradient F, with G = F - I. */
typedef enum vox_strain_form {
  VOX_STRAIN_BIOT = 0,         /* sqrt(F'F) - I: change of length over length, whatever the rotation */
  VOX_STRAIN_GREEN = 1,        /* (F'F - I) / 2 */
  VOX_STRAIN_INFINITESIMAL = 2 /* (G + G') / 2, which takes a rotation for a small compression */
} vox_strain_form;

/* "biot", "green" or "infinitesimal"; NULL for any other value. */
VOX_API const char *vox_strain_form_name(vox_strain_form form);

typedef struct vox_strain_params {
  size_t struct_size;
  vox_strain_form form;
  int32_t
      neighbours; /* the nearest good points to fit, itself included, up to 1000; 0 means 21, or 27 in 3D */
} vox_strain_params;

/* A tensor along the image's axes: xy is half the engineering shear. In 2D, the parts with z are 0. */
typedef struct vox_strain {
  double xx, yy, zz, xy, xz, yz;
} vox_strain;

/* Each point's strain, from a least-squares fit to its good neighbours' displacements. It is NaN for a failed
 * point, and where the neighbours lie on a line, or in 3D on a plane. Of `image`, only the extent and the
 * spacing are read. */
VOX_API vox_status vox_track_strain(vox_context *context, const vox_view *image, const vox_point *points,
                                    const vox_motion *motions, int64_t count, const vox_strain_params *params,
                                    vox_strain *strains);

typedef struct vox_field_params {
  size_t struct_size;
  /* A displacement in voxels is multiplied by this, as a column: direction times spacing gives physical
   * units. All 0 means the identity. */
  double matrix[3][3];
  /* 0: failed points are filled in from good neighbours. Nonzero: the field is NaN where the nearest point
   * failed. */
  int32_t keep_gaps;
} vox_field_params;

/* A displacement for every voxel of the reference: linear between the points of a grid, and from local affine
 * fits elsewhere. `components` has a view for each axis, so 2 or 3: float32 or float64, in host memory, with
 * the reference's extent and one box. They may interleave. It is an error if no point is good. */
VOX_API vox_status vox_track_field(vox_context *context, const vox_point *points, const vox_motion *motions,
                                   int64_t count, const vox_field_params *params,
                                   const vox_view *const *components, int32_t component_count);

/* ---- One call: plan and run, on the shared context. report may be NULL. ---- */

VOX_API vox_status vox_mean(const vox_view *input, const vox_view *output, const vox_stats_params *params,
                            vox_report *report);
VOX_API vox_status vox_std(const vox_view *input, const vox_view *output, const vox_stats_params *params,
                           vox_report *report);
VOX_API vox_status vox_stats(const vox_view *input, const vox_view *mean, const vox_view *std,
                             const vox_stats_params *params, vox_report *report);
VOX_API vox_status vox_gaussian(const vox_view *input, const vox_view *output,
                                const vox_gaussian_params *params, vox_report *report);
VOX_API vox_status vox_convolve(const vox_view *input, const vox_view *output,
                                const vox_convolve_params *params, vox_report *report);
VOX_API vox_status vox_convolve_separable(const vox_view *input, const vox_view *output,
                                          const vox_separable_params *params, vox_report *report);
VOX_API vox_status vox_ncc(const vox_view *input, const vox_view *output, const vox_ncc_params *params,
                           vox_report *report);
VOX_API vox_status vox_median(const vox_view *input, const vox_view *output, const vox_median_params *params,
                              vox_report *report);
VOX_API vox_status vox_track(const vox_view *reference, const vox_view *frame, const vox_point *points,
                             int64_t count, const vox_track_params *params, vox_motion *motions,
                             vox_report *report);

#ifdef __cplusplus
}
#endif

#endif
