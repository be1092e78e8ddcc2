#include <math.h>

#include "core/declared/shared.h"
#include "correlation/taps.h"
#include "voxfilt/correlation.h"

#define ANY_KERNEL_METHODS                                                                                   \
  {"auto", VOX_METHOD_AUTO}, {"direct", VOX_METHOD_DIRECT}, { "fft", VOX_METHOD_FFT }
#define METHOD(...)                                                                                          \
  {                                                                                                          \
    .name = "method", .kind = VOX_KIND_CHOICE, .traits = VOX_TRAIT_ADVANCED,                                 \
    .help = "The algorithm; auto picks the fastest", .default_text = "auto",                                 \
    .choices = VOX_CHOICES(__VA_ARGS__)                                                                      \
  }

static const vox_parameter convolution_method =
    METHOD(ANY_KERNEL_METHODS, {"separable", VOX_METHOD_SEPARABLE});
static const vox_parameter ncc_method = METHOD(ANY_KERNEL_METHODS);

const char *vox_method_name(vox_method method) {
  return vox_choice_name(convolution_method.choices, (int)method);
}

static const vox_parameter kernel = {.name = "kernel",
                                     .kind = VOX_KIND_IMAGE,
                                     .traits =
                                         VOX_TRAIT_REQUIRED | VOX_TRAIT_POSITIONAL | VOX_TRAIT_SETS_WINDOW,
                                     .help = "The kernel's weights",
                                     .excludes = {"taps", NULL}};

static const vox_parameter taps = {
    .name = "taps",
    .kind = VOX_KIND_TAPS,
    .traits = VOX_TRAIT_SETS_WINDOW,
    .help = "In place of the kernel, a separable one: a vector per axis, x first, as in \"1,2,1;1,0,-1\""};

static const vox_parameter normalize = {
    .name = "normalize", .kind = VOX_KIND_FLAG, .help = "Divide the kernel by its sum"};

static const vox_result convolved = {"convolved", "The convolved image", VOX_QUANTITY_WEIGHTED, NULL};

static void read_convolution(const vox_settled *arguments, void *params) {
  vox_convolve_params *convolution = params;
  convolution->kernel = vox_argument_of(arguments, "kernel")->image;
  convolution->shape = (vox_shape)vox_integer_of(arguments, "shape");
  convolution->method = (vox_method)vox_integer_of(arguments, "method");
  convolution->normalize = vox_integer_of(arguments, "normalize");
  vox_read_edge(arguments, &convolution->boundary, &convolution->value);
}

static vox_status plan_convolution(const vox_plan_request *request) {
  const vox_argument *vectors = vox_argument_of(request->arguments, "taps");
  if (vectors->name)
    return vox_plan_taps(request, vectors->taps, vectors->tap_count);
  return vox_plan_convolve(request->context, request->image, request->output_type, request->params,
                           request->plan);
}

VOX_DECLARE_FILTER(convolve) = {
    {.name = "convolve",
     .title = "Convolution",
     .summary = "Convolution with any kernel",
     .parameters = VOX_PARAMETERS(&kernel, &taps, VOX_SHAPE_PARAMETER("same"), &convolution_method,
                                  &normalize, VOX_BOUNDARY_PARAMETER(vox_edge_choices, "constant"),
                                  &vox_value_parameter, &vox_output_type_parameter),
     .results = VOX_RESULTS(&convolved)},
    sizeof(vox_convolve_params),
    read_convolution,
    plan_convolution};

static const vox_parameter template_image = {.name = "template",
                                             .kind = VOX_KIND_IMAGE,
                                             .traits = VOX_TRAIT_REQUIRED | VOX_TRAIT_POSITIONAL |
                                                       VOX_TRAIT_SETS_WINDOW,
                                             .help = "The pattern to look for"};

static const vox_parameter mask = {
    .name = "mask",
    .kind = VOX_KIND_INPUT,
    .traits = VOX_TRAIT_SETS_WINDOW,
    .help = "Of the input's size; only voxels where it is above 0 count, and the boundary is crop",
    .implies = {"boundary", "crop"},
    .lies_on = "image"};

static const vox_parameter template_mask = {.name = "template-mask",
                                            .kind = VOX_KIND_IMAGE,
                                            .help = "The same, for the template",
                                            .implies = {"boundary", "crop"},
                                            .lies_on = "template"};

static const vox_parameter min_overlap = {
    .name = "min-overlap",
    .kind = VOX_KIND_NUMBER,
    .help = "The score is 0 where the overlap is under this fraction of the largest, rounded down",
    .most = 1,
    .implies = {"boundary", "crop"}};

static const vox_parameter min_overlap_voxels = {
    .name = "min-overlap-voxels",
    .kind = VOX_KIND_COUNT,
    .traits = VOX_TRAIT_PROGRAMS_ONLY,
    .help = "The score is 0 where the overlap is under this many voxels",
    .most = INFINITY,
    .implies = {"boundary", "crop"}};

static const vox_parameter max_overlap = {
    .name = "max-overlap",
    .kind = VOX_KIND_COUNT,
    .traits = VOX_TRAIT_PROGRAMS_ONLY,
    .help = "The mask's largest overlap, from vox_ncc_overlap, which a least overlap and peaks need",
    .most = VOX_MAX_KERNEL_VOXELS,
    .needs = {{"mask", NULL}}};

/* The count that vox_find_peaks is then given. */
static const vox_parameter peaks = {.name = "peaks",
                                    .kind = VOX_KIND_COUNT,
                                    .help = "List this many of the best separate matches",
                                    .suggestion = "1",
                                    .label = "Number of matches",
                                    .least = 1,
                                    .most = VOX_MAX_PEAKS};

static const vox_result scores = {"scores", "The image of scores, from -1 to 1", VOX_QUANTITY_SCORE, NULL};

static void read_ncc(const vox_settled *arguments, void *params) {
  vox_ncc_params *ncc = params;
  const vox_view *mask_format = vox_argument_of(arguments, "mask")->image;
  ncc->template_image = vox_argument_of(arguments, "template")->image;
  ncc->shape = (vox_shape)vox_integer_of(arguments, "shape");
  ncc->method = (vox_method)vox_integer_of(arguments, "method");
  ncc->mask_type = mask_format ? mask_format->type : VOX_TYPE_DEFAULT;
  ncc->template_mask = vox_argument_of(arguments, "template-mask")->image;
  ncc->min_overlap = vox_argument_of(arguments, "min-overlap")->number;
  ncc->min_overlap_voxels = vox_integer_of(arguments, "min-overlap-voxels");
  ncc->max_overlap = vox_integer_of(arguments, "max-overlap");
  vox_read_edge(arguments, &ncc->boundary, &ncc->value);
}

static vox_status plan_ncc(const vox_plan_request *request) {
  return vox_plan_ncc(request->context, request->image, request->output_type, request->params, request->plan);
}

VOX_DECLARE_FILTER(ncc) = {
    {.name = "ncc",
     .title = "Template Matching",
     .summary = "Normalized cross-correlation with a template",
     .parameters = VOX_PARAMETERS(&template_image, VOX_SHAPE_PARAMETER("valid"), &ncc_method, &mask,
                                  &template_mask, &min_overlap, &min_overlap_voxels, &max_overlap, &peaks,
                                  VOX_BOUNDARY_PARAMETER(vox_boundary_choices, "constant"),
                                  &vox_value_parameter, &vox_output_type_parameter),
     .results = VOX_RESULTS(&scores)},
    sizeof(vox_ncc_params),
    read_ncc,
    plan_ncc};
