#include "core/declared/shared.h"

const vox_choice vox_type_choices[] = {{"uint8", VOX_UINT8},
                                       {"int8", VOX_INT8},
                                       {"uint16", VOX_UINT16},
                                       {"int16", VOX_INT16},
                                       {"uint32", VOX_UINT32},
                                       {"int32", VOX_INT32},
                                       {"float32", VOX_FLOAT32},
                                       {"float64", VOX_FLOAT64},
                                       {"float16", VOX_FLOAT16},
                                       {"bfloat16", VOX_BFLOAT16},
                                       {NULL, 0}};

#define EDGES                                                                                                \
  {"nearest", VOX_BOUNDARY_NEAREST}, {"constant", VOX_BOUNDARY_CONSTANT}, {"reflect", VOX_BOUNDARY_REFLECT}, \
      {"mirror", VOX_BOUNDARY_MIRROR}, {                                                                     \
    "wrap", VOX_BOUNDARY_WRAP                                                                                \
  }

const vox_choice vox_edge_choices[] = {EDGES, {NULL, 0}};
const vox_choice vox_boundary_choices[] = {EDGES, {"crop", VOX_BOUNDARY_CROP}, {NULL, 0}};
const vox_choice vox_shape_choices[] = {
    {"same", VOX_SHAPE_SAME}, {"full", VOX_SHAPE_FULL}, {"valid", VOX_SHAPE_VALID}, {NULL, 0}};

const char *vox_choice_name(const vox_choice *choices, int value) {
  while (choices->name && choices->value != value)
    ++choices;
  return choices->name;
}

const char *vox_boundary_name(vox_boundary boundary) {
  return vox_choice_name(vox_boundary_choices, (int)boundary);
}

const char *vox_shape_name(vox_shape shape) { return vox_choice_name(vox_shape_choices, (int)shape); }

const vox_parameter vox_radius_parameter = {
    .name = "radius",
    .kind = VOX_KIND_WHOLE_LENGTHS,
    .traits = VOX_TRAIT_REQUIRED | VOX_TRAIT_SETS_WINDOW,
    .help = "The window is 2 radius + 1 voxels wide: 2, 2,2,1 (x, y, z) or 1.5mm",
    .suggestion = "1",
    .excludes = {"footprint", NULL}};

const vox_parameter vox_window_parameter = {
    .name = "window",
    .kind = VOX_KIND_CHOICE,
    .help = "The window's shape",
    .default_text = "box",
    .choices = VOX_CHOICES({"box", VOX_WINDOW_BOX}, {"ball", VOX_WINDOW_BALL}),
    .excludes = {"footprint", NULL}};

const vox_parameter vox_footprint_parameter = {
    .name = "footprint",
    .kind = VOX_KIND_IMAGE,
    .traits = VOX_TRAIT_ADVANCED | VOX_TRAIT_SETS_WINDOW,
    .help = "In place of the radius: an image of odd size, whose voxels above 0 make the window"};

const vox_parameter vox_mask_parameter = {.name = "mask",
                                          .kind = VOX_KIND_INPUT,
                                          .help =
                                              "On the input's grid; only voxels where it is above 0 count",
                                          .lies_on = "image"};

const vox_parameter vox_nan_parameter = {
    .name = "nan",
    .kind = VOX_KIND_CHOICE,
    .traits = VOX_TRAIT_ADVANCED,
    .help = "Whether missing voxels, such as NaNs, are left out of each window",
    .default_text = "propagate",
    .label = "Missing voxels",
    .choices = VOX_CHOICES({"omit", VOX_NAN_OMIT}, {"propagate", VOX_NAN_PROPAGATE})};

const vox_parameter vox_outside_parameter = {
    .name = "outside",
    .kind = VOX_KIND_CHOICE_OR_NUMBER,
    .help =
        "What a voxel gets that does not count: keep (its input), fill (the result from those near it that "
        "do) or a number. By default keep, but 0 outside the mask of a std or a similarity",
    .choices = VOX_CHOICES({"keep", VOX_OUTSIDE_KEEP}, {"fill", VOX_OUTSIDE_FILL}),
    .needs = {{"mask", NULL}, {"nan", "omit"}}};

const vox_parameter vox_padding_parameter = {.name = "padding",
                                             .kind = VOX_KIND_NUMBER,
                                             .traits = VOX_TRAIT_PROGRAMS_ONLY,
                                             .help =
                                                 "A value that is missing too, as DICOM's pixel padding is",
                                             .needs = {{"nan", "omit"}}};

const vox_parameter vox_padding_limit_parameter = {.name = "padding-limit",
                                                   .kind = VOX_KIND_NUMBER,
                                                   .traits = VOX_TRAIT_PROGRAMS_ONLY,
                                                   .help = "So are all values from the padding to this one",
                                                   .needs = {{"padding", NULL}}};

bool vox_padding_of(const vox_settled *arguments, const char *name, const char *limit_name, double range[2]) {
  const double padding = vox_argument_of(arguments, name)->number,
               limit = vox_argument_of(arguments, vox_is_given(arguments, limit_name) ? limit_name : name)
                           ->number;
  range[0] = padding < limit ? padding : limit;
  range[1] = padding < limit ? limit : padding;
  return vox_is_given(arguments, name);
}

vox_counting vox_counting_of(const vox_settled *arguments) {
  const vox_view *mask = vox_argument_of(arguments, "mask")->image;
  const vox_argument *outside = vox_argument_of(arguments, "outside");
  const bool is_number = outside->name && !outside->choice;
  vox_counting counting = {.mask_type = mask ? mask->type : VOX_TYPE_DEFAULT,
                           .nan = (vox_nan)vox_integer_of(arguments, "nan"),
                           .outside = is_number ? VOX_OUTSIDE_VALUE
                                                : (vox_outside)vox_integer_of(arguments, "outside"),
                           .outside_value = is_number ? outside->number : 0};
  counting.has_padding = vox_padding_of(arguments, "padding", "padding-limit", counting.padding);
  return counting;
}

const vox_parameter vox_value_parameter = {.name = "value",
                                           .kind = VOX_KIND_NUMBER,
                                           .traits = VOX_TRAIT_ADVANCED,
                                           .help = "The value beyond a constant edge",
                                           .default_text = "0",
                                           .label = "Boundary value",
                                           .needs = {{"boundary", "constant"}}};

const vox_parameter vox_output_type_parameter =
    VOX_OUTPUT_TYPE_PARAMETER("float32, but float64 for such an input");
