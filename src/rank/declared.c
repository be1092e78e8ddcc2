#include <math.h>

#include "core/declared/shared.h"
#include "voxfilt/rank.h"

static const vox_parameter percent = {.name = "percent",
                                      .kind = VOX_KIND_NUMBER,
                                      .traits = VOX_TRAIT_REQUIRED,
                                      .help = "From 0, the window's minimum, to 100, its maximum",
                                      .suggestion = "50",
                                      .most = 100};

static const vox_parameter form = {
    .name = "form",
    .kind = VOX_KIND_CHOICE,
    .traits = VOX_TRAIT_PROGRAMS_ONLY,
    .help = "Whose rule turns the percent into a rank",
    .default_text = "scipy",
    .choices = VOX_CHOICES({"scipy", VOX_PERCENTILE_SCIPY}, {"itk", VOX_PERCENTILE_ITK})};

static const vox_parameter threshold = {
    .name = "threshold",
    .kind = VOX_KIND_NUMBER,
    .traits = VOX_TRAIT_REQUIRED,
    .help = "A voxel is replaced if it differs from the median by more than this",
    .suggestion = "50",
    .most = INFINITY};

static const vox_parameter which = {
    .name = "which",
    .kind = VOX_KIND_CHOICE,
    .help = "The specks to replace",
    .default_text = "both",
    .choices =
        VOX_CHOICES({"both", VOX_SPECKS_BOTH}, {"bright", VOX_SPECKS_BRIGHT}, {"dark", VOX_SPECKS_DARK})};

static const vox_parameter safe_border = {.name = "safe-border",
                                          .kind = VOX_KIND_FLAG,
                                          .traits = VOX_TRAIT_PROGRAMS_ONLY,
                                          .help = "As in ITK, the first pass is also taken beyond the image"};

static const vox_parameter foreground = {.name = "foreground",
                                         .kind = VOX_KIND_NUMBER,
                                         .traits = VOX_TRAIT_PROGRAMS_ONLY,
                                         .help =
                                             "As in ITK's binary filters, the one label that is filtered"};

static const vox_parameter background = {.name = "background",
                                         .kind = VOX_KIND_NUMBER,
                                         .traits = VOX_TRAIT_PROGRAMS_ONLY,
                                         .help = "What the voxels get that the foreground loses",
                                         .default_text = "0",
                                         .needs = {{"foreground", NULL}}};

static const vox_parameter output_type = VOX_OUTPUT_TYPE_PARAMETER("the input's");

#define BINARY &foreground, &background
#define THE_REST                                                                                             \
  VOX_COUNTING_PARAMETERS, VOX_BOUNDARY_PARAMETER(vox_boundary_choices, "nearest"), &vox_value_parameter,    \
      &output_type

static const vox_result medians = {"median", "The image of local medians", VOX_QUANTITY_PICKED, NULL};
static const vox_result percentiles = {"percentile", "The image of local percentiles", VOX_QUANTITY_PICKED,
                                       NULL};
static const vox_result minima = {"minimum", "The image of local minima", VOX_QUANTITY_PICKED, NULL};
static const vox_result maxima = {"maximum", "The image of local maxima", VOX_QUANTITY_PICKED, NULL};
static const vox_result opened = {"opened", "The opened image", VOX_QUANTITY_PICKED, NULL};
static const vox_result closed = {"closed", "The closed image", VOX_QUANTITY_PICKED, NULL};
static const vox_result despeckled = {"despeckled", "The image without its specks", VOX_QUANTITY_PICKED,
                                      NULL};

static void read_rank(const vox_settled *arguments, vox_rank_params *rank, vox_rank_filter filter) {
  rank->filter = filter;
  rank->radius = vox_argument_of(arguments, "radius")->lengths;
  rank->window = (vox_window_form)vox_integer_of(arguments, "window");
  rank->footprint = vox_argument_of(arguments, "footprint")->image;
  rank->counting = vox_counting_of(arguments);
  rank->percent = vox_argument_of(arguments, "percent")->number;
  rank->form = (vox_percentile_form)vox_integer_of(arguments, "form");
  rank->threshold = vox_argument_of(arguments, "threshold")->number;
  rank->which = (vox_specks)vox_integer_of(arguments, "which");
  rank->safe_border = vox_integer_of(arguments, "safe-border");
  rank->is_binary = vox_is_given(arguments, "foreground");
  rank->foreground = vox_argument_of(arguments, "foreground")->number;
  rank->background = vox_argument_of(arguments, "background")->number;
  vox_read_edge(arguments, &rank->boundary, &rank->value);
}

