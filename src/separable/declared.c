#include <math.h>
#include <string.h>

#include "core/declared/shared.h"
#include "voxfilt/separable.h"

static const vox_parameter sigma = {.name = "sigma",
                                    .kind = VOX_KIND_LENGTHS,
                                    .traits = VOX_TRAIT_REQUIRED | VOX_TRAIT_SETS_WINDOW,
                                    .help = "The standard deviation: 2, 2,2,1 (x, y, z) or 1.5mm",
                                    .suggestion = "1mm"};

static const vox_parameter truncation = {.name = "truncate",
                                         .kind = VOX_KIND_NUMBER,
                                         .traits = VOX_TRAIT_ADVANCED | VOX_TRAIT_ABOVE_LEAST,
                                         .help = "The kernel's radius in sigmas",
                                         .default_text = "4",
                                         .most = INFINITY,
                                         .needs = {{"form", "sampled"}},
                                         .excludes = {"radius", NULL}};

static const vox_parameter radius = {
    .name = "radius", .kind = VOX_KIND_WHOLE_LENGTHS, .help = "The kernel's radius, in place of truncate"};

static const vox_parameter form = {
    .name = "form",
    .kind = VOX_KIND_CHOICE,
    .traits = VOX_TRAIT_ADVANCED,
    .help = "Sampled taps, as in SciPy and MATLAB, or the Bessel taps of ITK's DiscreteGaussian",
    .default_text = "sampled",
    .choices = VOX_CHOICES({"sampled", VOX_GAUSSIAN_SAMPLED}, {"itk", VOX_GAUSSIAN_ITK})};

static const vox_parameter max_error = {.name = "max-error",
                                        .kind = VOX_KIND_NUMBERS,
                                        .traits = VOX_TRAIT_PROGRAMS_ONLY | VOX_TRAIT_ABOVE_LEAST |
                                                  VOX_TRAIT_BELOW_MOST,
                                        .help = "The weight that ITK's taps may leave out",
                                        .default_text = "0.01",
                                        .most = 1,
                                        .needs = {{"form", "itk"}},
                                        .excludes = {"radius", NULL}};

static const vox_parameter max_kernel_width = {.name = "max-kernel-width",
                                               .kind = VOX_KIND_COUNT,
                                               .traits = VOX_TRAIT_PROGRAMS_ONLY,
                                               .help = "As in ITK, a cap on the radius",
                                               .default_text = "32",
                                               .least = 1,
                                               .most = INFINITY,
                                               .needs = {{"form", "itk"}},
                                               .excludes = {"radius", NULL}};

static const vox_result blurred = {"blurred", "The blurred image", VOX_QUANTITY_BLENDED, NULL};

static void read_gaussian(const vox_settled *arguments, void *params) {
  vox_gaussian_params *gaussian = params;
  gaussian->sigma = vox_argument_of(arguments, "sigma")->lengths;
  gaussian->truncate = vox_argument_of(arguments, "truncate")->number;
  gaussian->use_radius = vox_is_given(arguments, "radius");
  gaussian->radius = vox_argument_of(arguments, "radius")->lengths;
  gaussian->form = (vox_gaussian_form)vox_integer_of(arguments, "form");
  memcpy(gaussian->max_error, vox_argument_of(arguments, "max-error")->lengths.along,
         sizeof gaussian->max_error);
  gaussian->max_kernel_width = vox_integer_of(arguments, "max-kernel-width");
  gaussian->counting = vox_counting_of(arguments);
  vox_read_edge(arguments, &gaussian->boundary, &gaussian->value);
}

static vox_status plan_gaussian(const vox_plan_request *request) {
  return vox_plan_gaussian(request->context, request->image, request->output_type, request->params,
                           request->plan);
}

VOX_DECLARE_FILTER(gaussian) = {
    {.name = "gaussian",
     .title = "Gaussian",
     .summary = "A Gaussian blur",
     .parameters = VOX_PARAMETERS(&sigma, &truncation, &radius, &form, &max_error, &max_kernel_width,
                                  VOX_COUNTING_PARAMETERS,
                                  VOX_BOUNDARY_PARAMETER(vox_boundary_choices, "nearest"),
                                  &vox_value_parameter, &vox_output_type_parameter),
     .results = VOX_RESULTS(&blurred)},
    sizeof(vox_gaussian_params),
    read_gaussian,
    plan_gaussian};
