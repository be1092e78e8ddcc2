#include "core/declared/shared.h"
#include "voxfilt/rank.h"

static const vox_parameter output_type = VOX_OUTPUT_TYPE_PARAMETER("the input's");

static const vox_result medians = {"median", "The image of local medians", VOX_QUANTITY_PICKED, NULL};

static void read_median(const vox_settled *arguments, void *params) {
  vox_median_params *median = params;
  median->radius = vox_argument_of(arguments, "radius")->lengths;
  vox_read_edge(arguments, &median->boundary, &median->value);
}

static vox_status plan_median(const vox_plan_request *request) {
  return vox_plan_median(request->context, request->image, request->output_type, request->params,
                         request->plan);
}

VOX_DECLARE_FILTER(median) = {
    {.name = "median",
     .title = "Median",
     .summary = "The exact median of a box around every voxel",
     .parameters = VOX_PARAMETERS(&vox_radius_parameter, VOX_BOUNDARY_PARAMETER(vox_edge_choices, "nearest"),
                                  &vox_value_parameter, &output_type),
     .results = VOX_RESULTS(&medians)},
    sizeof(vox_median_params),
    read_median,
    plan_median};