static void read_median(const vox_settled *arguments, void *params) {
  read_rank(arguments, params, VOX_RANK_MEDIAN);
}

static void read_percentile(const vox_settled *arguments, void *params) {
  read_rank(arguments, params, VOX_RANK_PERCENTILE);
}

static void read_min(const vox_settled *arguments, void *params) {
  read_rank(arguments, params, VOX_RANK_MIN);
}

static void read_max(const vox_settled *arguments, void *params) {
  read_rank(arguments, params, VOX_RANK_MAX);
}

static void read_open(const vox_settled *arguments, void *params) {
  read_rank(arguments, params, VOX_RANK_OPEN);
}

static void read_close(const vox_settled *arguments, void *params) {
  read_rank(arguments, params, VOX_RANK_CLOSE);
}

static void read_despeckle(const vox_settled *arguments, void *params) {
  read_rank(arguments, params, VOX_RANK_DESPECKLE);
}

static vox_status plan_rank(const vox_plan_request *request) {
  return vox_plan_rank(request->context, request->image, request->output_type, request->params,
                       request->plan);
}

VOX_DECLARE_FILTER(median) = {{.name = "median",
                               .title = "Median",
                               .summary = "The exact median of a window around every voxel",
                               .parameters = VOX_PARAMETERS(VOX_WINDOW_PARAMETERS, BINARY, THE_REST),
                               .results = VOX_RESULTS(&medians)},
                              sizeof(vox_rank_params),
                              read_median,
                              plan_rank};

VOX_DECLARE_FILTER(percentile) = {
    {.name = "percentile",
     .title = "Percentile",
     .summary = "A percentile of a window around every voxel",
     .parameters = VOX_PARAMETERS(&percent, VOX_WINDOW_PARAMETERS, &form, THE_REST),
     .results = VOX_RESULTS(&percentiles)},
    sizeof(vox_rank_params),
    read_percentile,
    plan_rank};

VOX_DECLARE_FILTER(min) = {{.name = "min",
                            .title = "Minimum",
                            .summary = "The minimum of a window around every voxel: an erosion",
                            .parameters = VOX_PARAMETERS(VOX_WINDOW_PARAMETERS, BINARY, THE_REST),
                            .results = VOX_RESULTS(&minima)},
                           sizeof(vox_rank_params),
                           read_min,
                           plan_rank};

VOX_DECLARE_FILTER(max) = {{.name = "max",
                            .title = "Maximum",
                            .summary = "The maximum of a window around every voxel: a dilation",
                            .parameters = VOX_PARAMETERS(VOX_WINDOW_PARAMETERS, BINARY, THE_REST),
                            .results = VOX_RESULTS(&maxima)},
                           sizeof(vox_rank_params),
                           read_max,
                           plan_rank};

VOX_DECLARE_FILTER(open) = {
    {.name = "open",
     .title = "Opening",
     .summary = "The minimum and then the maximum, which removes bright details",
     .parameters = VOX_PARAMETERS(VOX_WINDOW_PARAMETERS, &safe_border, BINARY, THE_REST),
     .results = VOX_RESULTS(&opened)},
    sizeof(vox_rank_params),
    read_open,
    plan_rank};

VOX_DECLARE_FILTER(close) = {
    {.name = "close",
     .title = "Closing",
     .summary = "The maximum and then the minimum, which removes dark details",
     .parameters = VOX_PARAMETERS(VOX_WINDOW_PARAMETERS, &safe_border, BINARY, THE_REST),
     .results = VOX_RESULTS(&closed)},
    sizeof(vox_rank_params),
    read_close,
    plan_rank};

VOX_DECLARE_FILTER(despeckle) = {
    {.name = "despeckle",
     .title = "Despeckle",
     .summary = "The median in place of each voxel that is far from it",
     .parameters = VOX_PARAMETERS(&threshold, VOX_WINDOW_PARAMETERS, &which, THE_REST),
     .results = VOX_RESULTS(&despeckled)},
    sizeof(vox_rank_params),
    read_despeckle,
    plan_rank};
