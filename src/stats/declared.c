#include "core/declared/shared.h"
#include "voxfilt/stats.h"

static const vox_parameter ddof = {.name = "ddof",
                                   .kind = VOX_KIND_CHOICE,
                                   .traits = VOX_TRAIT_ADVANCED,
                                   .help = "The variance of n voxels is divided by n minus this",
                                   .default_text = "1",
                                   .label = "Divide by n minus",
                                   .choices = VOX_CHOICES({"1", VOX_STD_SAMPLE}, {"0", VOX_STD_POPULATION})};

#define THE_REST                                                                                             \
  VOX_COUNTING_PARAMETERS, VOX_BOUNDARY_PARAMETER(vox_boundary_choices, "nearest"), &vox_value_parameter,    \
      &vox_output_type_parameter

static const vox_result means = {"mean", "The image of local means", VOX_QUANTITY_BLENDED, NULL};
static const vox_result deviations = {"std", "The image of local standard deviations", VOX_QUANTITY_SPREAD,
                                      "Standard deviation"};

static void read_stats(const vox_settled *arguments, void *params) {
  vox_stats_params *stats = params;
  stats->radius = vox_argument_of(arguments, "radius")->lengths;
  stats->window = (vox_window_form)vox_integer_of(arguments, "window");
  stats->footprint = vox_argument_of(arguments, "footprint")->image;
  stats->counting = vox_counting_of(arguments);
  stats->std_form = (vox_std_form)vox_integer_of(arguments, "ddof");
  vox_read_edge(arguments, &stats->boundary, &stats->value);
}

static vox_status plan_mean(const vox_plan_request *request) {
  return vox_plan_mean(request->context, request->image, request->output_type, request->params,
                       request->plan);
}

static vox_status plan_std(const vox_plan_request *request) {
  return vox_plan_std(request->context, request->image, request->output_type, request->params, request->plan);
}

static vox_status plan_stats(const vox_plan_request *request) {
  return vox_plan_stats(request->context, request->image, request->output_type, request->params,
                        request->plan);
}

VOX_DECLARE_FILTER(mean) = {{.name = "mean",
                             .summary = "The mean of a window around every voxel",
                             .parameters = VOX_PARAMETERS(VOX_WINDOW_PARAMETERS, THE_REST),
                             .results = VOX_RESULTS(&means)},
                            sizeof(vox_stats_params),
                            read_stats,
                            plan_mean};

VOX_DECLARE_FILTER(std) = {{.name = "std",
                            .summary = "The standard deviation of a window around every voxel",
                            .parameters = VOX_PARAMETERS(VOX_WINDOW_PARAMETERS, &ddof, THE_REST),
                            .results = VOX_RESULTS(&deviations)},
                           sizeof(vox_stats_params),
                           read_stats,
                           plan_std};

VOX_DECLARE_FILTER(stats) = {{.name = "stats",
                              .title = "Local Statistics",
                              .summary = "The mean and the standard deviation, in one pass",
                              .parameters = VOX_PARAMETERS(VOX_WINDOW_PARAMETERS, &ddof, THE_REST),
                              .results = VOX_RESULTS(&means, &deviations)},
                             sizeof(vox_stats_params),
                             read_stats,
                             plan_stats};
